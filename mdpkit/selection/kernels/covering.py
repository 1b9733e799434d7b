"""RIS's pass over the ranked rows of one class."""

import numpy as np

from mdpkit._native.jit import kernel


@kernel
def keep_uncovered(
    points: np.ndarray,
    squared_radii: np.ndarray,
    start: int,
    stop: int,
    kept: np.ndarray,
    count: int,
) -> int:
    """Append to `kept[:count]` each row that lies inside no kept row's radius. Returns the count."""
    for row in range(start, stop):
        for other in kept[:count]:
            square = 0.0
            for axis in range(points.shape[1]):
                square += (points[row, axis] - points[other, axis]) ** 2
            if square < squared_radii[other] * (1 - 1e-12):  # On the radius is outside.
                break
        else:
            kept[count] = row
            count += 1
    return count
