"""A problem with some items decided, as a smaller problem on the rest."""

from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.blocks import UNLIMITED, WorkControl
from mdpkit.model.problem import Problem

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


def restrict(
    whole: Problem, chosen: np.ndarray, free: np.ndarray, control: WorkControl = UNLIMITED
) -> Restriction:
    """Take the `chosen` items, leave the sorted `free` ones open, and drop the rest."""
    objective, scores = whole.objective_function.restricted(
        whole.oracle, whole.scores, chosen, free, control
    )
    oracle = whole.oracle
    points = whole.points
    if len(free) < whole.n:
        oracle = oracle.take(free)
        points = None if points is None else points[free]
    problem = Problem(
        oracle=oracle,
        objective_function=objective,
        m=whole.m - len(chosen),
        scores=read_only(scores),
        include=NO_ITEMS,
        exclude=NO_ITEMS,
        points=points,
    )
    return Restriction(problem, chosen, free)


def without_decided_items(problem: Problem, control: WorkControl = UNLIMITED) -> Restriction:
    """What is left to decide once `include` and `exclude` are applied."""
    is_free = np.ones(problem.n, bool)
    is_free[problem.include] = False
    is_free[problem.exclude] = False
    return restrict(problem, problem.include, np.flatnonzero(is_free), control)
