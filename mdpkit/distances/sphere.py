"""Great-circle distances between places on the Earth."""

import math

import numpy as np

from mdpkit.distances.geometry import Geometry
from mdpkit.distances.points import Points
from mdpkit.errors import InputError

EARTH_RADIUS = 6371.0088  # The mean radius, in km.
_NEARLY_OPPOSITE = 1.99  # Beyond this chord, an arc sine loses digits.


class Haversine(Points):
    """Kilometres along the surface, between unit vectors."""

    form = "haversine"
    is_negative_type = True
    is_metric = True

    @classmethod
    def from_degrees(cls, places: np.ndarray) -> "Haversine":
        """From rows of latitude and longitude."""
        if places.shape[1] != 2:
            raise InputError(
                "the haversine metric needs two columns, latitude and longitude, "
                f"not {places.shape[1]}; pick them with --columns (or table[[...]])"
            )
        latitude, longitude = places.astype(np.float64).T
        _check_range(latitude, "latitude", -90, 90, "; is longitude the first column?")
        _check_range(longitude, "longitude", -180, 360, "")
        # One place must get one vector: at a pole, and on either side of the date line.
        longitude = np.radians(np.where(np.abs(latitude) == 90, 0, longitude % 360))
        latitude = np.radians(latitude)
        ring = np.cos(latitude)
        axes = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        return cls(np.stack(axes, axis=1))

    @property
    def largest_possible(self) -> float:
        return math.pi * EARTH_RADIUS

    def geometry(self) -> Geometry | None:
        return self._geometry(norm=2, to_distance=_arc, to_length=_chord)

    def _between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        chords = cdist(first, second)
        arcs = _arc(chords)
        rows, columns = np.nonzero(chords > _NEARLY_OPPOSITE)
        if len(rows):
            to_opposite = np.linalg.norm(first[rows] + second[columns], axis=1)
            arcs[rows, columns] = self.largest_possible - _arc(to_opposite)
        return arcs


def _arc(chords: np.ndarray) -> np.ndarray:
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / 2, 1))


def _chord(arcs: np.ndarray) -> np.ndarray:
    return 2 * np.sin(np.minimum(arcs / (2 * EARTH_RADIUS), math.pi / 2))


def _check_range(degrees: np.ndarray, what: str, low: int, high: int, hint: str) -> None:
    if (rows := np.flatnonzero((degrees < low) | (degrees > high))).size:
        raise InputError(
            f"the {what} in row {rows[0]} is {degrees[rows[0]]:g}, "
            f"but must be from {low} to {high} degrees{hint}"
        )
