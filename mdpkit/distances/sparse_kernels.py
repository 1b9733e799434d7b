"""Differences between sparse rows: the sum of squares, of magnitudes, or of mismatches.

Each is size(a) + size(b) - 2 * overlap(a, b), where the overlap comes only from the columns that
both rows use. So the work grows with those, and not with all the entries of every pair.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import allocating_kernel, kernel

SQUARES, MAGNITUDES, MISMATCHES = range(3)
_FEW_DIGITS_LEFT = 1e-2


class SparseTable(NamedTuple):
    """The arrays of a CSR matrix whose columns are sorted."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    width: int


@kernel
def _overlap(a: float, b: float, form: int) -> float:
    if form == SQUARES:
        return a * b
    if form == MAGNITUDES:
        return min(abs(a), abs(b)) if (a > 0) == (b > 0) else 0.0
    return 1.0 if a == b else 0.5


@kernel
def _direct_difference(table: SparseTable, first: int, second: int, form: int) -> float:
    """Column by column, for rows so alike that the subtraction would leave few digits."""
    i = table.starts[first]
    j = table.starts[second]
    total = 0.0
    while i < table.starts[first + 1] or j < table.starts[second + 1]:
        column_a = table.columns[i] if i < table.starts[first + 1] else table.width
        column_b = table.columns[j] if j < table.starts[second + 1] else table.width
        step = 0.0
        if column_a <= column_b:
            step += table.values[i]
            i += 1
        if column_b <= column_a:
            step -= table.values[j]
            j += 1
        total += step * step if form == SQUARES else abs(step)
    return total


@allocating_kernel
def differences(
    table: SparseTable,
    sizes: np.ndarray,
    form: int,
    rows: np.ndarray,
    sources: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the zeros of out[i, j] with the difference between rows[i] and sources[j]."""
    # List the sources' entries by column. Afterwards, column c has those from bounds[c].
    bounds = np.zeros(table.width + 2, np.int32)
    for source in sources:
        for entry in range(table.starts[source], table.starts[source + 1]):
            bounds[table.columns[entry] + 2] += 1
    for column in range(1, len(bounds)):
        bounds[column] += bounds[column - 1]
    owners = np.empty(bounds[-1], np.uint32)
    values = np.empty(bounds[-1])
    for j in range(len(sources)):
        for entry in range(table.starts[sources[j]], table.starts[sources[j] + 1]):
            slot = bounds[table.columns[entry] + 1]
            bounds[table.columns[entry] + 1] += 1
            owners[slot] = j
            values[slot] = table.values[entry]

    for i in range(len(rows)):
        row = rows[i]
        result = out[i]
        for entry in range(table.starts[row], table.starts[row + 1]):
            shared = np.uint64(table.columns[entry])
            value = table.values[entry]
            for slot in range(np.uint64(bounds[shared]), np.uint64(bounds[shared + np.uint64(1)])):
                result[owners[slot]] += _overlap(value, values[slot], form)
        for j in range(len(sources)):
            both = sizes[row] + sizes[sources[j]]
            result[j] = both - 2 * result[j]
            if result[j] < _FEW_DIGITS_LEFT * both and form != MISMATCHES:
                result[j] = _direct_difference(table, row, sources[j], form)
