"""Simulated annealing by single flips, with recombination of the annealed sets."""

import math
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mdpkit.errors import number, whole_number
from mdpkit.problem import Problem
from mdpkit.restriction import NO_ITEMS
from mdpkit.run import Run
from mdpkit.solvers.flips import FlipSpace
from mdpkit.solvers.kernels.anneal import sums_to
from mdpkit.solvers.kernels.common import gather
from mdpkit.solvers.sums import matrix_of
from mdpkit.solvers.swaps import SwapSpace
from mdpkit.solvers.tasks import Step, Task, Team, first_set, highest, random_set


class _Plan(NamedTuple):
    """One kind of cooling. All but `length` are in units of `FlipSpace.field`."""

    heat: tuple[float, float]
    length: float  # As a multiple of the epoch's sweeps.
    margin: float = math.inf  # Items whose gain is surer than this, in every parent, stay as they are.
    tilt: float = 0.0  # The most by which the first parent's items are penalised.


_FOUNDER = _Plan((0.32, 0.075), 1.0)
_CROSS = _Plan((0.23, 0.075), 1.0, margin=0.4)
# Plain cooling keeps falling into a basin's widest minimum. A tilt uncovers the narrow ones.
_ESCAPE = _Plan((0.25, 0.075), 0.35, margin=1.2, tilt=0.08)
_ESCAPE_SHARE = 0.7
_PATIENCE = 2  # Children without an improvement, for each member, before an epoch ends.
_SAME_BASIN = 0.1  # Sets that differ in fewer items, as a share of m (1 - m / n).
_POLISHED_ITEMS, _POLISH_MOVES = 160, 1000
_POLISH_REACH = 0.6  # In units of the field. A set farther below the best is left unpolished.
_FIRST_SWEEPS = 100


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
    """Anneal a population from random sets, then anneal again on small cores: where two
    members disagree, or around one member while pushing away from it.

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
    sweeps: int = 1200
    growth: float = 1.15

    def __post_init__(self) -> None:
        whole_number("population", self.population, 1)
        whole_number("sweeps", self.sweeps, 1)
        number("growth", self.growth, 1, 10)

    def solve(self, problem: Problem, run: Run) -> None:
        first_set(problem, run)
        with Team(run) as team:
            self._search(problem, run.initial, team)

    def _search(self, problem: Problem, initial: np.ndarray | None, team: Team) -> None:
        annealer, size = _Annealer(problem, team), self.population
        epoch = _Epoch(self.sweeps)
        if initial is not None:
            annealer.admit(initial, epoch, size)
        team.start(annealer.founder(min(_FIRST_SWEEPS, self.sweeps)))  # A good answer at once.
        pending = deque([epoch])
        while True:
            while team.has_room():
                if epoch.started - max(epoch.last_improved, size) >= _PATIENCE * size:
                    epoch = _Epoch(min(math.ceil(epoch.sweeps * self.growth), 10**8))
                epoch.started += 1
                founding = epoch.started <= size or not epoch.members
                team.start(annealer.founder(epoch.sweeps) if founding else annealer.child(epoch))
                pending.append(epoch)
            annealer.admit(team.finish(), pending.popleft(), size)


class _Annealer:
    """Makes the tasks, and files their results."""

    def __init__(self, problem: Problem, team: Team) -> None:
        self._problem, self._team, self._rng = problem, team, team.run.rng
        self._distances = matrix_of(problem._distances, team.run)
        self._space = FlipSpace.of(self._distances, problem.scores, problem.m, team.run._check)
        self._champion = _Member(-math.inf, NO_ITEMS, NO_ITEMS)

    def founder(self, sweeps: int) -> Task:
        n, m = self._problem.n, self._problem.m
        return self._task(_FOUNDER, sweeps, random_set(self._rng, n, m), np.arange(n))

    def child(self, epoch: _Epoch) -> Task:
        """Only the items that the parents disagree on, or are unsure of, may change. Their
        matrix is small enough to stay in the processor's cache."""
        rng, members = self._rng, epoch.members
        first = int(rng.integers(len(members), size=2).min())
        if len(members) == 1 or rng.random() < _ESCAPE_SHARE:
            plan, parents = _ESCAPE, [self._champion if rng.random() < 0.5 else members[first]]
        else:
            second = (first + rng.integers(1, len(members))) % len(members)
            plan, parents = _CROSS, [members[first], members[second]]
        gains = np.array([parent.gains for parent in parents])
        certainty = np.maximum(gains.min(axis=0), -gains.max(axis=0))
        core = np.flatnonzero(certainty < plan.margin * self._space.field)
        return self._task(plan, epoch.sweeps, parents[0].selected, core)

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
        distinct.append(newcomer := _Member(value, selected, gains))
        epoch.members = sorted(distinct, key=lambda member: -member.value)[:capacity]
        self._champion = max(self._champion, newcomer, key=lambda member: member.value)

    def _task(self, plan: _Plan, sweeps: int, start: np.ndarray, core: np.ndarray) -> Task:
        """Reads the shared state now, so that the task may run on any thread at any time."""
        space, wanted = self._space, math.ceil(plan.length * sweeps) + _POLISH_MOVES
        granted = self._team.allot(wanted)
        moves = granted * _POLISH_MOVES // wanted
        rng, bar = np.random.default_rng(self._team.seed()), self._champion.value - space.rounding

        def steps() -> Task:
            tilt = plan.tilt * rng.random()
            found = yield from space.cool(start, core, plan.heat, granted - moves, rng, tilt)
            if space.assess(found)[0] < bar - _POLISH_REACH * space.field:
                yield Step(0, found, promising=False)
            else:
                found = yield from self._polish(found, moves, rng)
                yield Step(0, found, promising=space.assess(found)[0] >= bar)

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
