"""The nearest of some sources for each of many items, in the way that suits the distances.

The kernels take `LANES` points at a time. Under the 2-norm, they hold lengths squared.
"""

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.simd import LANES, load, splat, store
from mdpkit.distances import Distances
from mdpkit.distances.geometry import Geometry

_MAX_KERNEL_DIMENSIONS = 64  # Beyond, matrix products are faster.


class Nearest:
    """Uses a vector kernel where the distances have coordinates in few enough dimensions."""

    def __init__(self, distances: Distances) -> None:
        self._distances = distances
        geometry = distances.geometry()
        is_suitable = geometry is not None and geometry.dimensions <= _MAX_KERNEL_DIMENSIONS
        self._geometry = geometry if is_suitable else None

    def gaps(self, items: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """The distance to the nearest source. Its last digits may err, but only upwards."""
        if self._geometry is None:
            return self._distances.nearest(items, sources)
        lengths, _ = _two_nearest(self._geometry, items, sources, with_places=False)
        return self._geometry.largest_distance(lengths[0])

    def two(self, items: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Estimated distances to the two nearest sources, as two rows, and the nearest's place."""
        if self._geometry is not None:
            lengths, places = _two_nearest(self._geometry, items, sources, with_places=True)
            return self._geometry.to_distance(lengths), places
        block = self._distances.quick_block(items, sources)
        rows = np.arange(len(items))
        places = block.argmin(axis=1)
        least = block[rows, places]
        block[rows, places] = np.inf
        return np.array([least, block.min(axis=1)]), places


def _two_nearest(
    geometry: Geometry, items: np.ndarray, sources: np.ndarray, with_places: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The lengths to each item's two nearest sources, as two rows, and the nearest's place.

    Without `with_places`, which costs time, the places are all 0.
    """
    points = geometry.coordinates.take(items, axis=0)
    source_points = geometry.coordinates.take(sources, axis=0)
    lengths = np.empty((2, simd.padded(len(items))))
    places = np.zeros(lengths.shape[1], np.int64)
    tile = np.zeros(geometry.dimensions * LANES)
    _find_two_nearest(
        points, source_points, float(geometry.norm), with_places, tile, lengths, places
    )
    lengths = lengths[:, : len(items)]
    return np.sqrt(lengths) if geometry.norm == 2 else lengths, places[: len(items)]


@kernel
def extended(lengths: simd.Vector, steps: simd.Vector, norm: float) -> simd.Vector:
    """The lengths with one more axis."""
    if norm == 2:
        return lengths + steps * steps
    if norm == 1:
        return lengths + simd.absolute(steps)
    return simd.maximum(lengths, simd.absolute(steps))


@kernel
def _find_two_nearest(
    points: np.ndarray,
    sources: np.ndarray,
    norm: float,
    with_places: bool,
    tile: np.ndarray,
    lengths: np.ndarray,
    places: np.ndarray,
) -> None:
    for start in range(0, len(points), LANES):
        for lane in range(min(LANES, len(points) - start)):
            for axis in range(points.shape[1]):
                tile[np.uint64(axis * LANES + lane)] = points[np.uint64(start + lane), axis]
        first = second = splat(np.inf, tile)
        for source in range(len(sources)):
            length = splat(0.0, tile)
            for axis in range(points.shape[1]):
                steps = load(tile, axis * LANES) - splat(sources[source, axis], tile)
                length = extended(length, steps, norm)
            is_nearer = ~simd.at_least(length, first) & ((1 << LANES) - 1)
            while with_places and is_nearer:
                places[np.uint64(start + simd.lowest_bit(is_nearer))] = source
                is_nearer &= is_nearer - 1
            second = simd.minimum(second, simd.maximum(first, length))
            first = simd.minimum(first, length)
        store(lengths[0], start, first)
        store(lengths[1], start, second)
