"""Distances between points, until `distances.validation` offers this itself."""

from typing import Any

from mdpkit.distances.tables import between_points, checked_points


def from_points(data: Any, metric: Any, packed_bits: bool = False, columns: Any = None) -> Any:
    points = checked_points(data)
    return between_points(points, metric), points
