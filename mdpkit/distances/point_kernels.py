"""Distances from many points to a few sources, summed without being stored."""

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import allocating_kernel, kernel
from mdpkit._native.simd import LANES, load, splat, store

FORMS = ("euclidean", "sqeuclidean", "cityblock", "hamming", "jaccard")
EUCLIDEAN, SQEUCLIDEAN, _CITYBLOCK, _HAMMING, _JACCARD = range(5)
_FEW_DIGITS_LEFT = 1e-2


@kernel
def tile_distances(tile: np.ndarray, source: np.ndarray, form: int) -> simd.Vector:
    """From one source to the 32 points whose coordinates `tile` holds, an axis at a time."""
    total, one = splat(0.0, tile), splat(1.0, tile)
    if form <= SQEUCLIDEAN:
        for axis in range(len(source)):
            step = load(tile, axis * LANES) - splat(source[axis], tile)
            total = total + step * step
        return simd.sqrt(total) if form == EUCLIDEAN else total
    if form == _JACCARD:
        union = total
        for axis in range(len(source)):
            a, b = load(tile, axis * LANES), splat(source[axis], tile)
            total, union = total + simd.absolute(a - b), union + simd.maximum(a, b)
        return total / simd.maximum(union, one)
    cap = one if form == _HAMMING else splat(np.inf, tile)
    for axis in range(len(source)):
        step = simd.absolute(load(tile, axis * LANES) - splat(source[axis], tile))
        total = total + simd.minimum(step, cap)
    return total / splat(len(source), tile) if form == _HAMMING else total


@allocating_kernel
def weighted_sums(
    points: np.ndarray, sources: np.ndarray, weights: np.ndarray, form: int, out: np.ndarray
) -> None:
    """out[i] = the sum over j of weights[j] * d(points[i], sources[j])."""
    tile, sums = np.zeros(points.shape[1] * LANES), np.zeros(LANES)
    for start in range(0, len(points), LANES):
        count = min(LANES, len(points) - start)
        for lane in range(count):
            for axis in range(points.shape[1]):
                tile[np.uint64(axis * LANES + lane)] = points[np.uint64(start + lane), axis]
        total = splat(0.0, tile)
        for j in range(len(sources)):
            total = total + tile_distances(tile, sources[j], form) * splat(weights[j], tile)
        store(sums, 0, total)
        for lane in range(count):
            out[start + lane] = sums[lane]


@allocating_kernel
def long_distances(
    points: np.ndarray, source: np.ndarray, weight: float, form: int, out: np.ndarray
) -> None:
    """out[i] = weight * d(points[i], source), for a Euclidean form. The lanes run along the
    axes: with many of those and one source, filling a tile would cost more than using it."""
    lanes, whole = np.zeros(LANES), len(source) // LANES * LANES
    for i in range(len(points)):
        row, squares, total = points[i], splat(0.0, lanes), 0.0
        for axis in range(0, whole, LANES):
            step = load(row, axis) - load(source, axis)
            squares = squares + step * step
        store(lanes, 0, squares)
        for lane in range(LANES):
            total += lanes[lane]
        for axis in range(whole, len(source)):
            total += (row[axis] - source[axis]) ** 2
        out[i] = weight * (np.sqrt(total) if form == EUCLIDEAN else total)


@kernel
def products_to_distances(
    products: np.ndarray, a: np.ndarray, b: np.ndarray, a_norms: np.ndarray, b_norms: np.ndarray
) -> None:
    """Turn a @ b.T into squared distances, in place, given the rows' squared norms.

    Where cancellation would leave few digits, the distance is computed directly.
    """
    for i in range(len(a)):
        row, close = products[i], 0
        for j in range(len(b)):
            row[j] = a_norms[i] + b_norms[j] - 2 * row[j]
            close += row[j] < _FEW_DIGITS_LEFT * (a_norms[i] + b_norms[j])
        for j in range(len(b) if close else 0):
            if row[j] < _FEW_DIGITS_LEFT * (a_norms[i] + b_norms[j]):
                total = 0.0
                for axis in range(a.shape[1]):
                    total += (a[i, axis] - b[j, axis]) ** 2
                row[j] = total
