"""Tabu search with restarts, and the short search that gives exact solvers their start."""

from itertools import islice

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.tabu.spaces import SwapSpace, swap_space
from mdpkit.solvers.scheduling import SearchPool, Task, first_set, random_set

_WARM_MOVES_PER_ITEM = 40
_MOST_WARM_MOVES = 10_000
_MOST_WARM_STEPS = 16  # Among ties a move must look at most pairs, and then these end it first.


def solve(problem: Problem, run: Run, moves: int) -> None:
    """Search for `moves` swaps from one random set after another."""
    start = first_set(problem, run)
    space = swap_space(problem.oracle.matrix(run), problem.scores, problem.m, run.check)
    restart_for_ever(space, start, moves, run)


def restart_for_ever(space: SwapSpace, start: np.ndarray, moves: int, run: Run) -> None:
    """Search from `start`, and then from random sets, until the run stops."""
    with SearchPool(run) as pool:
        while True:
            while pool.has_room():
                pool.start(space.tabu_search(start, pool.allot(moves), pool.seed(), eager=True))
                start = random_set(run.rng, space.n, space.m)
            pool.finish()


def warm_start(matrix: np.ndarray, scores: np.ndarray, start: np.ndarray, run: Run) -> np.ndarray:
    """A short search without constraints. It submits nothing, and counts no iterations."""
    space = swap_space(matrix, scores, len(start), run.check)
    seed = int(run.rng.integers(1 << 63))
    search = space.tabu_search(start, warm_moves(len(matrix)), seed)
    found = last_found(islice(search, _MOST_WARM_STEPS), run)
    return start if found is None else found


def warm_moves(n: int) -> int:
    """The length of a short search among n items."""
    return min(_WARM_MOVES_PER_ITEM * n, _MOST_WARM_MOVES)


def last_found(search: Task, run: Run, first_only: bool = False) -> np.ndarray | None:
    """The best set of `search`, which ends early if the run's time does, or at its first set."""
    found = None
    for step in search:
        if step.found is not None:
            found = step.found
        if run.seconds_left == 0 or (first_only and found is not None):
            break
    return found
