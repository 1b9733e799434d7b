"""Tabu search with restarts."""

from dataclasses import dataclass

import numpy as np

from mdpkit.errors import whole_number
from mdpkit.problem import Problem
from mdpkit.run import Run
from mdpkit.solvers.sums import matrix_of
from mdpkit.solvers.swaps import SwapSpace
from mdpkit.solvers.tasks import Team, first_set, random_set


@dataclass(frozen=True)
class Tabu:
    """The tabu search of Zhou, Hao and Duval (2017), restarted from random sets.

    An iteration is one swap.

    Parameters
    ----------
    moves : the length of each search.
    """

    moves: int = 50_000

    def __post_init__(self) -> None:
        whole_number("moves", self.moves, 1)

    def solve(self, problem: Problem, run: Run) -> None:
        start = first_set(problem, run)
        space = swap_space(problem, run)
        with Team(run) as team:
            while True:
                while team.has_room():
                    team.start(
                        space.tabu_search(start, team.allot(self.moves), team.seed(), eager=True)
                    )
                    start = random_set(run.rng, problem.n, problem.m)
                team.finish()


def swap_space(problem: Problem, run: Run) -> SwapSpace:
    return SwapSpace.of(matrix_of(problem._distances, run), problem.scores, problem.m, run._check)


def warm_start(matrix: np.ndarray, scores: np.ndarray, start: np.ndarray, run: Run) -> np.ndarray:
    """A short search for an exact solver's incumbent. It counts no iterations."""
    space = SwapSpace.of(matrix, scores, len(start), run._check)
    moves = min(40 * len(matrix), 10_000)
    for step in space.tabu_search(start, moves, int(run.rng.integers(1 << 63))):
        start = start if step.found is None else step.found
        if run.seconds_left == 0:
            break
    return start
