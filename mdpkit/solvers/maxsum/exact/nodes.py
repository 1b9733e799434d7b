"""The stack of a depth-first branch and bound, and the operations on its nodes.

A node is a row of the stack: its free items, their gains from the items already chosen, a relaxed
point and the rows' multipliers. Branching pushes a copy that chooses an item, and drops the item
from the node itself, so the stack is at most k + 1 deep.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel

# The columns of `Tree.nodes`.
COUNT = 0  # Of the free items. A node with no feasible set has -1.
K = 1  # The items still to choose.
VALUE = 2  # Of the items already chosen.
SHIFT = 3
MEASURED_AT = 4  # The count at which the shift was measured.

# The entries of `Tree.status`.
DEPTH = 0
NODES = 1
EFFORT = 2  # In operations.
BEST = 3
FLOOR = 4  # Sets up to this value are left to a later pass.
SLACK = 5
RECORDED = 6  # The number of `points` in use.
FOUND = 7  # The value of `Tree.best`, or minus infinity once the caller has seen it.
LIMIT_ROWS = 8  # How many rows are not cliques; they come first. It is -1 without any rules.

CHOOSE, KEEP, DROP = 1, 0, -1  # The values of `Tree.decisions`.
CLOSED, SHRUNK = -1, -2  # What examining a node gives, in place of an item to branch on.


class Tree(NamedTuple):
    """All that a search needs to go on where it stopped."""

    matrix: np.ndarray
    order: np.ndarray  # From `farthest_first_order`.
    conflicts: np.ndarray  # As in `DenseRules`.
    first_copy: np.ndarray  # As in `Copies`.
    nodes: np.ndarray
    items: np.ndarray
    gains: np.ndarray
    relaxed: np.ndarray
    multipliers: np.ndarray
    path: np.ndarray  # The items that the top node has chosen.
    best: np.ndarray
    status: np.ndarray
    contests: np.ndarray  # For each k: the visits, the comparisons, and the concave bound's wins.
    points: np.ndarray  # If it has rows: keep one shift, and record the relaxed points here.
    # The rest is scratch.
    local: np.ndarray
    work: np.ndarray
    slopes: np.ndarray
    best_slopes: np.ndarray
    top: np.ndarray
    decisions: np.ndarray
    is_free: np.ndarray
    copies: np.ndarray


@kernel
def cutoff(status: np.ndarray) -> float:
    """Nodes whose bound is no higher are closed."""
    return max(status[BEST] + status[SLACK], status[FLOOR])


@kernel
def top_slopes(slopes: np.ndarray, k: int, top: np.ndarray) -> float:
    """Put the k + 1 highest slopes in `top`, highest first, and return the sum of the first k."""
    for rank in range(k + 1):
        top[rank] = -np.inf
    for slope in slopes:
        if slope > top[k]:
            rank = k
            while rank and top[rank - 1] < slope:
                top[rank] = top[rank - 1]
                rank -= 1
            top[rank] = slope
    total = 0.0
    for rank in range(k):
        total += top[rank]
    return total


@kernel
def decide(tree: Tree, depth: int) -> None:
    """Apply `tree.decisions` to a node, and drop the items that conflict with a chosen one."""
    node = tree.nodes[depth]
    items = tree.items[depth]
    gains = tree.gains[depth]
    x = tree.relaxed[depth]
    decisions = tree.decisions
    count = int(node[COUNT])
    for i in range(count):
        if decisions[i] != CHOOSE:
            continue
        tree.path[len(tree.path) - int(node[K])] = items[i]
        node[K] -= 1
        node[VALUE] += gains[i]
        row = tree.matrix[items[i]]
        for j in range(count):
            gains[j] += row[np.uint64(items[j])]
        for j in range(count if len(tree.conflicts) else 0):
            if tree.conflicts[items[i], items[j]]:
                if decisions[j] == CHOOSE:
                    node[COUNT] = -1
                    return
                decisions[j] = DROP
    kept = 0
    for i in range(count):
        items[kept] = items[i]
        gains[kept] = gains[i]
        x[kept] = x[i]
        kept += decisions[i] == KEEP
    node[COUNT] = kept


@kernel
def record(tree: Tree, depth: int) -> None:
    """Keep the relaxed point of a node that it is about to close or shrink, if there is room."""
    if tree.status[RECORDED] < len(tree.points):
        point = tree.points[int(tree.status[RECORDED])]
        for j in range(len(tree.path) - int(tree.nodes[depth, K])):
            point[tree.path[j]] = 1
        for i in range(int(tree.nodes[depth, COUNT])):
            point[tree.items[depth, i]] = tree.relaxed[depth, i]
        tree.status[RECORDED] += 1


@kernel
def fix(tree: Tree, depth: int, room: float) -> int:
    """Use a linear bound, with `tree.slopes` and `tree.top`, that is `room` above what is needed.

    Close the node, or fix the items whose other choice would cost all the room. If there are none,
    return the item with the highest slope.
    """
    if room <= 0:
        record(tree, depth)
        return CLOSED
    slopes = tree.slopes
    k = int(tree.nodes[depth, K])
    last_in = tree.top[k - 1]
    first_out = tree.top[k]
    has_fixed = False
    highest = 0
    for i in range(int(tree.nodes[depth, COUNT])):
        tree.decisions[i] = int(slopes[i] - first_out >= room) - int(last_in - slopes[i] >= room)
        has_fixed |= tree.decisions[i] != KEEP
        highest = i if slopes[i] == tree.top[0] else highest
    if has_fixed:
        record(tree, depth)
        decide(tree, depth)
    return SHRUNK if has_fixed else highest


@kernel
def branch(tree: Tree, depth: int, pick: int) -> None:
    """Push a child that chooses more than t of an item's copies, and leave the node at most t.

    Only ordered sets matter, so both take the first ones. An item counts among its own
    copies, and t is the copies' relaxed weight, rounded down. For an item alone it is 0.
    """
    count = int(tree.nodes[depth, COUNT])
    items = tree.items[depth]
    gains = tree.gains[depth]
    x = tree.relaxed[depth]
    copies = 0
    weight = 0.0
    for i in range(count):
        tree.decisions[i] = KEEP
        if tree.first_copy[items[i]] == tree.first_copy[items[pick]]:
            tree.copies[copies] = i
            copies += 1
            weight += x[i]
    most = min(int(weight), copies - 1, int(tree.nodes[depth, K]) - 1)
    for rank in range(copies):
        x[tree.copies[rank]] = min(max(weight - rank, 0.0), 1.0)

    for i in range(count):
        tree.items[depth + 1, i] = items[i]
        tree.gains[depth + 1, i] = gains[i]
        tree.relaxed[depth + 1, i] = x[i]
    for column in range(tree.nodes.shape[1]):
        tree.nodes[depth + 1, column] = tree.nodes[depth, column]
    for row in range(tree.multipliers.shape[1]):
        tree.multipliers[depth + 1, row] = tree.multipliers[depth, row]
    for rank in range(most + 1):
        tree.decisions[tree.copies[rank]] = CHOOSE
    decide(tree, depth + 1)

    for i in range(count):
        tree.decisions[i] = KEEP
    for rank in range(most, copies):
        tree.decisions[tree.copies[rank]] = DROP
    decide(tree, depth)
