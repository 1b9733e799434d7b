"""Ruling out most of a large set of points, without a matrix.

The concave relaxation is improved on a small working set at a time, while the slopes of all
surviving points are kept up to date. Points whose slope is too low to be in a better set drop out.
Linear rows enter through their prices on the working set. Conflicts are left to the dense core.
"""

from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import UNLIMITED, WorkControl
from mdpkit.distances import Distances
from mdpkit.model import proof
from mdpkit.model.copies import Copies, copies_per_item
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS, Restriction, restrict
from mdpkit.model.run import Run
from mdpkit.model.spread import deciding_spread_of
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.bounds.concave import ascend
from mdpkit.solvers.maxsum.bounds.copy_shift import moved_apart
from mdpkit.solvers.maxsum.bounds.dense_rules import DenseRules, whole_limits
from mdpkit.solvers.maxsum.bounds.priced import PricedRelaxation
from mdpkit.solvers.maxsum.bounds.simple import submit_ceiling
from mdpkit.solvers.maxsum.exact import incumbents
from mdpkit.solvers.maxsum.tabu.spaces import warm_start


@dataclass
class ScreeningParameters:
    """The tuning of the screening.

    Attributes
    ----------
    few_points : int
        So few go straight into a dense core.
    most_fractional : int
        With more fractional points, the working set would be too large.
    most_rounds : int
    converged : float
        Stop when further rounds could close only this share of the gap.
    patience : int
        Stop when so many rounds have not closed a tenth of the gap.
    settling : float
        While a round moves more than this share of its working set, a search would be wasted.
    """

    few_points: int = 600
    most_fractional: int = 1500
    most_rounds: int = 200
    converged: float = 0.02
    patience: int = 10
    settling: float = 0.1


PARAMETERS = ScreeningParameters()


@dataclass(frozen=True)
class Survivors:
    """Every optimal, ordered set has all the `chosen` items, and its others among `free`."""

    chosen: np.ndarray
    free: np.ndarray

    def restriction(self, problem: Problem, control: WorkControl = UNLIMITED) -> Restriction:
        """What is left to decide."""
        return restrict(problem, self.chosen, self.free, control)


def screen_points(problem: Problem, run: Run, search: bool) -> Work[Survivors]:
    """Submit bounds and sets, and give the points that may still be in an optimal set.

    All survive unless the run has an incumbent, and the distances are of negative type or copies
    of a few that are. With `search`, each working set also gets a short tabu search.
    """
    everything = Survivors(NO_ITEMS, np.arange(problem.n))
    if run.best is None or problem.n <= PARAMETERS.few_points:
        return everything
    distances, start = problem.oracle, run.best
    losses: np.ndarray | float = 0.0
    if copies_per_item(problem) >= 1:
        copies = Copies.in_run(run, everything.free)
        if apart := moved_apart(distances, copies):
            (distances, losses), start = apart, copies.ordered(start)
    if not distances.is_negative_type:
        return everything
    screening = _Screening(problem, run, search, distances, losses, start)
    excesses: list[float] = []
    while True:
        excess, unconverged, survivors = screening.bound()
        yield Step(problem.n)
        excesses.append(excess)
        earlier = excesses[: -PARAMETERS.patience]
        is_stalled = bool(earlier) and min(excesses) > 0.9 * min(earlier)
        if (
            len(survivors.free) <= PARAMETERS.few_points
            or unconverged < PARAMETERS.converged * excess
            or is_stalled
            or len(excesses) > PARAMETERS.most_rounds
        ):
            return survivors
        screening.keep(survivors)
        if not screening.improve():
            return survivors


