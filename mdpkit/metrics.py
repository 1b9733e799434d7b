"""The seven named metrics, each reduced to a simple form on prepared coordinates.

All seven are of negative type, which is what lets the exact solvers bound them without a matrix.
"""

from typing import Any

import numpy as np

from mdpkit.errors import InputError
from mdpkit.limits import check_memory

# Each metric's form, by the name that scipy's `cdist` gives it.
FORMS = {
    "euclidean": "euclidean",
    "mahalanobis": "euclidean",
    "sqeuclidean": "sqeuclidean",
    "cosine": "sqeuclidean",
    "manhattan": "cityblock",
    "hamming": "hamming",
    "jaccard": "jaccard",
}
_WORKING_COPIES = {"mahalanobis": 6, "hamming": 4, "cosine": 3}  # At the peak of `prepare`.
_SINGULAR = 1e-7  # Directions with a smaller share of the largest singular value are rounding.


def canonical(metric: Any) -> Any:
    """A metric's name as we spell it. A function stays as it is."""
    metric = metric.strip().lower() if isinstance(metric, str) else metric
    return "manhattan" if metric == "cityblock" else metric


def prepare(points: np.ndarray, metric: str) -> np.ndarray:
    """Coordinates on which the metric's form gives the metric."""
    copies = _WORKING_COPIES.get(metric, 0)
    check_memory(copies * points.nbytes, f"the {metric} metric on {len(points):,} points")
    if metric == "mahalanobis":
        return whiten(points)
    if metric == "cosine":
        return _on_sphere(points)
    if metric == "hamming":
        codes = [np.unique(column, return_inverse=True)[1] for column in points.T]
        return np.stack(codes, axis=1).astype(np.float64)
    if (
        metric == "jaccard"
        and (rows := np.flatnonzero(((points != 0) & (points != 1)).any(1))).size
    ):
        raise InputError(f"the jaccard metric takes only 0 and 1, and row {rows[0]} holds others")
    return points


def whiten(points: np.ndarray) -> np.ndarray:
    """Centred coordinates whose Euclidean distance is the points' Mahalanobis distance.

    The covariance has ddof = 1, and a pseudo-inverse where it is singular. There is one column for
    each dimension that the points really span, and one column of zeros if they span none.
    """
    varying = points[:, np.ptp(points, axis=0) > 0]
    if varying.size == 0:
        return np.zeros((len(points), 1))
    centred = varying - varying[0]
    centred -= centred.mean(axis=0)
    centred /= np.abs(centred).max(axis=0)  # The rank must not depend on the columns' units.
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    kept = spreads > _SINGULAR * spreads[0]
    return centred @ (axes[kept].T * (np.sqrt(len(points) - 1) / spreads[kept]))


def _on_sphere(points: np.ndarray) -> np.ndarray:
    """At radius 1 / sqrt(2), the squared distance is one minus the cosine."""
    largest = np.maximum(points.max(axis=1), -points.min(axis=1))
    if (rows := np.flatnonzero(largest == 0)).size:
        raise InputError(f"row {rows[0]} is all zeros, and has no direction for the cosine metric")
    scaled = points / largest[:, None]
    scaled /= np.sqrt(2 * np.einsum("ij,ij->i", scaled, scaled))[:, None]
    return scaled
