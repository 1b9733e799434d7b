"""Packing points from the rim inwards: take each one that is far enough from those taken before.

Farthest-first leaves holes that are just too small for another pick. A sweep puts each pick
against the earlier ones, so in few dimensions it fits as many at a distance up to 30% larger.
"""

from collections.abc import Iterator

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.distances.geometry import Geometry
from mdpkit.solvers.rules.admission import Admission
from mdpkit.solvers.rules.growing import Pace, grow
from mdpkit.solvers.rules.requirements import Requirements

_MOST_GAIN = 1.4  # Over farthest-first's length.
_BISECTIONS = 7


def swept_sets(
    geometry: Geometry,
    ceilings: np.ndarray,
    requirements: Requirements,
    to_beat: float,
    pace: Pace,
) -> Iterator[np.ndarray]:
    """Sets that keep the requirements, at ever larger distances above `to_beat`."""
    sweep = Sweep(geometry, geometry.to_length(ceilings))
    low = float(geometry.to_length(np.array([to_beat]))[0])
    high = _MOST_GAIN * low
    for _ in range(_BISECTIONS):
        length = (low + high) / 2
        admission = Admission(requirements)
        sweep.restart(length)
        grow(sweep, admission, pace)
        if requirements.allow(selected := np.array(admission.chosen, np.int64)):
            low = length
            yield selected
        else:
            high = length


class Sweep:
    """The points as `Candidates`, outermost first. Only those apart from every pick are open."""

    def __init__(self, geometry: Geometry, room: np.ndarray) -> None:
        """`room` is each point's length to the items that are given."""
        points = geometry.coordinates
        self._norm = float(geometry.norm)

        def lengths_to(centre: np.ndarray) -> np.ndarray:
            return np.linalg.norm(points - centre, self._norm, axis=1)

        # One of the points, since the middle of a sphere is equally far from all.
        self._radii = lengths_to(points[lengths_to(np.median(points, axis=0)).argmin()])
        self._order = np.argsort(-self._radii, kind="stable")
        self._places = np.empty_like(self._order)
        self._places[self._order] = np.arange(len(points))
        self._rows = np.column_stack([self._radii, points])[self._order]
        self._room = room[self._order]
        self._picks = np.empty_like(self._rows)

    def restart(self, length: float) -> None:
        """Begin with no pick. Picks will be at least `length` apart."""
        self._length = length
        self._is_open = self._room >= length
        self._count = 0
        self._place = 0

    def best(self) -> tuple[int, float]:
        picks = self._picks[: self._count]
        self._place = _next_apart(
            self._rows, self._is_open, self._place, picks, self._length, self._norm
        )
        if self._place == len(self._rows):
            return 0, -np.inf
        return int(self._order[self._place]), self._rows[self._place, 0]

    def add(self, item: int) -> None:
        place = self._places[item]
        self._is_open[place] = False
        self._picks[self._count] = self._rows[place]
        self._count += 1

    def close(self, is_closed: np.ndarray) -> None:
        self._is_open[self._places[is_closed]] = False

    def known_priorities(self) -> np.ndarray:
        return np.where(self._is_open[self._places], self._radii, -np.inf)


@kernel
def _next_apart(
    rows: np.ndarray, is_open: np.ndarray, start: int, picks: np.ndarray, length: float, norm: float
) -> int:
    """The first open place from `start` on that is `length` from all picks, or the end.

    A row is a radius and the coordinates. Both tables are in order of falling radius.
    """
    for place in range(start, len(rows)):
        if is_open[place] and _is_apart(rows[place], picks, length, norm):
            return place
    return len(rows)


@kernel
def _is_apart(row: np.ndarray, picks: np.ndarray, length: float, norm: float) -> bool:
    least = length * length if norm == 2 else length
    for pick in range(len(picks) - 1, -1, -1):
        if picks[pick, 0] - row[0] >= length:
            break  # By the triangle inequality, it is apart from this and all earlier picks.
        total = 0.0
        for axis in range(1, len(row)):
            step = abs(row[axis] - picks[pick, axis])
            if norm == 2:
                total += step * step
            else:
                total = total + step if norm == 1 else max(total, step)
        if total < least:
            return False
    return True
