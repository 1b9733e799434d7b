"""The trees that share one graph, in turns and on threads."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mdpkit.model.limits import Limits
from mdpkit.solvers.engine.scheduler import Activity, take_turns
from mdpkit.solvers.engine.threads import dealt_out, side_by_side
from mdpkit.solvers.engine.work import OPERATIONS_PER_STEP, Step, Work
from mdpkit.solvers.graphs.conflicts import Answer, pack
from mdpkit.solvers.graphs.trees.cover_tree import CoverTree
from mdpkit.solvers.graphs.trees.row_tree import RowTree
from mdpkit.solvers.rules.requirements import Requirements

_MOST_NODES = 1 << 40  # In one call.
_ROW_TREE_SHARE = 2.0  # Against the cover tree's 1, as is the next.
_TRIAL_SHARE = 0.3
_OPERATIONS_BEFORE_TRIAL = 1e9  # The cover tree ends most proofs sooner.
_TIGHT_SLACK = 2.5  # In items. Points in two or three dimensions have less, and most others more.

_CLIQUE = pack(np.ones((2, 2), bool))
_Trees = Sequence[CoverTree | RowTree]


class IndependentSetTree:
    """Branch and bound on one conflict graph, which it does not change.

    The cover tree has fast nodes, and ignores quotas and totals, which is enough where they cost
    nothing. Each thread goes through the same top of it, and takes a share of the subtrees. It takes
    turns with the row tree, which heeds them, and the first to end decides. Without such rows, the
    row tree joins late, and stays only if its linear relaxation is tight.

    An answer is handed on without a pause. `unreported` then holds the last step's operations.
    """

    def __init__(self, graph: np.ndarray, requirements: Requirements, limits: Limits) -> None:
        self.unreported = 0.0
        self._graph = graph
        self._requirements = requirements
        self._limits = limits
        self._answer = Answer(None) if requirements.fewest > len(graph) else None
        self._row_tree: RowTree | None = None
        self._cover_trees = [
            CoverTree(graph, requirements.fewest, (thread, limits.threads))
            for thread in range(limits.threads)
        ]

    def steps(self) -> Work[Answer | None]:
        """The whole search."""
        covers = Activity(self._rounds(lambda: self._cover_trees))
        rows = Activity(self._rounds(self._with_row_tree), lambda: self._row_share(covers.spent))
        return take_turns(covers, rows)

    def simple_steps(self) -> Work[Answer | None]:
        """The whole search by the row tree alone, without its relaxation: the least to compile."""
        trees: _Trees = [RowTree(self._graph, self._requirements, relaxes=False)]
        return self._rounds(lambda: trees)

    def root(self, operations: int) -> Work[Answer | None]:
        """The answer, if so many operations give it without a branch."""
        if self._answer is None:
            trees = self._cover_trees if self._requirements.is_plain else self._with_row_tree()
            yield from self._round(trees, operations, most_nodes=0)
        return self._answer

    def _row_share(self, spent_on_covers: float) -> float:
        if not self._requirements.is_plain:
            return _ROW_TREE_SHARE
        if spent_on_covers < _OPERATIONS_BEFORE_TRIAL:
            return 0.0
        if self._row_tree is None or math.isnan(slack := self._row_tree.root_slack):
            return _TRIAL_SHARE
        return _ROW_TREE_SHARE if slack <= _TIGHT_SLACK else 0.0

    def _with_row_tree(self) -> _Trees:
        if self._row_tree is None:
            self._row_tree = RowTree(self._graph, self._requirements)
        return [self._row_tree, *self._cover_trees[: self._limits.threads - 1]]

    def _rounds(self, trees: Callable[[], _Trees]) -> Work[Answer | None]:
        while self._answer is None and trees():
            yield from self._round(trees(), OPERATIONS_PER_STEP, self._limits.nodes_left)
        return self._answer

    def _round(self, trees: _Trees, operations: int, most_nodes: float) -> Work[None]:
        """Advance each tree on a thread of its own."""
        nodes_before = sum(tree.nodes for tree in trees)
        work_before = sum(tree.work for tree in trees)
        allotted = zip(trees, dealt_out(most_nodes, _MOST_NODES, len(trees)), strict=True)
        sets = side_by_side([partial(tree.advance, operations, nodes) for tree, nodes in allotted])
        self._limits.count_nodes(sum(tree.nodes for tree in trees) - nodes_before)
        if self._cover_trees:
            self._cover_trees = [tree for tree in self._cover_trees if not tree.is_refuted]
            self._answer = None if self._cover_trees else Answer(None)
        for tree, found in zip(trees, sets, strict=True):
            if isinstance(tree, RowTree):
                if tree.is_refuted or found is not None:
                    self._answer = Answer(found)
            elif found is not None and self._requirements.allow(found):
                self._answer = Answer(found)
            elif found is not None:
                self._cover_trees = []  # Without the rows, there is nothing to refute.
        done = (sum(tree.work for tree in trees) - work_before) / len(trees)
        if self._answer is None:
            yield Step(done)
        else:
            self.unreported = done


def rehearse_simple_tree() -> None:
    RowTree(_CLIQUE, Requirements.of_size(2, 2), relaxes=False).advance(1, 1)


def rehearse_row_tree() -> None:
    RowTree(_CLIQUE, Requirements.of_size(2, 2)).advance(1, 1)


def rehearse_cover_tree() -> None:
    CoverTree(_CLIQUE, 2).advance(1, 1)
