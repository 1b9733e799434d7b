"""A depth-first tree with the bound of `cuts` at each node."""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.solvers.maxsum.sparse import cuts
from mdpkit.solvers.maxsum.sparse.cuts import FREE, IN, OUT, Network, Node, Split

PAUSED, OPEN, CLOSED, FOUND = range(4)  # How a node stands, or a whole tree.
DEPTH, FIXED, NODES, OPERATIONS, BOUND, LATEST_BOUND, PRICE, PRICINGS = range(8)
_NO_BOUND = 1 << 62


class Effort(NamedTuple):
    """How much is spent on a node.

    Attributes
    ----------
    stall : float
        Sweeps over the edges end once a few close less than this share of the gap.
    pricings : int
        The steps on the rows' prices.
    first_step, step_decay : float
        The first aims to close this share of the gap, and each is so many times the last.
    branches : bool
        Whether to go on to the node's children.
    """

    stall: float
    pricings: int
    first_step: float
    step_decay: float
    branches: bool


AT_THE_ROOT = Effort(stall=0.01, pricings=60, first_step=0.4, step_decay=0.93, branches=False)
IN_THE_TREE = Effort(stall=0.3, pricings=10, first_step=1.0, step_decay=0.7, branches=True)
_RECOVERY = 0.2  # A step also aims to undo this share of any rise in the bound.
_SWEEPS = 3  # Between two looks at the bound.


class Tree(NamedTuple):
    """The path to the current node. Each level has a branching item, and what that has fixed."""

    counts: np.ndarray  # By the names from DEPTH on. Those from BOUND on are the current node's.
    fixed: np.ndarray  # The fixed items, in order.
    level_starts: np.ndarray  # For each level, the place of its branching item in `fixed`.
    is_second: np.ndarray  # Whether the level is at its second child.
    bounds: np.ndarray  # Of each level's parent.
    found: np.ndarray  # The states at the last leaf that was reported.

    @classmethod
    def of(cls, n: int) -> "Tree":
        counts = np.zeros(PRICINGS + 1, np.int64)
        counts[[BOUND, LATEST_BOUND]] = _NO_BOUND
        counts[PRICE] = _NO_BOUND  # Until it is known, no negative edge is charged.
        return cls(
            counts=counts,
            fixed=np.zeros(n, np.int64),
            level_starts=np.zeros(n, np.int64),
            is_second=np.zeros(n, bool),
            bounds=np.zeros(n, np.int64),
            found=np.zeros(n, np.int8),
        )

    @property
    def bound(self) -> int:
        """On all that is left to explore."""
        is_second = self.is_second[: self.counts[DEPTH]]
        return int(self.counts[BOUND] if is_second.all() else self.bounds[is_second.argmin()])


@kernel
def explore(
    network: Network, split: Split, tree: Tree, effort: Effort, cutoff: int, until: int
) -> int:
    """Go on to the next leaf above `cutoff`, to the end, or `until` so many operations are done."""
    counts = tree.counts
    while counts[DEPTH] >= 0:
        outcome = _tighten(network, split, tree, effort, cutoff, until)
        if outcome == PAUSED or (outcome == OPEN and not effort.branches):
            return outcome
        if outcome == OPEN:
            _branch(network, split, tree, counts[LATEST_BOUND] - cutoff)
        else:
            _backtrack(split, tree)
        counts[NODES] += 1
        counts[LATEST_BOUND] = _NO_BOUND
        counts[PRICINGS] = 0
        if outcome == FOUND:
            return FOUND
    return CLOSED


