"""Building a set item by item, under the quotas and totals."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.distances import Distances
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.run import Run
from mdpkit.solvers.maxmin.greedy.admission import Admission
from mdpkit.solvers.maxmin.greedy.traversals import Ranking, Traversal, outlying_item, traversal_of
from mdpkit.solvers.maxmin.requirements import Requirements


class Picks(NamedTuple):
    items: np.ndarray  # In the order of picking. At a dead end, they do not keep the rules.
    last_gap: float  # Infinite if a limit cut the construction short.


class Deadline:
    """A `WorkControl` that gives up at the run's limits, whether or not the run has a set yet."""

    def __init__(self, run: Run, counts_iterations: bool = False) -> None:
        self.threads = run.threads
        self._run = run
        self._counts_iterations = counts_iterations

    def check(self) -> None:
        run = self._run
        if run.should_stop() and (self._counts_iterations or run.stop_reason != "iterations"):
            raise BudgetSpent

    def before_step(self) -> None:
        """Call this for each item added or dropped."""
        self.check()
        self._run.count(self._counts_iterations)


def farthest_first(
    distances: Distances,
    ceilings: np.ndarray | None,
    requirements: Requirements,
    deadline: Deadline,
    origin: int = 0,
) -> Picks:
    """Add the admitted item with the largest gap until the set is complete.

    The first item is far from `origin`, or has the highest ceiling. At the deadline, the gaps as
    last computed complete the set.
    """
    admission = Admission(requirements)
    traversal = traversal_of(distances, ceilings, requirements.fewest, deadline)
    if ceilings is None and admission.admits(first := outlying_item(distances, origin)):
        admission.add(first)
        traversal.add(first)
    with suppress(BudgetSpent):
        gap = _add_until_complete(traversal, admission, deadline.before_step)
        return Picks(np.array(admission.chosen, np.int64), gap)
    return Picks(_completed(admission, requirements, traversal.known_gaps()), np.inf)


def by_priority(priorities: np.ndarray, requirements: Requirements) -> np.ndarray:
    """Add the admitted item with the highest priority until the set is complete."""
    return _completed(Admission(requirements), requirements, priorities.astype(np.float64))


def _completed(
    admission: Admission, requirements: Requirements, priorities: np.ndarray
) -> np.ndarray:
    if requirements.is_plain:
        rest = highest(priorities, requirements.fewest - len(admission.chosen))
        return np.array([*admission.chosen, *rest], np.int64)
    _add_until_complete(Ranking(priorities), admission, lambda: None)
    return np.array(admission.chosen, np.int64)


def _add_until_complete(
    traversal: Traversal, admission: Admission, before_step: Callable[[], None]
) -> float:
    """Returns the gap of the last item added."""
    last_gap = np.inf
    while not admission.is_complete:
        item, gap = traversal.farthest()
        if gap == -np.inf:
            break
        if admission.admits(item):
            before_step()
            admission.add(item)
            traversal.add(item)
            last_gap = gap
        else:
            traversal.close(~admission.mask())
    return last_gap
