"""Shrinking a conflict graph without losing its largest independent set.

Domination: if u and v conflict, and all that conflicts with u also conflicts with v, drop v.
Funnels: if u's conflicts are a clique and one more item v, some best set has u or v. Both go, one
item fewer is needed, and the clique inherits v's conflicts. This folds every item with two
conflicts, and much of a geometric graph. See Xiao and Nagamochi (2013).
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.simd import count_bits, lowest_bit
from mdpkit.solvers.maxmin.bitsets import contains, discard, first_of, list_items

TAKEN, CHANGES, WITNESSES = range(3)  # Positions in `Trail.lengths`.


class Trail(NamedTuple):
    """What was decided on the way to a node: enough to undo it, and to rebuild the set.

    An entry of `taken` is an item, its alternative, and where its witnesses end. Going backwards,
    the item is chosen unless one of its witnesses is, and then the alternative is.
    """

    taken: np.ndarray
    witnesses: np.ndarray
    changes: np.ndarray  # The row, word and former value of each changed word of the graph.
    lengths: np.ndarray


def chosen_items(trail: Trail) -> np.ndarray:
    chosen: set[int] = set()
    taken = trail.taken[: trail.lengths[TAKEN]].tolist()
    starts = [0, *(end for _, _, end in taken)]
    for (item, alternative, end), start in reversed(list(zip(taken, starts, strict=False))):
        chosen.add(item if chosen.isdisjoint(trail.witnesses[start:end].tolist()) else alternative)
    return np.array(sorted(chosen), np.int64)


@kernel
def take(trail: Trail, item: int, alternative: int) -> None:
    entry = trail.taken[trail.lengths[TAKEN]]
    entry[0] = item
    entry[1] = alternative
    entry[2] = trail.lengths[WITNESSES]
    trail.lengths[TAKEN] += 1


@kernel
def undo(graph: np.ndarray, trail: Trail, lengths: np.ndarray) -> None:
    """Go back to when the trail had these lengths."""
    for index in range(trail.lengths[CHANGES] - 1, lengths[CHANGES] - 1, -1):
        change = trail.changes[index]
        graph[change[0], change[1]] = change[2]
    for part in range(3):
        trail.lengths[part] = lengths[part]


@kernel
def find_dominated(
    graph: np.ndarray, words: int, neighbours: np.ndarray, dominated: np.ndarray
) -> bool:
    """Find those of an item's `neighbours` that conflict with all the others."""
    for word in range(words):
        dominated[word] = neighbours[word]
    for word in range(words):
        rest = neighbours[word]
        while rest:
            other = np.uint64(64 * word + lowest_bit(rest))
            itself = dominated[word] & rest & -rest
            rest &= rest - 1
            left = itself
            for part in range(words):
                dominated[part] &= graph[other, part]
                left |= dominated[part]
            if not left:
                return False
            dominated[word] |= itself
    return True


@kernel
def _odd_one_out(graph: np.ndarray, words: int, neighbours: np.ndarray) -> int:
    """The one of `neighbours` without which they are a clique, or -1. None may be dominated."""
    first = -1
    odd = -1
    for word in range(words):
        rest = neighbours[word]
        while rest:
            item = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            if item == odd:
                continue
            # Every item but the odd one misses only the odd one, and itself.
            missed = 0
            for part in range(words):
                missed += count_bits(neighbours[part] & ~graph[np.uint64(item), part])
            if first < 0:
                first = item
                odd = item if missed > 2 else _first_missed(graph[item], neighbours, item)
            elif missed > 2 or contains(graph[item], odd):
                return -1
    return odd


@kernel
def _first_missed(row: np.ndarray, neighbours: np.ndarray, item: int) -> int:
    for word in range(len(neighbours)):
        missed = neighbours[word] & ~row[word]
        if word == item >> 6:
            missed &= ~(1 << (item & 63))
        if missed:
            return 64 * word + lowest_bit(missed)
    return -1


@kernel
def _add_conflicts(
    arena: np.ndarray, first_row: int, trail: Trail, items: np.ndarray, others: np.ndarray
) -> None:
    """Let each of `items` conflict with each of `others`, in the rows of `items`."""
    for word in range(len(items)):
        rest = items[word]
        while rest:
            row = first_row + 64 * word + lowest_bit(rest)
            rest &= rest - 1
            for part in range(len(items)):
                if others[part] & ~arena[row, part]:
                    change = trail.changes[trail.lengths[CHANGES]]
                    change[0] = row
                    change[1] = part
                    change[2] = arena[row, part]
                    trail.lengths[CHANGES] += 1
                    arena[row, part] |= others[part]


@kernel
def reduce(
    arena: np.ndarray,
    first_row: int,
    names: np.ndarray,
    free: np.ndarray,
    scratch: np.ndarray,
    trail: Trail,
    m: int,
    most_tests: int,
) -> int:
    """Test the pending items, `scratch[0]`, until none is left or m items are taken.

    The graph is the rows of `arena` from `first_row` on, and `names` gives each row's item.
    Returns the number of tests, which is at most `most_tests`.
    """
    graph = arena[first_row:]
    words = len(free)
    pending = scratch[0, :words]
    neighbours = scratch[1, :words]
    others = scratch[2, :words]
    tests = 0
    while tests < most_tests and trail.lengths[TAKEN] < m:
        item = first_of(pending)
        if item < 0:
            break
        tests += 1
        discard(pending, item)
        degree = 0
        for word in range(words):
            neighbours[word] = graph[np.uint64(item), word] & free[word]
            degree += count_bits(neighbours[word])

        if degree == 0:
            take(trail, names[first_row + item], -1)
            discard(free, item)
        elif find_dominated(graph, words, neighbours, others):
            drop_all(graph, others, free, pending)
        else:
            odd = _odd_one_out(graph, words, neighbours)
            has_room = trail.lengths[CHANGES] + 64 * words * words <= len(
                trail.changes
            ) and trail.lengths[WITNESSES] + degree <= len(trail.witnesses)
            if odd < 0 or not has_room:
                continue
            discard(free, item)
            discard(free, odd)
            discard(neighbours, odd)
            for word in range(words):
                others[word] = graph[odd, word] & free[word]
                pending[word] = free[word]
            _add_conflicts(arena, first_row, trail, neighbours, others)
            _add_conflicts(arena, first_row, trail, others, neighbours)
            witnesses = trail.witnesses[trail.lengths[WITNESSES] :]
            for index in range(list_items(neighbours, witnesses)):
                witnesses[index] = names[first_row + witnesses[index]]
            trail.lengths[WITNESSES] += degree - 1
            take(trail, names[first_row + item], names[first_row + odd])
    return tests


@kernel
def drop_all(graph: np.ndarray, items: np.ndarray, free: np.ndarray, pending: np.ndarray) -> None:
    """Remove `items` from `free`. Their neighbours must be tested again."""
    words = len(free)
    for word in range(words):
        rest = items[word]
        free[word] &= ~rest
        while rest:
            item = np.uint64(64 * word + lowest_bit(rest))
            rest &= rest - 1
            for part in range(words):
                pending[part] |= graph[item, part]
    for word in range(words):
        pending[word] &= free[word]
