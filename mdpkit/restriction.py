"""A problem with some items decided, as a smaller problem on the rest."""

from dataclasses import dataclass

import numpy as np

from mdpkit.distances import read_only
from mdpkit.limits import blocks
from mdpkit.problem import Problem

NO_ITEMS = read_only(np.empty(0, np.int64))


@dataclass(frozen=True)
class Restriction:
    """`problem` is on the `free` items; its objective differs from the whole's by a constant."""

    problem: Problem
    chosen: np.ndarray
    free: np.ndarray

    def lift(self, selected: np.ndarray) -> np.ndarray:
        """The whole problem's set for a set of the restricted one."""
        return lifted(self.chosen, self.free, selected)

    def project(self, selected: np.ndarray) -> np.ndarray:
        """The positions, among the free items, of those that are in `selected`."""
        return np.flatnonzero(np.isin(self.free, selected))


def lifted(chosen: np.ndarray, free: np.ndarray, selected: np.ndarray) -> np.ndarray:
    """The `chosen` items, and the `free` ones at the positions `selected`."""
    return np.sort(np.concatenate([chosen, free[selected]]))


def restrict(whole: Problem, chosen: np.ndarray, free: np.ndarray) -> Restriction:
    """Take the `chosen` items, leave the sorted `free` ones open, and drop the rest."""
    distances, scores = whole._distances, whole.scores[free]
    if len(chosen) and len(free):
        # Measured from the first free item, so that an offset in the data costs no digits.
        scores -= scores[0]
        origin = distances.block(free[:1], chosen)
        for rows in blocks(len(free), len(chosen)):
            scores[rows] += (distances.block(free[rows], chosen) - origin).sum(axis=1)
    points = whole.points
    if len(free) < whole.n:
        distances, points = distances.take(free), None if points is None else points[free]
    m = whole.m - len(chosen)
    problem = Problem(distances, m, read_only(scores), NO_ITEMS, NO_ITEMS, points=points)
    return Restriction(problem, chosen, free)


def without_constraints(problem: Problem) -> Restriction:
    """What is left to decide once `include` and `exclude` are applied."""
    is_free = np.ones(problem.n, bool)
    is_free[problem.include] = is_free[problem.exclude] = False
    return restrict(problem, problem.include, np.flatnonzero(is_free))
