"""The interface that every objective offers."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from mdpkit._support.blocks import WorkControl
from mdpkit.distances import Distances
from mdpkit.errors import InputError
from mdpkit.model.features import Feature
from mdpkit.model.pairs import CountedPairs

LARGEST_WHOLE = 1e14  # Sums of a few whole numbers up to this size are exact.


class RestrictedObjective(NamedTuple):
    """A set of k free items is worth `constant + k * per_item` less than with the chosen ones."""

    objective: "Objective"
    scores: np.ndarray
    constant: float = 0.0
    per_item: float = 0.0


class Objective(ABC):
    """Scores sets of items; higher is better. Sets are arrays of distinct positions.

    Attributes
    ----------
    name : str
        As users write it.
    features : frozenset of Feature
        What it adds to a problem's features. Whatever knows only the sum then refuses it.
    is_exact : bool
        A set's value is one of the distances, so it carries no rounding.
    takes_scores, takes_free_size : bool
        Whether a problem may have scores, and whether it may leave m open. The second is only for
        an objective under which no set is worth more than its subsets.
    """

    name: ClassVar[str]
    features: ClassVar[frozenset[Feature]] = frozenset({Feature.OTHER_OBJECTIVE})
    is_exact: ClassVar[bool] = False
    takes_scores: ClassVar[bool] = True
    takes_free_size: ClassVar[bool] = False

    @property
    def smallest_size(self) -> int:
        """The fewest items that have a value."""
        return 0

    def counting(self, pairs: CountedPairs) -> "Objective":
        """The objective without the exempt pairs, if they are more than a constant to it."""
        return self

    @abstractmethod
    def value(self, distances: Distances, scores: np.ndarray, selected: np.ndarray) -> float:
        """The set's objective, in float64."""

    def improvement(
        self, distances: Distances, scores: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> float:
        """The objective of `new` less that of `old`."""
        return self.value(distances, scores, new) - self.value(distances, scores, old)

    def insertion_values(
        self, distances: Distances, scores: np.ndarray, selected: np.ndarray, items: np.ndarray
    ) -> np.ndarray:
        """A number for each of `items`, highest for the one that is best to add to `selected`."""
        return np.array(
            [self.value(distances, scores, np.append(selected, each)) for each in items]
        )

    def has_whole_values(self, distances: Distances, scores: np.ndarray, m: int) -> bool:
        """Whether it is certain that sets of m have whole values, to which rounding does nothing.

        That need only hold for the sets whose values are below `LARGEST_WHOLE` in size.
        """
        return False

    def restricted(
        self,
        distances: Distances,
        scores: np.ndarray,
        chosen: np.ndarray,
        free: np.ndarray,
        control: WorkControl,
    ) -> RestrictedObjective:
        """The objective and the scores of the `free` items, once the `chosen` ones are taken.

        All other items are then gone, so there is no default: a value may depend on them.
        """
        raise InputError(
            f"{self.name} has no method `restricted`, which include, exclude and best_sets need"
        )
