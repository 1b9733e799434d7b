"""Depth-first branch and bound, resumable between calls.

A node is a row of the stack: its free items, their gains from the items already chosen, and a
relaxed point. Branching pushes a copy that chooses an item, and drops the item from the node
itself, so the stack is at most m + 1 deep. `path` lists the chosen items of the top node.

Invariant: every set worth more than the cutoff lies in some node on the stack, or has a twin that
does. A shift that is safe for a node is safe for its children.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.rows import gather
from mdpkit.solvers.maxsum.bounds import kernels as bounds

COUNT, K, VALUE, SHIFT, MEASURED_AT = range(5)  # The columns of `Tree.nodes`.
DEPTH, NODES, EFFORT, BEST, FLOOR, SLACK, MARGIN, RECORDED, IMPROVED = range(9)  # `Tree.status`.
_IN, _FREE, _OUT = 1, 0, -1
_CLOSED, _SHRUNK = -1, -2
_MOST_MEASURED_ITEMS = 700


class Tree(NamedTuple):
    matrix: np.ndarray
    order: np.ndarray
    nodes: np.ndarray
    items: np.ndarray
    gains: np.ndarray
    relaxed: np.ndarray
    path: np.ndarray
    best: np.ndarray
    status: np.ndarray
    contests: (
        np.ndarray
    )  # For each k: the visits, and how often the concave bound was tried and won.
    points: np.ndarray  # If it has rows: keep one shift, and record the relaxed points here.
    local: np.ndarray  # Scratch, from here on.
    slopes: np.ndarray
    top: np.ndarray
    verdicts: np.ndarray
    is_free: np.ndarray


@kernel
def _cutoff(status: np.ndarray) -> float:
    return max(status[BEST] + status[SLACK], status[FLOOR])


@kernel
def _decide(tree: Tree, depth: int) -> None:
    """Apply `tree.verdicts` to a node."""
    node, items, gains, x = (
        tree.nodes[depth],
        tree.items[depth],
        tree.gains[depth],
        tree.relaxed[depth],
    )
    count, verdicts, kept = int(node[COUNT]), tree.verdicts, 0
    for i in range(count):
        if verdicts[i] == _IN:
            tree.path[len(tree.path) - int(node[K])] = items[i]
            node[K] -= 1
            node[VALUE] += gains[i]
            row = tree.matrix[items[i]]
            for j in range(count):
                gains[j] += row[np.uint64(items[j])]
    for i in range(count):
        items[kept], gains[kept], x[kept] = items[i], gains[i], x[i]
        kept += verdicts[i] == _FREE
    node[COUNT] = kept


@kernel
def _record(tree: Tree, depth: int) -> None:
    """Keep the relaxed point of a node that it is about to close or shrink."""
    if tree.status[RECORDED] < len(tree.points):
        point = tree.points[int(tree.status[RECORDED])]
        for j in range(len(tree.path) - int(tree.nodes[depth, K])):
            point[tree.path[j]] = 1
        for i in range(int(tree.nodes[depth, COUNT])):
            point[tree.items[depth, i]] = tree.relaxed[depth, i]
        tree.status[RECORDED] += 1


@kernel
def _judge(tree: Tree, depth: int, bound: float) -> int:
    """Close the node, or fix the items whose other choice would fall to the cutoff. Otherwise
    return the item with the highest slope."""
    count, k = int(tree.nodes[depth, COUNT]), int(tree.nodes[depth, K])
    room, fixed, highest = bound - _cutoff(tree.status), False, 0
    if room <= 0:
        _record(tree, depth)
        return _CLOSED
    slopes, last_in, first_out = tree.slopes, tree.top[k - 1], tree.top[k]
    for i in range(count):
        tree.verdicts[i] = int(slopes[i] - first_out >= room) - int(last_in - slopes[i] >= room)
        fixed |= tree.verdicts[i] != _FREE
        highest = i if slopes[i] == tree.top[0] else highest
    if fixed:
        _record(tree, depth)
        _decide(tree, depth)
    return _SHRUNK if fixed else highest


@kernel
def _relax(tree: Tree, depth: int, local: np.ndarray) -> float:
    """The concave bound, improved until it closes the node or has little left to give."""
    node, status = tree.nodes[depth], tree.status
    count, k = int(node[COUNT]), int(node[K])
    x, gains, slopes = tree.relaxed[depth, :count], tree.gains[depth, :count], tree.slopes[:count]
    bounds.rebalance(x, k)
    bound = np.inf
    for rounds_left in range(100, -1, -1):
        base = node[VALUE] + bounds.concave_slopes(local, gains, node[SHIFT], x, slopes)
        bound = base + bounds.top_slopes(slopes, k, tree.top)
        reached = base
        for i in range(count):
            reached += x[i] * slopes[i]
        status[EFFORT] += count * count
        if bound <= _cutoff(status) or bound - reached < 0.1 * (bound - _cutoff(status)):
            break
        if not rounds_left or bounds.ascend(local, node[SHIFT], x, slopes, count // 3 + 4) == 0:
            break
    return bound


@kernel
def _concave_bound(tree: Tree, depth: int) -> float:
    node = tree.nodes[depth]
    count = int(node[COUNT])
    local = tree.local[: count * count].reshape((count, count))
    gather(tree.matrix, tree.items[depth, :count], local)
    bound = _relax(tree, depth, local)
    # Fewer items allow a larger shift, which is most of the bound's strength.
    worth_measuring = count <= min(0.85 * node[MEASURED_AT], _MOST_MEASURED_ITEMS)
    if bound > _cutoff(tree.status) and worth_measuring and len(tree.points) == 0:
        node[SHIFT] = max(node[SHIFT], bounds.safe_shift(local, count, tree.status[MARGIN]))
        node[MEASURED_AT] = count
        tree.status[EFFORT] += count * count * (30 + count / 14)
        bound = _relax(tree, depth, local)
    return bound


@kernel
def _finish(tree: Tree, depth: int) -> None:
    """Complete a node that has no real choice left: k is 0, 1 or the count of free items."""
    node = tree.nodes[depth]
    count, best = int(node[COUNT]), 0
    for i in range(count):
        tree.verdicts[i] = _IN if node[K] == count else _OUT
        best = i if tree.gains[depth, i] > tree.gains[depth, best] else best
    if node[K] == 1:
        tree.verdicts[best] = _IN
    _decide(tree, depth)
    _record(tree, depth)
    if node[VALUE] > tree.status[BEST]:
        tree.status[BEST], tree.status[IMPROVED] = node[VALUE], 1
        for j in range(len(tree.path)):
            tree.best[j] = tree.path[j]


@kernel
def _examine(tree: Tree, depth: int) -> int:
    """_CLOSED, _SHRUNK, or the position of the item to branch on."""
    node = tree.nodes[depth]
    count, k = int(node[COUNT]), int(node[K])
    if k > count:
        return _CLOSED
    recording = len(tree.points) > 0
    if k in (0, count) or (k == 1 and not recording):
        _finish(tree, depth)
        return _CLOSED

    # For each k, use the bound that has been the stronger, and now and then compare again.
    contest = tree.contests[k]
    contest[0] += 1
    comparing = contest[1] < 8 or contest[0] % 256 == 0
    by_rows, verdict = np.inf, _CLOSED
    if not recording and (comparing or contest[2] < 0.98 * contest[1]):
        items, slopes = tree.items[depth, :count], tree.slopes[:count]
        tree.status[EFFORT] += 8 * count + bounds.row_slopes(
            tree.matrix, tree.order, items, tree.gains[depth], k, tree.is_free, slopes
        )
        by_rows = node[VALUE] + bounds.top_slopes(slopes, k, tree.top)
        verdict = _judge(tree, depth, by_rows)
        if verdict < 0 or not (comparing or (contest[2] > 0.9 * contest[1] and k > 5)):
            return verdict

    by_concavity = _concave_bound(tree, depth)
    if by_rows < np.inf:
        contest[1] += 1
        contest[2] += by_concavity < by_rows
    other_verdict = _judge(tree, depth, by_concavity)
    if other_verdict < 0:
        return other_verdict
    if by_rows < by_concavity:
        return verdict
    x, verdict = tree.relaxed[depth], 0
    for i in range(count):
        verdict = i if abs(x[i] - 0.5) < abs(x[verdict] - 0.5) else verdict
    return verdict


@kernel
def _are_twins(tree: Tree, depth: int, a: int, b: int) -> bool:
    items = tree.items[depth]
    for j in range(int(tree.nodes[depth, COUNT])):
        if j != a and j != b and tree.matrix[items[a], items[j]] != tree.matrix[items[b], items[j]]:
            return False
    return True


@kernel
def _branch(tree: Tree, depth: int, pick: int) -> None:
    """A set with a twin of the item, but not the item, has an equal set that chooses the item."""
    count, gains = int(tree.nodes[depth, COUNT]), tree.gains[depth]
    for i in range(count):
        tree.items[depth + 1, i] = tree.items[depth, i]
        tree.gains[depth + 1, i] = gains[i]
        tree.relaxed[depth + 1, i] = tree.relaxed[depth, i]
        tree.verdicts[i] = _IN if i == pick else _FREE
    for column in range(tree.nodes.shape[1]):
        tree.nodes[depth + 1, column] = tree.nodes[depth, column]
    _decide(tree, depth + 1)
    tree.verdicts[pick] = _OUT
    for i in range(count if len(tree.points) == 0 else 0):
        if gains[i] == gains[pick] and i != pick and _are_twins(tree, depth, i, pick):
            tree.verdicts[i] = _OUT
    _decide(tree, depth)


@kernel
def explore(tree: Tree, last_node: float, last_effort: float) -> None:
    """Until the stack is empty (a depth of -1), or a count in `status` reaches its limit."""
    status = tree.status
    depth = int(status[DEPTH])
    while depth >= 0 and status[NODES] < last_node and status[EFFORT] < last_effort:
        verdict = _examine(tree, depth)
        status[EFFORT] += 100
        status[NODES] += verdict != _SHRUNK
        if verdict == _CLOSED:
            depth -= 1
        elif verdict >= 0:
            _branch(tree, depth, verdict)
            depth += 1
    status[DEPTH] = depth
