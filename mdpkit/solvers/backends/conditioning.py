"""Rows in units that suit a solver's absolute tolerances, with the same binary solutions."""

import math

import numpy as np
from scipy import sparse

from mdpkit.solvers.backends.program import Program

_ROW_ROUNDING = 1e-14  # Relative to the terms of a row.


def conditioned(program: Program, size: int | None) -> Program:
    """`program` with no offset, outlier or extreme scale in its rows on items.

    `size` is how many items every solution has, if that is fixed.
    """
    matrix = program.matrix
    unusual_entries = np.flatnonzero(np.abs(matrix.data) != 1)
    is_weighted = np.zeros(matrix.shape[0], bool)
    is_weighted[np.searchsorted(matrix.indptr, unusual_entries, side="right") - 1] = True
    is_weighted &= program.is_on_items()
    if not is_weighted.any():
        return program

    rows = []
    limits = []
    for row in np.flatnonzero(is_weighted):
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        items = matrix.indices[entries]
        for sign, limit in ((1, program.row_upper[row]), (-1, -program.row_lower[row])):
            if limit < math.inf:
                terms = size if len(items) == program.n else None
                values, limit = _upper_row(sign * matrix.data[entries], limit, terms)
                rows.append(sparse.csr_array((values, items, [0, len(items)]), (1, program.n)))
                limits.append(limit)
    others = program.only_rows(np.flatnonzero(~is_weighted))
    return others.with_rows(sparse.vstack(rows), upper=limits) if rows else others


def _upper_row(values: np.ndarray, limit: float, terms: int | None) -> tuple[np.ndarray, float]:
    """The row `values @ x <= limit`, of whose items `terms` are chosen if that is known."""
    if terms is not None and np.ptp(values) < 1e-3 * np.abs(values).min():
        offset = values.min()
        values = values - offset
        limit += _ROW_ROUNDING * abs(limit) - offset * terms

    # An item that alone breaks the row, or alone keeps it, does so with a smaller value too.
    lowest = values[values < 0].sum()
    room = max(limit - lowest, 0.0) + _ROW_ROUNDING * (abs(limit) - lowest)
    values = np.minimum(values, 2 * room or 1.0)
    highest = values[values > 0].sum()
    excess = max(highest - limit, 0.0) + _ROW_ROUNDING * (abs(limit) + highest)
    values = np.maximum(values, -2 * excess)

    exponent = math.frexp(np.abs(values).max() or abs(limit))[1]
    reach = len(values) + 1.0  # No rescaled total is as large.
    with np.errstate(over="ignore"):
        return np.ldexp(values, -exponent), float(
            np.clip(np.ldexp(limit, -exponent), -reach, reach)
        )
