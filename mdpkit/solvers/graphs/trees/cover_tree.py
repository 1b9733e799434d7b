"""The tree for any m items without a conflict."""

import math

import numpy as np

from mdpkit.solvers.graphs import bitsets
from mdpkit.solvers.graphs.trees import branching
from mdpkit.solvers.graphs.trees.cover import empty_cover
from mdpkit.solvers.graphs.trees.reductions import chosen_items, empty_trail, empty_worklist


class CoverTree:
    """Branch and reduce. `share` is this tree's number, and how many share the subtrees."""

    def __init__(self, graph: np.ndarray, m: int, share: tuple[int, int] = (0, 1)) -> None:
        n, words = graph.shape
        self._m = m
        self._share = share
        rows = n + math.ceil(n / (1 - branching.SHRINKAGE))
        levels = min(m, n) + 2
        self._stack = branching.Stack(
            arena=np.empty((rows, words), np.int64),
            names=np.arange(rows),
            levels=np.zeros((levels, 4), np.int64),
            free=np.empty((levels, words), np.int64),
            branches=np.empty((levels, words), np.int64),
            trail_lengths=np.zeros((levels, 3), np.int64),
            counters=np.zeros(4, np.int64),
            item_scratch=np.empty((5, n), np.int32),
        )
        self._stack.arena[:n] = graph.view(np.int64)
        self._stack.levels[0, branching.ROWS] = n
        self._worklist = empty_worklist(words)
        self._stack.free[0] = self._worklist.pending[:] = bitsets.from_flags(np.ones(n, bool))
        self._cover = empty_cover(n, words)
        self._trail = empty_trail(levels)

    @property
    def is_refuted(self) -> bool:
        return bool(self._stack.counters[branching.DEPTH] < 0)

    @property
    def nodes(self) -> int:
        return int(self._stack.counters[branching.NODES])

    @property
    def work(self) -> int:
        return int(self._stack.counters[branching.WORK])

    def advance(self, work: int, nodes: int) -> np.ndarray | None:
        is_found = branching.explore(
            self._stack,
            self._worklist,
            self._trail,
            self._cover,
            self._m,
            self._share,
            self.work + work,
            self.nodes + nodes,
        )
        return chosen_items(self._trail) if is_found else None
