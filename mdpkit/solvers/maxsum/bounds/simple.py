"""Bounds that take one pass over the data, at any size. They hold under any constraints."""

import math

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import blocks
from mdpkit.model.problem import Problem
from mdpkit.model.proof import bound_above
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.bounds.sorted_rows import largest_sums

_BOUND_ROUNDING = 1e-13  # Relative to the terms of a bound.


def submit_first_bound(
    problem: Problem, run: Run, source: str = "solver", with_set: bool = True
) -> None:
    """Give the run a bound, whatever its limits. `with_set` adds a crude set, if it is feasible."""
    slopes = problem.scores + problem.oracle.diversity_shares(problem.m)
    if with_set and (run.best is None or problem.scores.any() or problem.oracle.is_sparse):
        run.offer(highest(slopes, problem.m))
    _submit_slopes(slopes, problem, run, source)
    submit_ceiling(problem, run, source)


def submit_ceiling(problem: Problem, run: Run, source: str = "solver") -> None:
    """The bound with every pair at the largest possible distance. It proves a set that has that."""
    ceiling = problem.oracle.largest_possible
    if ceiling == math.inf:
        return
    top_scores = problem.scores[highest(problem.scores, problem.m)]
    diversity = ceiling * math.comb(problem.m, 2)
    bound = diversity + math.fsum(top_scores)
    margin = _BOUND_ROUNDING * (abs(diversity) + float(np.abs(top_scores).sum()))
    if run.best is not None and run.objective >= bound - margin:
        has_top_scores = np.array_equal(np.sort(problem.scores[run.best]), np.sort(top_scores))
        if has_top_scores and problem.oracle.smallest_pair(run.best) == ceiling:
            run.submit_bound(run.objective, source=source)
    elif not (problem.oracle.is_stored or problem.oracle.is_sparse or problem.scores.any()):
        # Without offsets or rewards, a set that rounds to the bound is short by only that rounding.
        run.submit_bound(bound, source=source)
    run.submit_bound(bound_above(max(bound, run.objective), margin), source)


def submit_row_bound(problem: Problem, run: Run) -> Work[None]:
    """The bound from each item's m - 1 largest distances, a block of rows at a time."""
    n = problem.n
    slopes = problem.scores.copy()
    for rows in blocks(n, n, 1 << 20):
        block = problem.oracle.block(rows, slice(None))
        slopes[rows] += largest_sums(block, rows.start, problem.m - 1) / 2
        yield Step(4 * block.size)
    _submit_slopes(slopes, problem, run, "solver")


def _submit_slopes(slopes: np.ndarray, problem: Problem, run: Run, source: str) -> None:
    top = highest(slopes, problem.m)
    margin = _BOUND_ROUNDING * float((np.abs(slopes[top]) + np.abs(problem.scores[top])).sum())
    run.submit_bound(bound_above(max(float(slopes[top].sum()), run.objective), margin), source)
