"""The tree that keeps quotas and totals, and bounds by the linear relaxation."""

import numpy as np

from mdpkit.solvers.graphs import bitsets
from mdpkit.solvers.graphs.simplex import basis as simplex
from mdpkit.solvers.graphs.trees import row_branching
from mdpkit.solvers.graphs.trees.branching import MOST_ORDERED, copy_in_order
from mdpkit.solvers.graphs.trees.cover import empty_cover
from mdpkit.solvers.graphs.trees.propagation import RowUse
from mdpkit.solvers.graphs.trees.reductions import empty_worklist
from mdpkit.solvers.graphs.trees.relaxation import relax
from mdpkit.solvers.rules.requirements import Requirements

_MOST_TIGHT_ROWS = 1000


class RowTree:
    """Branch and bound with clique covers and, if it `relaxes`, the linear relaxation."""

    def __init__(self, graph: np.ndarray, requirements: Requirements, relaxes: bool = True) -> None:
        n, words = graph.shape
        everything = bitsets.from_flags(np.ones(n, bool))
        graph, self._order = _ordered(graph.view(np.int64), everything)
        requirements = requirements.take(self._order)
        levels = min(requirements.most, n) + 2
        self._path = row_branching.Path(
            chosen=np.empty(levels, np.int64),
            free=np.empty((levels, words), np.int64),
            branches=np.empty(words, np.int64),
            counters=np.zeros(7, np.int64),
            root_slack=np.full(1, np.nan),
        )
        self._path.free[0] = everything
        self._rows = _row_use(requirements)
        self._worklist = empty_worklist(words)
        self._cover = empty_cover(n, words)
        self._graph = graph
        self._relaxation = None
        if relaxes:
            program = relax(graph, requirements)
            basis = simplex.empty_basis(program, min(n, _MOST_TIGHT_ROWS))
            self._relaxation = row_branching.Relaxation(program, basis)

    @property
    def is_refuted(self) -> bool:
        return bool(self._path.counters[row_branching.DEPTH] < 0)

    @property
    def root_slack(self) -> float:
        """By how much the root's relaxation exceeds what a set needs. NaN until it is solved."""
        return float(self._path.root_slack[0])

    @property
    def nodes(self) -> int:
        return int(self._path.counters[row_branching.NODES])

    @property
    def work(self) -> int:
        pivoting = 0 if self._relaxation is None else self._relaxation.basis.counters[simplex.WORK]
        return int(self._path.counters[row_branching.WORK] + pivoting)

    def advance(self, work: int, nodes: int) -> np.ndarray | None:
        path = self._path
        is_found = row_branching.explore(
            self._graph,
            path,
            self._rows,
            self._worklist,
            self._cover,
            self._relaxation,
            self.work + work,
            self.nodes + nodes,
        )
        if not is_found:
            return None
        return np.sort(self._order[path.chosen[: path.counters[row_branching.DEPTH]]])


def _ordered(graph: np.ndarray, everything: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The graph in the order that suits clique covers, and each new row's old position."""
    if len(graph) > MOST_ORDERED:
        return graph, np.arange(len(graph))
    copy = np.empty_like(graph)
    scratch = np.empty((5, len(graph)), np.int32)
    copy_in_order(graph, everything, copy, scratch)
    return copy, scratch[0].astype(np.int64)


def _row_use(requirements: Requirements) -> RowUse:
    quotas, n = requirements.groups.shape
    groups = len(requirements.group_most)
    items = np.arange(n, dtype=np.int64)
    members = np.zeros((groups, bitsets.word_count(n)), np.int64)
    quota_of = np.full(groups, quotas)  # A group that has lost all its items stands apart.
    for quota, group_of in enumerate(requirements.groups):
        np.bitwise_or.at(members, (group_of, items >> 6), np.int64(1) << (items & 63))
        quota_of[group_of] = quota
    return RowUse(
        rules=requirements,
        members=members,
        quota_of=quota_of,
        counts=np.zeros(groups, np.int64),
        deficits=np.zeros(quotas + 1, np.int64),
        cannot_overflow=np.zeros(groups, bool),
        items=items,
    )
