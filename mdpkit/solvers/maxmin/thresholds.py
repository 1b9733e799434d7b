"""Conflict graphs. At a threshold t, two items conflict when their distance is at most t.

A set is better than t exactly when none of its pairs conflict and all its ceilings are above t.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mdpkit._support.blocks import WorkControl, blocks
from mdpkit.model.objectives.max_min import all_ceilings
from mdpkit.model.problem import Problem
from mdpkit.solvers.graphs import bitsets
from mdpkit.solvers.graphs.conflicts import without_diagonal

_SAMPLED_DISTANCES = 1 << 15
_BLOCK_ENTRIES = 1 << 16  # So many distances stay in the cache.


class Thresholds:
    """A problem's conflict graph at any threshold, with the conflicts of its rules added.

    Given `items`, it keeps to those, and numbers them from 0. No set with an item exceeds that item's
    entry in `ceilings`.
    """

    def __init__(
        self, problem: Problem, control: WorkControl, items: np.ndarray | None = None
    ) -> None:
        self.ceilings = all_ceilings(problem)
        self._distances = problem.oracle
        if items is not None:
            self.ceilings = self.ceilings[items]
            self._distances = self._distances.take(items)
        self.n = len(self.ceilings)
        self._rules = problem.rules
        self._control = control
        self._matrix = self._distances.exact_matrix(control)

    @property
    def operations_per_graph(self) -> int:
        """The work of `graph_at`."""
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
        return without_diagonal(graph)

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
