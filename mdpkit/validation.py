"""Accepting a user's arrays as distances or points, or saying what is wrong with them."""

from typing import Any

import numpy as np

from mdpkit import metrics
from mdpkit.distances import (
    TILE,
    Distances,
    Matrix,
    Points,
    from_condensed,
    mirror_upper,
    read_only,
)
from mdpkit.errors import InputError
from mdpkit.limits import blocks, check_dense, check_memory

MAX_MAGNITUDE = 1e280  # Sums over all pairs must stay finite.
_MAX_COORDINATE = 1e130  # So must their squares.
_MAX_COPIED_ITEMS = 5_000


def checked_matrix(data: Any) -> Matrix:
    """Validate square or condensed distances. Asymmetry at the level of rounding is accepted."""
    given = numeric_array(data, "distances")
    values = from_condensed(given) if given.ndim == 1 else given
    if values.ndim != 2 or values.shape[0] != values.shape[1] or values.size == 0:
        raise InputError(
            f"distances must be a square or condensed matrix, not of shape {values.shape}; "
            "for coordinates use from_points"
        )
    check_dense(len(values), 0)
    check_finite(values, "distance", MAX_MAGNITUDE)
    exact = _check_symmetry(values)
    if not exact or (values is given and len(values) <= _MAX_COPIED_ITEMS):
        check_dense(len(values), values.itemsize)
        values = values.copy() if exact else mirror_upper(values.copy())
    return Matrix(read_only(values.T if values.flags.f_contiguous else values))


def checked_points(data: Any) -> np.ndarray:
    points = numeric_array(data, "points")
    points = points[:, None] if points.ndim == 1 else points
    if points.ndim != 2 or points.size == 0:
        raise InputError(f"points must be a table with a row per item, not of shape {points.shape}")
    check_memory(points.size * 8, f"a table of {len(points):,} points")
    check_finite(points, "coordinate", _MAX_COORDINATE)
    return read_only(np.array(points, np.float64, order="C"))


def between_points(points: np.ndarray, metric: Any) -> Distances:
    """Matrix-free distances for a named metric, and a matrix for any other of scipy's."""
    from scipy.spatial.distance import pdist  # Imported now, it is not on a solver's clock later.

    metric = metrics.canonical(metric)
    if metric in metrics.FORMS:
        return Points(read_only(metrics.prepare(points, metric)), metrics.FORMS[metric])

    named = ", ".join(metrics.FORMS)
    check_dense(len(points), 12, f"these metrics need no matrix: {named}")
    try:
        pairs = pdist(points, metric)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"cannot use the metric {metric!r} ({error}); choose from {named}, or scipy's pdist"
        ) from None
    return checked_matrix(pairs)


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
    if values.size and not (-limit <= float(values.min()) and float(values.max()) <= limit):
        position = np.unravel_index(np.argmin(np.abs(values) <= np.float64(limit)), values.shape)
        need = f"within {limit:g} of zero" if np.isfinite(values[position]) else "finite"
        raise InputError(f"the {what} at {_place(position)} is {values[position]}, not {need}")


def _place(position: tuple, columns: Any = None) -> str:
    if len(position) != 2:
        return f"position {position[0] if position else 0}"
    row, column = map(int, position)
    return f"row {row}, column {column if columns is None else repr(columns[column])}"


def _check_symmetry(values: np.ndarray) -> bool:
    """Whether the matrix is exactly symmetric with a zero diagonal. Refuses it if not nearly so."""
    low, high = float(values.min()), float(values.max())
    rounding = 0.0 if values.dtype.kind in "iu" else 64 * float(np.finfo(values.dtype).eps)
    tolerance = rounding * max(high, -low)
    diagonal = np.abs(values.diagonal().astype(np.float64))
    if diagonal.max() > tolerance:
        item = int(diagonal.argmax())
        raise InputError(f"the distance from item {item} to itself is {values[item, item]}, not 0")
    exact = not diagonal.any()
    for rows in blocks(len(values), 1, TILE):
        upper, lower = values[rows, rows.start :], values[rows.start :, rows].T
        if np.array_equal(upper, lower):
            continue
        exact = False
        differences = np.abs(upper.astype(np.float64) - lower)
        if differences.max() > tolerance:
            i, j = (
                int(k) + rows.start for k in np.unravel_index(differences.argmax(), upper.shape)
            )
            raise InputError(
                f"the matrix is asymmetric: row {i}, column {j} is {values[i, j]}, "
                f"but row {j}, column {i} is {values[j, i]}"
            )
    return exact
