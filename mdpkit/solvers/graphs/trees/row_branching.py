"""The tree under quotas and totals: take an item, or do without it.

A node is reduced by counting and domination, and bounded by clique covers and then by the linear
relaxation, whose reduced costs also fix items. A relaxation costs as much as many covers, so it is
mostly left out while it closes few nodes. Given None for it, numba leaves out the simplex method,
which takes as long to compile as all the rest.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.solvers.graphs.bitsets import assign, discard, first_of, insert, size_of
from mdpkit.solvers.graphs.simplex import basis as simplex
from mdpkit.solvers.graphs.simplex.basis import Basis, LinearProgram
from mdpkit.solvers.graphs.simplex.method import optimise, safe_bound
from mdpkit.solvers.graphs.trees.branching import most_conflicted
from mdpkit.solvers.graphs.trees.cover import Cover, find_branches
from mdpkit.solvers.graphs.trees.propagation import (
    RowUse,
    count_chosen,
    drop_by_counting,
    drop_dominated,
    items_needed,
)
from mdpkit.solvers.graphs.trees.reductions import Worklist
from mdpkit.solvers.graphs.trees.relaxation import drop_by_reduced_cost, most_fractional, set_bounds

DEPTH, NODES, WORK, STAGE, RELAXED, CLOSED, LAST_PIVOT = range(7)  # In `Path.counters`.
COUNTING, DOMINATING, RELAXING, BRANCHING = range(4)  # The stages of a node.
_FREE_RELAXATIONS = 300
_RELAXATIONS_PER_CLOSED_NODE = 12
_SHRUNK = 0.875  # A node whose fixing leaves less than this share is reduced and relaxed again.
_PIVOTS_PER_ITEM = 20  # For one node. Past that, it goes on with the bound it has.


class Path(NamedTuple):
    """The items taken on the way to a node. Its depth is their number."""

    chosen: np.ndarray
    free: np.ndarray  # By depth, a bitset.
    branches: np.ndarray
    counters: np.ndarray
    root_slack: np.ndarray  # One number: see `RowTree.root_slack`.


class Relaxation(NamedTuple):
    program: LinearProgram
    basis: Basis


@kernel
def _is_worth_relaxing(path: Path, basis: Basis) -> bool:
    counters = path.counters
    earned = _FREE_RELAXATIONS + _RELAXATIONS_PER_CLOSED_NODE * counters[CLOSED]
    return counters[RELAXED] < earned or 4 * basis.counters[simplex.WORK] < counters[WORK]


@kernel
def _take(path: Path, graph: np.ndarray, item: int) -> None:
    """Go down to the node with `item`. The node above will go on without it."""
    depth = path.counters[DEPTH]
    discard(path.free[depth], item)
    for word in range(graph.shape[1]):
        path.free[depth + 1, word] = path.free[depth, word] & ~graph[item, word]
    path.chosen[depth] = item
    path.counters[DEPTH] += 1
    path.counters[STAGE] = COUNTING


@kernel
def _follow_relaxation(path: Path, program: LinearProgram, basis: Basis, slack: float) -> None:
    """Fix items by their reduced costs, or else choose the item to branch on."""
    free = path.free[path.counters[DEPTH]]
    before = size_of(free)
    forced = drop_by_reduced_cost(basis, slack, free)
    if forced >= 0:
        _take(path, program.graph, forced)
        free[:] = 0
    elif size_of(free) < _SHRUNK * before:
        path.counters[STAGE] = COUNTING
    else:
        item = most_fractional(program, basis, free)
        if item >= 0:
            path.branches[:] = 0
            insert(path.branches, item)


@kernel
def explore(
    graph: np.ndarray,
    path: Path,
    rows: RowUse,
    worklist: Worklist,
    cover: Cover,
    relaxation: Relaxation | None,
    last_work: int,
    last_node: int,
) -> bool:
    """Go on until the chosen items meet the requirements (True), none can, or a limit is met."""
    if relaxation is not None:
        program, basis = relaxation
    counters = path.counters
    n, words = graph.shape
    while counters[DEPTH] >= 0:
        work_left = last_work - counters[WORK]
        if relaxation is not None:
            work_left -= basis.counters[simplex.WORK]
        if work_left <= 0:
            break
        depth = counters[DEPTH]
        chosen = path.chosen[:depth]
        free = path.free[depth]
        stage = counters[STAGE]
        is_open = True

        if stage == COUNTING:
            if count_chosen(rows, chosen):
                return True
            is_open = drop_by_counting(rows, chosen, free)
            assign(worklist.pending, free)
            counters[WORK] += 200 + n * len(rows.rules.costs) + 4 * words * len(rows.counts)
            counters[STAGE] = DOMINATING

        elif stage == DOMINATING:
            counters[WORK] += drop_dominated(graph, rows, free, worklist, work_left)
            if first_of(worklist.pending) < 0:
                find_branches(graph, free, items_needed(rows, depth), cover, path.branches)
                is_open = first_of(path.branches) >= 0
                counters[WORK] += size_of(free) * (40 + 2 * words)
                counters[STAGE] = BRANCHING
                if relaxation is not None and is_open and _is_worth_relaxing(path, basis):
                    set_bounds(program, chosen, free)
                    counters[STAGE] = RELAXING
                    counters[RELAXED] += 1
                    counters[LAST_PIVOT] = basis.counters[simplex.PIVOTS] + _PIVOTS_PER_ITEM * n

        elif relaxation is not None and stage == RELAXING:
            has_ended, step = optimise(program, basis, work_left)
            if has_ended or basis.counters[simplex.PIVOTS] > counters[LAST_PIVOT]:
                slack = safe_bound(program, basis, step) - program.goal
                if counters[NODES] == 0:
                    path.root_slack[0] = slack
                is_open = not slack < 0
                counters[CLOSED] += not is_open
                counters[STAGE] = BRANCHING
                if is_open:
                    _follow_relaxation(path, program, basis, slack)

        else:
            if counters[NODES] >= last_node:
                break
            for word in range(words):
                path.branches[word] &= free[word]
            item = most_conflicted(graph, path.branches, free)
            is_open = item >= 0
            if is_open:
                _take(path, graph, item)
                counters[NODES] += 1

        if not is_open:
            counters[DEPTH] -= 1
            counters[STAGE] = COUNTING
    return False
