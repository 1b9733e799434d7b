"""What a kind of distances may say of its geometry, so that solvers can skip whole regions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

ROUNDING_MARGIN = 1 + 1e-12  # Covers the last digits of a length, however it was added up.


@dataclass(frozen=True, eq=False)
class Geometry:
    """Coordinates in which the distance never falls as the length between two items grows.

    Attributes
    ----------
    coordinates : ndarray
        Float64, with a row for each item.
    norm : {1, 2, inf}
        The p-norm that measures lengths.
    to_distance : callable
        From an array of lengths to their distances. It may err upwards only.
    to_length : callable
        From an array of distances to lengths that `to_distance` takes to those distances.
    """

    coordinates: np.ndarray
    norm: float
    to_distance: Callable[[np.ndarray], np.ndarray] = np.asarray
    to_length: Callable[[np.ndarray], np.ndarray] = np.asarray

    @property
    def dimensions(self) -> int:
        return self.coordinates.shape[1]

    def largest_distance(self, lengths: np.ndarray) -> np.ndarray:
        """No two items within `lengths` of each other are farther apart, even by rounding."""
        return self.to_distance(lengths * ROUNDING_MARGIN)
