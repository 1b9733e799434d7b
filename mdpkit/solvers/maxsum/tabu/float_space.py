"""A problem in float64, with any constraints, and one tabu search on it."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_memory
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.outliers import FLOOR_PROGRESS, raised_floor, score_leads
from mdpkit.solvers.maxsum.tabu import float_kernel
from mdpkit.solvers.maxsum.tabu.float_kernel import FloatWalk, Landscape, Pricing, UpperLimits

_ENTRIES_PER_STEP = 1 << 21  # Of the rows that moves read between two looks at the clock.
_FIRST_STEP_MOVES = 32
_GAIN_DRIFT = 1e-13  # Of a typical gain: what running sums may drift by.


@dataclass(frozen=True)
class PriceParameters:
    """How the prices of constraints move.

    Attributes
    ----------
    penalty_increase : float
        The factor on a broken constraint's price, every few moves.
    relief : float
        The share that all prices lose at a feasible set, divided among the rows that can bind.
    first_penalty, min_penalty : float
        The first and the lowest price, in typical differences between the chosen items' gains.
    max_penalty : float
        The highest price, in the most that a swap can change the objective.
    """

    penalty_increase: float = 1.15
    relief: float = 0.15
    first_penalty: float = 0.1
    min_penalty: float = 1e-3
    max_penalty: float = 100.0


_PRICES = PriceParameters()


class FloatSpace:
    """The distances as they are, for a search that no range of values can blind.

    `is_feasible` has the last word on each set, since the kernel's running totals can drift.
    """

    def __init__(
        self,
        distances: np.ndarray,
        scores: np.ndarray,
        m: int,
        *,
        limits: UpperLimits,
        check: Callable[[], None],
        is_feasible: Callable[[np.ndarray], bool] = lambda _: True,
    ) -> None:
        self.n = len(distances)
        self.m = m
        if distances.dtype != np.float64:
            check_memory(8 * self.n**2, f"a working copy of {self.n:,} items")
        self._matrix = read_only(np.ascontiguousarray(distances, np.float64))
        self._linear = score_leads(scores, m)
        self._limits = limits
        self._is_feasible = is_feasible
        self._nearest, self._high = _extremes(self._matrix, check)
        self._low = float(self._nearest.min())
        self._origin = min(max(0.0, self._low), self._high)  # An offset then costs no digits.

    def row(self, item: int) -> np.ndarray:
        """What choosing `item` adds to the other items' gains."""
        return self._matrix[item] - self._origin

    def gains(self, selected: np.ndarray) -> np.ndarray:
        """The gains of the items outside `selected`, up to a constant."""
        return sum((self.row(item) for item in selected), self._linear.copy())

    def value(self, selected: np.ndarray) -> float:
        """The objective, up to a constant."""
        return self._pair_sum(selected, self._origin) + float(self._linear[selected].sum())

    def tabu_search(
        self,
        start: np.ndarray,
        moves: int,
        seed: int,
        *,
        eager: bool = True,
        tenure_scale: float = 1.0,
        prices: np.ndarray | None = None,
    ) -> Work[np.ndarray | None]:
        """Search from `start`, which may break constraints. Returns the best feasible set.

        The first steps are always short. `prices`, one for each row and one for conflicts, are
        updated in place for a later search to start from; zeros get a first price.
        """
        landscape = Landscape(self._matrix, self._linear, self._nearest, self._low, self._origin)
        prices = np.zeros(len(self._limits.bounds) + 1) if prices is None else prices
        walk = self._walk(start, prices, np.array([seed], np.uint64))
        longest_step = max(_ENTRIES_PER_STEP // (self.n * math.isqrt(self.m)), self.m // 4, 1)
        step_moves = _FIRST_STEP_MOVES
        lead = math.inf
        done = 0
        found = None
        while True:
            float_kernel.refresh(landscape, self._limits, walk)
            pricing = self._pricing(walk)
            tolerance = _GAIN_DRIFT * float(np.median(np.abs(walk.gains[walk.chosen])))
            step_moves = min(2 * step_moves, longest_step, moves - done)
            lead, improved = float_kernel.search(
                landscape,
                self._limits,
                walk,
                pricing,
                tenure_scale,
                done,
                done + step_moves,
                lead,
                tolerance,
            )
            best = np.sort(walk.best)
            improved = improved and self._is_feasible(best)
            found = best if improved else found
            yield Step.of_moves(step_moves, best if improved else None)
            done += step_moves
            if done == moves:
                return found
            if improved and (floor := self._raised_floor(best, landscape.floor)) is not None:
                landscape = landscape._replace(floor=floor)
                walk = self._walk(best, prices, walk.rng)
                lead = 0.0

    def _walk(self, start: np.ndarray, prices: np.ndarray, rng: np.ndarray) -> FloatWalk:
        row_count = len(self._limits.bounds)
        enters_at = np.zeros(self.n, np.int64)
        enters_at[start] = float_kernel.NEVER
        return FloatWalk(
            chosen=start.astype(np.int64),
            best=start.astype(np.int64),
            enters_at=enters_at,
            leaves_at=np.zeros(self.m, np.int64),
            prices=prices,
            rng=rng,
            gains=np.empty(self.n),
            conflicts=np.empty(self.n),
            charges=np.empty(self.n),
            slack=np.empty(row_count),
            keys=np.empty(self.n),
            trial_slack=np.empty(row_count),
            candidates=np.empty(self.n + 1, np.int64),
            leaving_costs=np.empty(self.m),
        )

    def _pricing(self, walk: FloatWalk) -> Pricing:
        """Scale the prices' range to the current gains, and give the unset ones a first value."""
        reach = self.m * (self._high - self._low) + float(np.ptp(self._linear)) or 1.0
        gains = walk.gains[walk.chosen]
        unit = float(np.median(np.abs(gains - np.median(gains))))
        if unit <= _GAIN_DRIFT * abs(gains[0]):
            unit = _PRICES.min_penalty * reach
        unit = max(unit, sys.float_info.min)
        walk.prices[walk.prices == 0] = _PRICES.first_penalty * unit
        binding = max(3, min(len(walk.prices), self.m))
        return Pricing(
            penalty_increase=_PRICES.penalty_increase,
            penalty_decrease=1 - _PRICES.relief / binding,
            min_penalty=_PRICES.min_penalty * unit,
            max_penalty=_PRICES.max_penalty * max(reach, unit),
        )

    def _raised_floor(self, best: np.ndarray, floor: float) -> float | None:
        if self._high - floor <= FLOOR_PROGRESS * (self._high - self._matrix[best[0], best[-1]]):
            return None  # One pair shows that it would not pay.
        return raised_floor(
            floor, self._high, self._linear, best, -self._pair_sum(best, self._high)
        )

    def _pair_sum(self, items: np.ndarray, origin: float) -> float:
        total = 0.0
        for rows in blocks(len(items), len(items)):
            block = self._matrix[items[rows, None], items] - origin
            np.fill_diagonal(block[:, rows], 0)
            total += float(block.sum()) / 2
        return total


def _extremes(matrix: np.ndarray, check: Callable[[], None]) -> tuple[np.ndarray, float]:
    """Each item's least distance to another, and the largest distance of all."""
    nearest = np.empty(len(matrix))
    largest = -math.inf
    for rows in blocks(len(matrix), len(matrix)):
        block = matrix[rows].copy()
        np.fill_diagonal(block[:, rows], np.inf)
        nearest[rows] = block.min(axis=1)
        np.fill_diagonal(block[:, rows], -np.inf)
        largest = max(largest, float(block.max()))
        check()
    return nearest, largest
