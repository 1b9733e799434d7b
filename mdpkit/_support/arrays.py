"""Accepting a user's arrays, and small array helpers."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit.errors import InputError

MAX_MAGNITUDE = 1e280  # Of a distance or a score: sums over all pairs must stay finite.


def numeric_array(data: Any, what: str) -> np.ndarray:
    """`data` as an array of real numbers, without a copy where it already is one."""
    if hasattr(data, "tocsr"):
        raise InputError(f"sparse {what} are not supported; pass a dense array from .toarray()")
    if np.ma.is_masked(data):
        raise InputError(f"the {what} hold masked values")
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(f"the rows of the {what} differ in length") from None
    if array.dtype.kind in "iu" or array.dtype in (np.float32, np.float64):
        return array
    if array.dtype.kind in "bf":
        return array.astype(np.float64)
    for position, value in np.ndenumerate(array):
        if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
            place = _place(position, getattr(data, "columns", None))
            shown = value.item() if isinstance(value, np.generic) else value
            raise InputError(f"the {what} must be real numbers, but {place} is {shown!r}")
    return array.astype(np.float64)


def check_finite(values: np.ndarray, what: str, limit: float) -> None:
    """Refuse the first of `values` that is not a number within `limit` of zero."""
    if values.size and not (-limit <= float(values.min()) and float(values.max()) <= limit):
        position = np.unravel_index(np.argmin(np.abs(values) <= np.float64(limit)), values.shape)
        need = f"within {limit:g} of zero" if np.isfinite(values[position]) else "finite"
        raise InputError(f"the {what} at {_place(position)} is {values[position]}, not {need}")


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The sorted positions of the `count` highest values."""
    if count >= len(values) or count == 0:
        return np.arange(min(count, len(values)))
    return np.sort(np.argpartition(values, len(values) - count)[len(values) - count :])


def off_diagonal(matrix: np.ndarray) -> np.ndarray:
    """A view of all entries of a square matrix but its diagonal, in n - 1 rows."""
    n = len(matrix)
    return matrix.reshape(-1)[1:].reshape(n - 1, n + 1)[:, :n]


def all_integers(matrix: np.ndarray) -> bool:
    """Whether every entry is a whole number."""
    parts = (matrix[rows] for rows in blocks(*matrix.shape))
    return matrix.dtype.kind in "iu" or all(np.array_equal(part, np.rint(part)) for part in parts)


def count_repeated_rows(rows: Iterable[np.ndarray]) -> int:
    """How many rows equal an earlier one."""
    digests = [hash((row + 0).tobytes()) for row in rows]  # Adding 0 turns -0.0 into 0.0.
    return len(digests) - len(set(digests))


def _place(position: tuple, columns: Any = None) -> str:
    if len(position) != 2:
        return f"position {position[0] if position else 0}"
    row, column = map(int, position)
    return f"row {row}, column {column if columns is None else repr(columns[column])}"
