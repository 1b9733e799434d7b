"""Bulk distance work on a matrix or on points: in blocks, on threads, and open to interruption."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from mdpkit.distances import Distances, Matrix, Points, mirror_upper
from mdpkit.limits import blocks, check_dense
from mdpkit.run import Run
from mdpkit.solvers.kernels import points as kernels
from mdpkit.solvers.runtime import blas_threads

_PRODUCT_DIMENSIONS = 96  # From here on, a matrix product beats the direct kernel.
_PRODUCT_SOURCES = 8
_STEPS_PER_BLOCK = 1 << 26
# A search that cannot start is refused before the matrix is built.
_BYTES_WITH_WORKING_COPY = 8 + 2


def weighted_sums(
    distances: Distances, sources: np.ndarray, weights: np.ndarray | None, run: Run
) -> np.ndarray:
    """For every item, the weighted sum of its distances to `sources`."""
    n = len(distances)
    weights = np.ones(len(sources)) if weights is None else weights
    sums = np.zeros(n)
    if isinstance(distances, Matrix):
        for part in blocks(len(sources), n):
            sums += weights[part] @ distances.block(sources[part], slice(None))
            run._check()
        return sums
    if len(sources) == 0:
        return sums

    points, others = distances.coordinates, distances.coordinates[sources]
    form, dimensions = kernels.FORMS.index(distances.form), points.shape[1]
    if distances.form == "sqeuclidean" and len(sources) > 2:
        return _from_centroid(points, others, weights)
    by_products = _suits_products(distances) and len(sources) >= _PRODUCT_SOURCES
    between = _products(others, distances.form) if by_products else None

    def fill(rows: slice) -> None:
        if between is not None:
            sums[rows] = between(points[rows]) @ weights
        elif _suits_products(distances) and len(sources) == 1:
            kernels.long_distances(points[rows], others[0], weights[0], form, sums[rows])
        else:
            kernels.weighted_sums(points[rows], others, weights, form, sums[rows])

    width = (len(sources) + 16) * max(dimensions, 16)
    _each(fill, list(blocks(n, width, _STEPS_PER_BLOCK * (4 if by_products else 1))), run)
    return sums


def matrix_of(distances: Distances, run: Run) -> np.ndarray:
    """The full matrix. For points it is built now, and not kept."""
    if isinstance(distances, Matrix):
        return distances.values
    n, points = len(distances), distances.coordinates
    check_dense(n, _BYTES_WITH_WORKING_COPY, "the solvers auto, greedy and bnb need no matrix")
    matrix = np.empty((n, n))
    between = _products(points, distances.form) if _suits_products(distances) else None

    def fill(rows: slice) -> None:
        if between is None:
            matrix[rows, rows.start :] = distances.block(rows, slice(rows.start, n))
        else:
            matrix[rows] = between(points[rows])

    _each(fill, list(blocks(n, n * max(points.shape[1], 64), _STEPS_PER_BLOCK)), run)
    return mirror_upper(matrix)


def squared_radii(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    radii = np.empty(len(points))
    for rows in blocks(len(points), points.shape[1], 1 << 16):
        offsets = points[rows] - centre
        radii[rows] = np.einsum("ij,ij->i", offsets, offsets)
    return radii


def _suits_products(points: Points) -> bool:
    return points.form.endswith("euclidean") and points.coordinates.shape[1] >= _PRODUCT_DIMENSIONS


def _products(sources: np.ndarray, form: str) -> Callable[[np.ndarray], np.ndarray]:
    """A function from points to their distances to `sources`. Centring first saves digits."""
    centre = sources.mean(axis=0)
    centred, norms = sources - centre, squared_radii(sources, centre)

    def between(points: np.ndarray) -> np.ndarray:
        offsets = points - centre
        block = offsets @ centred.T
        own_norms = np.einsum("ij,ij->i", offsets, offsets)
        kernels.products_to_distances(block, points, sources, own_norms, norms)
        return np.sqrt(block, out=block) if form == "euclidean" else block

    return between


def _from_centroid(points: np.ndarray, sources: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centre = sources.mean(axis=0)
    pull, spread = weights @ (sources - centre), weights @ squared_radii(sources, centre)
    sums = np.empty(len(points))
    for rows in blocks(len(points), points.shape[1], 1 << 16):
        offsets = points[rows] - centre
        sums[rows] = weights.sum() * np.einsum("ij,ij->i", offsets, offsets) - 2 * offsets @ pull
    return sums + spread


def _each(work: Callable[[slice], None], parts: list[slice], run: Run) -> None:
    if run.threads == 1 or len(parts) == 1:
        for part in parts:
            work(part)
            run._check()
        return
    pending = iter(parts)
    with blas_threads(1), ThreadPoolExecutor(run.threads) as pool:
        while batch := list(islice(pending, 4 * run.threads)):
            list(pool.map(work, batch))
            run._check()
