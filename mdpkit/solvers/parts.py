"""Search among more points than a matrix can hold, one promising part at a time."""

from functools import partial

import numpy as np

from mdpkit.problem import Problem
from mdpkit.restriction import lifted
from mdpkit.run import Run
from mdpkit.solvers.sums import matrix_of, weighted_sums
from mdpkit.solvers.swaps import SwapSpace
from mdpkit.solvers.tasks import Team, highest

_MOST_LEAVING, _MOST_ENTERING = 500, 1500
_MOVES = 100_000


def search_by_parts(problem: Problem, run: Run) -> None:
    """Run tabu search on the incumbent's weakest items and the strongest outside it.

    Each time that this fails, the part is drawn from a wider circle.
    """
    assert run.best is not None
    distances, current, width = problem._distances, run.best, 1
    gains = problem.scores + weighted_sums(distances, current, None, run)
    while not run.should_stop():
        outside = np.delete(np.arange(problem.n), current)
        leaving = _drawn(current, -gains[current], _MOST_LEAVING, width, run.rng)
        part = np.concatenate(
            [leaving, _drawn(outside, gains[outside], _MOST_ENTERING, width, run.rng)]
        )
        matrix, start = matrix_of(distances.take(part), run), np.arange(len(leaving))
        space = SwapSpace.of(
            matrix, gains[part] - matrix[start].sum(axis=0), len(start), run._check
        )
        staying = np.setdiff1d(current, leaving)
        with Team(run, partial(lifted, staying, part)) as team:
            moves = (team.allot(_MOVES) for _ in range(run.threads))
            team.run_all(space.tabu_search(start, count, team.seed()) for count in moves)

        changed = np.setxor1d(current, run.best)
        signs = np.where(np.isin(changed, current), -1.0, 1.0)
        gains += weighted_sums(distances, changed, signs, run)
        current, width = run.best, 1 if changed.size else width + 1


def _drawn(
    items: np.ndarray, merit: np.ndarray, count: int, width: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` random items from among the best `count * width`."""
    return rng.permutation(items[highest(merit, count * width)])[:count]
