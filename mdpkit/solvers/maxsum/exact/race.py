"""Choosing between tree searches by their measured progress.

Which bound suits a problem is hard to tell from its data. So each search runs on the whole core,
and the one that promises to finish first gets most of the work.
"""

import math
from dataclasses import dataclass
from typing import Protocol

from mdpkit.solvers.engine.scheduler import ALL, Activity, take_turns
from mdpkit.solvers.engine.work import Work
from mdpkit.solvers.maxsum.bounds.semidefinite import decomposition_operations
from mdpkit.solvers.maxsum.exact import best_first
from mdpkit.solvers.maxsum.exact.passes import Passes
from mdpkit.solvers.maxsum.exact.root import Root


class TreeSearch(Protocol):
    """A complete search of a core, which submits its own sets and bounds.

    Attributes
    ----------
    bound : float
        The bound that it has proved so far, in the core's terms.
    work_to_go : float
        An estimate of the rest of its work. It is infinite while unknown.
    """

    bound: float
    work_to_go: float

    def steps(self) -> Work[bool]:
        """The whole search. It returns True."""


@dataclass
class RaceParameters:
    """The tuning of the race.

    Attributes
    ----------
    head_start : float
        The cheap bounds go alone for as long as so many eigendecompositions take,
    least_head_start : float
        and for at least so many operations. Most geometric problems end here.
    trial : float
        The semidefinite bound then goes alone for so many, which is enough for its root.
    trailing_share : float
        After that, the search that trails gets this share of the leader's work.
    foreseeable : float
        An estimate counts only up to so many times the work done. Past it, the lower bound leads.
    """

    head_start: float = 12
    least_head_start: float = 1e8
    trial: float = 24
    trailing_share: float = 0.08
    foreseeable: float = 30


PARAMETERS = RaceParameters()


class Race:
    """Searches a root's core to the end. With `search`, tabu searches may improve the incumbent."""

    def __init__(self, root: Root, search: bool) -> None:
        unit = decomposition_operations(root.core.n)
        self._head_start = max(PARAMETERS.head_start * unit, PARAMETERS.least_head_start)
        self._trial = PARAMETERS.trial * unit
        self._has_rival = 2 < root.core.k < root.core.n <= best_first.MOST_ITEMS
        self._rules_bind = root.core.rules is not None and bool(root.core.rules.prices.any())
        self._cheap: TreeSearch = Passes(root, search)
        self._strong: TreeSearch = best_first.BestFirst(root, search)
        self._cheap_activity = Activity(self._cheap.steps())
        self._strong_activity = Activity(self._strong.steps(), self._strong_share)

    @property
    def work_to_go(self) -> float:
        """The lowest estimate of the rest of the work. It is infinite while unknown.

        The cheap search's estimate alone says only that a proof is near, never that it is far.
        """
        if self._has_rival and self._strong.work_to_go == math.inf:
            return self._standing(self._cheap)[0]
        return min(self._cheap.work_to_go, self._strong.work_to_go)

    def steps(self) -> Work[bool]:
        return take_turns(self._cheap_activity, self._strong_activity)

    def _strong_share(self) -> float:
        """All or nothing, by whose turn it is."""
        spent = {self._cheap: self._cheap_activity.spent, self._strong: self._strong_activity.spent}
        if spent[self._strong] == 0:
            is_early = spent[self._cheap] < self._head_start
            if not self._has_rival or is_early or self._cheap.work_to_go < self._trial:
                return 0.0
        if spent[self._strong] < max(self._trial, self._head_start):
            return ALL
        leader, trailer = sorted(spent, key=self._standing)
        # A search that has the lower bound keeps pace until it has an estimate of its own.
        may_be_quicker = trailer.work_to_go == math.inf and trailer.bound < leader.bound
        # So does the cheap one under rules that bind, as only its bounds see them.
        may_be_quicker |= trailer is self._cheap and self._rules_bind
        share = 1 if may_be_quicker else PARAMETERS.trailing_share
        next_to_go = trailer if spent[trailer] < share * spent[leader] else leader
        return ALL if next_to_go is self._strong else 0.0

    def _standing(self, search: TreeSearch) -> tuple[float, float]:
        horizon = PARAMETERS.foreseeable * (
            self._cheap_activity.spent + self._strong_activity.spent
        )
        return (search.work_to_go if search.work_to_go < horizon else math.inf), search.bound
