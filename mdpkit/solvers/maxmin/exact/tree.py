"""A resumable tree that finds an independent set, or shows that none exists."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from mdpkit.solvers.maxmin.exact.cover_tree import CoverTree
from mdpkit.solvers.maxmin.exact.row_tree import RowTree
from mdpkit.solvers.maxmin.requirements import Requirements
from mdpkit.solvers.maxmin.rounds import shares, side_by_side

_MOST_NODES = 1 << 40  # In one call.
_TURNS_PER_PLAIN_TURN = 3


class IndependentSetTree:
    """Branch and bound on one conflict graph.

    Under quotas and totals two trees take turns. One heeds them. The other is much faster and
    ignores them, which is enough where they cost nothing.

    Parameters
    ----------
    graph : ndarray
        From `conflicts.pack`. It is not changed.
    requirements : Requirements
    threads : int
        Each thread goes through the same top of the fast tree, and takes its share of the subtrees.

    Attributes
    ----------
    is_refuted : bool
        Whether it is proved that no set exists.
    nodes : int
        The nodes below the root so far.
    work : int
        The estimated nanoseconds so far.
    """

    def __init__(self, graph: np.ndarray, requirements: Requirements, threads: int = 1) -> None:
        self.nodes = 0
        self.work = 0
        self._graph = graph
        self._requirements = requirements
        self._threads = threads
        self._turns = 0
        self._row_tree: RowTree | None = None
        self.is_refuted = requirements.fewest > len(graph)
        self._cover_trees = [
            CoverTree(graph, requirements.fewest, (thread, threads)) for thread in range(threads)
        ]

    def advance(self, work: int, most_nodes: float = math.inf) -> np.ndarray | None:
        """Go on for about `work` nanoseconds and at most `most_nodes` nodes, or until a set is found."""
        if self.is_refuted:
            return None
        trees = self._whose_turn(most_nodes)
        nodes_before = sum(tree.nodes for tree in trees)
        work_before = sum(tree.work for tree in trees)
        allotted = zip(trees, shares(most_nodes, _MOST_NODES, len(trees)), strict=True)
        outcomes = side_by_side([partial(tree.advance, work, nodes) for tree, nodes in allotted])
        self.nodes += sum(tree.nodes for tree in trees) - nodes_before
        self.work += (sum(tree.work for tree in trees) - work_before) // len(trees)

        if self._cover_trees:
            self._cover_trees = [tree for tree in self._cover_trees if not tree.is_refuted]
            self.is_refuted = not self._cover_trees
        self.is_refuted |= self._row_tree is not None and self._row_tree.is_refuted
        for tree, found in zip(trees, outcomes, strict=True):
            if found is not None:
                if tree is self._row_tree or self._requirements.allow(found):
                    return found
                self._cover_trees = []  # Without the rows, there is nothing to refute.
        return None

    def _whose_turn(self, most_nodes: float) -> Sequence[CoverTree | RowTree]:
        self._turns += 1
        if self._requirements.is_plain:
            return self._cover_trees
        if self._cover_trees and most_nodes > 0 and self._turns % _TURNS_PER_PLAIN_TURN == 1:
            return self._cover_trees
        if self._row_tree is None:
            self._row_tree = RowTree(self._graph, self._requirements)
        return [self._row_tree, *self._cover_trees[: self._threads - 1]]
