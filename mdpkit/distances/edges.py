"""Distances that are the edges of a sparse graph. A pair without an edge is at distance 0."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdpkit._support.arrays import all_integers
from mdpkit._support.blocks import UNLIMITED, WorkControl
from mdpkit._support.memory import check_dense
from mdpkit.distances.base import BYTES_WITH_SEARCH_COPY, Distances, Index


@dataclass(frozen=True, eq=False)
class Edges(Distances):
    """Its memory, and the time of its sums, grow with the edges and not with the pairs.

    Attributes
    ----------
    weights : scipy.sparse.csr_array
        Symmetric and in float64, with sorted columns, no diagonal and no stored zero.
    given_type : numpy dtype
        The type in which the user gave them, which tells how they were rounded.
    """

    weights: Any
    given_type: Any = np.float64
    is_sparse = True

    @classmethod
    def of_pairs(cls, n: int, first: np.ndarray, second: np.ndarray, values: np.ndarray) -> "Edges":
        """From pairs of two different items, each listed once and in either order."""
        from scipy import sparse

        ends = (np.asarray(first, np.int32), np.asarray(second, np.int32))
        once = sparse.csr_array((values, ends), shape=(n, n), dtype=np.float64)
        return cls(once + once.T)

    def __len__(self) -> int:
        return self.weights.shape[0]

    @cached_property
    def smallest_possible(self) -> float:
        return float(self.weights.data.min(initial=0))

    @cached_property
    def largest_possible(self) -> float:
        return float(self.weights.data.max(initial=0))

    @cached_property
    def is_whole(self) -> bool:
        return all_integers(self.weights.data[:, None])

    def edges(self, control: WorkControl = UNLIMITED) -> Any:
        return self.weights

    def matrix(self, control: WorkControl = UNLIMITED) -> np.ndarray:
        check_dense(len(self), BYTES_WITH_SEARCH_COPY, "the solvers auto, greedy and bnb need none")
        is_narrow = self.given_type == np.float32
        return self.weights.astype(np.float32 if is_narrow else np.float64, copy=False).toarray()

    def block(self, rows: Index, columns: Index) -> np.ndarray:
        return self.weights[rows][:, columns].toarray()

    def take(self, items: np.ndarray) -> "Edges":
        among = self.weights[items][:, items]
        among.sort_indices()
        return Edges(among)

    def diversity_shares(self, m: int) -> np.ndarray:
        positive = self.weights.maximum(0)
        largest = positive.max(axis=1).toarray().ravel()
        return np.minimum(positive.sum(axis=1), (m - 1) * largest) / 2

    def pair_sum(self, items: np.ndarray) -> float:
        return math.fsum(self._between(items, items) / 2)

    def pair_sum_changes(
        self, kept: np.ndarray, leaving: np.ndarray, entering: np.ndarray
    ) -> np.ndarray:
        """Each edge is a term of its own, so the two sets may also differ in size."""
        gained = [self._between(entering, entering) / 2, self._between(entering, kept)]
        lost = [-self._between(leaving, leaving) / 2, -self._between(leaving, kept)]
        return np.concatenate(gained + lost)

    def _between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        edges = self.weights[rows]
        return edges.data[np.isin(edges.indices, columns, kind="table")]

    def _weighted_sums(
        self, sources: np.ndarray, weights: np.ndarray, control: WorkControl
    ) -> np.ndarray:
        return self.weights[sources].T @ weights
