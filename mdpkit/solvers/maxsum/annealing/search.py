"""A population whose searches start by annealing, and end by tabu search."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.solvers.engine.population import Member, Population, breed, random_set
from mdpkit.solvers.engine.threads import SearchPool
from mdpkit.solvers.engine.work import Step, Work, with_steps
from mdpkit.solvers.maxsum.annealing.space import FlipSpace
from mdpkit.solvers.maxsum.parts import MOST_MATRIX_POINTS, search_edge
from mdpkit.solvers.maxsum.tabu.spaces import SwapSpace, swap_space


class TabuSetting(NamedTuple):
    """A tabu search's length, and its tenures as a share of the published ones."""

    moves_per_sweep: int
    tenure_scale: float


_SHORT, _MEDIUM = TabuSetting(4, 0.4), TabuSetting(10, 0.6)
_LONG, _WIDE = TabuSetting(14, 0.6), TabuSetting(22, 1.0)


@dataclass(frozen=True)
class AnnealingParameters:
    """The tuning of the search, from generated instances.

    Attributes
    ----------
    least_sweeps, sweeps_per_item : int, float
        The sweeps of an annealing, and more for each item in which two random sets differ.
    first_sweeps : int
        The very first has no more, and so gives a good answer at once.
    for_starts, for_children : tuple of TabuSetting
        Each tabu search draws one. Short tenures find the best set nearby sooner, and long ones
        reach farther. No single setting suits all of the hard instances.
    tabu_reach : float
        Tabu search is left out where an annealed set is farther below the best, in units of the field.
    penalised_share, max_penalty : float
        Annealing keeps returning to the same basin. So this share of the annealings charge for each
        item of the best set: a random amount up to the second, in units of the field.
    restart_share, patience : float, int
        As for a `Population`.
    """

    least_sweeps: int = 100
    sweeps_per_item: float = 2.2
    first_sweeps: int = 400
    for_starts: tuple[TabuSetting, ...] = (_SHORT, _MEDIUM)
    for_children: tuple[TabuSetting, ...] = (_SHORT, _LONG, _LONG, _WIDE)
    tabu_reach: float = 1.6
    penalised_share: float = 0.4
    max_penalty: float = 0.08
    restart_share: float = 0.5
    patience: int = 9


PARAMETERS = AnnealingParameters()


def anneal(
    problem: Problem,
    start: np.ndarray | None,
    pool: SearchPool,
    capacity: int = 8,
    sweeps: int | None = None,
    growth: float = 1.15,
) -> Work[None]:
    """Search for ever. `mdpkit.solvers.Anneal` describes the parameters."""
    if sweeps is None:
        differing = problem.m * (1 - problem.m / problem.n)
        sweeps = PARAMETERS.least_sweeps + math.ceil(PARAMETERS.sweeps_per_item * differing)
    population = Population(
        problem.n, capacity, sweeps, growth, PARAMETERS.patience, PARAMETERS.restart_share
    )
    searches = _Searches(problem, pool)
    yield from breed(population, start, searches.search, searches.value, pool)


class _Searches:
    """Each search reads the shared state as it is made, so that it may run on any thread."""

    def __init__(self, problem: Problem, pool: SearchPool) -> None:
        self._problem = problem
        self._pool = pool
        self._distances = problem.oracle.matrix(pool.run)
        self._flips = FlipSpace.of(self._distances, problem.scores, problem.m, pool.run.check)
        self._best = Member(-math.inf, NO_ITEMS)
        self._most_sweeps = PARAMETERS.first_sweeps

    @cached_property
    def _swaps(self) -> SwapSpace | None:
        """None where a second narrow copy of the matrix is not worth its memory."""
        problem = self._problem
        if problem.n > MOST_MATRIX_POINTS:
            return None
        return swap_space(self._distances, problem.scores, problem.m, self._pool.run.check)

    def value(self, selected: np.ndarray) -> float:
        value = self._flips.value(selected)
        if value > self._best.value:
            self._best = Member(value, selected)
        return value

    def search(self, start: np.ndarray | None, length: int) -> Work[np.ndarray | None]:
        """Tabu search from `start`, or without one from an annealed random set."""
        flips = self._flips
        swaps = self._swaps
        sweeps = 0
        if start is None:
            sweeps = min(length, self._most_sweeps)
            self._most_sweeps = 4 * sweeps
        is_child = start is not None and len(self._best.selected) > 0
        choices = PARAMETERS.for_children if is_child else PARAMETERS.for_starts
        moves_per_sweep, tenure_scale = choices[self._pool.run.rng.integers(len(choices))]
        wanted = sweeps + moves_per_sweep * (sweeps or length)
        granted = self._pool.allot(wanted)
        sweeps = granted * sweeps // wanted
        seed = self._pool.run.next_seed()
        best_value, best = self._best

        def if_promising(step: Step) -> Step:
            """Spare the run from scoring a set that cannot be its best."""
            if step.found is None or flips.value(step.found) >= best_value - flips.rounding:
                return step
            return step._replace(found=None)

        def steps(start: np.ndarray | None) -> Work[np.ndarray | None]:
            if start is None:
                rng = np.random.default_rng(seed)
                scratch = random_set(rng, flips.n, flips.m)
                is_penalised = rng.random() < PARAMETERS.penalised_share
                penalty = rng.uniform(0, PARAMETERS.max_penalty) if is_penalised else 0.0
                start = yield from flips.anneal(scratch, sweeps, rng, best, penalty)
                if flips.value(start) < best_value - PARAMETERS.tabu_reach * flips.field:
                    return start
            settings = (start, granted - sweeps, seed)
            if swaps is None:
                return (yield from search_edge(self._problem, *settings, tenure_scale))
            return (yield from swaps.tabu_search(*settings, tenure_scale=tenure_scale))

        return with_steps(if_promising, steps(start))
