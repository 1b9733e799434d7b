"""Search among more items than a working matrix should hold, one promising part at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import UNLIMITED, WorkControl
from mdpkit.model.problem import Problem, improvement
from mdpkit.model.restriction import NO_ITEMS, lifted
from mdpkit.model.run import Run
from mdpkit.solvers.engine.threads import SearchPool
from mdpkit.solvers.engine.work import Work, with_steps
from mdpkit.solvers.farthest.samples import best_of_each
from mdpkit.solvers.maxsum import constructions
from mdpkit.solvers.maxsum.tabu.float_space import FloatSpace
from mdpkit.solvers.maxsum.tabu.limits import UpperRows
from mdpkit.solvers.maxsum.tabu.spaces import SwapSpace, last_found, swap_space
from mdpkit.solvers.rules.requirements import Requirements

MOST_MATRIX_POINTS = 5000  # Searches build a matrix of at most so many points by choice.


@dataclass(frozen=True)
class PartParameters:
    """The size of a part, and the work on it.

    Attributes
    ----------
    leaving, entering : int
        How many items from inside the set, and from outside it, a part has at most.
    moves, moves_with_rules : int
        The length of the tabu search on a part.
    edge : int
        A part for the search that follows an annealing has so many items on each side.
    rebuilt : int
        How many of the best set's items are chosen afresh when no part improves it.
    """

    leaving: int = 500
    entering: int = 1500
    moves: int = 40_000
    moves_with_rules: int = 5000
    rebuilt: int = 100
    edge: int = 300


_PARTS = PartParameters()


class _Part(NamedTuple):
    """The `kept` items stay. The others of the set come first in `items`, and `space` is on those."""

    kept: np.ndarray
    items: np.ndarray
    space: SwapSpace

    @classmethod
    def of(
        cls,
        problem: Problem,
        gains: np.ndarray,
        kept: np.ndarray,
        items: np.ndarray,
        control: WorkControl,
        rows: UpperRows | None = None,
    ) -> "_Part":
        """`gains` are those against the whole set, and `rows` the problem's, if it has rules."""
        matrix = constructions.search_matrix(problem.oracle.take(items), problem.rules, control)
        m = problem.m - len(kept)
        linear = gains[items] - matrix[:m].sum(axis=0) if len(kept) else problem.scores[items]
        if rows is None:
            return cls(kept, items, swap_space(matrix, linear, m, control.check))
        space = FloatSpace(
            matrix,
            linear,
            m,
            limits=rows.limits(items, kept),
            check=control.check,
            is_feasible=lambda selected: problem.is_feasible(lifted(kept, items, selected)),
        )
        return cls(kept, items, space)

    def lift(self, selected: np.ndarray) -> np.ndarray:
        return lifted(self.kept, self.items, selected)


def search_edge(
    problem: Problem, start: np.ndarray, moves: int, seed: int, tenure_scale: float
) -> Work[np.ndarray | None]:
    """One tabu search on a set's weakest items and the strongest outside it, without rules."""
    gains = problem.scores + problem.oracle.weighted_sums(start)
    outside = np.delete(np.arange(problem.n), start)
    leaving = start[highest(-gains[start], _PARTS.edge)]
    items = np.concatenate([leaving, outside[highest(gains[outside], _PARTS.edge)]])
    part = _Part.of(problem, gains, np.setdiff1d(start, leaving), items, UNLIMITED)
    search = part.space.tabu_search(np.arange(len(leaving)), moves, seed, tenure_scale=tenure_scale)
    found = yield from with_steps(lambda step: step.lifted(part.lift), search)
    return None if found is None else part.lift(found)


def search_by_parts(problem: Problem, run: Run) -> Work[None]:
    """Run tabu search on a set's weakest items and the strongest outside it, until that fails.

    Then rebuild some of the best set, and go on from there. It never ends.
    """
    assert run.best is not None
    walk = PartWalk(problem, run.best, run)
    while True:
        if not (yield from walk.improve()):
            walk.rebuild(run.best)


