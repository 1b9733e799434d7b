"""Search among many points, by tabu search on one small pool of them after another."""

import math
from dataclasses import dataclass

import numpy as np

from mdpkit.model.objectives.max_min import all_ceilings
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.farthest.construction import StrictLimit
from mdpkit.solvers.farthest.nearest import Nearest
from mdpkit.solvers.farthest.samples import best_of_each, spread_sample, strata_of
from mdpkit.solvers.maxmin.climbing import Climb
from mdpkit.solvers.maxmin.clustering.neighbourhoods import Survey, relocated, survey
from mdpkit.solvers.maxmin.start import without_pair_rules
from mdpkit.solvers.maxmin.thresholds import Thresholds
from mdpkit.solvers.rules.requirements import Requirements


@dataclass(frozen=True)
class SearchParameters:
    """
    Attributes
    ----------
    pool_per_item, smallest_pool, largest_pool : int
        A pool has so many candidates for each chosen item, within these limits.
    largest_climbed_set : int
        A larger set leaves no room in a pool, and is improved by relocation alone.
    largest_restarted_set : int
        A larger set gains more from longer searches than from a fresh start.
    surveyed_pairs, fewest_surveyed : int
        A round compares about so many pairs of an item and a chosen one, and at least so many items.
    elite_pools : int
        The best items of a survey, as many as fill so many pools, are surveyed again in the next.
    settled_share : float
    settled_items : int
        The costlier tabu search waits until relocation moves at most this share and so many more.
    moves : int
        The search on a pool ends after so many moves without a gain.
    """

    pool_per_item: int = 20
    smallest_pool: int = 300
    largest_pool: int = 2_000
    largest_climbed_set: int = 2_000
    largest_restarted_set: int = 100
    surveyed_pairs: int = 10_000_000
    fewest_surveyed: int = 60_000
    elite_pools: int = 8
    settled_share: float = 0.1
    settled_items: int = 2
    moves: int = 5_000


class PoolSearch:
    """Improves a set by rounds of a survey, relocation and tabu search, and restarts when stuck.

    Separation and distinctness only put a floor under the value, so the search climbs without
    them and submits the sets that pass.

    Attributes
    ----------
    descents : int
        How many times it has come to be stuck.
    fruitless_descents : int
        The descents in a row that ended without bettering the run's best set.
    """

    def __init__(
        self, problem: Problem, run: Run, start: np.ndarray, parameters: SearchParameters
    ) -> None:
        self.descents = 0
        self.fruitless_descents = 0
        self._problem = without_pair_rules(problem)
        self._run = run
        self._limit = StrictLimit(run, counts_iterations=True)
        self._parameters = parameters
        self._distances = problem.oracle
        self._nearest = Nearest(problem.oracle)
        self._ceilings = all_ceilings(problem)
        self._requirements = Requirements.of(problem)
        self._strata = strata_of(self._requirements)
        self._stratum_sizes = np.bincount(self._strata)
        self._elite = np.empty(0, np.int64)
        self._selected = start
        self._value = self._problem.objective(start)
        self._best_known = self._value  # Of the sets that a descent has started from or reached.

    def steps(self) -> Work[None]:
        """It never ends."""
        while True:
            before = self._run.objective
            yield from self._descend()
            self.descents += 1
            is_fruitless = self._run.objective == before
            self.fruitless_descents = self.fruitless_descents + 1 if is_fruitless else 0
            if len(self._selected) <= self._parameters.largest_restarted_set:
                yield from self._restart()

    @property
    def _pool_size(self) -> int:
        parameters = self._parameters
        wanted = parameters.pool_per_item * len(self._selected)
        return min(max(wanted, parameters.smallest_pool), parameters.largest_pool)

    def _descend(self) -> Work[None]:
        """Rounds, until one has failed."""
        before = -math.inf
        while self._value > before:
            if self._run.best is not None and self._run.objective > self._best_known:
                self._move_to(self._run.best)  # The proof has found it.
            before = self._value
            yield from self._round()

    def _round(self) -> Work[None]:
        """Relocate until few items move, and then search on a pool."""
        parameters = self._parameters
        m = len(self._selected)
        count = max(parameters.surveyed_pairs // m, parameters.fewest_surveyed)
        moved = math.inf
        while moved > parameters.settled_share * m + parameters.settled_items:
            items = self._drawn(count)
            around = survey(self._nearest, self._ceilings, self._selected, items, self._limit)
            moved = self._relocate(around)
            self._elite = self._ranked(around, parameters.elite_pools * self._pool_size)
            yield Step(len(items) * (150 + m) + 50_000 * m)
        if m <= parameters.largest_climbed_set:
            pool = np.union1d(self._selected, self._elite[: self._pool_size])
            yield from self._climb(pool, np.searchsorted(pool, self._selected))

    def _relocate(self, around: Survey) -> int:
        """Returns the number of items that have moved."""
        before = self._selected
        self._limit.before_step()
        selected = relocated(
            self._nearest,
            self._ceilings,
            self._requirements,
            before,
            around,
            self._run.rng,
            self._limit,
        )
        if not np.array_equal(selected, before):
            self._move_to(selected)
        return int(np.count_nonzero(self._selected != before))

    def _restart(self) -> Work[None]:
        size = min(2 * self._pool_size, self._parameters.largest_pool)
        rng = self._run.rng
        pool = spread_sample(self._distances, None, self._strata, size, rng, self._limit)
        yield Step(20_000 * len(pool))
        if len(pool) >= self._requirements.fewest:
            yield from self._climb(pool, None)

    def _climb(self, pool: np.ndarray, start: np.ndarray | None) -> Work[None]:
        """Tabu search on `pool`, from the positions `start` in it or from nothing."""
        run = self._run
        thresholds = Thresholds(self._problem, self._limit, pool)
        requirements = self._requirements.take(pool)
        climb = Climb(thresholds, requirements, run.rng, start=start, threads=run.threads)
        climb.adopt(start)
        yield Step(3 * len(pool) ** 2)

        moves = self._parameters.moves * (2 if start is None else 1)
        while climb.stalled_moves < moves:
            step = climb.step(min(moves, run.moves_left))
            if step.found is not None:
                self._move_to(pool[step.found], climb.value)
            yield step._replace(found=None)

    def _drawn(self, count: int) -> np.ndarray:
        """The elite, about `count` random items, and all of a small stratum. None is chosen."""
        n = self._problem.n
        even_share = count / len(self._stratum_sizes) / self._stratum_sizes
        is_drawn = self._run.rng.random(n) < np.maximum(even_share, count / n)[self._strata]
        is_drawn[self._elite] = True
        is_drawn[self._selected] = False
        if not is_drawn.any():
            is_drawn[self._run.rng.integers(n)] = True
        return np.flatnonzero(is_drawn)

    def _ranked(self, around: Survey, count: int) -> np.ndarray:
        """The items with the widest second gaps, from each cell and stratum in turn."""
        labels = self._strata[around.items] * len(self._selected) + around.cells
        return around.items[best_of_each(labels, around.second_gaps, count)]

    def _move_to(self, selected: np.ndarray, value: float | None = None) -> None:
        if not self._requirements.allow(selected):  # A total at its limit, but for the last digit.
            return
        self._selected = selected
        self._value = self._problem.objective(selected) if value is None else value
        self._best_known = max(self._best_known, self._value)
        if self._value > self._run.objective:
            self._run.offer(selected)
