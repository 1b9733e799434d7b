"""Search among more points than a matrix can hold, one promising part at a time."""

from functools import partial

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.model.problem import Problem, improvement
from mdpkit.model.restriction import lifted
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.tabu.swaps import SwapSpace
from mdpkit.solvers.scheduling import SearchPool

_MOST_LEAVING, _MOST_ENTERING = 500, 1500
_MOVES = 40_000
_MOST_REBUILT = 100


def search_by_parts(problem: Problem, run: Run) -> None:
    """Run tabu search on a set's weakest items and the strongest outside it, until that fails.
    Then rebuild some of the best set, and go on from there."""
    assert run.best is not None
    walk = _Walk(problem, run)
    walk.move_to(run.best)
    while not run.should_stop():
        if not walk.improve():
            walk.rebuild(run.best)


class _Walk:
    """A current set, and every item's gain against it."""

    def __init__(self, problem: Problem, run: Run) -> None:
        self._problem, self._run = problem, run
        self._is_chosen, self._gains = np.zeros(problem.n, bool), problem.scores.copy()

    def move_to(self, selected: np.ndarray) -> None:
        changed = np.setxor1d(np.flatnonzero(self._is_chosen), selected)
        signs = np.where(self._is_chosen[changed], -1.0, 1.0)
        self._gains += self._problem.oracle.weighted_sums(changed, signs, self._run)
        self._is_chosen[changed] ^= True

    def improve(self) -> bool:
        problem, run, gains = self._problem, self._run, self._gains
        current, outside = np.flatnonzero(self._is_chosen), np.flatnonzero(~self._is_chosen)
        leaving = current[highest(-gains[current], _MOST_LEAVING)]
        part = np.concatenate([leaving, outside[highest(gains[outside], _MOST_ENTERING)]])
        matrix, start = problem.oracle.take(part).matrix(run), np.arange(len(leaving))
        linear = gains[part] - matrix[start].sum(axis=0)
        space = SwapSpace.of(matrix, linear, len(start), run.check)
        lift = partial(lifted, np.setdiff1d(current, leaving), part)
        with SearchPool(run, lift) as pool:
            moves = (pool.allot(_MOVES) for _ in range(run.threads))
            found = pool.run_all(space.tabu_search(start, count, pool.seed()) for count in moves)
        best = lift(max(found, key=space.value))
        if improved := improvement(problem, current, best) > 0:
            self.move_to(best)
        return improved

    def rebuild(self, selected: np.ndarray) -> None:
        """Drop random items, and add the best one at a time. In many dimensions no part holds the
        points that this finds, since each choice changes which are best."""
        shuffled = self._run.rng.permutation(selected)
        self.move_to(shuffled[min(_MOST_REBUILT, len(selected) - 1) :])
        while len(current := np.flatnonzero(self._is_chosen)) < len(selected):
            best = np.where(self._is_chosen, -np.inf, self._gains).argmax()
            self.move_to(np.append(current, best))
