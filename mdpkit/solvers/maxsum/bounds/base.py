"""The form in which every relaxation gives its bound. It is valid at any stage."""

from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest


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
