"""Depth-first branch and bound with the concave and sorted-row bounds, resumable between calls.

Invariant: every feasible, ordered set worth more than the cutoff lies in some node on the stack.
A shift that is safe for a node is safe for its children. Without rules, `rows` is None, and numba
leaves out the code that would read it.
"""

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.rows import gather
from mdpkit.distances.curvature import concave_shift_kernel
from mdpkit.solvers.maxsum.bounds import concave, priced
from mdpkit.solvers.maxsum.bounds.dense_rules import ROW_MARGIN
from mdpkit.solvers.maxsum.bounds.priced import PricedRows
from mdpkit.solvers.maxsum.bounds.sorted_rows import row_slopes
from mdpkit.solvers.maxsum.exact.nodes import (
    BEST,
    CHOOSE,
    CLOSED,
    COUNT,
    DEPTH,
    DROP,
    EFFORT,
    FOUND,
    LIMIT_ROWS,
    MEASURED_AT,
    NODES,
    SHIFT,
    SHRUNK,
    VALUE,
    K,
    Tree,
    branch,
    cutoff,
    decide,
    fix,
    record,
    top_slopes,
)
from mdpkit.solvers.rules.sparse import add_line

# Kernels can only read constants, so their tuning is not in a parameter class.
MOST_MEASURED_ITEMS = 700  # Past this, a node keeps its parent's shift.
_WORTH_MEASURING = 0.85  # Measure again once this share is left of the items last measured.
_MOST_ROUNDS = 100
_CONVERGED = 0.1  # The share of a node's room that further rounds could still close.
_PATIENCE = 3  # Under rules: the rounds in a row that may close less than
_PROGRESS = 0.05  # this share of the room.
_FIRST_COMPARISONS = 8  # Both bounds are computed at the first nodes of each k,
_COMPARISON_INTERVAL = 256  # and then at one node in so many.


