"""Accepting a user's arrays as distances or points, or saying what is wrong with them."""

from typing import Any

import numpy as np

from mdpkit._support.arrays import MAX_MAGNITUDE, check_finite, numeric_array, read_only
from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_dense, check_memory
from mdpkit.distances import metrics
from mdpkit.distances.base import Distances, mirror_upper
from mdpkit.distances.matrix import Matrix, from_condensed
from mdpkit.errors import InputError

_COMPARED_ROWS = 256
_MAX_COORDINATE = 1e130  # Sums of squares must stay finite.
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
    if metric in metrics.METRICS:
        return metrics.distances_under(metric, points)

    named = ", ".join(metrics.METRICS)
    check_dense(len(points), 12, f"these metrics need no matrix: {named}")
    try:
        pairs = pdist(points, metric)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"cannot use the metric {metric!r} ({error}); choose from {named}, or scipy's pdist"
        ) from None
    return checked_matrix(pairs)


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
    for rows in blocks(len(values), 1, _COMPARED_ROWS):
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
