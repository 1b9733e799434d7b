"""Tabu search with restarts."""

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.tabu.swaps import SwapSpace
from mdpkit.solvers.scheduling import SearchPool, first_set, random_set


def solve(problem: Problem, run: Run, moves: int) -> None:
    start = first_set(problem, run)
    space = swap_space(problem, run)
    with SearchPool(run) as pool:
        while True:
            while pool.has_room():
                pool.start(space.tabu_search(start, pool.allot(moves), pool.seed(), eager=True))
                start = random_set(run.rng, problem.n, problem.m)
            pool.finish()


def swap_space(problem: Problem, run: Run) -> SwapSpace:
    return SwapSpace.of(problem.oracle.matrix(run), problem.scores, problem.m, run.check)


def warm_start(matrix: np.ndarray, scores: np.ndarray, start: np.ndarray, run: Run) -> np.ndarray:
    """A short search for an exact solver's incumbent. It counts no iterations."""
    space = SwapSpace.of(matrix, scores, len(start), run.check)
    moves = min(40 * len(matrix), 10_000)
    for step in space.tabu_search(start, moves, int(run.rng.integers(1 << 63))):
        start = start if step.found is None else step.found
        if run.seconds_left == 0:
            break
    return start
