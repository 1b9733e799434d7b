"""Branch and bound on a core, in passes that each lower the proven bound.

A pass prunes whatever cannot beat a floor that lies between the incumbent and the root's bound.
Finishing it proves the floor a bound, and the passes' growing cost foretells that of the last one,
whose floor is the incumbent. So the bound falls steadily, and `auto` knows what is within reach.
"""

import math

import numpy as np

from mdpkit.distances.curvature import EIGEN_MARGIN
from mdpkit.solvers.maxsum.exact import tree as kernel
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.quick import Steps

MOST_ITEMS = 3000
_EFFORT_PER_STEP = 4e6  # A unit of effort takes about a nanosecond.
_TELLING_NODES = 100  # A shorter pass says little about growth.
_LONGEST_STRIDE = 0.15
_GROWTH_PER_PASS = 6


class Branching:
    """`seconds_to_go` estimates the rest of the search, and is infinite while unknown."""

    def __init__(self, core: Core, x: np.ndarray, recorded_points: int = 0) -> None:
        self.core, self._x, self.seconds_to_go = core, x, math.inf
        n, depth = core.n, core.k + 2
        nearest_last = -core.matrix
        np.fill_diagonal(nearest_last, np.inf)
        self._tree = kernel.Tree(
            matrix=core.matrix,
            order=nearest_last.argsort(axis=1).astype(np.uint16),
            nodes=np.zeros((depth, 5)),
            items=np.zeros((depth, n), np.int64),
            gains=np.zeros((depth, n)),
            relaxed=np.zeros((depth, n)),
            path=np.zeros(core.k, np.int64),
            best=np.zeros(core.k, np.int64),
            status=np.zeros(9),
            contests=np.zeros((core.k + 1, 3), np.int64),
            points=np.zeros((recorded_points, n)),
            local=np.zeros(n * n),
            slopes=np.zeros(n),
            top=np.zeros(n + 1),
            verdicts=np.zeros(n, np.int8),
            is_free=np.zeros(n, np.uint8),
        )
        self._tree.status[[kernel.SLACK, kernel.MARGIN]] = core.slack(), EIGEN_MARGIN

    @property
    def points(self) -> np.ndarray:
        return self._tree.points[: int(self._tree.status[kernel.RECORDED])]

    def prove(self, bound: float, counting: bool) -> Steps:
        """With `counting`, each node is one of the run's iterations."""
        status = self._tree.status
        floor, stride, last_effort, expected, total = bound, 0.0, math.inf, math.inf, math.inf
        while not self.core.submit_bound(floor):
            gap = floor - self.core.incumbent()
            stride = stride or _LONGEST_STRIDE * gap
            floor = -math.inf if gap < 1.3 * stride else floor - stride
            nodes, effort = status[kernel.NODES], status[kernel.EFFORT]
            for cost in self.explore(floor, counting):
                spent = status[kernel.EFFORT] - effort
                on_course = spent < 4 * expected
                self.seconds_to_go = 1e-9 * max(total - spent, spent / 2) if on_course else math.inf
                yield cost
            nodes, effort = status[kernel.NODES] - nodes, status[kernel.EFFORT] - effort
            if nodes >= _TELLING_NODES and effort > last_effort and floor > -math.inf:
                gap, rate = max(0.0, gap - stride), math.log(effort / last_effort) / stride
                total = effort * math.exp(min(rate * gap, 100))
                near = total < 4 * _GROWTH_PER_PASS * effort
                stride = gap if near else min(math.log(_GROWTH_PER_PASS) / rate, 2 * stride)
                expected = total if near else _GROWTH_PER_PASS * effort
            last_effort = effort

    def explore(self, floor: float = -math.inf, counting: bool = False) -> Steps:
        """One pass. When it ends, no set beats both `floor` and the incumbent."""
        core, tree, status, run = self.core, self._tree, self._tree.status, self.core.run
        tree.nodes[0] = core.n, core.k, 0, core.shift, core.n
        tree.items[0], tree.gains[0], tree.relaxed[0] = np.arange(core.n), core.linear, self._x
        status[[kernel.DEPTH, kernel.FLOOR]] = 0, floor
        known = None
        while status[kernel.DEPTH] >= 0:
            yield 1e-9 * _EFFORT_PER_STEP
            if known is not run.best:
                known, status[kernel.BEST] = run.best, core.incumbent()
            nodes, allowed = status[kernel.NODES], run.iterations_left if counting else math.inf
            kernel.explore(tree, nodes + allowed, status[kernel.EFFORT] + _EFFORT_PER_STEP)
            run.count(int(status[kernel.NODES] - nodes) if counting else 0)
            if status[kernel.IMPROVED]:
                status[kernel.IMPROVED] = 0
                core.submit(tree.best)
