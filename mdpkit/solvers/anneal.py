"""Simulated annealing by single flips, with recombination of the annealed sets."""

import math
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mdpkit.errors import number, whole_number
from mdpkit.problem import Problem
from mdpkit.run import Run
from mdpkit.solvers.flips import FlipSpace
from mdpkit.solvers.kernels.anneal import sums_to
from mdpkit.solvers.kernels.common import gather
from mdpkit.solvers.sums import matrix_of
from mdpkit.solvers.swaps import SwapSpace
from mdpkit.solvers.tasks import Step, Task, Team, first_set, highest, random_set

# Temperatures and margins are in units of `FlipSpace.field`.
_HOT, _WARM, _COLD = 0.33, 0.23, 0.09
_CORE_MARGIN = 0.4
_CHILD_SWEEPS = 2.0
_POLISHED_ITEMS, _POLISH_MOVES = 192, 1500
_FIRST_SWEEPS = 100
_SAME_BASIN = 0.1  # Sets that differ in fewer items, as a share of m (1 - m / n).
_PATIENCE = 1.0


class _Member(NamedTuple):
    value: float
    selected: np.ndarray
    gains: np.ndarray


@dataclass
class _Epoch:
    """A population, from its first annealed set until its children stop improving it."""

    sweeps: int
    members: list[_Member] = field(default_factory=list)  # Best first.
    started: int = 0
    last_improved: int = 0


@dataclass(frozen=True)
class Anneal:
    """Anneal a population from random sets, then anneal again where two members disagree.

    Each result is polished by a short tabu search. Once children stop improving the population,
    a new one starts, with slower cooling. Temperatures come from the problem's own statistics.
    An iteration is one sweep over the items, or one tabu swap.

    Parameters
    ----------
    population : how many sets are annealed and kept.
    sweeps : the length of the first population's coolings.
    growth : by what factor each population cools more slowly than the last.
    """

    population: int = 8
    sweeps: int = 1000
    growth: float = 1.2

    def __post_init__(self) -> None:
        whole_number("population", self.population, 1)
        whole_number("sweeps", self.sweeps, 1)
        number("growth", self.growth, 1, 10)

    def solve(self, problem: Problem, run: Run) -> None:
        first_set(problem, run)
        with Team(run) as team:
            self._search(problem, run.initial, team)

    def _search(self, problem: Problem, initial: np.ndarray | None, team: Team) -> None:
        annealer, rng = _Annealer(problem, team), team.run.rng
        epoch, pending = _Epoch(self.sweeps), deque[_Epoch]()
        if initial is not None:
            annealer.admit(initial, epoch, self.population)
        team.start(annealer.founder(min(_FIRST_SWEEPS, self.sweeps)))  # A good answer at once.
        pending.append(epoch)
        while True:
            while team.has_room():
                if (
                    epoch.started - max(epoch.last_improved, self.population)
                    >= _PATIENCE * self.population
                ):
                    epoch = _Epoch(min(math.ceil(epoch.sweeps * self.growth), 10**8))
                epoch.started += 1
                if epoch.started <= self.population or not epoch.members:
                    team.start(annealer.founder(epoch.sweeps))
                else:
                    parents = [epoch.members[k] for k in rng.permutation(len(epoch.members))[:2]]
                    team.start(annealer.child(parents, int(_CHILD_SWEEPS * epoch.sweeps)))
                pending.append(epoch)
            annealer.admit(team.finish(), pending.popleft(), self.population)


class _Annealer:
    """Makes the tasks, and files their results."""

    def __init__(self, problem: Problem, team: Team) -> None:
        self._problem, self._team = problem, team
        self._distances = matrix_of(problem._distances, team.run)
        self._space = FlipSpace.of(self._distances, problem.scores, problem.m, team.run._check)
        self._best_value = -math.inf

    def founder(self, sweeps: int) -> Task:
        n, m = self._problem.n, self._problem.m
        return self._task(random_set(self._team.run.rng, n, m), np.arange(n), _HOT, sweeps)

    def child(self, parents: list[_Member], sweeps: int) -> Task:
        """Only the items that the parents disagree on, or are unsure of, may change. Their
        matrix is small enough to stay in the processor's cache."""
        gains = np.array([parent.gains for parent in parents])
        certainty = np.maximum(gains.min(axis=0), -gains.max(axis=0))
        core = np.flatnonzero(certainty < _CORE_MARGIN * self._space.field)
        return self._task(parents[0].selected, core, _WARM, sweeps)

    def admit(self, selected: np.ndarray, epoch: _Epoch, capacity: int) -> None:
        """A set displaces the members of its own basin, unless one of them is as good."""
        value, gains = self._space.assess(selected)
        n, m = self._problem.n, self._problem.m
        is_chosen = np.zeros(n, bool)
        is_chosen[selected] = True
        distinct = []
        for member in epoch.members:
            if m - np.count_nonzero(is_chosen[member.selected]) > _SAME_BASIN * m * (1 - m / n):
                distinct.append(member)
            elif member.value >= value:
                return
        if not epoch.members or value > epoch.members[0].value:
            epoch.last_improved = epoch.started
        ranked = sorted([*distinct, _Member(value, selected, gains)], key=lambda one: -one.value)
        epoch.members, self._best_value = ranked[:capacity], max(self._best_value, value)

    def _task(self, start: np.ndarray, core: np.ndarray, hot: float, sweeps: int) -> Task:
        """Reads the shared state now, so that the task may run on any thread at any time."""
        granted = self._team.allot(sweeps + _POLISH_MOVES)
        moves = granted * _POLISH_MOVES // (sweeps + _POLISH_MOVES)
        rng, bar = np.random.default_rng(self._team.seed()), self._best_value - self._space.rounding

        def steps() -> Task:
            cooled = yield from self._space.cool(start, core, (hot, _COLD), granted - moves, rng)
            polished = yield from self._polish(cooled, moves, rng)
            yield Step(0, polished, self._space.assess(polished)[0] >= bar)

        return steps()

    def _polish(
        self, selected: np.ndarray, moves: int, rng: np.random.Generator
    ) -> Generator[Step, None, np.ndarray]:
        """Tabu search on the items at the set's edge, on the problem's own distances."""
        is_chosen, gains = np.zeros(self._problem.n, bool), self._space.assess(selected)[1]
        is_chosen[selected] = True
        others, side = np.flatnonzero(~is_chosen), _POLISHED_ITEMS // 2
        weakest = selected[highest(-gains[selected], side)]
        strongest = others[highest(gains[others], _POLISHED_ITEMS - len(weakest))]
        edge = np.concatenate([weakest, strongest])
        is_chosen[weakest] = False

        matrix = np.empty((len(edge), len(edge)), self._distances.dtype)
        gather(self._distances, edge, matrix)
        scores = self._problem.scores[edge] - self._problem.scores[edge[0]]
        sums_to(self._distances, edge, np.flatnonzero(is_chosen), float(matrix[0, 1]), scores)
        best = np.arange(len(weakest))
        space = SwapSpace.of(matrix, scores, len(best))
        for step in space.tabu_search(best, moves, int(rng.integers(1 << 63))):
            best = best if step.found is None else step.found
            yield Step(step.iterations)
        is_chosen[edge[best]] = True
        return np.flatnonzero(is_chosen)
