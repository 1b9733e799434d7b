"""The plain tree: reduce, bound by a clique cover, and branch on an item that the cover leaves.

A level of the stack is a node whose items are dropped one by one, each after the level above it
has tried it. When a level has shrunk enough, its graph is copied with the items in a new order,
which shortens the bitsets and improves the covers.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int32
from mdpkit._native.jit import kernel
from mdpkit._native.simd import count_bits, lowest_bit
from mdpkit.solvers.graphs.bitsets import assign, discard, first_of, insert, list_items, size_of
from mdpkit.solvers.graphs.trees.cover import Cover, find_branches
from mdpkit.solvers.graphs.trees.reductions import TAKEN, Trail, Worklist, reduce, take, undo

DEPTH, NODES, WORK, SUBTREES = range(4)  # Positions in `Stack.counters`.
FIRST_ROW, ROWS, STAGE, TRIED = range(4)  # Columns of `Stack.levels`.
NEW, RESUMED = range(2)  # Stages of a level. A new one needs a cover.
SHARED_DEPTH = 3  # The subtrees at this depth are dealt out among threads.
SHRINKAGE = 0.7  # A graph is copied when at most this share of it is free.
MOST_ORDERED = 6000  # Ordering is quadratic, and cannot be interrupted.


class Stack(NamedTuple):
    """The open nodes, from the root down."""

    arena: np.ndarray  # The graphs of all levels, one below the other.
    names: np.ndarray  # By row of the arena: the caller's position of the item.
    levels: np.ndarray  # By level: its graph's place, its stage, and the item last tried.
    free: np.ndarray  # By level, a bitset.
    branches: np.ndarray  # By level, a bitset.
    trail_lengths: np.ndarray  # By level: those to restore when it is done.
    counters: np.ndarray
    item_scratch: np.ndarray


@kernel
def copy_in_order(
    graph: np.ndarray, free: np.ndarray, copy: np.ndarray, scratch: np.ndarray
) -> int:
    """Copy the free part of `graph`, with the most conflicted items last, and return its size.

    Items are ordered by repeatedly removing the most conflicted. `scratch[0]` gets the old
    position of each new row.
    """
    words = len(free)
    order = scratch[0]
    items = scratch[1]
    position = scratch[2]
    keys = scratch[3]  # The degree, and below it the index in `items`.
    count = list_items(free, items)
    for index in range(count):
        item = np.uint64(items[index])
        position[item] = index
        degree = 0
        for word in range(words):
            degree += count_bits(graph[item, word] & free[word])
        keys[index] = (degree << 15) + index

    for row in range(count):
        for word in range((count + 63) >> 6):
            copy[row, word] = 0
    placed = scratch[4]
    for last in range(count - 1, -1, -1):
        top = int32(-1)
        for index in range(count):
            top = max(top, keys[index])
        index = top & 0x7FFF
        keys[index] = -1
        order[last] = items[index]
        placed[index] = last
        item = np.uint64(items[index])
        for word in range(words):
            rest = graph[item, word] & free[word]
            while rest:
                keys[np.uint32(position[np.uint64(64 * word + lowest_bit(rest))])] -= 1 << 15
                rest &= rest - 1

    for row in range(count):
        position[order[row]] = row
    for row in range(count):
        item = np.uint64(order[row])
        mask = 1 << (row & 63)
        column = np.uint64(row >> 6)
        for word in range(words):
            rest = graph[item, word] & free[word]
            while rest:
                other = position[np.uint64(64 * word + lowest_bit(rest))]
                copy[np.uint32(other), column] |= mask
                rest &= rest - 1
    return count


@kernel
def _move_to_copy(stack: Stack, depth: int) -> None:
    level = stack.levels[depth]
    old = level[FIRST_ROW]
    new = old + level[ROWS]
    free = stack.free[depth, : (level[ROWS] + 63) >> 6]
    count = copy_in_order(stack.arena[old:], free, stack.arena[new:], stack.item_scratch)
    free[:] = 0
    for row in range(count):
        stack.names[new + row] = stack.names[old + stack.item_scratch[0, row]]
        insert(free, row)
    level[FIRST_ROW] = new
    level[ROWS] = count


@kernel
def most_conflicted(graph: np.ndarray, items: np.ndarray, free: np.ndarray) -> int:
    """The one of `items` with the most free conflicts, or -1."""
    best = -1
    most = -1
    for word in range(len(free)):
        rest = items[word]
        while rest:
            item = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            degree = 0
            for part in range(len(free)):
                degree += count_bits(graph[np.uint64(item), part] & free[part])
            if degree >= most:
                best = item
                most = degree
    return best


@kernel
def explore(
    stack: Stack,
    worklist: Worklist,
    trail: Trail,
    cover: Cover,
    m: int,
    share: tuple[int, int],
    last_work: int,
    last_node: int,
) -> bool:
    """Go on until m items are taken (True), the stack is empty, or a limit is reached.

    `share` is this tree's number, and how many trees deal out the subtrees among them.
    """
    counters = stack.counters
    while counters[DEPTH] >= 0 and counters[WORK] < last_work:
        depth = counters[DEPTH]
        level = stack.levels[depth]
        words = (level[ROWS] + 63) >> 6
        graph = stack.arena[level[FIRST_ROW] :]
        free = stack.free[depth, :words]
        branches = stack.branches[depth, :words]
        pending = worklist.pending[:words]

        before = size_of(free)
        # Threads must agree on the top of the tree, and their credits differ.
        tests_all = depth < (SHARED_DEPTH if share[1] > 1 else 1)
        work_left = last_work - counters[WORK]
        counters[WORK] += 100 + reduce(
            stack.arena,
            level[FIRST_ROW],
            stack.names,
            free,
            worklist,
            trail,
            m,
            tests_all,
            work_left,
        )
        need = m - trail.lengths[TAKEN]
        if need == 0:
            return True
        count = size_of(free)
        if count < before:
            level[STAGE] = NEW
        if first_of(pending) >= 0:
            continue

        if level[STAGE] == NEW:
            counters[WORK] += find_branches(graph, free, need, cover, branches)
            is_worth_copying = level[FIRST_ROW] == 0 or count <= SHRINKAGE * level[ROWS]
            if is_worth_copying and count <= MOST_ORDERED and first_of(branches) >= 0:
                _move_to_copy(stack, depth)
                counters[WORK] += count * (100 + count)
                worklist.cursor[0] = 0
                continue
        if first_of(branches) < 0:
            undo(stack.arena, trail, stack.trail_lengths[depth])
            counters[DEPTH] = _resume(stack, worklist, trail, depth - 1)
            continue

        level[STAGE] = RESUMED
        if counters[NODES] >= last_node:
            return False
        item = most_conflicted(graph, branches, free)
        level[TRIED] = item
        discard(free, item)
        discard(branches, item)
        if depth + 1 == SHARED_DEPTH:
            counters[SUBTREES] += 1
            if counters[SUBTREES] % share[1] != share[0]:
                counters[DEPTH] = _resume(stack, worklist, trail, depth)
                continue
        assign(stack.trail_lengths[depth + 1], trail.lengths)
        assign(stack.levels[depth + 1], level)
        stack.levels[depth + 1, STAGE] = NEW
        take(trail, stack.names[level[FIRST_ROW] + item], -1)
        for word in range(words):
            pending[word] = free[word] & ~graph[item, word]
            stack.free[depth + 1, word] = pending[word]
        worklist.cursor[0] = 0
        counters[DEPTH] = depth + 1
        counters[NODES] += 1
    return False


@kernel
def _resume(stack: Stack, worklist: Worklist, trail: Trail, depth: int) -> int:
    """Close the levels from `depth` down that have no branch left, and return the first that has.

    The conflicts of the item that it has just done without are to be tested again.
    """
    while depth >= 0:
        level = stack.levels[depth]
        words = (level[ROWS] + 63) >> 6
        if first_of(stack.branches[depth, :words]) >= 0:
            conflicts = stack.arena[level[FIRST_ROW] + level[TRIED]]
            for word in range(words):
                worklist.pending[word] = conflicts[word] & stack.free[depth, word]
            worklist.cursor[0] = 0
            break
        undo(stack.arena, trail, stack.trail_lengths[depth])
        depth -= 1
    return depth
