"""Branch and bound on a core, in passes that each lower the proven bound.

A pass prunes whatever cannot beat a floor that lies between the incumbent and the root's bound.
Finishing it proves the floor a bound. So the bound falls steadily, and the growth in cost from
pass to pass predicts the cost of the last one, whose floor is the incumbent.
"""

import math
from dataclasses import dataclass

from mdpkit.solvers.maxsum.bounds.base import Steps
from mdpkit.solvers.maxsum.exact import incumbents
from mdpkit.solvers.maxsum.exact.depth_first import STEP_SECONDS, DepthFirst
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
    dive_share : float
        Under rules, this share of a pass's cost goes to a search without a floor, which finds sets.
    """

    first_stride: float = 0.15
    growth: float = 6
    telling_nodes: int = 100
    steps_per_rounding: int = 16
    dive_share: float = 0.1


PARAMETERS = PassParameters()


class Branching:
    """A `TreeSearch` with the compiled tree's cheap bounds."""

    def __init__(self, root: Root, *, search: bool, counts_iterations: bool) -> None:
        self.bound = root.bound
        self.seconds_to_go = math.inf
        self._core = root.core
        self._search = search
        self._tree = DepthFirst(root.core, root.point, counts_iterations=counts_iterations)

    def steps(self) -> Steps[None]:
        core = self._core
        tree = self._tree
        stride = 0.0
        last_cost = 0.0
        expected_cost = final_cost = math.inf
        while not core.submit_bound(self.bound):
            if core.rules is not None and (yield from self._dive(last_cost)):
                self.bound = core.incumbent()
                continue
            gap = self.bound - core.incumbent()
            stride = stride or PARAMETERS.first_stride * gap
            is_last = gap < 1.3 * stride
            floor = -math.inf if is_last else self.bound - stride
            first_node = tree.node_count
            began = tree.seconds
            for step, seconds in enumerate(tree.explore(floor), 1):
                spent = tree.seconds - began
                is_on_course = spent < 4 * expected_cost
                self.seconds_to_go = (
                    max(final_cost - spent, spent / 2) if is_on_course else math.inf
                )
                yield seconds
                if step % PARAMETERS.steps_per_rounding == 0:
                    incumbents.improve_rounded(core, tree.rounded(), self._search)
            self.bound = max(floor, core.incumbent())

            cost = tree.seconds - began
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

    def _dive(self, last_cost: float) -> Steps[bool]:
        """Search without a floor for a while, and until there is a set. Says whether that ended."""
        tree = self._tree
        stop = tree.seconds + max(STEP_SECONDS, PARAMETERS.dive_share * last_cost)
        for seconds in tree.explore():
            if tree.seconds >= stop and self._core.run.best is not None:
                return False
            yield seconds
        return True