class PartWalk:
    """A current set, which may break constraints, and every item's gain against it."""

    def __init__(self, problem: Problem, start: np.ndarray, run: Run) -> None:
        self._problem = problem
        self._run = run
        self._selected = NO_ITEMS
        self._gains = problem.scores.copy()
        self._rows = UpperRows(problem.rules) if problem.rules else None
        if self._rows is not None:
            self._groups = Requirements.of(problem).groups
            self._prices = np.zeros(len(self._rows) + 1)
        self._move_to(start)

    def improve(self) -> Work[bool]:
        """Search one part on every thread, and move to the best set if that is better."""
        problem = self._problem
        part = self._part()
        moves = _PARTS.moves_with_rules if problem.rules else _PARTS.moves
        with SearchPool(self._run, part.lift) as pool:
            for thread in range(self._run.threads):
                pool.start(self._search(part, pool.allot(moves), learns=thread == 0))
            found = [selected for selected in (yield from pool.all()) if selected is not None]
        if not found:
            return False
        best = part.lift(max(found, key=part.space.value))
        if self._is_feasible(self._selected) and improvement(problem, self._selected, best) <= 0:
            return False
        self._move_to(best)
        return True

    def repaired(self, moves: int) -> np.ndarray | None:
        """A feasible set from a search of one part, or None. It counts no iterations."""
        part = self._part()
        found = last_found(self._search(part, moves, learns=True), self._run, first_only=True)
        return None if found is None else part.lift(found)

    def rebuild(self, selected: np.ndarray) -> None:
        """Drop random items of `selected`, and add the best one at a time.

        In many dimensions no part holds the points that this finds, since each choice changes
        which are best.
        """
        run = self._run
        self._move_to(run.rng.permutation(selected)[min(_PARTS.rebuilt, len(selected) - 1) :])
        self._move_to(
            constructions.completed(self._problem, self._selected, self._gains, run, lambda: True)
        )

    def _is_feasible(self, selected: np.ndarray) -> bool:
        return not self._problem.rules or self._problem.rules.allow(self._problem.oracle, selected)

    def _move_to(self, selected: np.ndarray) -> None:
        changed = np.setxor1d(self._selected, selected)
        signs = np.where(np.isin(changed, selected), 1.0, -1.0)
        self._gains += self._problem.oracle.weighted_sums(changed, signs, self._run)
        self._selected = np.sort(selected)

    def _search(self, part: _Part, moves: int, learns: bool) -> Work[np.ndarray | None]:
        seed = self._run.next_seed()
        start = np.arange(part.space.m)
        if not self._problem.rules:
            return part.space.tabu_search(start, moves, seed)
        assert isinstance(part.space, FloatSpace)
        prices = self._prices if learns else np.zeros_like(self._prices)
        return part.space.tabu_search(start, moves, seed, prices=prices)

    def _part(self) -> _Part:
        problem = self._problem
        rules = problem.rules
        keys = self._gains - (0 if self._rows is None else self._rows.charges(self._prices))
        leaving = self._leaving(keys)
        kept = np.setdiff1d(self._selected, leaving)
        keys[self._selected] = -np.inf
        entering = self._diverse_candidates(keys) if rules else highest(keys, _PARTS.entering)
        entering = np.setdiff1d(entering, self._selected)
        items = np.concatenate(
            [leaving, rules.compatible(problem.oracle, entering, kept, self._run)]
        )

        return _Part.of(problem, self._gains, kept, items, self._run, self._rows)

    def _leaving(self, keys: np.ndarray) -> np.ndarray:
        """The weakest items. A set that breaks a rule may need any to leave, so it takes a sample."""
        weakness = -keys[self._selected]
        if len(weakness) > _PARTS.leaving and not self._is_feasible(self._selected):
            weakness = self._run.rng.random(len(weakness))
        return self._selected[highest(weakness, _PARTS.leaving)]

    def _diverse_candidates(self, keys: np.ndarray) -> np.ndarray:
        """The best items overall may all be ruled out, so other kinds of item get their share."""
        problem = self._problem
        count = _PARTS.entering // 4
        kinds = [highest(keys, count)]
        kinds += [best_of_each(each, keys, 2 * count // len(self._groups)) for each in self._groups]
        if problem.rules.has_conflicts:
            nearest = problem.oracle.nearest(np.arange(problem.n), self._selected, self._run)
            is_clear = ~problem.rules.conflicts(nearest)
            kinds.append(highest(np.where(is_clear, keys, -np.inf), count))
        best = np.unique(np.concatenate(kinds))
        spare = max(_PARTS.entering - len(best), count // 2)
        if self._is_feasible(self._selected):
            return np.union1d(best, highest(keys, count + spare))
        return np.union1d(best, self._run.rng.integers(problem.n, size=spare))