@kernel
def _relax(tree: Tree, depth: int, local: np.ndarray) -> float:
    """The concave bound, improved until it closes the node or has little left to give."""
    node = tree.nodes[depth]
    count = int(node[COUNT])
    k = int(node[K])
    x = tree.relaxed[depth, :count]
    gains = tree.gains[depth, :count]
    slopes = tree.slopes[:count]
    concave.rebalance(x, k)
    bound = np.inf
    for rounds_left in range(_MOST_ROUNDS, -1, -1):
        base = node[VALUE] + concave.tangent(local, gains, node[SHIFT], x, slopes)
        bound = base + top_slopes(slopes, k, tree.top)
        reached = base
        for i in range(count):
            reached += x[i] * slopes[i]
        tree.status[EFFORT] += count * count
        room = bound - cutoff(tree.status)
        if room <= 0 or bound - reached < _CONVERGED * room or not rounds_left:
            break
        if concave.ascend(local, node[SHIFT], x, slopes, count // 3 + 4) == 0:
            break
    return bound


@kernel
def _relax_priced(tree: Tree, rows: PricedRows, depth: int, local: np.ndarray) -> float:
    """The same under rules, where the bound does not fall at every round."""
    node = tree.nodes[depth]
    count = int(node[COUNT])
    k = int(node[K])
    x = tree.relaxed[depth, :count]
    items = tree.items[depth, :count]
    multipliers = tree.multipliers[depth]
    slopes = tree.slopes[:count]
    steps = k + 8
    concave.rebalance(x, k)
    best = np.inf
    idle_rounds = 0
    for _ in range(_MOST_ROUNDS):
        bound = node[VALUE] + concave.tangent(local, tree.gains[depth], node[SHIFT], x, slopes)
        bound += priced.price_tangent(rows, items, x, k, multipliers, slopes)
        bound += top_slopes(slopes, k, tree.top)
        room = bound - cutoff(tree.status)
        idle_rounds = 0 if best - bound > _PROGRESS * room else idle_rounds + 1
        if bound < best:
            best = bound
            for i in range(count):
                tree.best_slopes[i] = slopes[i]
        if room <= 0 or idle_rounds == _PATIENCE:
            break
        priced.ascend(local, node[SHIFT], rows, items, x, multipliers, slopes, steps)
        tree.status[EFFORT] += steps * (200 + 4 * count) + 2 * len(rows.by_row.values)
    for i in range(count):
        slopes[i] = tree.best_slopes[i]
    top_slopes(slopes, k, tree.top)
    return best


@kernel
def _concave_bound(tree: Tree, rows: PricedRows | None, depth: int) -> float:
    node = tree.nodes[depth]
    count = int(node[COUNT])
    local = tree.local[: count * count].reshape((count, count))
    gather(tree.matrix, tree.items[depth, :count], local)
    while True:
        if rows is not None and len(rows.lower):
            tree.status[EFFORT] += count * count
            bound = _relax_priced(tree, rows, depth, local)
        else:
            bound = _relax(tree, depth, local)
        worth_measuring = count <= min(_WORTH_MEASURING * node[MEASURED_AT], MOST_MEASURED_ITEMS)
        if bound <= cutoff(tree.status) or not worth_measuring or len(tree.points):
            return bound
        # Fewer items allow a larger shift, which is most of the bound's strength.
        work = tree.work[: count * count].reshape((count, count))
        node[SHIFT] = max(node[SHIFT], concave_shift_kernel(local, work, tree.best_slopes))
        node[MEASURED_AT] = count
        tree.status[EFFORT] += count * count * (10 + count / 5)


@kernel
def _enter(tree: Tree, rows: PricedRows, depth: int) -> None:
    """Tell the rows which items a node has chosen, and which are free."""
    for item in range(len(rows.position)):
        rows.position[item] = -1
    for i in range(int(tree.nodes[depth, COUNT])):
        rows.position[tree.items[depth, i]] = i
    for row in range(len(rows.used)):
        rows.used[row] = 0
    for item in tree.path[: len(tree.path) - int(tree.nodes[depth, K])]:
        add_line(rows.by_item, item, 1.0, rows.used)


@kernel
def _propagate(tree: Tree, rows: PricedRows, depth: int) -> int:
    """`fix` by each limit of each row in turn. Gives 0 if none closes or shrinks the node."""
    count = int(tree.nodes[depth, COUNT])
    slopes = tree.slopes[:count]
    for row in range(int(tree.status[LIMIT_ROWS])):
        for sign, limit in ((1.0, rows.lower[row]), (-1.0, rows.upper[row])):
            needed = sign * (limit - rows.used[row]) - ROW_MARGIN * len(tree.path)
            if needed == -np.inf:
                continue
            for i in range(count):
                slopes[i] = 0
            priced.add_row(rows, row, sign, slopes)
            tree.status[EFFORT] += 4 * count
            room = top_slopes(slopes, int(tree.nodes[depth, K]), tree.top) - needed
            outcome = fix(tree, depth, room)
            if outcome < 0:
                return outcome
    return 0


@kernel
def _finish(tree: Tree, rows: PricedRows | None, depth: int) -> None:
    """Complete a node that has no real choice left: k is 0, 1 or the count of free items."""
    node = tree.nodes[depth]
    count = int(node[COUNT])
    best = 0
    for i in range(count):
        tree.decisions[i] = CHOOSE if node[K] == count else DROP
        best = i if tree.gains[depth, i] > tree.gains[depth, best] else best
    if node[K] == 1:
        tree.decisions[best] = CHOOSE
    decide(tree, depth)
    if node[COUNT] < 0:
        return
    record(tree, depth)
    if node[VALUE] <= tree.status[BEST]:
        return
    if tree.status[LIMIT_ROWS] < 0:  # Otherwise the caller does, once it has accepted the set.
        tree.status[BEST] = node[VALUE]
    if rows is not None:
        _enter(tree, rows, depth)
        margin = ROW_MARGIN * len(tree.path)
        for row in range(int(tree.status[LIMIT_ROWS])):
            if not rows.lower[row] - margin <= rows.used[row] <= rows.upper[row] + margin:
                return
    tree.status[FOUND] = node[VALUE]
    for j in range(len(tree.path)):
        tree.best[j] = tree.path[j]


@kernel
def _examine(tree: Tree, rows: PricedRows | None, depth: int) -> int:
    """CLOSED, SHRUNK, or the position of the item to branch on."""
    node = tree.nodes[depth]
    count = int(node[COUNT])
    k = int(node[K])
    if k > count:
        return CLOSED
    is_recording = len(tree.points) > 0
    has_rules = tree.status[LIMIT_ROWS] >= 0
    if k in (0, count) or (k == 1 and not is_recording and not has_rules):
        _finish(tree, rows, depth)
        return CLOSED
    if rows is not None:
        _enter(tree, rows, depth)
        outcome = _propagate(tree, rows, depth)
        if outcome < 0:
            return outcome

    # For each k, use the bound that has been the stronger, and now and then compare again.
    visits, comparisons, concave_wins = tree.contests[k]
    tree.contests[k, 0] += 1
    is_comparing = comparisons < _FIRST_COMPARISONS or (visits + 1) % _COMPARISON_INTERVAL == 0
    by_rows = np.inf
    outcome = CLOSED
    if not is_recording and (is_comparing or concave_wins < 0.98 * comparisons):
        items = tree.items[depth, :count]
        slopes = tree.slopes[:count]
        reads = row_slopes(
            tree.matrix, tree.order, items, tree.gains[depth], k, tree.is_free, slopes
        )
        tree.status[EFFORT] += 8 * count + reads
        by_rows = node[VALUE] + top_slopes(slopes, k, tree.top)
        outcome = fix(tree, depth, by_rows - cutoff(tree.status))
        concave_may_pay = concave_wins > 0.9 * comparisons and k > 5
        if has_rules:  # Only the concave bound sees them.
            concave_may_pay = concave_wins > 0.5 * comparisons
        if outcome < 0 or not (is_comparing or concave_may_pay):
            return outcome

    by_concavity = _concave_bound(tree, rows, depth)
    if by_rows < np.inf:
        tree.contests[k, 1] += 1
        tree.contests[k, 2] += by_concavity < by_rows
    concave_outcome = fix(tree, depth, by_concavity - cutoff(tree.status))
    if concave_outcome < 0:
        return concave_outcome
    if by_rows < by_concavity:
        return outcome
    x = tree.relaxed[depth]
    ideal = 0.7 if has_rules else 0.5  # A likely item's conflicts and costs prune the most.
    pick = 0
    for i in range(count):
        pick = i if abs(x[i] - ideal) < abs(x[pick] - ideal) else pick
    return pick


@kernel
def explore(tree: Tree, rows: PricedRows | None, last_node: float, last_effort: float) -> None:
    """Search until the stack is empty (a depth of -1), or a count in `status` reaches its limit.

    Under rules it also stops at each set that beats the best one.
    """
    status = tree.status
    depth = int(status[DEPTH])
    while depth >= 0 and status[NODES] < last_node and status[EFFORT] < last_effort:
        outcome = _examine(tree, rows, depth)
        status[EFFORT] += 100
        status[NODES] += outcome != SHRUNK
        if outcome == CLOSED:
            depth -= 1
        elif outcome >= 0:
            branch(tree, depth, outcome)
            depth += 1
        if status[FOUND] > status[BEST]:
            break
    status[DEPTH] = depth
