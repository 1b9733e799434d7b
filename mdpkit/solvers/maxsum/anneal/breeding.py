"""The searches that found an annealing population, and those that breed from it."""

import math
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.solvers.maxsum.anneal.bifurcation import Bifurcation
from mdpkit.solvers.maxsum.anneal.metropolis import Metropolis
from mdpkit.solvers.maxsum.anneal.polish import polish
from mdpkit.solvers.maxsum.anneal.space import FlipSpace
from mdpkit.solvers.maxsum.population import Member, Population
from mdpkit.solvers.maxsum.tabu.spaces import SwapSpace, swap_space
from mdpkit.solvers.scheduling import SearchPool, Step, Task, random_set


class Cooling(NamedTuple):
    """One kind of cooling.

    Attributes
    ----------
    method : Bifurcation or Metropolis
    length : float
        As a multiple of the population's sweeps.
    margin : float
        An item stays as it is if every parent is surer of it than this, in units of the field.
    penalty : float
        The most that is charged for each of the first parent's items, in the same units.
    """

    method: Bifurcation | Metropolis
    length: float
    margin: float = math.inf
    penalty: float = 0.0


class Walk(NamedTuple):
    """One kind of tabu search: its moves for each of the population's sweeps, and its tenures as a
    share of the published ones."""

    length: float
    tenure_scale: float


class Founder(NamedTuple):
    """A cooling of a random set, and the tabu search that follows it."""

    cooling: Cooling
    walk: Walk


_BIFURCATION = Cooling(Bifurcation((0.8, 0.25)), 1.0)
_ANNEALING = Cooling(Metropolis(0.32, 0.075), 1.0)
_CROSS = Cooling(Metropolis(0.23, 0.075), 2.0, margin=0.4)
_ESCAPE = Cooling(Metropolis(0.25, 0.075), 0.8, margin=1.2, penalty=0.08)
_SHORT_WALK = Walk(4, 0.4)
_LONG_WALK = Walk(14, 0.6)
_WIDE_WALK = Walk(22, 1.0)
_FOUNDERS = (
    Founder(_BIFURCATION, _SHORT_WALK),
    Founder(_BIFURCATION, Walk(10, 0.6)),
    Founder(_ANNEALING, _SHORT_WALK),
    Founder(_ANNEALING._replace(length=0.5), Walk(12, 0.5)),
)


@dataclass
class BreedingParameters:
    """The tuning of the breeder, from generated instances.

    Each kind of search has instances whose best set it seldom finds. Those make most of the mean
    time, so a mix does better than the kind that is best on average.

    Attributes
    ----------
    founders : tuple of Founder
        Each search from a random set draws one.
    walk_reach : float
        Its walk is left out if the cooled set is farther below the best, in units of the field.
    child_walks : tuple of Walk
        A child draws one. Short tenures find the best set nearby three times as often as the
        published ones, which reach farther.
    cross, escape : Cooling
        Of the items that two parents leave in doubt, and of one parent's. Plain cooling keeps
        reaching the same local optimum, so an escape penalises the parent's items.
    newcomer_share : float
        Of the searches after the founders, so many start from a random set too.
    newcomer_sweeps : int
        That share falls in proportion as coolings get longer than this.
    tabu_share, escape_share : float
        Of the children, and of the other children.
    two_parent_share : float
        Of the children by tabu search.
    first_sweeps : int
        Of the one short cooling that gives a good answer at once.
    polish_moves : int
    polish_reach : float
        A set farther below the best than this, in units of the field, is left unpolished.
    most_tabu_items : int
        Past this, a second narrow copy of the matrix is not worth its memory.
    """

    founders: tuple[Founder, ...] = _FOUNDERS
    walk_reach: float = 1.6
    child_walks: tuple[Walk, ...] = (_SHORT_WALK, _LONG_WALK, _LONG_WALK, _WIDE_WALK)
    cross: Cooling = _CROSS
    escape: Cooling = _ESCAPE
    newcomer_share: float = 0.65
    newcomer_sweeps: int = 500
    tabu_share: float = 0.85
    escape_share: float = 0.8
    two_parent_share: float = 0.8
    first_sweeps: int = 100
    polish_moves: int = 1000
    polish_reach: float = 0.6
    most_tabu_items: int = 5000


