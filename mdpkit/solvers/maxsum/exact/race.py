"""Choosing between tree searches by their measured progress.

Which bound suits a problem is hard to tell from its data. So each search runs on the whole core,
and the one that promises to finish first gets most of the work.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from mdpkit.solvers.maxsum.bounds.base import Steps
from mdpkit.solvers.maxsum.bounds.semidefinite import decomposition_seconds
from mdpkit.solvers.maxsum.exact import best_first
from mdpkit.solvers.maxsum.exact.branching import Branching
from mdpkit.solvers.maxsum.exact.root import Root


class TreeSearch(Protocol):
    """A complete search of a core, which submits its own sets and bounds.

    Attributes
    ----------
    bound : float
        The bound that it has proved so far, in the core's terms.
    seconds_to_go : float
        An estimate of the rest of its work. It is infinite while unknown.
    """

    bound: float
    seconds_to_go: float

    def steps(self) -> Steps[None]:
        """The whole search."""


@dataclass
class RaceParameters:
    """The tuning of the race.

    Attributes
    ----------
    head_start : float
        The cheap bounds go alone for as long as so many eigendecompositions take,
    least_head_start_seconds : float
        and for at least so long. Most geometric problems end here.
    trial : float
        The semidefinite bound then goes alone for so many, which is enough for its root.
    trailing_share : float
        After that, the search that trails gets this share of the leader's work.
    foreseeable : float
        An estimate counts only up to so many times the work done. Past it, the lower bound leads.
    """

    head_start: float = 12
    least_head_start_seconds: float = 0.1
    trial: float = 24
    trailing_share: float = 0.08
    foreseeable: float = 30


PARAMETERS = RaceParameters()


class _Entrant:
    def __init__(self, search: TreeSearch) -> None:
        self.search = search
        self.spent = 0.0
        self._steps = search.steps()

    def advance(self, goes_on: Callable[[], bool]) -> Steps[bool]:
        """Take steps for as long as `goes_on`, and say whether the search has ended."""
        for seconds in self._steps:
            self.spent += seconds
            yield seconds
            if not goes_on():
                return False
        return True


class Race:
    """Searches a root's core to the end. The keywords are those of the searches."""

    def __init__(self, root: Root, *, search: bool, counts_iterations: bool) -> None:
        self._root = root
        self._options = {"search": search, "counts_iterations": counts_iterations}
        self._entrants = [_Entrant(Branching(root, **self._options))]
        self._may_grow = 2 < root.core.k < root.core.n <= best_first.MOST_ITEMS

    @property
    def seconds_to_go(self) -> float:
        """The lowest estimate of the rest of the work. It is infinite while unknown.

        The cheap search's estimate alone says only that a proof is near, never that it is far.
        """
        estimates = [entrant.search.seconds_to_go for entrant in self._entrants]
        is_strong_untried = self._may_grow and (len(estimates) == 1 or estimates[1] == math.inf)
        if is_strong_untried and estimates[0] > self._horizon():
            return math.inf
        return min(estimates)

    def steps(self) -> Steps[None]:
        cheap = self._entrants[0]
        unit = decomposition_seconds(self._root.core.n)
        head_start = max(PARAMETERS.head_start * unit, PARAMETERS.least_head_start_seconds)

        def goes_alone() -> bool:
            is_near_the_end = cheap.search.seconds_to_go < PARAMETERS.trial * unit
            return not self._may_grow or cheap.spent < head_start or is_near_the_end

        if (yield from cheap.advance(goes_alone)):
            return
        strong = _Entrant(best_first.BestFirst(self._root, **self._options))
        self._entrants.append(strong)
        if (
            yield from strong.advance(
                lambda: strong.spent < max(PARAMETERS.trial * unit, cheap.spent)
            )
        ):
            return
        while True:
            leader, trailer = sorted(self._entrants, key=self._standing)
            # A search that has the lower bound keeps pace until it has an estimate of its own.
            may_be_quicker = trailer.search.seconds_to_go == math.inf
            may_be_quicker &= trailer.search.bound < leader.search.bound
            share = 1 if may_be_quicker else PARAMETERS.trailing_share
            is_owed = trailer.spent < share * leader.spent
            if (yield from (trailer if is_owed else leader).advance(lambda: False)):
                return

    def _standing(self, entrant: _Entrant) -> tuple[float, float]:
        to_go = entrant.search.seconds_to_go
        return (to_go if to_go < self._horizon() else math.inf), entrant.search.bound

    def _horizon(self) -> float:
        return PARAMETERS.foreseeable * sum(entrant.spent for entrant in self._entrants)
