"""Search at a threshold that rises to the value of each set found."""

import math
from functools import partial

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.population import random_set
from mdpkit.solvers.engine.threads import dealt_out, side_by_side
from mdpkit.solvers.engine.work import OPERATIONS_PER_STEP, Step
from mdpkit.solvers.graphs.conflicts import add_pairs
from mdpkit.solvers.graphs.tabu.search import IndependentSetSearch
from mdpkit.solvers.maxmin.thresholds import Thresholds
from mdpkit.solvers.rules.requirements import Requirements

PATIENCE = 50_000  # The moves without an improvement before a search starts afresh.
_OPERATIONS_PER_IMPROVEMENT = 30_000
_MOST_LISTED_PAIRS = 1 << 18
_SOLO_MOVES = 500  # While sets come this easily, more threads would only wait for each other.


class Climb:
    """Searches on one shared graph, which gains the next pairs in order after each success.

    There is one for each thread. They begin at any positions `start`, and afresh after `patience`
    moves without an improvement.

    Attributes
    ----------
    best : ndarray or None
    value : float
        That of `best`, which is the threshold.
    stalled_moves : int
        Those of each search since the last improvement.
    """

    def __init__(
        self,
        thresholds: Thresholds,
        requirements: Requirements,
        rng: np.random.Generator,
        *,
        start: np.ndarray | None = None,
        threads: int = 1,
        patience: int = PATIENCE,
    ) -> None:
        self.best: np.ndarray | None = None
        self.value = -math.inf
        self._operations = 0  # Of the present step.
        self.stalled_moves = 0
        self._thresholds = thresholds
        self._requirements = requirements
        self._rng = rng
        self._threads = threads
        self._patience = patience
        self._next_restart = patience
        self._start = self._random_set() if start is None else start
        self._searches: list[IndependentSetSearch] = []  # Empty while the graph is out of date.
        self._graph = np.empty((0, 0), np.int64)
        self._pairs = np.empty((0, 2), np.int64)
        self._distances = np.empty(0)
        self._usable_count = 0

    def adopt(self, selected: np.ndarray | None) -> None:
        """Go on from a feasible set that was found elsewhere, if it is better."""
        if selected is not None and self._thresholds.value(selected) > self.value:
            self._searches = []
            self._rise_to(selected)

    def step(self, most_moves: float) -> Step:
        """Search for a few milliseconds. The step has `best`, if that has changed."""
        known = self.best
        self._operations = 0
        if not self._searches:
            self._rebuild()
        last = self._operations + OPERATIONS_PER_STEP
        made = 0
        while self._searches and self._operations < last and made < most_moves:
            made += self._round(last - self._operations, most_moves - made)
        return Step(self._operations, made, None if self.best is known else self.best)

    def _round(self, operations: int, most_moves: float) -> int:
        searches = self._searches
        if self.stalled_moves >= self._next_restart:
            self._next_restart += self._patience
            for search in searches:
                search.move_to(self._random_set())
        operations_per_move = searches[0].operations_per_move
        each = min(1 + operations // operations_per_move, self._next_restart - self.stalled_moves)
        if self.stalled_moves < _SOLO_MOVES:
            searches = searches[:1]
            each = min(each, _SOLO_MOVES)

        before = [search.moves for search in searches]
        allotted = zip(searches, dealt_out(most_moves, each, len(searches)), strict=True)
        outcomes = side_by_side([partial(search.advance, moves) for search, moves in allotted])
        made = [search.moves - moves for search, moves in zip(searches, before, strict=True)]
        self.stalled_moves += max(made)
        self._operations += max(made) * operations_per_move
        for search, found in zip(searches, outcomes, strict=True):
            if found is not None:
                self._searches.remove(search)
                self._searches.insert(0, search)
                self._rise_to(found)
                break
        return sum(made)

    def _rise_to(self, selected: np.ndarray) -> None:
        self.best = self._start = selected
        self.stalled_moves = 0
        self._next_restart = self._patience
        self._operations += _OPERATIONS_PER_IMPROVEMENT
        is_chosen = np.zeros(self._thresholds.n, bool)
        is_chosen[selected] = True
        closest = _first_pair_within(self._pairs, is_chosen) if self._searches else -1
        if closest < 0:
            self.value = self._thresholds.value(selected)
            self._searches = []
            return

        self.value = float(min(self._distances[closest], self._thresholds.ceilings[selected].min()))
        count = self._distances.searchsorted(self.value, "right")
        add_pairs(self._graph, self._pairs[:count])
        for search in self._searches:
            search.note_conflicts(self._pairs[:count])
        self._pairs = self._pairs[count:]
        self._distances = self._distances[count:]
        self._drop_low_ceilings()

    def _rebuild(self) -> None:
        thresholds = self._thresholds
        n = thresholds.n
        self._graph = thresholds.graph_at(self.value)
        about = min(8 * n + n * n // (4 * self._requirements.fewest), _MOST_LISTED_PAIRS)
        self._pairs, self._distances = thresholds.next_pairs(self.value, about)
        self._searches = [
            IndependentSetSearch(self._graph, self._requirements, self._start, int(seed))
            for seed in self._rng.integers(1 << 63, size=self._threads)
        ]
        self._usable_count = n
        self._drop_low_ceilings()
        self._operations += 3 * thresholds.operations_per_graph

    def _drop_low_ceilings(self) -> None:
        is_usable = self._thresholds.ceilings > self.value
        count = np.count_nonzero(is_usable)
        if count < self._usable_count:
            self._usable_count = int(count)
            for search in self._searches:
                search.keep_to(is_usable)

    def _random_set(self) -> np.ndarray:
        size = self._requirements.fewest if self.best is None else len(self.best)
        return random_set(self._rng, self._thresholds.n, min(size, self._thresholds.n))


def improve(
    problem: Problem, run: Run, items: np.ndarray, moves: int, start: np.ndarray | None = None
) -> np.ndarray | None:
    """The best set among `items` that `moves` moves find, or None if none keeps the rules.

    `start` and the result are positions in `problem`, which need not be the run's. Nothing is
    submitted or counted. The search ends early if the run should stop.
    """
    thresholds = Thresholds(problem, run, items)
    requirements = Requirements.of(problem).take(items)
    known = None if start is None else np.flatnonzero(np.isin(items, start))
    climb = Climb(thresholds, requirements, run.rng, start=known, threads=run.threads)
    if known is not None and problem.is_feasible(items[known]):
        climb.adopt(known)
    while moves > 0:
        moves -= climb.step(moves).moves
        if run.should_stop() and run.stop_reason != "iterations":
            break
    return None if climb.best is None else np.sort(items[climb.best])


@kernel
def _first_pair_within(pairs: np.ndarray, is_chosen: np.ndarray) -> int:
    for pair in range(len(pairs)):
        if is_chosen[pairs[pair, 0]] and is_chosen[pairs[pair, 1]]:
            return pair
    return -1
