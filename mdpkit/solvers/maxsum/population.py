"""A population of good sets that lie in different basins."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

_SAME_BASIN = 0.1  # Sets that differ in fewer items, as a share of m (1 - m / n).
_LONGEST = 10**8


class Member(NamedTuple):
    value: float
    selected: np.ndarray
    gains: np.ndarray = np.empty(0)  # Where a search has a use for them.


@dataclass
class Population:
    """Its first `capacity` searches start from random sets, and the later ones from its members.

    Attributes
    ----------
    n : int
        The number of items.
    capacity : int
        The most members.
    length : int
        The length of its searches, in the breeder's own unit.
    members : list of Member
        Best first.
    patience : int
        It is spent after so many searches without an improvement, for each member.
    started, last_improved : int
        The searches begun so far, and when the best member was found.
    """

    n: int
    capacity: int
    length: int
    members: list[Member] = field(default_factory=list)
    patience: int = 2
    started: int = 0
    last_improved: int = 0

    @property
    def is_spent(self) -> bool:
        """Whether its children have stopped improving it."""
        return (
            self.started - max(self.last_improved, self.capacity) >= self.patience * self.capacity
        )

    def successor(self, growth: float) -> "Population":
        """An empty population, whose searches are `growth` times as long."""
        length = min(math.ceil(self.length * growth), _LONGEST)
        return Population(self.n, self.capacity, length, patience=self.patience)

    def next_parents(self, rng: np.random.Generator, both: bool = False) -> list[Member]:
        """For the next search: none for a founder, or the better of two members and another.

        With `both`, a lone member is no parent.
        """
        self.started += 1
        if self.started <= self.capacity or len(self.members) < 1 + both:
            return []
        first = int(rng.integers(len(self.members), size=2).min())
        others = self.members[:first] + self.members[first + 1 :]
        return [self.members[first], *([others[rng.integers(len(others))]] if others else [])]

    def admit(self, newcomer: Member) -> None:
        """A set displaces the members of its own basin, unless one of them is as good."""
        if len(self.members) == self.capacity and newcomer.value <= self.members[-1].value:
            return
        m = len(newcomer.selected)
        is_chosen = np.zeros(self.n, bool)
        is_chosen[newcomer.selected] = True
        distinct = [newcomer]
        for member in self.members:
            differences = m - np.count_nonzero(is_chosen[member.selected])
            if differences > _SAME_BASIN * m * (1 - m / self.n):
                distinct.append(member)
            elif member.value >= newcomer.value:
                return
        if not self.members or newcomer.value > self.members[0].value:
            self.last_improved = self.started
        self.members = sorted(distinct, key=lambda member: -member.value)[: self.capacity]
