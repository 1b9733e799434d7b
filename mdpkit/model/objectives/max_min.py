"""The smallest distance between two chosen items."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.blocks import WorkControl
from mdpkit.distances import Distances
from mdpkit.errors import InputError
from mdpkit.model.features import Feature
from mdpkit.model.objectives.base import Objective, RestrictedObjective
from mdpkit.model.pairs import ALL_PAIRS, CountedPairs


@dataclass(frozen=True, eq=False)
class MaxMin(Objective):
    """A set is worth the least of its distances and of the ceilings that earlier choices set.

    Attributes
    ----------
    ceiling : float
        The smallest distance that counts among the items already taken, or infinity.
    item_ceilings : ndarray or None
        Each item's distance to the nearest of those, or `ceiling` if that is less.
    pairs : CountedPairs
        The pairs that count. A set that has none is worth the least of its exempt distances.
    """

    ceiling: float = math.inf
    item_ceilings: np.ndarray | None = None
    pairs: CountedPairs = ALL_PAIRS

    name = "max-min"
    features = frozenset({Feature.MAX_MIN})
    is_exact = True
    takes_scores = False
    takes_free_size = True

    @staticmethod
    def of(problem: Any) -> "MaxMin":
        """The objective of a max-min Problem, with its own type."""
        return problem.objective_function

    @property
    def smallest_size(self) -> int:
        if self.item_ceilings is None:
            return 2
        return 1 if self.ceiling == math.inf else 0

    def counting(self, pairs: CountedPairs) -> "MaxMin":
        return replace(self, pairs=pairs)

    def value(self, distances: Distances, scores: np.ndarray, selected: np.ndarray) -> float:
        if len(selected) < self.smallest_size:
            raise InputError("a set needs two items to have a smallest distance")
        least = self._least(distances, selected)
        return distances.smallest_pair(selected) if least == math.inf else least

    def insertion_values(
        self, distances: Distances, scores: np.ndarray, selected: np.ndarray, items: np.ndarray
    ) -> np.ndarray:
        return np.minimum(distances.nearest(items, selected), self._ceilings_of(items))

    def restricted(
        self,
        distances: Distances,
        scores: np.ndarray,
        chosen: np.ndarray,
        free: np.ndarray,
        control: WorkControl,
    ) -> RestrictedObjective:
        if len(chosen) == 0 and self.item_ceilings is None:
            return RestrictedObjective(MaxMin(), scores[free])
        ceiling = self._least(distances, chosen)
        item_ceilings = np.minimum(distances.nearest(free, chosen, control), ceiling)
        item_ceilings = np.minimum(item_ceilings, self._ceilings_of(free))
        objective = MaxMin(ceiling, read_only(item_ceilings))
        return RestrictedObjective(objective, scores[free])

    def _least(self, distances: Distances, selected: np.ndarray) -> float:
        ceiling = np.min(self._ceilings_of(selected), initial=self.ceiling)
        return min(self.pairs.smallest(distances, selected), float(ceiling))

    def _ceilings_of(self, items: np.ndarray) -> np.ndarray | float:
        return self.ceiling if self.item_ceilings is None else self.item_ceilings[items]


def all_ceilings(problem: Any) -> np.ndarray:
    """For each item of a max-min Problem, a value that no set with it exceeds. It may be infinite."""
    objective = MaxMin.of(problem)
    ceilings = objective.item_ceilings
    return np.full(problem.n, objective.ceiling) if ceilings is None else ceilings
