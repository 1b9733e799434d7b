"""Branch and bound on a core, in passes that each lower the proven bound.

A pass prunes whatever cannot beat a floor that lies between the incumbent and the root's bound.
Finishing it proves the floor a bound. So the bound falls steadily, and the growth in cost from
pass to pass predicts the cost of the last one, whose floor is the incumbent.
"""

import math
from dataclasses import dataclass

from mdpkit.solvers.engine.work import Step, Work, as_long_as
from mdpkit.solvers.maxsum.exact import incumbents
from mdpkit.solvers.maxsum.exact.depth_first import DepthFirst
from mdpkit.solvers.maxsum.exact.root import Root


@dataclass
class PassParameters:
    """The tuning of the passes.

    Attributes
    ----------
    first_stride : float
        The first pass lowers the bound by this share of the gap.
    growth : float
        Each pass should cost about so many times as much as the one before.
    telling_nodes : int
        A pass with fewer nodes says little about the growth.
    steps_per_rounding : int
        The steps between two tries to improve the incumbent from the present node.
    """

    first_stride: float = 0.15
    growth: float = 6
    telling_nodes: int = 100
    steps_per_rounding: int = 16


PARAMETERS = PassParameters()


class Passes:
    """A `TreeSearch` with the compiled tree's cheap bounds."""

    def __init__(self, root: Root, search: bool) -> None:
        self.bound = root.bound
        self.work_to_go = math.inf
        self._root = root
        self._search = search

    def steps(self) -> Work[bool]:
        core = self._root.core
        tree = DepthFirst(core, self._root.point)
        yield Step(20 * core.n**2)  # It has sorted each row.
        if core.run.best is None:  # Passes need a gap, and so a set.
            yield from as_long_as(lambda _: core.run.best is None, tree.explore())
            if core.run.best is None:
                return core.submit_bound(-math.inf)
        stride = 0.0
        last_cost = 0.0
        expected_cost = final_cost = math.inf
        while not core.submit_bound(self.bound):
            gap = self.bound - core.incumbent()
            stride = stride or PARAMETERS.first_stride * gap
            is_last = gap < 1.3 * stride
            floor = -math.inf if is_last else self.bound - stride
            first_node = tree.node_count
            cost = 0.0
            for number, step in enumerate(tree.explore(floor), 1):
                cost += step.operations
                is_on_course = cost < 4 * expected_cost
                self.work_to_go = max(final_cost - cost, cost / 2) if is_on_course else math.inf
                if number % PARAMETERS.steps_per_rounding == 0:
                    incumbents.submit_rounded(core, tree.rounded(), self._search)
                yield step
            self.bound = max(floor, core.incumbent())
            if tree.node_count - first_node >= PARAMETERS.telling_nodes and cost > last_cost > 0:
                gap = max(0.0, gap - stride)
                rate = math.log(cost / last_cost) / stride
                final_cost = cost * math.exp(min(rate * gap, 100))
                if final_cost < 4 * PARAMETERS.growth * cost:
                    stride = gap
                    expected_cost = final_cost
                else:
                    stride = min(math.log(PARAMETERS.growth) / rate, 2 * stride)
                    expected_cost = PARAMETERS.growth * cost
            last_cost = cost
        return True
