"""A population of good sets that lie in different basins, and the searches that renew it."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.model.run import Run
from mdpkit.solvers.engine.threads import SearchPool
from mdpkit.solvers.engine.work import Work

_SAME_BASIN = 0.1  # Sets that differ in fewer items, as a share of m (1 - m / n).
_LONGEST = 10**8

# A search of some length from a set, or from scratch. It returns its best feasible set.
Search = Callable[[np.ndarray | None, int], Work[np.ndarray | None]]


class Member(NamedTuple):
    value: float
    selected: np.ndarray


@dataclass
class Population:
    """Its first `capacity` searches start from scratch, and most later ones from its members.

    Attributes
    ----------
    n : int
        The number of items.
    capacity : int
        The most members.
    length : int
        The length of its searches, in their own unit.
    growth : float
        The next population's searches are so many times as long.
    patience : int
        It is spent after so many searches without an improvement, for each member.
    restart_share : float
        So many of the later searches start from scratch too.
    members : list of Member
        Best first.
    started, last_improved : int
        The searches begun so far, and when the best member was found.
    """

    n: int
    capacity: int
    length: int
    growth: float
    patience: int
    restart_share: float = 0.0
    members: list[Member] = field(default_factory=list)
    started: int = 0
    last_improved: int = 0

    @property
    def is_spent(self) -> bool:
        """Whether its children have stopped improving it."""
        fruitless = self.started - max(self.last_improved, self.capacity)
        return fruitless >= self.patience * self.capacity

    def successor(self) -> "Population":
        """An empty population, with longer searches."""
        length = min(math.ceil(self.length * self.growth), _LONGEST)
        return replace(self, length=length, members=[], started=0, last_improved=0)

    def next_start(self, rng: np.random.Generator) -> np.ndarray | None:
        """What two members share, and a random half of the rest of theirs. None for a fresh start."""
        self.started += 1
        if self.started <= self.capacity or not self.members or rng.random() < self.restart_share:
            return None
        first = int(rng.integers(len(self.members), size=2).min())  # The better of two.
        others = self.members[:first] + self.members[first + 1 :]
        votes = rng.random(self.n)
        votes[self.members[first].selected] += 1
        if others:
            votes[others[rng.integers(len(others))].selected] += 1
        return highest(votes, len(self.members[first].selected))

    def admit(self, new: Member) -> None:
        """A set displaces the members of its own basin, unless one of them is as good."""
        if len(self.members) == self.capacity and new.value <= self.members[-1].value:
            return
        m = len(new.selected)
        is_chosen = np.zeros(self.n, bool)
        is_chosen[new.selected] = True
        distinct = [new]
        for member in self.members:
            differences = m - np.count_nonzero(is_chosen[member.selected])
            if differences > _SAME_BASIN * m * (1 - m / self.n):
                distinct.append(member)
            elif member.value >= new.value:
                return
        if not self.members or new.value > self.members[0].value:
            self.last_improved = self.started
        self.members = sorted(distinct, key=lambda member: -member.value)[: self.capacity]


def breed(
    population: Population,
    start: np.ndarray | None,
    search: Search,
    value: Callable[[np.ndarray], float],
    pool: SearchPool,
) -> Work[None]:
    """Search from `start`, and then for `population` and its successors. It never ends."""
    # Two threads to a population: with more, most children would start from outdated parents.
    count = (pool.run.threads + 1) // 2
    populations = deque(replace(population, members=[]) for _ in range(count))
    waiting = deque([populations[0]])  # For each started search, its population.
    pool.start(search(start, population.length))
    while True:
        while pool.has_room():
            current = populations.popleft()
            if current.is_spent:
                current = current.successor()
            pool.start(search(current.next_start(pool.run.rng), current.length))
            populations.append(current)
            waiting.append(current)
        found = yield from pool.oldest()
        current = waiting.popleft()
        if found is not None:
            current.admit(Member(value(found), found))


def random_set(rng: np.random.Generator, n: int, m: int) -> np.ndarray:
    return np.sort(rng.choice(n, m, replace=False))


def submit_random_set(run: Run) -> np.ndarray:
    """The user's start or a random one, submitted so that the run always has an answer."""
    problem = run.problem
    start = random_set(run.rng, problem.n, problem.sizes[0]) if run.initial is None else run.initial
    run.submit(start)
    return start
