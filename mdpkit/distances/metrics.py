"""The named metrics, each as a kind of distances on prepared coordinates. None needs a matrix."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_memory
from mdpkit.distances.euclidean import Euclidean, SquaredEuclidean
from mdpkit.distances.points import Hamming, Jaccard, Manhattan, Points
from mdpkit.errors import InputError

_SINGULAR = 1e-7  # Directions with a smaller share of the largest singular value are rounding.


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


def _as_codes(points: np.ndarray) -> np.ndarray:
    """Each column's distinct values, numbered from 0."""
    codes = [np.unique(column, return_inverse=True)[1] for column in points.T]
    return np.stack(codes, axis=1).astype(np.float64)


def _checked_bits(points: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(((points != 0) & (points != 1)).any(axis=1))
    if rows.size:
        raise InputError(f"the jaccard metric takes only 0 and 1, and row {rows[0]} holds others")
    return points


class Metric(NamedTuple):
    """`kind` on the coordinates from `prepare` gives the metric."""

    kind: type[Points]
    prepare: Callable[[np.ndarray], np.ndarray] = np.asarray
    working_copies: int = 0  # Of the points, at the peak of `prepare`.


METRICS = {
    "euclidean": Metric(Euclidean),
    "mahalanobis": Metric(Euclidean, whiten, working_copies=6),
    "sqeuclidean": Metric(SquaredEuclidean),
    "cosine": Metric(SquaredEuclidean, _on_sphere, working_copies=3),
    "manhattan": Metric(Manhattan),
    "hamming": Metric(Hamming, _as_codes, working_copies=4),
    "jaccard": Metric(Jaccard, _checked_bits),
}


def canonical(metric: Any) -> Any:
    """A metric's name as we spell it. A function stays as it is."""
    metric = metric.strip().lower() if isinstance(metric, str) else metric
    return "manhattan" if metric == "cityblock" else metric


def distances_under(name: str, points: np.ndarray) -> Points:
    """The distances between float64 `points` under one of `METRICS`."""
    metric = METRICS[name]
    needed = metric.working_copies * points.nbytes
    check_memory(needed, f"the {name} metric on {len(points):,} points")
    return metric.kind(read_only(metric.prepare(points)))
