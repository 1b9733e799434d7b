"""The nearest of some sources for each of many items, in the way that suits the distances."""

import numpy as np

from mdpkit.distances import Distances
from mdpkit.solvers.farthest.lengths import two_nearest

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
        lengths, _ = two_nearest(self._geometry, items, sources, with_places=False)
        return self._geometry.largest_distance(lengths[0])

    def two(self, items: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Estimated distances to the two nearest sources, as two rows, and the nearest's place."""
        if self._geometry is not None:
            lengths, places = two_nearest(self._geometry, items, sources, with_places=True)
            return self._geometry.to_distance(lengths), places
        block = self._distances.quick_block(items, sources)
        rows = np.arange(len(items))
        places = block.argmin(axis=1)
        least = block[rows, places]
        block[rows, places] = np.inf
        return np.array([least, block.min(axis=1)]), places
