"""The picks of the greedy constructions on a sparse graph: a matrix's, at the cost of the edges."""

import math
from typing import Any

import numpy as np

from mdpkit.solvers.rules.growing import Ranking


def best_pair(weights: Any, scores: np.ndarray) -> np.ndarray:
    """The first of the best pairs: an edge, or an item and the best that it has no edge to."""
    from scipy import sparse

    n = len(scores)
    order = np.argsort(-scores, kind="stable")
    ranks = (weights + sparse.identity(n, format="csr"))[:, order].sorted_indices().tocoo()
    # A row holds the ranks of an item and its neighbours. The first that it lacks ends 0, 1, 2, ...
    places = np.arange(ranks.nnz) - np.searchsorted(ranks.row, ranks.row)
    lacking = np.bincount(ranks.row[ranks.col == places], minlength=n)
    apart = np.flatnonzero(lacking < n)

    edges = weights.tocoo()
    pairs = np.sort([np.append(edges.row, apart), np.append(edges.col, order[lacking[apart]])], 0)
    values = np.append(edges.data, np.zeros(len(apart))) + scores[pairs].sum(axis=0)
    best = pairs[:, values == values.max()]
    return best[:, np.lexsort(best[::-1])[0]]


class EdgeGains(Ranking):
    """Each pick adds its edges to the priorities.

    The items lie in blocks, each with a ceiling on its priorities, so few are read to find the best.
    """

    def __init__(self, weights: Any, gains: np.ndarray) -> None:
        super().__init__(gains)
        self._weights = weights
        self._width = math.isqrt(len(gains))
        self._ceilings = np.maximum.reduceat(gains, np.arange(0, len(gains), self._width))

    def best(self) -> tuple[int, float]:
        while True:
            block = int(self._ceilings.argmax())
            first = block * self._width
            item = first + int(self.priorities[first : first + self._width].argmax())
            priority = float(self.priorities[item])
            if priority == self._ceilings[block]:
                return item, priority
            self._ceilings[block] = priority

    def add(self, item: int) -> None:
        super().add(item)
        entries = slice(self._weights.indptr[item], self._weights.indptr[item + 1])
        neighbours = self._weights.indices[entries].astype(np.intp)
        self.priorities[neighbours] += self._weights.data[entries]
        np.maximum.at(self._ceilings, neighbours // self._width, self.priorities[neighbours])
