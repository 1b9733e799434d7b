"""The searches that found an annealing population, and those that breed from it."""

import math
from collections import deque
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.solvers.maxsum.anneal.flips import FlipSpace
from mdpkit.solvers.maxsum.anneal.polish import polish
from mdpkit.solvers.maxsum.population import Member, Population
from mdpkit.solvers.maxsum.tabu.spaces import SwapSpace, swap_space
from mdpkit.solvers.scheduling import SearchPool, Step, Task, random_set


class _Plan(NamedTuple):
    """One kind of cooling. All but `length` are in units of `FlipSpace.field`."""

    heat: tuple[float, float]
    length: float  # As a multiple of the population's sweeps.
    margin: float = math.inf  # An item stays as it is if every parent is surer of it than this.
    tilt: float = 0.0  # The most by which the first parent's items are penalised.


_FOUNDER = _Plan((0.32, 0.075), 1.0)
_CROSS = _Plan((0.23, 0.075), 1.0, margin=0.4)
# Plain cooling keeps falling into a basin's widest minimum. A tilt uncovers the narrow ones.
_ESCAPE = _Plan((0.25, 0.075), 0.35, margin=1.2, tilt=0.08)
_TABU_SHARE = 0.7  # Of the children.
_ESCAPE_SHARE = 0.7  # Of the other children.
_FIRST_SWEEPS = 100
_POLISH_MOVES = 1000
_POLISH_REACH = 0.6  # In units of the field. A set farther below the best is left unpolished.
_MOVES_PER_SWEEP = 10  # A tabu search of this many moves takes about as long as a sweep.
_MOST_TABU_ITEMS = 5000  # Past this, a second narrow copy of the matrix is not worth its memory.


class Breeder:
    """Starts searches for populations, and files their results."""

    def __init__(self, problem: Problem, pool: SearchPool) -> None:
        self._problem, self._pool, self._rng = problem, pool, pool.run.rng
        self._distances = problem.oracle.matrix(pool.run)
        self._flips = FlipSpace.of(self._distances, problem.scores, problem.m, pool.run.check)
        self._champion = Member(-math.inf, NO_ITEMS, NO_ITEMS)
        self._pending: deque[tuple[Population, str]] = deque()
        self._contest = _Contest()

    @cached_property
    def _swaps(self) -> SwapSpace:
        problem = self._problem
        return swap_space(self._distances, problem.scores, problem.m, self._pool.run.check)

    def start_quick_look(self, population: Population) -> None:
        """A short cooling, for a good answer at once."""
        self._pool.start(self._cooling(_FOUNDER, min(_FIRST_SWEEPS, population.length), []))
        self._pending.append((population, "other"))

    def start(self, population: Population) -> None:
        rng = self._rng
        sweeps = population.length
        parents = population.next_parents(rng)
        founding = not parents
        by_tabu = self._contest.is_tabus_turn() if founding else rng.random() < _TABU_SHARE
        by_tabu &= self._problem.n <= _MOST_TABU_ITEMS
        if by_tabu:
            task = self._tabu_search(sweeps * _MOVES_PER_SWEEP, parents)
        elif founding:
            task = self._cooling(_FOUNDER, sweeps, parents)
        elif len(parents) == 1 or rng.random() < _ESCAPE_SHARE:
            task = self._cooling(
                _ESCAPE, sweeps, [self._champion] if rng.random() < 0.5 else parents[:1]
            )
        else:
            task = self._cooling(_CROSS, sweeps, parents)
        self._pool.start(task)
        self._pending.append(
            (population, "other" if not founding else "tabu" if by_tabu else "anneal")
        )

    def finish(self) -> None:
        member, (population, method) = self.member(self._pool.finish()), self._pending.popleft()
        population.admit(member)
        self._contest.record(method, member.value)

    def member(self, selected: np.ndarray) -> Member:
        value, gains = self._flips.assess(selected)
        member = Member(value, selected, gains)
        self._champion = max(self._champion, member, key=lambda one: one.value)
        return member

    def _tabu_search(self, moves: int, parents: list[Member]) -> Task:
        """From what two parents share and a random half of the rest, or else from a random set."""
        rng, n, m = self._rng, self._problem.n, self._problem.m
        votes = rng.random(n)
        for parent in parents if len(parents) == 2 else ():
            votes[parent.selected] += 1
        search = self._swaps.tabu_search(
            highest(votes, m), self._pool.allot(moves), self._pool.seed()
        )
        assess, bar = self._flips.assess, self._bar()
        return (
            step._replace(promising=step.found is not None and assess(step.found)[0] >= bar)
            for step in search
        )

    def _bar(self) -> float:
        """The value below which a set cannot be the run's best."""
        return self._champion.value - self._flips.rounding

    def _cooling(self, plan: _Plan, sweeps: int, parents: list[Member]) -> Task:
        """Reads the shared state now, so that the task may run on any thread at any time."""
        space, problem = self._flips, self._problem
        if parents:  # The matrix of the items in doubt is small enough to stay in the cache.
            gains = np.array([parent.gains for parent in parents])
            certainty = np.maximum(gains.min(axis=0), -gains.max(axis=0))
            start, core = parents[0].selected, np.flatnonzero(certainty < plan.margin * space.field)
        else:
            start, core = random_set(self._rng, problem.n, problem.m), np.arange(problem.n)
        wanted = math.ceil(plan.length * sweeps) + _POLISH_MOVES
        granted, seed = self._pool.allot(wanted), self._pool.seed()
        moves, bar = granted * _POLISH_MOVES // wanted, self._bar()

        def steps() -> Task:
            rng = np.random.default_rng(seed)
            found = yield from space.cool(
                start, core, plan.heat, granted - moves, rng, plan.tilt * rng.random()
            )
            value, gains = space.assess(found)
            if value >= bar - _POLISH_REACH * space.field:
                found = yield from polish(
                    self._distances, problem.scores, found, gains, moves, seed
                )
                value = space.assess(found)[0]
            yield Step(0, found, promising=value >= bar)

        return steps()


class _Contest:
    """Gives tabu search a share of the founders that follows how its own fare against annealed ones."""

    def __init__(self) -> None:
        self._share, self._credit = 0.2, 0.0
        self._latest: dict[str, float] = {}

    def is_tabus_turn(self) -> bool:
        turns, self._credit = divmod(self._credit + self._share, 1)
        return turns > 0

    def record(self, method: str, value: float) -> None:
        if method != "other":
            self._latest[method] = value
        if len(self._latest) == 2:
            won = self._latest["tabu"] > self._latest["anneal"]
            self._share = float(np.clip(0.7 * self._share + 0.3 * won, 0.04, 0.85))
            self._latest.clear()
