"""Distances from many points to a few sources, summed without being stored."""

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import allocating_kernel, kernel, reordering_kernel
from mdpkit._native.simd import LANES, load, splat, store

FORMS = ("euclidean", "sqeuclidean", "cityblock", "hamming", "tanimoto")
EUCLIDEAN, SQEUCLIDEAN, _CITYBLOCK, _HAMMING, _TANIMOTO = range(5)
_FEW_DIGITS_LEFT = 1e-2
_TINY = float(np.finfo(np.float64).tiny)


@kernel
def tile_distances(tile: np.ndarray, source: np.ndarray, form: int) -> simd.Vector:
    """From one source to the 32 points whose coordinates `tile` holds, an axis at a time."""
    total = splat(0.0, tile)
    if form <= SQEUCLIDEAN:
        for axis in range(len(source)):
            step = load(tile, axis * LANES) - splat(source[axis], tile)
            total = total + step * step
        return simd.sqrt(total) if form == EUCLIDEAN else total
    if form == _TANIMOTO:
        union = total
        for axis in range(len(source)):
            counts = load(tile, axis * LANES)
            source_count = splat(source[axis], tile)
            total = total + simd.absolute(counts - source_count)
            union = union + simd.maximum(counts, source_count)
        return total / simd.maximum(union, splat(_TINY, tile))
    cap = splat(1.0 if form == _HAMMING else np.inf, tile)
    for axis in range(len(source)):
        step = simd.absolute(load(tile, axis * LANES) - splat(source[axis], tile))
        total = total + simd.minimum(step, cap)
    return total / splat(len(source), tile) if form == _HAMMING else total


@allocating_kernel
def weighted_sums(
    points: np.ndarray, sources: np.ndarray, weights: np.ndarray, form: int, out: np.ndarray
) -> None:
    """out[i] = the sum over j of weights[j] * d(points[i], sources[j])."""
    tile = np.zeros(points.shape[1] * LANES)
    sums = np.zeros(LANES)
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


@reordering_kernel
def long_sums(
    points: np.ndarray, sources: np.ndarray, weights: np.ndarray, form: int, out: np.ndarray
) -> None:
    """As `weighted_sums`, for a Euclidean form. With many axes and few sources, filling a tile
    would cost more than using it."""
    for i in range(len(points)):
        out[i] = 0.0
        for j in range(len(sources)):
            square = 0.0
            for axis in range(points.shape[1]):
                step = points[i, axis] - sources[j, axis]
                square += step * step
            out[i] += weights[j] * (np.sqrt(square) if form == EUCLIDEAN else square)


@reordering_kernel
def centroid_sums(
    points: np.ndarray, centre: np.ndarray, weight: float, moment: np.ndarray, out: np.ndarray
) -> None:
    """out[i] = weight * |x|^2 - 2 * x . moment, for x = points[i] - centre."""
    for i in range(len(points)):
        square = 0.0
        product = 0.0
        for axis in range(points.shape[1]):
            step = points[i, axis] - centre[axis]
            square += step * step
            product += step * moment[axis]
        out[i] = weight * square - 2 * product


@kernel
def gower_block(first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    """The mean of the differences, each capped at 1, over the axes where neither has a gap."""
    for i in range(len(first)):
        for j in range(len(second)):
            total = 0.0
            shared = 0
            for axis in range(first.shape[1]):
                step = abs(first[i, axis] - second[j, axis])
                is_shared = not np.isnan(step)
                total += min(step, 1.0) if is_shared else 0.0
                shared += is_shared
            out[i, j] = total / shared


@kernel
def products_to_distances(
    products: np.ndarray, a: np.ndarray, b: np.ndarray, a_norms: np.ndarray, b_norms: np.ndarray
) -> None:
    """Turn a @ b.T into squared distances, in place, given the rows' squared norms.

    Where cancellation would leave few digits, the distance is computed directly.
    """
    for i in range(len(a)):
        row = products[i]
        close = 0
        for j in range(len(b)):
            row[j] = a_norms[i] + b_norms[j] - 2 * row[j]
            close += row[j] < _FEW_DIGITS_LEFT * (a_norms[i] + b_norms[j])
        for j in range(len(b) if close else 0):
            if row[j] < _FEW_DIGITS_LEFT * (a_norms[i] + b_norms[j]):
                total = 0.0
                for axis in range(a.shape[1]):
                    total += (a[i, axis] - b[j, axis]) ** 2
                row[j] = total
