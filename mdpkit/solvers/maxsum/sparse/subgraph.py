"""The undecided items of a sparse problem, with their weights rounded up to whole numbers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdpkit.model import proof
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS, lifted
from mdpkit.solvers.maxsum.sparse.cuts import WEIGHT_BITS, Network
from mdpkit.solvers.maxsum.tabu.limits import UpperRows
from mdpkit.solvers.rules.sparse import SparseLines

_ROW_ROUNDING = 1e-13  # Rows are loosened by this share, which covers the rounding of their sums.
_LEAST_EXPONENT = -1000  # Of a unit, which must not underflow.
_CACHED_ITEMS = 1 << 16
ERROR_UNITS = 32  # What the one rounding of the incumbent's value may lose.


@dataclass(frozen=True, eq=False)
class Subgraph:
    """Choose `k` of `items`, given the `chosen` ones. No set is worth less here than it truly is.

    Attributes
    ----------
    problem : Problem
        The whole problem, whose distances are sparse.
    weights : scipy.sparse.csr_array
        The edges among `items`, in int64.
    scores : ndarray
        In int64. They hold the edges to the chosen items.
    unit : float
        What 1 stands for: a power of two.
    """

    problem: Problem
    chosen: np.ndarray
    items: np.ndarray
    weights: Any
    scores: np.ndarray
    unit: float

    @classmethod
    def of(
        cls, problem: Problem, chosen: np.ndarray, items: np.ndarray, best: np.ndarray
    ) -> "Subgraph":
        """`best` is the incumbent, beside which huge penalties need not keep their size."""
        edges = problem.oracle.edges()
        among = edges if len(items) == problem.n else edges[items][:, items]
        to_chosen = edges[chosen][:, items]
        terms = [among.data, to_chosen.data, problem.scores[items]]
        to_beat = abs(_value_beyond(problem, chosen, best))
        floor = -2 * (sum(np.maximum(each, 0).sum() for each in terms) + to_beat) or -math.inf
        total = sum(np.abs(np.maximum(each, floor)).sum() for each in terms) + to_beat
        unit = math.ldexp(1, max(math.frexp(total)[1] - WEIGHT_BITS, _LEAST_EXPONENT))

        def in_units(values: np.ndarray) -> np.ndarray:
            return np.ceil(np.maximum(values, floor) / unit).astype(np.int64)

        scores = in_units(problem.scores[items])
        np.add.at(scores, to_chosen.indices, in_units(to_chosen.data))
        weights = type(among)((in_units(among.data), among.indices, among.indptr), among.shape)
        return cls(problem, chosen, items, weights, scores, unit)

    @classmethod
    def whole(cls, problem: Problem, best: np.ndarray) -> "Subgraph":
        """With every item undecided."""
        return cls.of(problem, NO_ITEMS, np.arange(problem.n), best)

    @property
    def n(self) -> int:
        return len(self.items)

    @property
    def k(self) -> int:
        return self.problem.m - len(self.chosen)

    @property
    def tolerance(self) -> float:
        """As for a matrix, or less where all of the weights add up to less than its spread."""
        problem = self.problem
        span = problem.oracle.largest_possible - problem.oracle.smallest_possible
        spread = span * math.comb(problem.m, 2) + float(np.ptp(problem.scores)) * problem.m
        return proof.NATIVE_TOLERANCE * min(spread, math.ldexp(self.unit, WEIGHT_BITS))

    @cached_property
    def neighbours(self) -> SparseLines:
        """Each item's edges."""
        weights = self.weights
        indices = weights.indices.astype(np.int32, copy=False).view(np.uint32)
        return SparseLines(weights.indptr.astype(np.uint64), indices, weights.data)

    @cached_property
    def network(self) -> Network:
        """Each edge once, in an order that keeps a sweep within the cache, and the rows."""
        ends = self.neighbours.indices
        starts = np.repeat(np.arange(self.n, dtype=np.uint32), np.diff(self.weights.indptr))
        once = np.flatnonzero(starts < ends)
        once = once[np.argsort((ends[once] // _CACHED_ITEMS).astype(np.uint16), kind="stable")]
        edges = (starts[once], ends[once], self.weights.data[once])
        return Network(*edges, self.scores, *self._rows(), self.k)

    @cached_property
    def rows(self) -> Any:
        """The network's rows, as a sparse array with a line for each item."""
        starts, indices, values = self.network.by_item
        shape = (self.n, len(self.network.limits))
        return type(self.weights)((values, indices.astype(int), starts.astype(int)), shape)

    def value_of(self, selected: np.ndarray) -> int:
        """That of a set of the whole problem, to within `ERROR_UNITS`. It may lie outside."""
        value = _value_beyond(self.problem, self.chosen, selected) / self.unit
        return math.floor(min(value, 2.0 ** (WEIGHT_BITS + 1)))

    def lift(self, selected: np.ndarray) -> np.ndarray:
        return lifted(self.chosen, self.items, selected)

    def project(self, selected: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(self.items, selected))

    def _rows(self) -> tuple[SparseLines, np.ndarray]:
        if not self.problem.rules:
            return SparseLines.empty(self.n), np.zeros(0)
        rows = UpperRows(self.problem.rules)
        by_item, limits, *_ = rows.limits(self.items, self.chosen)
        of_chosen, full_limits, *_ = rows.limits(self.chosen, NO_ITEMS)
        used = np.bincount(of_chosen.indices, np.abs(of_chosen.values), len(rows))
        values = by_item.values - _ROW_ROUNDING * np.abs(by_item.values)
        return by_item._replace(values=values), limits + _ROW_ROUNDING * (abs(full_limits) + used)


def _value_beyond(problem: Problem, chosen: np.ndarray, selected: np.ndarray) -> float:
    """The objective of `selected` less that of `chosen`, rounded only once."""
    in_edges = problem.oracle.pair_sum_changes(NO_ITEMS, chosen, selected)
    return math.fsum(np.concatenate([in_edges, problem.scores[selected], -problem.scores[chosen]]))
