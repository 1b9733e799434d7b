"""The Python side of the compiled tree search: its arrays, its steps and its sets."""

import math
from dataclasses import replace

import numpy as np

from mdpkit._native.helpers import Rehearsal
from mdpkit._support.arrays import highest
from mdpkit.model.budget import Budget
from mdpkit.model.constraints.total import Total
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import without_decided_items
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import OPERATIONS_PER_STEP, Step, Work
from mdpkit.solvers.maxsum.bounds.dense_rules import CLIQUE
from mdpkit.solvers.maxsum.bounds.priced import PricedRows, new_cliques
from mdpkit.solvers.maxsum.bounds.sorted_rows import farthest_first_order
from mdpkit.solvers.maxsum.exact import nodes
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.tree import MOST_MEASURED_ITEMS, explore

MOST_ITEMS = 3000
_MOST_CLIQUES_PER_ITEM = 3


class DepthFirst:
    """Passes over the sets of a core, which must have a shift, from the relaxed `point`.

    With `recorded_points`, it keeps the core's shift throughout, and records so many relaxed points.
    """

    def __init__(self, core: Core, point: np.ndarray, recorded_points: int = 0) -> None:
        self.core = core
        self._point = point
        n = core.n
        depth = core.k + 2
        self._rules = rules = core.rules
        self._rows = None if rules is None else PricedRows.of(rules, n)
        self._tree = nodes.Tree(
            matrix=core.matrix,
            order=farthest_first_order(core.matrix),
            conflicts=np.zeros((0, 0), bool) if rules is None else rules.conflicts,
            first_copy=core.copies.first,
            nodes=np.zeros((depth, 5)),
            items=np.zeros((depth, n), np.int64),
            gains=np.zeros((depth, n)),
            relaxed=np.zeros((depth, n)),
            multipliers=np.zeros((depth, 0 if rules is None else len(rules.lower))),
            path=np.zeros(core.k, np.int64),
            best=np.zeros(core.k, np.int64),
            status=np.zeros(9),
            contests=np.zeros((core.k + 1, 3), np.int64),
            points=np.zeros((recorded_points, n)),
            local=np.zeros(n * n),
            work=np.zeros(min(n, MOST_MEASURED_ITEMS) ** 2),
            slopes=np.zeros(n),
            best_slopes=np.zeros(n),
            top=np.zeros(n + 1),
            decisions=np.zeros(n, np.int8),
            is_free=np.zeros(n, np.uint8),
            copies=np.zeros(n, np.int64),
        )
        status = self._tree.status
        status[nodes.SLACK] = core.precision.slack
        status[nodes.FOUND] = -math.inf
        status[nodes.LIMIT_ROWS] = -1 if rules is None else (rules.origin != CLIQUE).sum()

    @property
    def node_count(self) -> int:
        """The nodes of all passes so far."""
        return int(self._tree.status[nodes.NODES])

    @property
    def operations(self) -> float:
        """The work of all passes so far."""
        return float(self._tree.status[nodes.EFFORT])

    @property
    def points(self) -> np.ndarray:
        """The recorded points."""
        return self._tree.points[: int(self._tree.status[nodes.RECORDED])]

    def explore(self, floor: float = -math.inf) -> Work[None]:
        """One pass. When it ends, no set beats both `floor` and the incumbent."""
        core = self.core
        run = core.run
        status = self._tree.status
        self._push_root(floor)
        known = run.best
        while status[nodes.DEPTH] >= 0:
            if known is not run.best:
                known = run.best
                status[nodes.BEST] = core.incumbent()
            effort = self.operations
            before = self.node_count
            last_node = float(before + run.nodes_left)
            explore(self._tree, self._rows, last_node, effort + OPERATIONS_PER_STEP)
            if len(self._tree.points) == 0:  # Otherwise the run's nodes are a model's.
                run.count_nodes(self.node_count - before)
            if status[nodes.FOUND] > -math.inf and core.submit(self._tree.best):
                status[nodes.BEST] = status[nodes.FOUND]
            status[nodes.FOUND] = -math.inf
            if self._tree.conflicts.size and status[nodes.DEPTH] >= 0:
                self._add_cliques()
            yield Step(self.operations - effort)

    def sets_above(self, least: float) -> Work[None]:
        """Its steps find every ordered set worth more than `least` that keeps the core's rules.

        The tree is of no other use afterwards.
        """
        tree = self._tree
        status = tree.status
        self._push_root(-math.inf)
        status[nodes.BEST] = least
        status[nodes.SLACK] = 0
        status[nodes.LIMIT_ROWS] = max(0, status[nodes.LIMIT_ROWS])  # So it stops at each set.
        while status[nodes.DEPTH] >= 0:
            status[nodes.FOUND] = -math.inf
            effort = self.operations
            explore(tree, self._rows, math.inf, effort + OPERATIONS_PER_STEP)
            found = np.sort(tree.best) if status[nodes.FOUND] > least else None
            yield Step(self.operations - effort, found=found)

    def rounded(self) -> np.ndarray:
        """A set near the node that the present pass has reached. It may break rules."""
        point, gains = self._top_node()
        return highest(point + 1e-3 * gains / (1 + gains.max()), self.core.k)

    def _push_root(self, floor: float) -> None:
        core = self.core
        tree = self._tree
        tree.nodes[0] = core.n, core.k, 0, core.shift, core.n
        tree.items[0] = np.arange(core.n)
        tree.gains[0] = core.linear
        tree.relaxed[0] = self._point
        if self._rules is not None:
            tree.multipliers[0] = self._rules.prices
        tree.status[nodes.DEPTH] = 0
        tree.status[nodes.FLOOR] = floor
        tree.status[nodes.BEST] = core.incumbent()

    def _top_node(self) -> tuple[np.ndarray, np.ndarray]:
        """The relaxed point and the gains of the node on top of the stack, for all items."""
        tree = self._tree
        depth = max(0, int(tree.status[nodes.DEPTH]))
        count = max(0, int(tree.nodes[depth, nodes.COUNT]))
        point = np.zeros(self.core.n)
        gains = np.zeros(self.core.n)
        point[tree.items[depth, :count]] = tree.relaxed[depth, :count]
        gains[tree.items[depth, :count]] = tree.gains[depth, :count]
        point[tree.path[: self.core.k - int(tree.nodes[depth, nodes.K])]] = 1
        return point, gains

    def _add_cliques(self) -> None:
        """A clique that one node breaks holds at every node, and its neighbours break it too."""
        assert self._rules is not None
        if (self._rules.origin == CLIQUE).sum() >= _MOST_CLIQUES_PER_ITEM * self.core.n:
            return
        cliques = new_cliques(self._rules, *self._top_node())
        if len(cliques):
            self._rules = self._rules.with_cliques(cliques)
            self._rows = PricedRows.of(self._rules, self.core.n)
            multipliers = np.pad(self._tree.multipliers, ((0, 0), (0, len(cliques))))
            self._tree = self._tree._replace(multipliers=multipliers)


def rehearsal_for(problem: Problem) -> Rehearsal:
    return _rehearse_with_rules if problem.rules else _rehearse


def _rehearse(*rules: Total) -> None:
    problem = Problem.from_distances(np.arange(6.0), 2, constraints=rules)
    core = Core.of(without_decided_items(problem), Run(problem, Budget()))
    next(DepthFirst(replace(core, shift=-1.0), np.full(4, 0.5)).explore())


def _rehearse_with_rules() -> None:
    _rehearse(Total(np.arange(4), at_most=3))
