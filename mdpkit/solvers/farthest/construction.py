"""Farthest-first under the quotas and totals."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mdpkit.distances import Distances
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.farthest.traversals import outlying_item, traversal_of
from mdpkit.solvers.rules.admission import Admission
from mdpkit.solvers.rules.growing import grow, grown_by_priority
from mdpkit.solvers.rules.requirements import Requirements


class Picks(NamedTuple):
    items: np.ndarray  # In the order of picking. At a dead end, they do not keep the rules.
    last_gap: float  # Infinite if a limit cut the construction short.


class StrictLimit:
    """A `WorkControl` that gives up at the run's limits, whether or not the run has a set yet."""

    def __init__(self, run: Run, counts_iterations: bool = False) -> None:
        self.threads = run.threads
        self._run = run
        self._counts_iterations = counts_iterations

    def check(self) -> None:
        run = self._run
        if run.should_stop() and (self._counts_iterations or run.stop_reason != "iterations"):
            raise BudgetSpent

    def before_step(self) -> bool:
        """Call this for each item added or dropped. It gives True, or raises."""
        self.check()
        self._run.count(self._counts_iterations)
        return True


def farthest_first(
    distances: Distances,
    ceilings: np.ndarray | None,
    requirements: Requirements,
    limit: StrictLimit,
    origin: int = 0,
) -> Picks:
    """Add the admitted item with the largest gap until the set is complete.

    The first item is far from `origin`, or has the highest ceiling. At the limit, the gaps as
    last computed complete the set.
    """
    admission = Admission(requirements)
    traversal = traversal_of(distances, ceilings, requirements.fewest, limit)
    if ceilings is None and admission.admits(first := outlying_item(distances, origin)):
        admission.add(first)
        traversal.add(first)
    with suppress(BudgetSpent):
        gap = grow(traversal, admission, limit.before_step)
        return Picks(np.array(admission.chosen, np.int64), gap)
    return Picks(grown_by_priority(admission, traversal.known_priorities()), np.inf)


def spread_set(problem: Problem, run: Run) -> np.ndarray:
    """Farthest-first for the run's problem under either objective. It may break the rules."""
    whole = run.whole_problem
    ceilings = None
    if whole.include.size:
        items = np.searchsorted(whole.positions, problem.positions)
        ceilings = whole.oracle.nearest(items, whole.include, run)
    return farthest_first(
        problem.oracle, ceilings, Requirements.of(problem), StrictLimit(run)
    ).items
