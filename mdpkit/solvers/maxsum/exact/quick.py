"""Bounds that take one pass over the data."""

from collections.abc import Generator

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import blocks
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact.core import submit_excess

# Steps yield an estimate of the seconds that the next one takes, for `auto` to budget with.
Steps = Generator[float, None, None]
_ROUNDING = 1e-13


def start(problem: Problem, run: Run) -> None:
    """Give the run a set and a bound, whatever its limits."""
    slopes = problem.scores + problem.oracle.diversity_shares(problem.m)
    if run.best is None or problem.scores.any():
        run.submit(highest(slopes, problem.m))
    _submit_slopes(slopes, problem, run)


def sorted_rows(problem: Problem, run: Run) -> Steps:
    """The bound from each item's m - 1 largest distances, in blocks and at any size."""
    n, slopes = problem.n, problem.scores.copy()
    for rows in blocks(n, n, 1 << 20):
        yield 4e-9 * n * (rows.stop - rows.start)
        block = problem.oracle.block(rows, slice(None))
        np.fill_diagonal(block[:, rows], -np.inf)
        block.partition(n - problem.m + 1, axis=1)
        slopes[rows] += block[:, n - problem.m + 1 :].sum(axis=1) / 2
    _submit_slopes(slopes, problem, run)


def _submit_slopes(slopes: np.ndarray, problem: Problem, run: Run) -> None:
    top = highest(slopes, problem.m)
    margin = _ROUNDING * float((np.abs(slopes[top]) + np.abs(problem.scores[top])).sum())
    submit_excess(run, max(0.0, float(slopes[top].sum()) - run.objective) + margin)
