"""Constraints on the distance between any two chosen items."""

from dataclasses import dataclass

import numpy as np

from mdpkit._support.arguments import number
from mdpkit._support.blocks import blocks
from mdpkit.distances import Distances
from mdpkit.model.constraints.base import Constraint, Usage
from mdpkit.model.constraints.rules import Rules
from mdpkit.model.features import Feature


@dataclass(frozen=True)
class Separation(Constraint):
    """Every two chosen items are at least `distance` apart.

    Parameters
    ----------
    distance : float
        In the units of the problem's metric: kilometres under haversine, for example.

    Examples
    --------
    >>> from mdpkit import Problem, Separation, solve
    >>> problem = Problem.from_points([0, 1, 3, 6, 9, 10], 4, constraints=[Separation(2)])
    >>> solve(problem).selected.tolist()
    [0, 2, 3, 5]
    """

    distance: float
    name = "separation"
    feature = Feature.SEPARATION

    def __post_init__(self) -> None:
        object.__setattr__(self, "distance", number("the separation", self.distance))

    @property
    def rules(self) -> Rules:
        return Rules(separation=self.distance)

    def usage(self, distances: Distances, selected: np.ndarray) -> list[Usage]:
        smallest = distances.smallest_pair(selected)
        return [Usage(self.name, smallest, self.distance, None, smallest >= self.distance)]

    def __str__(self) -> str:
        return f"a separation of {self.distance:.12g}"


@dataclass(frozen=True)
class Distinct(Constraint):
    """No two chosen items are at distance 0, so no row is chosen together with its duplicate.

    Examples
    --------
    >>> from mdpkit import Distinct, Problem, solve
    >>> problem = Problem.from_points([0, 0, 4, 9, 9], 3, constraints=[Distinct()])
    >>> 2 in solve(problem).selected
    True
    """

    name = "pairs at distance 0"
    feature = Feature.DISTINCT

    @property
    def rules(self) -> Rules:
        return Rules(distinct=True)

    def usage(self, distances: Distances, selected: np.ndarray) -> list[Usage]:
        zeros = sum(
            np.count_nonzero(distances.block(selected[rows], selected) == 0)
            for rows in blocks(len(selected), len(selected))
        )
        pairs = int(zeros - len(selected)) // 2
        return [Usage(self.name, pairs, None, 0, pairs == 0)]

    def __str__(self) -> str:
        return "distinct items"
