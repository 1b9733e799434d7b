"""Bounds that take one pass over the data."""

from collections.abc import Generator

import numpy as np

from mdpkit.distances import Matrix, Points
from mdpkit.limits import blocks
from mdpkit.problem import Problem
from mdpkit.run import Run
from mdpkit.solvers.exact.core import submit_excess
from mdpkit.solvers.sums import squared_radii
from mdpkit.solvers.tasks import highest

# Steps yield an estimate of the seconds that the next one takes, for `auto` to budget with.
Steps = Generator[float, None, None]
_ROUNDING = 1e-13


def start(problem: Problem, run: Run) -> None:
    """Give the run a set and a bound, whatever its limits."""
    if isinstance(problem._distances, Matrix):
        largest = problem._distances.values.max(axis=1).astype(np.float64)
        slopes = problem.scores + (problem.m - 1) / 2 * largest
    else:
        slopes = problem.scores + _radial_slopes(problem._distances, problem.m)
    if run.best is None or problem.scores.any():
        run.submit(highest(slopes, problem.m))
    _submit_slopes(slopes, problem, run)


def sorted_rows(problem: Problem, run: Run) -> Steps:
    """The bound from each item's m - 1 largest distances, in blocks and at any size."""
    n, slopes = problem.n, problem.scores.copy()
    for rows in blocks(n, n, 1 << 20):
        yield 4e-9 * n * (rows.stop - rows.start)
        block = problem._distances.block(rows, slice(None))
        np.fill_diagonal(block[:, rows], -np.inf)
        block.partition(n - problem.m + 1, axis=1)
        slopes[rows] += block[:, n - problem.m + 1 :].sum(axis=1) / 2
    _submit_slopes(slopes, problem, run)


def _submit_slopes(slopes: np.ndarray, problem: Problem, run: Run) -> None:
    top = highest(slopes, problem.m)
    margin = _ROUNDING * float((np.abs(slopes[top]) + np.abs(problem.scores[top])).sum())
    submit_excess(run, max(0.0, float(slopes[top].sum()) - run.objective) + margin)


def _radial_slopes(points: Points, m: int) -> np.ndarray:
    """A share for each point, such that the shares of any m add up to at least their diversity."""
    coordinates = points.coordinates
    if points.form.endswith("euclidean"):
        # Around any centre, the squared distances among m points sum to at most m * sum(r^2).
        # The origin is the better centre for unit vectors, and the mean for most other data.
        centres = (coordinates.mean(axis=0), np.zeros(coordinates.shape[1]))
        candidates = [m * squared_radii(coordinates, centre) for centre in centres]
        totals = [squares[highest(squares, m)].sum() for squares in candidates]
        squares = candidates[int(np.argmin(totals))]
        typical = np.sqrt(min(totals) / (m * (m - 1) / 2))
        if points.form == "sqeuclidean" or typical == 0:
            return squares
        return (squares / typical + typical * (m - 1) / 2) / 2  # d <= (d^2 / t + t) / 2 for any t.
    # By the triangle inequality, through the first point.
    return (m - 1) * points.block(slice(0, 1), slice(None))[0]
