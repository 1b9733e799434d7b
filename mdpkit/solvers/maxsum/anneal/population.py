"""A population of good sets that lie in different basins."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

_SAME_BASIN = 0.1  # Sets that differ in fewer items, as a share of m (1 - m / n).
_PATIENCE = 2  # Children without an improvement, for each member, before a population is spent.


class Member(NamedTuple):
    value: float
    selected: np.ndarray
    gains: np.ndarray


@dataclass
class Population:
    """`started` counts the searches begun for it: first its founders, then their children."""

    capacity: int
    sweeps: int
    members: list[Member] = field(default_factory=list)  # Best first.
    started: int = 0
    last_improved: int = 0

    @property
    def needs_founders(self) -> bool:
        return self.started <= self.capacity or not self.members

    @property
    def is_spent(self) -> bool:
        return self.started - max(self.last_improved, self.capacity) >= _PATIENCE * self.capacity

    def admit(self, newcomer: Member) -> None:
        """A set displaces the members of its own basin, unless one of them is as good."""
        n, m = len(newcomer.gains), len(newcomer.selected)
        is_chosen = np.zeros(n, bool)
        is_chosen[newcomer.selected] = True
        distinct = [newcomer]
        for member in self.members:
            if m - np.count_nonzero(is_chosen[member.selected]) > _SAME_BASIN * m * (1 - m / n):
                distinct.append(member)
            elif member.value >= newcomer.value:
                return
        if not self.members or newcomer.value > self.members[0].value:
            self.last_improved = self.started
        self.members = sorted(distinct, key=lambda member: -member.value)[: self.capacity]

    def parents(self, rng: np.random.Generator) -> list[Member]:
        """The better of two random members, and another if there is one."""
        first = int(rng.integers(len(self.members), size=2).min())
        others = [member for k, member in enumerate(self.members) if k != first]
        return [self.members[first], *([others[rng.integers(len(others))]] if others else [])]
