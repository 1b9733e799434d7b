"""Best-first branch and bound with the semidefinite bound."""

import heapq
import math
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.solvers.engine.threads import side_by_side
from mdpkit.solvers.engine.work import Step, Work, unpaused, with_steps
from mdpkit.solvers.maxsum.bounds.base import LinearBound
from mdpkit.solvers.maxsum.bounds.semidefinite import SemidefiniteRelaxation
from mdpkit.solvers.maxsum.exact import incumbents
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.depth_first import DepthFirst
from mdpkit.solvers.maxsum.exact.root import Root

MOST_ITEMS = 1200  # Past this, one eigendecomposition would delay Ctrl-C.


@dataclass
class BestFirstParameters:
    """The tuning of the search.

    Attributes
    ----------
    few_sets : float
        A node with fewer sets than this goes to the compiled tree, whose bounds are cheaper.
    ideal_weight : float
        Branch on the item whose relaxed value is nearest to this.
    most_bytes : float
        With more than this in open nodes, go depth first.
    nodes_per_rounding : int
        The nodes between two tries to improve the incumbent.
    most_items_in_parallel : int
        Threads take whole nodes up to this size. On larger ones they share the matrix products.
    """

    few_sets: float = 1e8
    ideal_weight: float = 0.85
    most_bytes: float = 3e8
    nodes_per_rounding: int = 8
    most_items_in_parallel: int = 200


PARAMETERS = BestFirstParameters()


@dataclass(order=True)
class _Node:
    """The sets with the items `is_chosen`, and others from `is_free`. Both are masks on the core."""

    negated_bound: float
    number: int
    is_chosen: np.ndarray = field(compare=False)
    is_free: np.ndarray = field(compare=False)
    parent: SemidefiniteRelaxation = field(compare=False)
    was_free: np.ndarray = field(compare=False)  # The items of the parent's relaxation.

    def relaxation(self) -> SemidefiniteRelaxation:
        return self.parent.decided(self.is_chosen[self.was_free], self.is_free[self.was_free])


def product_threads(core: Core) -> int:
    """How many threads BLAS should have during the search of a core."""
    return core.run.threads if core.n > PARAMETERS.most_items_in_parallel else 1


class _Progress(NamedTuple):
    operations: float
    bound: float


