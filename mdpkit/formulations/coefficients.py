"""The numbers in a model's objective, which may be in other units than the problem's."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mdpkit._support.arrays import off_diagonal
from mdpkit._support.memory import check_dense
from mdpkit.formulations.catalogue import FORMULATIONS
from mdpkit.model.objectives.max_min import MaxMin
from mdpkit.model.problem import Problem


class GivenSet(NamedTuple):
    """The included items by themselves have no pair that counts, and are worth `value`."""

    others: np.ndarray  # The positions of all other items.
    value: float


@dataclass(frozen=True)
class Coefficients:
    """An objective as plain arrays.

    Attributes
    ----------
    distances : ndarray or scipy.sparse.csr_array
        The n-by-n matrix, in float64. Under max-min, a pair that does not count is given the
        largest distance, so that it limits nothing. It is sparse only for a model that stays so.
    item_values : ndarray
        Under max-sum, each item's score. Under max-min, the most that a set with it can be worth.
    m : int
        How many items are chosen, or the fewest if the size is free.
    given : GivenSet or None
        Under max-min, the included items, where the size lets them be a set by themselves.
    """

    distances: Any
    item_values: np.ndarray
    m: int
    given: GivenSet | None = None

    @classmethod
    def of(cls, problem: Problem, items: np.ndarray | slice = slice(None)) -> "Coefficients":
        """The objective of `problem` on `items`, in its own units."""
        check_dense(len(problem.scores[items]))
        distances = problem.oracle.block(items, items)
        if problem.criterion == "max-sum":
            return cls(distances, problem.scores[items], problem.sizes.start)
        objective = MaxMin.of(problem)
        if objective.item_ceilings is None:
            ceilings = np.full(len(distances), off_diagonal(distances).max())
        else:
            ceilings = objective.item_ceilings[items]
        given = None
        if objective.pairs.has_exempt_pair:
            positions = np.arange(problem.n)[items]
            exempt = objective.pairs.exempt
            is_exempt = objective.pairs.are_exempt(positions, positions)
            np.fill_diagonal(is_exempt, False)
            distances[is_exempt] = ceilings.max()
            if len(exempt) in problem.sizes:
                others = np.flatnonzero(~np.isin(positions, exempt))
                given = GivenSet(others, problem.objective(exempt))
        return cls(distances, ceilings, problem.sizes.start, given)

    @classmethod
    def for_model(cls, name: str, problem: Problem) -> "Coefficients":
        """`of`, but without a matrix where the formulation `name` needs none."""
        if FORMULATIONS[name].stays_sparse(problem):
            return cls(problem.oracle.edges(), problem.scores, problem.m)
        return cls.of(problem)

    @property
    def n(self) -> int:
        """The number of items."""
        return len(self.item_values)

    @property
    def entries(self) -> np.ndarray:
        """The distances that are held, which are all but some zeros."""
        return self.distances if isinstance(self.distances, np.ndarray) else self.distances.data

    def scaled(self, factor: float) -> "Coefficients":
        """The same objective, times `factor`."""
        given = self.given and self.given._replace(value=self.given.value * factor)
        return Coefficients(self.distances * factor, self.item_values * factor, self.m, given)


def typical_magnitude(values: np.ndarray) -> float:
    """The median size of the values that are not zero, or 0 if there are none."""
    sizes = np.abs(values[values != 0])
    return float(np.median(sizes)) if sizes.size else 0.0


def safe_scale(magnitude: float) -> float:
    """A power of ten that brings `magnitude` to where solvers' absolute tolerances do no harm.

    It is 1 for a magnitude that is there already, so ordinary data keeps its units.
    """
    if magnitude == 0 or 1e-2 <= magnitude <= 1e7:
        return 1.0
    return 10.0 ** min(300, 1 - int(np.floor(np.log10(magnitude))))
