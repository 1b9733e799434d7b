"""A problem in the narrow integers that the tabu kernel reads, and one tabu search on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdpkit._native.rows import add_rows, aligned_zeros
from mdpkit._support.arrays import all_integers
from mdpkit.solvers.maxsum.bounds.scores import capped_scores
from mdpkit.solvers.maxsum.quantising import Grid, distance_range
from mdpkit.solvers.maxsum.tabu import kernel as tabu
from mdpkit.solvers.scheduling import Step, Task

EFFORT_PER_STEP = 1 << 25  # Matrix entries read between two looks at the clock: a few ms.
_SMALL_ITEMS = 1000  # Up to here, four bytes an entry cost little.


@dataclass(frozen=True)
class SwapSpace:
    """Distances and scores shifted to start at 0, and rounded only if they do not fit exactly.

    Rows are padded to whole vectors. No gain can reach a quarter of the range of `linear`'s type.
    """

    matrix: np.ndarray
    linear: np.ndarray
    m: int
    window: int

    @classmethod
    def of(
        cls, distances: np.ndarray, scores: np.ndarray, m: int, check: Callable = lambda: None
    ) -> "SwapSpace":
        n = len(distances)
        low, high = distance_range(distances)
        span = high - low
        linear = capped_scores(scores, m, span)[0]
        reach = m * span + float(linear.max())
        widest = (1 << 16) - 1 if n > _SMALL_ITEMS else 1 << 30
        limit = min(widest / span if span else np.inf, ((1 << 30) - m - 4) / reach if reach else 1)
        exact = limit >= 1 and all_integers(linear[None]) and all_integers(distances)
        scale = 1.0 if exact else limit
        window = round(span * scale)
        entry = np.uint8 if exact and span < 256 else np.uint16 if n > _SMALL_ITEMS else np.int32
        key = np.int16 if entry is np.uint8 and reach < (1 << 14) - 2 else np.int32

        matrix = Grid(low, high, span * scale).rounded(distances, entry, check)
        return cls(matrix, np.rint(linear * scale).astype(key), m, window)

    @property
    def n(self) -> int:
        return len(self.matrix)

    def gains(self, selected: np.ndarray) -> np.ndarray:
        """Each item's score plus its distances to `selected`, padded."""
        gains = aligned_zeros(self.matrix.shape[1:], self.linear.dtype)
        gains[: self.n] = self.linear
        add_rows(self.matrix, selected, gains)
        return gains

    def value(self, selected: np.ndarray) -> int:
        """Twice the objective, in this space's units."""
        return int(self.gains(selected)[selected].sum()) + int(self.linear[selected].sum())

    def tabu_search(self, start: np.ndarray, moves: int, seed: int, eager: bool = False) -> Task:
        """With `eager`, the first steps are short, so that an easy target is noticed at once."""
        keys = self.gains(start)
        quarter = tabu.quarter(keys)
        keys[: self.n] += quarter
        keys[start] = keys[start] - quarter - quarter - quarter
        keys[self.n :] = quarter - 1
        best_keys, counters = keys.copy(), np.zeros(4, np.int64)
        expiry, wheel = np.full(self.n, -1), np.zeros(tabu.WHEEL, np.int64)
        lists, rng = np.empty((3, len(keys) + 1), np.int64), np.array([seed], np.uint64)
        state = (self.matrix, self.m, self.window, keys, best_keys, expiry, wheel, lists, counters)

        done, effort = 0, EFFORT_PER_STEP // (16 if eager else 1)
        while True:
            tabu.search(*state, rng, moves, effort)
            found = None
            if done == 0 or counters[tabu.BEST_MOVE] > done:
                found = np.flatnonzero((best_keys[: self.n] & quarter) == 0)
            yield Step(int(counters[tabu.MOVES]) - done, found)
            if (done := int(counters[tabu.MOVES])) == moves:
                return
            effort = min(2 * effort, EFFORT_PER_STEP)