class BestFirst:
    """A `TreeSearch` with few, costly and strong nodes."""

    def __init__(self, root: Root, search: bool) -> None:
        self.bound = root.bound
        self.work_to_go = math.inf
        self._core = root.core
        self._search = search
        self._numbers = count()
        self._heap: list[_Node] = []
        self._stack: list[_Node] = []  # Nodes for which the heap had no room. They go first.
        self._node_count = 0
        self._operations = 0.0
        self._history: list[_Progress] = []
        self._final_operations = math.inf

    def steps(self) -> Work[bool]:
        return with_steps(self._counted, self._search_steps())

    def _counted(self, step: Step) -> Step:
        self._operations += step.operations
        return step

    def _search_steps(self) -> Work[bool]:
        core = self._core
        with core.run.off_the_clock():
            import scipy.linalg  # noqa: F401  The kernels' matrix products would import it.
        everything = np.ones(core.n, bool)
        root = SemidefiniteRelaxation.of(core.matrix, core.linear, core.k)
        self._push(
            _Node(-self.bound, next(self._numbers), ~everything, everything, root, everything)
        )
        while True:
            cutoff = core.cutoff()
            open_bounds = [-node.negated_bound for node in self._heap[:1] + self._stack]
            self.bound = max(open_bounds, default=core.incumbent())
            if core.submit_bound(max(self.bound, core.incumbent())):
                return True
            self._estimate(cutoff)
            batch = []
            for node in self._next_nodes(cutoff):
                if not (yield from self._settle_if_small(node)):
                    batch.append(node)
            relaxations = [node.relaxation() for node in batch]
            bounds = yield from self._tighten(relaxations, cutoff)
            for node, relaxation, bound in zip(batch, relaxations, bounds, strict=True):
                self._expand(node, relaxation, bound, cutoff)

    def _next_nodes(self, cutoff: float) -> list[_Node]:
        run = self._core.run
        wanted = run.threads if self._core.n <= PARAMETERS.most_items_in_parallel else 1
        wanted = int(max(1, min(wanted, run.nodes_left)))
        nodes: list[_Node] = []
        while len(nodes) < wanted and (self._stack or self._heap):
            node = self._stack.pop() if self._stack else heapq.heappop(self._heap)
            if -node.negated_bound > cutoff:
                nodes.append(node)
        return nodes

    def _settle_if_small(self, node: _Node) -> Work[bool]:
        """Search a node with the compiled tree if that is quicker, and say whether it was."""
        k = self._core.k - int(node.is_chosen.sum())
        n = int(node.is_free.sum())
        if 1 < k < n - 1 and math.comb(n, k) > PARAMETERS.few_sets:
            return False
        core, _ = self._core.decided(node.is_chosen, node.is_free)
        if not core.has_choice:
            core.submit_only_set()
            return True
        point = np.full(core.n, core.k / core.n)
        yield from DepthFirst(core, point).explore()
        return True

    def _tighten(
        self, relaxations: list[SemidefiniteRelaxation], cutoff: float
    ) -> Work[list[LinearBound]]:
        if len(relaxations) > 1:
            jobs = [partial(unpaused, each.tighten(cutoff)) for each in relaxations]
            bounds, operations = zip(*side_by_side(jobs), strict=True)
            yield Step(max(operations))
            return list(bounds)
        if not relaxations:
            return []
        (relaxation,) = relaxations
        is_root = relaxation.is_cold

        def with_root_bound(step: Step) -> Step:
            if is_root and relaxation.lowest < self.bound:  # A large root takes seconds.
                self.bound = relaxation.lowest
                self._core.submit_bound(max(self.bound, self._core.incumbent()))
            return step

        return [(yield from with_steps(with_root_bound, relaxation.tighten(cutoff)))]

    def _expand(
        self, node: _Node, relaxation: SemidefiniteRelaxation, bound: LinearBound, cutoff: float
    ) -> None:
        """Fix what the node's bound can, and open its two children."""
        core = self._core
        core.run.count_nodes()
        self._node_count += 1
        value = min(bound.value, -node.negated_bound)
        if value <= cutoff:
            return
        items = np.flatnonzero(node.is_free)
        point = relaxation.point
        if (self._node_count - 1) % PARAMETERS.nodes_per_rounding == 0:
            rounded = np.append(np.flatnonzero(node.is_chosen), items[highest(point, bound.k)])
            incumbents.submit_rounded(core, np.sort(rounded), self._search)

        is_required, is_open = bound.decisions(cutoff)
        is_chosen = node.is_chosen.copy()
        is_free = node.is_free.copy()
        is_chosen[items[is_required]] = True
        is_free[items[~is_open]] = False
        children = [(is_chosen, is_free)]
        if 0 < core.k - is_chosen.sum() < is_free.sum():
            distance = np.where(is_open, np.abs(point - PARAMETERS.ideal_weight), np.inf)
            pick = items[distance.argmin()]
            # An ordered set has the pick's earlier copies with it, or lacks its later ones with it.
            is_copy = is_free & (core.copies.first == core.copies.first[pick])
            is_taken = is_copy & (np.arange(core.n) <= pick)
            is_dropped = is_copy & (np.arange(core.n) >= pick)
            children = [
                (is_chosen, is_free & ~is_dropped),
                (is_chosen | is_taken, is_free & ~is_taken),
            ]
        for choice, still_free in children:
            if core.rules is not None:
                still_free = still_free & ~core.rules.conflicting_with(choice)
            number = next(self._numbers)
            self._push(_Node(-value, number, choice, still_free, relaxation, node.is_free))

    def _push(self, node: _Node) -> None:
        # Siblings share a relaxation, which has 16 bytes for each pair.
        if self._stack or 8 * self._core.n**2 * len(self._heap) > PARAMETERS.most_bytes:
            self._stack.append(node)
        else:
            heapq.heappush(self._heap, node)

    def _estimate(self, cutoff: float) -> None:
        """The cost grows about exponentially as the bound falls, which predicts the whole."""
        history = self._history
        done = self._operations
        if self._node_count and (not history or done > 1.4 * history[-1].operations):
            history.append(_Progress(done, self.bound))
            if len(history) > 4 and history[-5].bound > self.bound and not self._stack:
                earlier = history[-5]
                rate = math.log(done / earlier.operations) / (earlier.bound - self.bound)
                self._final_operations = done * math.exp(min(rate * (self.bound - cutoff), 100))
        self.work_to_go = max(self._final_operations - done, done / 4)
