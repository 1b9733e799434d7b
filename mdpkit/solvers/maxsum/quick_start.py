"""A set of greedy quality, in less time than the solver `greedy` takes. It counts no iterations."""

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import UNLIMITED
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS, restrict
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum import greedy
from mdpkit.solvers.maxsum.descent import Descent

_MOST_DISTANCES = 1 << 22  # That a construction among points computes.
_UNTIMED_DISTANCES = 1 << 15  # So little work ends before anyone could miss it.
_LEAST_SHORTLIST = 4  # In multiples of m.
_OUTLYING_SHARE = 0.25  # Of a shortlist. The rest is a random sample.
_SWAP_PAIRS = 4  # That the first swaps may look at, in multiples of n * m.


def submit_quick_start(problem: Problem, run: Run) -> None:
    """Submit a greedy set, and then its first swaps. It is for a problem without constraints."""
    if not problem.oracle.is_stored and problem.m**2 > _MOST_DISTANCES:
        return  # The relaxation then gets there sooner.
    problem = greedy.tabulated(problem)
    run.submit(quick_greedy(problem, run))
    if _shortlist_size(problem) < problem.n:
        return
    assert run.best is not None
    descent = Descent(problem, run.best, UNLIMITED if _is_tiny(problem) else run)
    try:
        for _ in descent.steepest(_SWAP_PAIRS * max(problem.n * problem.m, _UNTIMED_DISTANCES)):
            pass
    finally:
        run.submit(descent.selected)


def quick_greedy(problem: Problem, run: Run) -> np.ndarray:
    """A greedy set, from a shortlist where there are many points. It may break constraints."""
    size = _shortlist_size(problem)
    if size < problem.n:
        hopes = problem.scores + problem.oracle.diversity_shares(problem.m)
        outlying = highest(hopes, int(_OUTLYING_SHARE * size))
        sample = run.rng.choice(problem.n, size - len(outlying), replace=False)
        part = restrict(problem, NO_ITEMS, np.union1d(outlying, sample))
        return part.lift(quick_greedy(part.problem, run))

    problem = greedy.tabulated(problem)
    is_tiny = _is_tiny(problem)
    if problem.oracle.is_stored and not problem.rules:
        pair = greedy.farthest_pair(problem, lambda: run.seconds_left == 0)
    else:
        pair = greedy.far_pair(problem, UNLIMITED)
    return greedy.by_adding(problem, pair, UNLIMITED, lambda: is_tiny or run.seconds_left > 0)


def _shortlist_size(problem: Problem) -> int:
    if problem.oracle.is_stored:
        return problem.n
    return max(_MOST_DISTANCES // problem.m, _LEAST_SHORTLIST * problem.m)


def _is_tiny(problem: Problem) -> bool:
    return problem.oracle.is_stored and problem.n * problem.m <= _UNTIMED_DISTANCES