class _Screening:
    """A relaxed point `x` on the `alive` points, and the tangent's `slopes` there.

    It begins at the set `start`, and has these `distances`, and the scores less their `losses`.
    """

    def __init__(
        self,
        problem: Problem,
        run: Run,
        search: bool,
        distances: Distances,
        losses: np.ndarray | float,
        start: np.ndarray,
    ) -> None:
        self._problem = problem
        self._run = run
        self._search = search
        self._alive = np.arange(problem.n)
        self._distances = distances
        # Moving copies apart has made the terms, and their rounding, grow: that proves nothing.
        self._spread = deciding_spread_of(problem) if distances is problem.oracle else 0.0
        self._score_offset = problem.scores.max()
        self._scores = problem.scores - self._score_offset - losses
        self._x = np.zeros(problem.n)
        self._x[start] = 1
        self._slopes = self._scores + self._distances.weighted_sums(start, None, run)

        rules = problem.rules
        self._prices = np.zeros(rules.row_count)
        if rules.row_count:
            self._rows = rules.matrix
            self._lower, self._upper = whole_limits(rules.matrix, rules.lower, rules.upper)
        if not rules.is_quota.all():
            self._forget_unaffordable(np.flatnonzero(~rules.is_quota))

    def bound(self) -> tuple[float, float, Survivors]:
        """Submit the tangent's bound. Gives its excess over the incumbent, how much of that a
        better point might still remove, and the survivors."""
        run = self._run
        m = self._problem.m
        x = self._x
        slopes = self._priced_slopes()
        diversity = self._diversity()
        priced_limits, priced_terms, priced_room = self._priced_limits()
        terms = diversity - x @ self._scores + priced_terms
        error = proof.SCREENING_TOLERANCE / 2 * terms
        error += proof.OBJECTIVE_ROUNDING * abs(run.objective)
        tolerance = proof.SCREENING_TOLERANCE * diversity
        top = np.sort(slopes[highest(slopes, m + 1)])
        incumbent = run.objective - m * self._score_offset
        # A bound that is under the incumbent is so by rounding.
        excess = max(top[1:].sum() + priced_limits - diversity - incumbent, 0.0)
        run.submit_excess(excess, proof.Precision(error, tolerance, self._spread))
        excess += error
        submit_ceiling(self._problem, run)

        is_possible = top[1] - slopes <= excess
        is_certain = slopes - top[0] > excess
        survivors = Survivors(self._alive[is_certain], self._alive[is_possible & ~is_certain])
        return excess, top[1:].sum() - x @ slopes + priced_room, survivors

    def keep(self, survivors: Survivors) -> None:
        """Forget the other points, if that saves much."""
        if len(survivors.chosen) + len(survivors.free) >= len(self._alive) / 2:
            return
        is_kept = self._x > 0
        for items in (survivors.chosen, survivors.free):
            is_kept[np.searchsorted(self._alive, items)] = True
        self._keep_only(np.flatnonzero(is_kept))

    def _forget_unaffordable(self, totals: np.ndarray) -> None:
        """One point that costs many times the budget would keep its price from converging."""
        m = self._problem.m
        rules = DenseRules.of(self._rows[totals], self._lower[totals], self._upper[totals], m)
        if decisions := rules.decisions(m):
            is_required, is_free = decisions
            kept = np.flatnonzero(is_required | is_free | (self._x > 0))
            if m < len(kept) < self._problem.n:  # The bound looks at the m + 1 best points.
                self._keep_only(kept)

    def _keep_only(self, kept: np.ndarray) -> None:
        self._alive = self._alive[kept]
        self._scores = self._scores[kept]
        self._x = self._x[kept]
        self._slopes = self._slopes[kept]
        self._distances = self._distances.take(kept)
        if self._prices.size:
            self._rows = self._rows[:, kept]

    def improve(self) -> bool:
        """Solve the relaxation on a working set, and round it. Says whether going on may pay."""
        run = self._run
        working = self._working_set()
        outside = np.setdiff1d(np.flatnonzero(self._x), working)
        matrix = self._distances.take(working).matrix(run)
        old = self._x[working]
        linear = self._slopes[working] - matrix @ old
        new = old.copy()
        if self._prices.size:
            self._ascend_priced(matrix, linear, new, working, outside)
        else:
            ascend(matrix, 0.0, new, self._slopes[working], 6 * len(working))
        step = new - old
        is_settling = np.abs(step).sum() < PARAMETERS.settling * len(working)
        self._submit_rounded(matrix, linear, new, working, outside, self._search and is_settling)

        gain = step @ (self._slopes[working] + matrix @ step / 2)
        reached = self._x @ self._scores + self._diversity() + gain
        # The relaxation's bound is never below a value that it reaches.
        is_outclassed = reached + self._problem.m * self._score_offset > run.bound
        is_outclassed &= not self._prices.any()  # With prices, the point may break rows.
        if is_outclassed or _fractional(new).size > PARAMETERS.most_fractional:
            return False
        self._x[working] = new
        moved = np.flatnonzero(step)
        self._slopes += self._distances.weighted_sums(working[moved], step[moved], run)
        return True

    def _diversity(self) -> float:
        return float(self._x @ (self._slopes - self._scores) / 2)

    def _priced_slopes(self) -> np.ndarray:
        return self._slopes - self._rows.T @ self._prices if self._prices.any() else self._slopes

    def _priced_limits(self) -> tuple[float, float, float]:
        """What the prices add to the bound, the size of their terms, and their share of the gap."""
        priced = np.flatnonzero(self._prices)
        if priced.size == 0:
            return 0.0, 0.0, 0.0
        prices = self._prices[priced]
        limits = np.where(prices > 0, self._upper[priced], self._lower[priced])
        terms = np.abs(limits) + (abs(self._rows) @ self._x)[priced]
        room = np.abs(limits - (self._rows @ self._x)[priced])
        return float(prices @ limits), float(np.abs(prices) @ terms), float(np.abs(prices) @ room)

    def _working_set(self) -> np.ndarray:
        """The fractional points, the best of those left out, and the worst of those taken."""
        slopes = self._priced_slopes()
        side = int(np.clip(2 * self._problem.m, 200, 600))
        left_out = np.flatnonzero(self._x == 0)
        taken = np.flatnonzero(self._x == 1)
        best_left_out = left_out[highest(slopes[left_out], side)]
        worst_taken = taken[highest(-slopes[taken], side)]
        return np.concatenate([_fractional(self._x), best_left_out, worst_taken])

    def _ascend_priced(
        self,
        matrix: np.ndarray,
        linear: np.ndarray,
        x: np.ndarray,
        working: np.ndarray,
        outside: np.ndarray,
    ) -> None:
        """Improve `x` and the prices in place."""
        k = self._problem.m - len(outside)
        if not 0 < k < len(working):
            return
        used = self._rows[:, outside].sum(axis=1)
        unit = float(matrix.max()) or 1.0
        rules = DenseRules.of(
            self._rows[:, working],
            self._lower - used,
            self._upper - used,
            k,
            prices=self._prices / unit,
        )
        relaxation = PricedRelaxation(matrix / unit, linear / unit, k, 0.0, x, rules)
        # The rounded set's value stands in for a cutoff, to measure the progress against.
        rounded = highest(x, k)
        cutoff = (linear[rounded].sum() + matrix[np.ix_(rounded, rounded)].sum() / 2) / unit
        for _ in relaxation.tighten(cutoff, stops_at_cutoff=False):
            self._run.check()
        self._prices[:] = 0
        self._prices[rules.origin] = rules.prices / rules.scale * unit

    def _submit_rounded(
        self,
        matrix: np.ndarray,
        linear: np.ndarray,
        x: np.ndarray,
        working: np.ndarray,
        outside: np.ndarray,
        search: bool,
    ) -> None:
        run = self._run
        problem = self._problem
        rounded = highest(x, problem.m - len(outside))
        may_search = search and 0 < len(rounded) < len(working)
        if may_search and not problem.rules:
            rounded = warm_start(matrix, linear, rounded, run)
        whole = self._alive[np.concatenate([outside, working[rounded]])]
        run.offer(whole)
        if may_search and problem.rules:
            chosen = self._alive[outside]
            free = np.sort(self._alive[working])
            if problem.rules.conflicting_pair(problem.oracle, chosen) is None:
                part = restrict(problem, chosen, free, run)
                if part.problem.n > part.problem.m:
                    start = highest(np.isin(part.free, whole), part.problem.m)
                    incumbents.search_part(part, start, run)


def _fractional(x: np.ndarray) -> np.ndarray:
    return np.flatnonzero((x > 0) & (x < 1))
