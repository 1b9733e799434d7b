"""Conflict graphs. At a threshold t, two items conflict when their distance is at most t.

A set is better than t exactly when none of its pairs conflict and all its ceilings are above t.
A graph is an array of bitsets, one for each item, symmetric and with an empty diagonal.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._support.blocks import WorkControl, blocks, for_each
from mdpkit._support.memory import check_dense
from mdpkit.model.objectives.max_min import MaxMin
from mdpkit.model.problem import Problem
from mdpkit.solvers.maxmin import bitsets
from mdpkit.solvers.maxmin.bitsets import insert

_SAMPLED_DISTANCES = 1 << 15
_BLOCK_ENTRIES = 1 << 16  # So many distances stay in the cache.


def pack(is_conflict: np.ndarray) -> np.ndarray:
    """The graph of a symmetric matrix of booleans, whose diagonal is ignored."""
    return _without_diagonal(bitsets.from_flags(is_conflict))


def subgraph(graph: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The graph among `items`, which are in ascending order."""
    if len(items) == len(graph):
        return graph
    part = np.empty((len(items), bitsets.word_count(len(items))), np.int64)
    for rows in blocks(len(items), len(graph)):
        flags = bitsets.to_flags(graph[items[rows]], len(graph))
        part[rows] = bitsets.from_flags(flags.take(items, axis=1))
    return part


@kernel
def add_pairs(graph: np.ndarray, pairs: np.ndarray) -> None:
    for pair in range(len(pairs)):
        insert(graph[pairs[pair, 0]], pairs[pair, 1])
        insert(graph[pairs[pair, 1]], pairs[pair, 0])


def _without_diagonal(graph: np.ndarray) -> np.ndarray:
    items = np.arange(len(graph), dtype=np.int64)
    graph[items, items >> 6] &= ~(np.int64(1) << (items & 63))
    return graph


class Thresholds:
    """A problem's conflict graph at any threshold, with the conflicts of its rules added.

    Parameters
    ----------
    problem : Problem
    control : WorkControl
    items : ndarray, optional
        Keep to these items, and number them from 0.

    Attributes
    ----------
    ceilings : ndarray
        For each item, a value that no set with it exceeds.
    """

    def __init__(
        self, problem: Problem, control: WorkControl, items: np.ndarray | None = None
    ) -> None:
        objective = MaxMin.of(problem)
        ceilings = objective.item_ceilings
        self.ceilings = np.full(problem.n, objective.ceiling) if ceilings is None else ceilings
        self._distances = problem.oracle
        if items is not None:
            self.ceilings = self.ceilings[items]
            self._distances = self._distances.take(items)
        self.n = len(self.ceilings)
        self._rules = problem.rules
        self._control = control
        self._matrix = self._distances.matrix() if self._distances.is_stored else self._computed()

    @property
    def work_per_graph(self) -> int:
        """Roughly the nanoseconds that `graph_at` takes."""
        return 100_000 + self.n**2

    @property
    def largest_value(self) -> float:
        """No set is worth more."""
        ceiling = float(self.ceilings.max())
        return ceiling if ceiling < np.inf else float(self._matrix.max())

    @cached_property
    def sample(self) -> np.ndarray:
        """The distances of some evenly spaced items to all others, in ascending order."""
        rows = np.arange(0, self.n, min(-(-(self.n**2) // _SAMPLED_DISTANCES), self.n // 4 + 1))
        is_pair = rows[:, None] != np.arange(self.n)
        return np.sort(self._matrix[rows][is_pair].astype(np.float64))

    def value(self, selected: np.ndarray) -> float:
        """The objective of a set."""
        return min(self._distances.smallest_pair(selected), float(self.ceilings[selected].min()))

    def graph_at(self, threshold: float) -> np.ndarray:
        graph = np.empty((self.n, bitsets.word_count(self.n)), np.int64)
        for rows, block in self._blocks(upper_only=False):
            is_conflict = block <= threshold
            if self._rules.has_conflicts:
                is_conflict |= self._rules.conflicts(block)
            graph[rows] = bitsets.from_flags(is_conflict)
        return _without_diagonal(graph)

    def next_pairs(self, threshold: float, about: int) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that come to conflict next as the threshold rises, and their distances.

        They are in ascending order, and no tie is split. There may be none.
        """
        rank = int(np.searchsorted(self.sample, threshold, "right"))
        rank += 1 + 2 * about * len(self.sample) // self.n**2
        limit = self.sample[rank] if rank < len(self.sample) else np.inf
        pairs = [np.empty((0, 2), np.int64)]
        distances = [np.empty(0)]
        for rows, block in self._blocks(upper_only=True):
            entries = np.flatnonzero((block > threshold) & (block < limit))
            first, second = np.divmod(entries, block.shape[1])
            found = block.ravel()[entries]
            is_new = (first < second) & ~self._rules.conflicts(found)
            pairs.append(np.column_stack([first, second])[is_new] + rows.start)
            distances.append(found[is_new])
            if sum(map(len, distances)) > 16 * about:  # The sample has misled.
                return pairs[0], distances[0]
        merged = np.concatenate(distances)
        order = np.argsort(merged)
        return np.concatenate(pairs)[order], merged[order]

    def _blocks(self, upper_only: bool) -> Iterator[tuple[slice, np.ndarray]]:
        for rows in blocks(self.n, self.n, _BLOCK_ENTRIES):
            self._control.check()
            block = self._matrix[rows, rows.start if upper_only else 0 :]
            yield rows, block.astype(np.float64, copy=False)

    def _computed(self) -> np.ndarray:
        """A proof compares distances, so they must be `block`'s to the last digit."""
        check_dense(self.n)
        matrix = np.empty((self.n, self.n))

        def fill(rows: slice) -> None:
            block = self._distances.block(rows, slice(rows.start, None))
            matrix[rows, rows.start :] = block
            matrix[rows.start :, rows] = block.T

        for_each(fill, blocks(self.n, self.n, _BLOCK_ENTRIES), self._control)
        return matrix
