"""A partition of the items whose conflict graph relaxes that of the items."""

import numpy as np

from mdpkit._support.blocks import WorkControl
from mdpkit.distances import Distances
from mdpkit.solvers.farthest.samples import combinations
from mdpkit.solvers.maxmin.clustering.outlines import Outlines, outliner_of
from mdpkit.solvers.rules.requirements import Requirements


class TooManyClusters(Exception):
    """The partition has outgrown its capacity."""


class Clusters:
    """Clusters that each lie in one group of every quota, and are no wider than a threshold.

    A set better than the threshold has at most one item in each. Two clusters conflict when even
    their farthest members do, and a cluster has its members' most favourable costs and ceiling.
    So if no set of clusters keeps the requirements without a conflict, no set of items does.

    Attributes
    ----------
    members : list of ndarray
    widths : ndarray
        For each cluster, at least the largest distance within it.
    is_spread : ndarray of bool
        False where the members are known to lie at one place.
    ceilings : ndarray
    outlines : Outlines
    """

    def __init__(
        self,
        distances: Distances,
        ceilings: np.ndarray,
        requirements: Requirements,
        items: np.ndarray,
        capacity: int,
        control: WorkControl,
    ) -> None:
        self._distances = distances
        self._item_ceilings = ceilings
        self._requirements = requirements
        self._control = control
        self._outliner = outliner_of(distances)
        self._threshold = np.inf

        self.members: list[np.ndarray] = []
        self.widths = np.zeros(capacity)
        self.is_spread = np.zeros(capacity, bool)
        self.ceilings = np.zeros(capacity)
        self._costs = np.zeros((len(requirements.costs), capacity))
        self.outlines = Outlines.empty(capacity)
        self._some_member = self.outlines.witnesses[:, 0]
        self._conflicts = np.zeros((capacity, capacity), bool)

        items = self._outliner.ordered(items)
        kinds = combinations(list(requirements.groups[:, items]), len(items))
        if kinds.max() >= capacity:
            raise TooManyClusters
        order = np.argsort(kinds, kind="stable")
        for members in np.split(items[order], np.cumsum(np.bincount(kinds))[:-1]):
            self._place(len(self), members)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def conflicts(self) -> np.ndarray:
        return self._conflicts[: len(self), : len(self)]

    def requirements(self) -> Requirements:
        """What a set of clusters must keep."""
        of_members = self._requirements.take(self._some_member[: len(self)])
        return of_members._replace(costs=self._costs[:, : len(self)].copy())

    def set_threshold(self, threshold: float) -> None:
        """Split what is too wide for `threshold`, which is at least 0, and find all conflicts."""
        if threshold < self._threshold:
            self.conflicts.fill(False)
        self._threshold = threshold
        cluster = 0
        while cluster < len(self):
            if self.widths[cluster] > threshold:
                self._divide(cluster, self._far_half(cluster))
            else:
                cluster += 1
        for cluster in range(len(self)):
            self._find_conflicts(cluster, np.flatnonzero(~self._conflicts[cluster, :cluster]))

    def split(self, cluster: int, values: np.ndarray | None = None) -> int:
        """Halve a cluster, by place or by its members' `values`. Returns the new half's number."""
        if values is None:
            is_moved = self._far_half(cluster)
        else:
            is_moved = values > np.median(values)
            is_moved = is_moved if is_moved.any() else values == values.max()
        added = self._divide(cluster, is_moved)

        # Each half keeps the conflicts of the whole.
        inherited = self._conflicts[cluster, :added]
        inherited[cluster] = True
        self._conflicts[added, :added] = self._conflicts[:added, added] = inherited
        undecided = np.flatnonzero(~inherited)
        inherited[cluster] = False
        self._find_conflicts(cluster, undecided)
        self._find_conflicts(added, undecided)
        return added

    def _far_half(self, cluster: int) -> np.ndarray:
        """A mask of the members that are nearer to one end of the cluster than to the other."""
        members = self.members[cluster]
        outline = self.outlines.get(cluster)
        among = self._outliner.lengths(outline.witnesses, outline.witnesses)
        ends = outline.witnesses[list(divmod(int(among.argmax()), len(among)))]
        to_first, to_second = self._outliner.lengths(ends, members)
        is_moved = to_second < to_first
        return is_moved if is_moved.any() else np.arange(len(members)) >= len(members) // 2

    def _divide(self, cluster: int, is_moved: np.ndarray) -> int:
        added = len(self)
        if added == len(self.widths):
            raise TooManyClusters
        members = self.members[cluster]
        self._place(cluster, members[~is_moved])
        self._place(added, members[is_moved])
        return added

    def _place(self, cluster: int, members: np.ndarray) -> None:
        outline = self._outliner.outline(members)
        self.members[cluster : cluster + 1] = [members]
        self.outlines.put(cluster, outline)
        self.is_spread[cluster] = is_spread = len(outline.witnesses) > 1 or outline.radii[0] > 0
        self.widths[cluster] = self._reach(cluster, np.array([cluster]))[0] if is_spread else 0
        self.ceilings[cluster] = self._item_ceilings[members].max()
        if len(self._costs):
            self._costs[:, cluster] = self._requirements.costs[:, members].min(axis=1)
        self._control.check()

    def _find_conflicts(self, cluster: int, others: np.ndarray) -> None:
        """Mark those of `others` that conflict with `cluster`."""
        # One pair of members settles most: all that are far apart, and any two single places.
        member = self._some_member[cluster : cluster + 1]
        others = others[
            self._distances.block(member, self._some_member[others])[0] <= self._threshold
        ]
        is_open = self.is_spread[others] | self.is_spread[cluster]
        is_conflict = ~is_open
        if is_open.any():
            is_conflict[is_open] = self._reach(cluster, others[is_open]) <= self._threshold
        others = others[is_conflict]
        self._conflicts[cluster, others] = self._conflicts[others, cluster] = True
        self._control.check()

    def _reach(self, cluster: int, others: np.ndarray) -> np.ndarray:
        return self._outliner.reach(self.outlines, int(cluster), others)
