"""Farthest-first traversal (Gonzalez 1985), in the way that suits the distances.

An item's priority is its gap: its distance to the nearest pick, or its ceiling if that is lower.
"""

import math

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import WorkControl
from mdpkit.distances import Distances
from mdpkit.solvers.rules.growing import Candidates, Ranking

_MAX_ROW_ITEMS = 2_000  # Up to here, a row for each pick costs less than any set-up.
_BUCKET_DIMENSIONS = 3  # Up to here buckets always pay.
_PICKS_FOR_BUCKETS = 2.7  # In d dimensions they pay from about this to the power d picks.
_LEADERS = 1024  # How many gaps a lazy traversal keeps exact.
_SEGMENT_PICKS = 64  # An item meets so many picks before it may be put aside again.
_MAX_SCANNED = 1 << 16  # Items between two rises of the level.
_START_SAMPLE = 2_000


def traversal_of(
    distances: Distances, ceilings: np.ndarray | None, picks: int, control: WorkControl
) -> Candidates:
    """A traversal with no pick yet, which is quick for about so many `picks`."""
    is_small = distances.is_stored or distances.is_sparse or len(distances) <= _MAX_ROW_ITEMS
    geometry = None if is_small else distances.geometry()
    most_dimensions = max(_BUCKET_DIMENSIONS, math.log(max(picks, 1), _PICKS_FOR_BUCKETS))
    if geometry is not None and geometry.dimensions <= most_dimensions:
        from mdpkit.solvers.farthest.buckets import BucketTraversal

        return BucketTraversal(geometry, ceilings)
    gaps = np.full(len(distances), np.inf) if ceilings is None else ceilings.astype(np.float64)
    return RowTraversal(distances, gaps) if is_small else LazyTraversal(distances, gaps, control)


def outlying_item(distances: Distances, origin: int = 0) -> int:
    """An item far from `origin`. A start on the rim leaves more room for the other picks."""
    sample = np.arange(0, len(distances), max(1, len(distances) // _START_SAMPLE))
    return int(sample[distances.block(np.array([origin]), sample).argmax()])


class RowTraversal(Ranking):
    """Reads one row of distances for each pick."""

    def __init__(self, distances: Distances, gaps: np.ndarray) -> None:
        super().__init__(gaps)
        self._distances = distances

    def add(self, item: int) -> None:
        row = self._distances.block(slice(item, item + 1), slice(None))[0]
        np.minimum(self.priorities, row, out=self.priorities)
        super().add(item)


class LazyTraversal(Ranking):
    """Keeps only the leading gaps exact, which suits any distances.

    A gap never grows, so an old one is an upper bound. The leaders are the items whose gaps are
    exact and at least a level that no other item exceeds. When none is left, the others catch up
    in batches, each only until it falls below the new level: most never meet most picks.
    """

    def __init__(self, distances: Distances, gaps: np.ndarray, control: WorkControl) -> None:
        from mdpkit.solvers.farthest.nearest import Nearest

        super().__init__(gaps)
        self._nearest = Nearest(distances)
        self._control = control
        self._picks: list[int] = []
        self._picks_met = np.zeros(len(gaps), np.int32)
        self._segments: list[tuple[np.ndarray, int]] = []  # Picks, and how many there are so far.
        self._leaders = np.empty(0, np.int64)
        self._level = -np.inf

    def best(self) -> tuple[int, float]:
        gaps = self.priorities[self._leaders]
        self._leaders = self._leaders[(gaps >= self._level) & (gaps > -np.inf)]
        if len(self._leaders) == 0:
            self._find_leaders()
        if len(self._leaders) == 0:
            return 0, -np.inf
        item = int(self._leaders[self.priorities[self._leaders].argmax()])
        return item, float(self.priorities[item])

    def add(self, item: int) -> None:
        super().add(item)
        self._picks.append(item)
        self._meet(self._leaders, np.array([item]), len(self._picks))

    def _meet(self, items: np.ndarray, picks: np.ndarray, picks_met: int) -> None:
        if len(items):
            self.priorities[items] = np.minimum(
                self.priorities[items], self._nearest.gaps(items, picks)
            )
            self._picks_met[items] = picks_met

    def _find_leaders(self) -> None:
        in_segments = self._segments[-1][1] if self._segments else 0
        for first in range(in_segments, len(self._picks), _SEGMENT_PICKS):
            picks = np.array(self._picks[first : first + _SEGMENT_PICKS])
            self._segments.append((picks, first + len(picks)))

        self._level = -np.inf
        start = 0
        while start < len(self.priorities):
            stop = start + min(max(start, 2 * _LEADERS), _MAX_SCANNED)
            items = self._catch_up(
                start + np.flatnonzero(self.priorities[start:stop] > self._level)
            )
            leaders = np.concatenate([self._leaders, items])
            self._leaders = leaders[highest(self.priorities[leaders], _LEADERS)]
            if len(self._leaders) == _LEADERS:
                self._level = self.priorities[self._leaders].min()
            start = stop

    def _catch_up(self, items: np.ndarray) -> np.ndarray:
        """Those of `items` that are still above the level after meeting every pick."""
        for picks, picks_met in self._segments:
            behind = items[self._picks_met[items] < picks_met]
            if len(behind):
                self._meet(behind, picks, picks_met)
                items = items[self.priorities[items] > self._level]
                self._control.check()
        return items
