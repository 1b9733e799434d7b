"""Shrinking a conflict graph without losing its largest independent set.

Domination: if u and v conflict, and all that conflicts with u also conflicts with v, drop v.
Funnels: if u's conflicts are a clique and one more item v, some best set has u or v. Both go, one
item fewer is needed, and the clique inherits v's conflicts. This folds every item with two
conflicts, and much of a geometric graph. See Xiao and Nagamochi (2013).

On graphs without geometry, these rules fit only items with few conflicts. So the tests for each
number of conflicts live on a credit that their successes earn.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.simd import count_bits, lowest_bit
from mdpkit.solvers.graphs.bitsets import contains, discard, list_items

TAKEN, CHANGES, WITNESSES = range(3)  # Positions in `Trail.lengths`.
_DEGREES = 64  # Items with more conflicts share the last credit.
_TEST_PRICE = 64  # An item that is passed over earns 1, so tests never stop for good.
_REWARD = 10 * _TEST_PRICE
_MOST_CREDIT = 200 * _TEST_PRICE
_TRAIL_ROOM = 1 << 18  # Changed words and witnesses. Past it, no more funnels are folded.


class Worklist(NamedTuple):
    """The items that wait for a test. They are taken in rotation, so that few are tested twice."""

    pending: np.ndarray  # A bitset.
    cursor: np.ndarray  # One number: the item from which to look for the next.
    credits: np.ndarray  # By number of conflicts.
    neighbours: np.ndarray  # Scratch, a bitset.
    others: np.ndarray  # The same.


class Trail(NamedTuple):
    """What was decided on the way to a node: enough to undo it, and to rebuild the set.

    An entry of `taken` is an item, its alternative, and where its witnesses end. Going backwards,
    the item is chosen unless one of its witnesses is, and then the alternative is.
    """

    taken: np.ndarray
    witnesses: np.ndarray
    changes: np.ndarray  # The row, word and former value of each changed word of the graph.
    lengths: np.ndarray


def empty_worklist(words: int) -> Worklist:
    pending, neighbours, others = np.zeros((3, words), np.int64)
    return Worklist(
        pending, np.zeros(1, np.int64), np.full(_DEGREES, _MOST_CREDIT), neighbours, others
    )


def empty_trail(most_taken: int) -> Trail:
    return Trail(
        taken=np.empty((most_taken, 3), np.int64),
        witnesses=np.empty(_TRAIL_ROOM, np.int64),
        changes=np.empty((_TRAIL_ROOM, 3), np.int64),
        lengths=np.zeros(3, np.int64),
    )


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
def next_pending(worklist: Worklist, words: int) -> int:
    """Remove and return the first pending item from the cursor on, wrapping around. Or -1."""
    pending = worklist.pending
    word = worklist.cursor[0] >> 6
    rest = pending[word] & (-1 << (worklist.cursor[0] & 63))
    for _ in range(words + 1):
        if rest:
            pending[word] ^= rest & -rest
            worklist.cursor[0] = 64 * word + lowest_bit(rest)
            return worklist.cursor[0]
        word = word + 1 if word + 1 < words else 0
        rest = pending[word]
    return -1


@kernel
def find_dominated(
    graph: np.ndarray, words: int, neighbours: np.ndarray, dominated: np.ndarray
) -> tuple[bool, int]:
    """Find those of an item's `neighbours` that conflict with all the others.

    Returns whether there are any, and the work done.
    """
    for word in range(words):
        dominated[word] = neighbours[word]
    work = 0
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
            work += 6 + words
            if not left:
                return False, work
            dominated[word] |= itself
    return True, work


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
def _fold_funnel(
    arena: np.ndarray,
    first_row: int,
    names: np.ndarray,
    free: np.ndarray,
    worklist: Worklist,
    trail: Trail,
    item: int,
    odd: int,
) -> None:
    """Fold `item`, whose conflicts are in `worklist.neighbours`, with the `odd` one of them."""
    words = len(free)
    clique = worklist.neighbours[:words]
    inherited = worklist.others[:words]
    discard(free, item)
    discard(free, odd)
    discard(clique, odd)
    for word in range(words):
        inherited[word] = arena[first_row + odd, word] & free[word]
        worklist.pending[word] |= clique[word] | inherited[word]
        worklist.pending[word] &= free[word]
    _add_conflicts(arena, first_row, trail, clique, inherited)
    _add_conflicts(arena, first_row, trail, inherited, clique)

    witnesses = trail.witnesses[trail.lengths[WITNESSES] :]
    count = list_items(clique, witnesses)
    for index in range(count):
        row = first_row + witnesses[index]
        witnesses[index] = names[row]
        for word in range(words):
            worklist.pending[word] |= arena[row, word] & free[word]
    trail.lengths[WITNESSES] += count
    take(trail, names[first_row + item], names[first_row + odd])


@kernel
def reduce(
    arena: np.ndarray,
    first_row: int,
    names: np.ndarray,
    free: np.ndarray,
    worklist: Worklist,
    trail: Trail,
    m: int,
    tests_all: bool,
    most_work: int,
) -> int:
    """Test the pending items until none is left, m items are taken, or `most_work` is done.

    The graph is the rows of `arena` from `first_row` on, and `names` gives each row's item.
    With `tests_all`, the credits are ignored. Returns the work done.
    """
    graph = arena[first_row:]
    words = len(free)
    neighbours = worklist.neighbours[:words]
    work = 0
    while work <= most_work and trail.lengths[TAKEN] < m:
        item = next_pending(worklist, words)
        if item < 0:
            break
        work += 10 + words
        degree = 0
        for word in range(words):
            neighbours[word] = graph[np.uint64(item), word] & free[word]
            degree += count_bits(neighbours[word])
        if degree == 0:
            take(trail, names[first_row + item], -1)
            discard(free, item)
            continue
        account = min(degree, _DEGREES - 1)
        credit = worklist.credits[account]
        if credit < 0 and not tests_all:
            worklist.credits[account] += 1
            continue

        is_reduced, test_work = find_dominated(graph, words, neighbours, worklist.others)
        work += 40 + test_work
        if is_reduced:
            drop_all(graph, worklist.others, free, worklist.pending)
        else:
            odd = _odd_one_out(graph, words, neighbours)
            is_reduced = (
                odd >= 0
                and trail.lengths[CHANGES] + 64 * words * words <= len(trail.changes)
                and trail.lengths[WITNESSES] + degree <= len(trail.witnesses)
            )
            if is_reduced:
                _fold_funnel(arena, first_row, names, free, worklist, trail, item, odd)
                work += 100 * words
        if not tests_all:
            credit += _REWARD if is_reduced else -_TEST_PRICE
            worklist.credits[account] = min(credit, _MOST_CREDIT)
    return work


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
