"""Ruling out most of a large set of points, without a matrix.

The concave relaxation is improved on a small working set at a time, while the slopes of all
surviving points are kept up to date. Points whose slope is too low to be in a better set drop out.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.distances.base import Distances
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS, Restriction, restrict
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.kernels import ascend
from mdpkit.solvers.maxsum.exact.core import submit_excess
from mdpkit.solvers.maxsum.tabu.search import warm_start

FEW_POINTS = 600  # So few go straight into a dense core.
_MOST_FRACTIONAL = 1500
_MOST_ROUNDS = 200
_ROUNDING = 1e-11  # Of the diversity: matrix products and running sums lose more digits.


@dataclass(frozen=True)
class Survivors:
    """Every optimal set has all the `chosen` items, and the rest of its items among `free`."""

    chosen: np.ndarray
    free: np.ndarray

    def restriction(self, problem: Problem) -> Restriction:
        return restrict(problem, self.chosen, self.free)


def sieve(problem: Problem, run: Run, search: bool) -> Generator[float, None, Survivors]:
    """The run must have an incumbent. With `search`, each working set also gets a tabu search."""
    alive, distances, m = np.arange(problem.n), problem.oracle, problem.m
    if not distances.is_negative_type or problem.n <= FEW_POINTS:
        return Survivors(NO_ITEMS, alive)
    assert run.best is not None
    base_score = problem.scores.max()
    scores, x = problem.scores - base_score, np.zeros(problem.n)
    x[run.best] = 1
    slopes = scores + distances.weighted_sums(run.best, None, run)
    excesses: list[float] = []
    while True:
        diversity = x @ (slopes - scores) / 2
        margin = _ROUNDING * (diversity - x @ scores) + 1e-14 * abs(run.objective)
        top = np.sort(slopes[highest(slopes, m + 1)])
        incumbent = run.objective - m * base_score
        excess = top[1:].sum() - diversity - incumbent + margin
        if excess <= 2 * _ROUNDING * diversity:
            run.submit_bound(run.objective)
        submit_excess(run, max(excess, 0.0))
        yield 0.0

        hopeful, certain = top[1] - slopes <= excess, slopes - top[0] > excess
        survivors = Survivors(alive[certain], alive[hopeful & ~certain])
        excesses.append(excess)
        converged = top[1:].sum() - x @ slopes < 0.02 * excess
        stalled = len(excesses) > 10 and min(excesses[-10:]) > 0.9 * min(excesses[:-10])
        if (
            len(survivors.free) <= FEW_POINTS
            or converged
            or stalled
            or len(excesses) > _MOST_ROUNDS
        ):
            return survivors
        if (kept := np.flatnonzero(hopeful | (x > 0))).size < len(alive) / 2:
            alive, scores, x, slopes = alive[kept], scores[kept], x[kept], slopes[kept]
            distances = distances.take(kept)

        working = _working_set(x, slopes, m)
        new_x, gain = _improve(distances, working, x, slopes, alive, run, search)
        # The relaxation's bound is never below a value that it reaches.
        outclassed = x @ slopes - diversity + gain + m * base_score > run.bound
        if outclassed or _fractional(new_x).size > _MOST_FRACTIONAL:
            return survivors
        moved = np.flatnonzero(new_x != x)
        slopes += distances.weighted_sums(moved, new_x[moved] - x[moved], run)
        x = new_x


def _fractional(x: np.ndarray) -> np.ndarray:
    return np.flatnonzero((x > 0) & (x < 1))


def _working_set(x: np.ndarray, slopes: np.ndarray, m: int) -> np.ndarray:
    """The fractional points, the best of those left out, and the worst of those taken."""
    side = int(np.clip(2 * m, 200, 600))
    out, taken = np.flatnonzero(x == 0), np.flatnonzero(x == 1)
    best_out, worst_taken = out[highest(slopes[out], side)], taken[highest(-slopes[taken], side)]
    return np.concatenate([_fractional(x), best_out, worst_taken])


def _improve(
    distances: Distances,
    working: np.ndarray,
    x: np.ndarray,
    slopes: np.ndarray,
    alive: np.ndarray,
    run: Run,
    search: bool,
) -> tuple[np.ndarray, float]:
    """Solve the relaxation on the working set. Returns the new x, and what it gains."""
    matrix = distances.take(working).matrix(run)
    local, local_slopes = x[working], slopes[working]
    linear = local_slopes - matrix @ local
    ascend(matrix, 0.0, local, local_slopes, 6 * len(working))

    rounded = highest(local, round(local.sum()))
    if search and 0 < len(rounded) < len(working):
        rounded = warm_start(matrix, linear, rounded, run)
    outside = np.setdiff1d(np.flatnonzero(x), working)
    run.submit(alive[np.concatenate([outside, working[rounded]])])

    new_x = x.copy()
    new_x[working] = local
    return new_x, float((local - x[working]) @ (slopes[working] + local_slopes) / 2)