@kernel
def _tighten(
    network: Network, split: Split, tree: Tree, effort: Effort, cutoff: int, until: int
) -> int:
    """Lower the node's bound, price its rows and fix its items, for as long as that pays."""
    counts = tree.counts
    while counts[OPERATIONS] < until:
        node = cuts.gather(network, split)
        counts[OPERATIONS] += 4 * (len(network.weights) + len(network.scores))
        if not 0 < node.k <= node.free:
            return _leaf(split, tree, node, cutoff)

        has_stalled = False
        while not has_stalled:
            node = cuts.even_out(network, split, node, counts[PRICE], _SWEEPS)
            bound, price = cuts.bound_and_price(split, node)
            counts[OPERATIONS] += 4 * _SWEEPS * node.open_edges + 10 * node.free
            has_stalled = counts[LATEST_BOUND] - bound <= effort.stall * (bound - cutoff)
            counts[BOUND] = min(counts[BOUND], bound)
            counts[LATEST_BOUND] = bound
            counts[PRICE] = price
            if counts[BOUND] <= cutoff:
                return CLOSED
            if counts[OPERATIONS] >= until and not has_stalled:
                return PAUSED

        fixed = cuts.fix(network, split, node, price, bound - cutoff, tree.fixed[counts[FIXED] :])
        counts[FIXED] += fixed
        if len(split.prices) and counts[PRICINGS] < effort.pricings:
            gap = counts[BOUND] - cutoff
            step = effort.first_step * effort.step_decay ** float(counts[PRICINGS])
            step += _RECOVERY * (bound - counts[BOUND]) / gap
            cuts.reprice(network, split, node, price, gap, step)
            counts[PRICINGS] += 1
            counts[LATEST_BOUND] = _NO_BOUND
        elif fixed == 0:
            return OPEN
    return PAUSED


@kernel
def _leaf(split: Split, tree: Tree, node: Node, cutoff: int) -> int:
    if node.k != 0 or node.value <= cutoff:
        return CLOSED
    for slack in split.slacks:
        if slack < 0:
            return CLOSED
    for item in range(len(tree.found)):
        tree.found[item] = split.states[item]
    return FOUND


@kernel
def _branch(network: Network, split: Split, tree: Tree, gap: int) -> None:
    """On an item near the price, with much weight that the bound has had to guess."""
    states, loads, doubts = split.states, split.loads, split.scratch
    price = tree.counts[PRICE]
    near = gap / 16
    for item in range(len(states)):
        doubts[item] = 1
    for edge in range(len(network.weights)):
        i, j, weight = network.first[edge], network.second[edge], network.weights[edge]
        if states[i] == FREE and states[j] == FREE:
            if weight > 0:
                doubts[i] += weight if abs(loads[j] - price) < near else weight // 8
                doubts[j] += weight if abs(loads[i] - price) < near else weight // 8
            elif max(abs(loads[i] - price), abs(loads[j] - price)) < near:
                doubts[i] -= weight
                doubts[j] -= weight
    chosen, most = 0, -1.0
    for item in range(len(states)):
        doubt = doubts[item] / (near + abs(loads[item] - price))
        if states[item] == FREE and doubt > most:
            chosen, most = item, doubt

    depth, fixed = tree.counts[DEPTH], tree.counts[FIXED]
    states[chosen] = IN
    tree.fixed[fixed] = chosen
    tree.level_starts[depth] = fixed
    tree.is_second[depth] = False
    tree.bounds[depth] = tree.counts[BOUND]
    tree.counts[DEPTH] += 1
    tree.counts[FIXED] += 1


@kernel
def _backtrack(split: Split, tree: Tree) -> None:
    """To the next second child. The depth is negative if there is none."""
    level = tree.counts[DEPTH] - 1
    while level >= 0 and tree.is_second[level]:
        level -= 1
    if level < 0:
        tree.counts[DEPTH] = -1
        return
    start = tree.level_starts[level]
    for item in tree.fixed[start + 1 : tree.counts[FIXED]]:
        split.states[item] = FREE
    split.states[tree.fixed[start]] = OUT
    tree.is_second[level] = True
    tree.counts[DEPTH] = level + 1
    tree.counts[FIXED] = start + 1
    tree.counts[BOUND] = tree.bounds[level]
