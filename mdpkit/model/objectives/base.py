"""The interface that every objective offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from mdpkit._support.blocks import WorkControl
from mdpkit.distances import Distances


class Objective(ABC):
    """Scores sets of items; higher is better. Sets are arrays of distinct positions."""

    name: ClassVar[str]

    @abstractmethod
    def value(self, distances: Distances, scores: np.ndarray, selected: np.ndarray) -> float:
        """The set's objective, in float64."""

    @abstractmethod
    def improvement(
        self, distances: Distances, scores: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> float:
        """The objective of `new` less that of `old`."""

    @abstractmethod
    def restricted(
        self,
        distances: Distances,
        scores: np.ndarray,
        chosen: np.ndarray,
        free: np.ndarray,
        control: WorkControl,
    ) -> tuple["Objective", np.ndarray]:
        """The objective and the scores of the `free` items, once the `chosen` ones are taken.

        A set of free items is then worth the same as with the chosen ones, but for a constant.
        """