PARAMETERS = BreedingParameters()
_Kind = TypeVar("_Kind")
_Origin = Literal["tabu", "cooling"]


class Breeder:
    """Starts searches for populations, and files their results."""

    def __init__(self, problem: Problem, pool: SearchPool) -> None:
        self._problem = problem
        self._pool = pool
        self._rng = pool.run.rng
        self._distances = problem.oracle.matrix(pool.run)
        self._flips = FlipSpace.of(self._distances, problem.scores, problem.m, pool.run.check)
        self._has_tabu = problem.n <= PARAMETERS.most_tabu_items
        self._champion = Member(-math.inf, NO_ITEMS, NO_ITEMS)
        self._pending: deque[tuple[Population, _Origin | None]] = deque()
        self._founders = _FounderChoice()

    @cached_property
    def _swaps(self) -> SwapSpace:
        problem = self._problem
        return swap_space(self._distances, problem.scores, problem.m, self._pool.run.check)

    def start_quick_look(self, population: Population) -> None:
        """A short cooling, for a good answer at once."""
        sweeps = min(PARAMETERS.first_sweeps, population.length)
        self._pool.start(self._polished_cooling(_BIFURCATION, sweeps, []))
        self._pending.append((population, None))

    def start(self, population: Population) -> None:
        """Start the population's next search."""
        parents = population.next_parents(self._rng)
        sweeps = population.length
        founder: _Origin | None = None
        newcomer_share = PARAMETERS.newcomer_share * min(1, PARAMETERS.newcomer_sweeps / sweeps)
        if parents and self._rng.random() >= newcomer_share:
            task = self._child(sweeps, parents)
        elif not self._has_tabu:
            task = self._polished_cooling(self._draw(PARAMETERS.founders).cooling, sweeps, [])
        elif (founder := self._founders.next()) == "tabu":
            task = self._tabu_from_blend(sweeps, [])
        else:
            task = self._tabu_from_cooling(sweeps)
        self._pool.start(task)
        self._pending.append((population, founder))

    def finish(self) -> None:
        """Wait for the oldest search, and offer its set to its population."""
        member = self.member(self._pool.finish())
        population, founder = self._pending.popleft()
        population.admit(member)
        if founder is not None:
            self._founders.record(founder, member.value)

    def member(self, selected: np.ndarray) -> Member:
        value, gains = self._flips.assess(selected)
        member = Member(value, selected, gains)
        self._champion = max(self._champion, member, key=lambda one: one.value)
        return member

    # The methods below read the shared state at once, so that their tasks may run on any thread.

    def _child(self, sweeps: int, parents: list[Member]) -> Task:
        rng = self._rng
        if self._has_tabu and rng.random() < PARAMETERS.tabu_share:
            has_both = rng.random() < PARAMETERS.two_parent_share
            return self._tabu_from_blend(sweeps, parents if has_both else parents[:1])
        if len(parents) == 1 or rng.random() < PARAMETERS.escape_share:
            parent = self._champion if rng.random() < 0.5 else parents[0]
            return self._polished_cooling(PARAMETERS.escape, sweeps, [parent])
        return self._polished_cooling(PARAMETERS.cross, sweeps, parents)

    def _tabu_from_blend(self, sweeps: int, parents: list[Member]) -> Task:
        """From what the parents share, and a random half of the rest of theirs."""
        votes = self._rng.random(self._problem.n)
        for parent in parents:
            votes[parent.selected] += 1
        walk = self._draw(PARAMETERS.child_walks)
        search = self._tabu_search(walk, self._pool.allot(math.ceil(walk.length * sweeps)))
        return search(highest(votes, self._problem.m))

    def _tabu_from_cooling(self, sweeps: int) -> Task:
        kind, walk = self._draw(PARAMETERS.founders)
        sweeps, moves = self._allot(kind.length * sweeps, math.ceil(walk.length * sweeps))
        cooling = self._cooling(kind, sweeps, [])
        search = self._tabu_search(walk, moves)
        least = self._champion.value - PARAMETERS.walk_reach * self._flips.field
        bar = self._bar()

        def steps() -> Task:
            cooled = yield from cooling
            value = self._flips.assess(cooled)[0]
            if value >= least:
                yield from search(cooled)
            else:
                yield Step(0, cooled, promising=value >= bar)

        return steps()

    def _polished_cooling(self, kind: Cooling, sweeps: int, parents: list[Member]) -> Task:
        space = self._flips
        scores = self._problem.scores
        sweeps, moves = self._allot(kind.length * sweeps, PARAMETERS.polish_moves)
        cooling = self._cooling(kind, sweeps, parents)
        seed = self._pool.seed()
        bar = self._bar()

        def steps() -> Task:
            found = yield from cooling
            value, gains = space.assess(found)
            if value >= bar - PARAMETERS.polish_reach * space.field:
                found = yield from polish(self._distances, scores, found, gains, moves, seed)
                value = space.assess(found)[0]
            yield Step(0, found, promising=value >= bar)

        return steps()

    def _tabu_search(self, walk: Walk, moves: int) -> Callable[[np.ndarray], Task]:
        """A search that waits for its start."""
        swaps = self._swaps
        seed = self._pool.seed()
        bar = self._bar()

        def search(start: np.ndarray) -> Task:
            for step in swaps.tabu_search(start, moves, seed, tenure_scale=walk.tenure_scale):
                is_promising = step.found is not None and self._flips.assess(step.found)[0] >= bar
                yield step._replace(promising=is_promising)

        return search

    def _cooling(
        self, kind: Cooling, sweeps: int, parents: list[Member]
    ) -> Generator[Step, None, np.ndarray]:
        space = self._flips
        if parents:  # The matrix of the items in doubt is small enough to stay in the cache.
            gains = np.array([parent.gains for parent in parents])
            certainty = np.maximum(gains.min(axis=0), -gains.max(axis=0))
            start = parents[0].selected
            core = np.flatnonzero(certainty < kind.margin * space.field)
        else:
            start = random_set(self._rng, space.n, space.m)
            core = np.arange(space.n)
        rng = np.random.default_rng(self._pool.seed())
        return space.cool(kind.method, start, core, sweeps, rng, kind.penalty * rng.random())

    def _allot(self, sweeps: float, moves: int) -> tuple[int, int]:
        """As many of both as the iteration limit allows, in the same ratio."""
        wanted = math.ceil(sweeps) + moves
        granted = self._pool.allot(wanted)
        moves = granted * moves // wanted
        return granted - moves, moves

    def _draw(self, kinds: tuple[_Kind, ...]) -> _Kind:
        return kinds[self._rng.integers(len(kinds))]

    def _bar(self) -> float:
        """The value below which a set cannot be the run's best."""
        return self._champion.value - self._flips.rounding


class _FounderChoice:
    """Gives plain tabu search a share of the founders that follows how it fares against cooling."""

    def __init__(self) -> None:
        self._share = 0.12
        self._credit = 0.0
        self._latest: dict[_Origin, float] = {}

    def next(self) -> _Origin:
        turns, self._credit = divmod(self._credit + self._share, 1)
        return "tabu" if turns else "cooling"

    def record(self, founder: _Origin, value: float) -> None:
        self._latest[founder] = value
        if len(self._latest) == 2:
            has_won = self._latest["tabu"] > self._latest["cooling"]
            self._share = float(np.clip(0.7 * self._share + 0.3 * has_won, 0.04, 0.85))
            self._latest.clear()
