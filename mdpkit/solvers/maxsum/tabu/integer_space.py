"""A problem in the narrow integers that the fast tabu kernel reads, and one search on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import all_integers
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.outliers import score_leads
from mdpkit.solvers.maxsum.quantising import (
    Grid,
    RoundedProblem,
    distance_range,
    keeps_apart,
    sample_rows,
)
from mdpkit.solvers.maxsum.tabu import integer_kernel

_EFFORT_PER_STEP = 1 << 25  # Matrix entries read between two looks at the clock: a few ms.
_SMALL_ITEMS = 1000  # Up to here, four bytes an entry cost little.
_SAMPLE_ROWS = 16
_SHORT_GAINS = (1 << 14) - 2  # The gains that int16 keys can hold, and next those of int32.
_LONG_GAINS = (1 << 30) - 4


@dataclass(frozen=True)
class IntegerSpace(RoundedProblem):
    """Distances and scores shifted to start at 0, and rounded only if they do not fit exactly.

    No gain can reach a quarter of the range of `linear`'s type, and no distance exceeds `window`.
    """

    window: int

    @classmethod
    def of(
        cls, distances: np.ndarray, scores: np.ndarray, m: int, check: Callable[[], None]
    ) -> "IntegerSpace | None":
        """The narrowest space that is exact or nearly so, or None where float64 does better."""
        n = len(distances)
        low, high = distance_range(distances)
        span = high - low
        _, rows, is_pair = sample_rows(distances, _SAMPLE_ROWS)
        # The kernel bounds every swap by the least distance, so a rare low one would slow it down.
        usual_low = np.median(rows.min(axis=1, where=is_pair, initial=high))
        if span == 0 or usual_low - low > high - usual_low > 0:
            return None

        leads = score_leads(scores, m, span)
        linear = leads - leads.min()
        # At the size of the scores, so that differences in their last digits count as rounding.
        sized = linear + np.abs(scores[np.argmin(np.abs(leads))])
        largest_gain = m * span + float(linear.max())
        most_levels = (_LONG_GAINS - m) * (span / largest_gain)
        is_whole = span <= most_levels and all_integers(linear[None]) and all_integers(distances)

        for entry_type in (
            (np.uint8, np.int32) if n <= _SMALL_ITEMS else (np.uint8, np.uint16, np.int32)
        ):
            levels = min(float(np.iinfo(entry_type).max), most_levels)
            if is_whole and span <= levels:
                levels = span
            elif entry_type is np.uint8 or not (
                keeps_apart(rows[is_pair], span, levels) and keeps_apart(sized, span, levels)
            ):
                continue
            is_short = entry_type is np.uint8 and largest_gain < _SHORT_GAINS
            matrix = Grid(low, high, levels).rounded(distances, entry_type, check)
            linear = np.rint(linear / span * levels).astype(np.int16 if is_short else np.int32)
            return cls(matrix, linear, m, round(levels))
        return None

    def row(self, item: int) -> np.ndarray:
        """What choosing `item` adds to the other items' gains, padded."""
        return self.matrix[item]

    def tabu_search(
        self,
        start: np.ndarray,
        moves: int,
        seed: int,
        *,
        eager: bool = False,
        tenure_scale: float = 1.0,
    ) -> Work[np.ndarray | None]:
        """Search from `start`, and return the best set.

        With `eager`, the first steps are short, so that an easy target is noticed at once.

        `tenure_scale`, of at most 1, shortens the published tenures.
        """
        walk = integer_kernel.start_walk(self.gains(start), self.n, start, seed)
        effort = _EFFORT_PER_STEP // 16 if eager else _EFFORT_PER_STEP
        done = 0
        while True:
            integer_kernel.search(
                self.matrix, self.m, self.window, walk, tenure_scale, moves, effort
            )
            found = None
            if done == 0 or walk.counters[integer_kernel.BEST_MOVE] > done:
                found = integer_kernel.chosen_items(walk.best_keys[: self.n])
            made = int(walk.counters[integer_kernel.MOVES]) - done
            yield Step.of_moves(made, found)
            done += made
            if done == moves:
                return integer_kernel.chosen_items(walk.best_keys[: self.n])
            effort = min(2 * effort, _EFFORT_PER_STEP)
