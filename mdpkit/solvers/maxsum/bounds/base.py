"""What the relaxations have in common."""

from collections.abc import Generator
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from mdpkit._support.arrays import highest

Outcome = TypeVar("Outcome")

# Long work as a generator. Before each short step it yields an estimate of that step's seconds,
# which is computed from sizes alone, so that scheduling by it is reproducible.
Steps: TypeAlias = Generator[float, None, Outcome]


class LinearBound(NamedTuple):
    """No feasible set of `k` items is worth more than `base` plus its items' `slopes`."""

    base: float
    slopes: np.ndarray
    k: int

    @property
    def value(self) -> float:
        """The bound on all sets."""
        return float(self.base + self.slopes[highest(self.slopes, self.k)].sum())

    def decisions(self, cutoff: float) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the items that every set above `cutoff` has, and of those that it may have or
        not. The cutoff must be below `value`, and k between 1 and n - 1."""
        room = self.value - cutoff
        first_out, last_in = np.sort(self.slopes)[len(self.slopes) - self.k - 1 :][:2]
        is_required = self.slopes - first_out >= room
        is_possible = last_in - self.slopes < room
        return is_required, is_possible & ~is_required


class Relaxation(Protocol):
    """An upper bound on choosing k items of a dense matrix, which is valid at any stage."""

    @property
    def point(self) -> np.ndarray:
        """How far each item is chosen, from 0 to 1."""

    def tighten(self, cutoff: float) -> Steps[LinearBound]:
        """Improve the bound until it reaches `cutoff`, or has little left to give."""
