"""A set on a sparse graph, where moving an item costs its degree. All values are whole numbers.

An item's *key* is its gain against the set, less what the rows' prices charge for it. One heap holds
the items outside the set, highest key first, and another those inside, lowest key first.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64, uint32
from mdpkit._native.jit import kernel
from mdpkit.solvers.maxsum.tabu.limits import SURCHARGE
from mdpkit.solvers.rules.sparse import SparseLines, add_line

OUTSIDE, INSIDE = 0, 1
_HELD = -1  # The place of an item that is in no heap, so that it is not moved back at once.
_WIDTH = 128  # Under rules, so many items at the top of a heap are weighed against the rows.


class Walk(NamedTuple):
    neighbours: SparseLines
    rows: SparseLines  # By item.
    charges: np.ndarray
    keys: np.ndarray
    sides: np.ndarray  # OUTSIDE or INSIDE.
    heaps: np.ndarray  # One for each side.
    sizes: np.ndarray  # Of the heaps.
    places: np.ndarray  # Each item's, in its heap.
    slacks: np.ndarray  # What the set leaves of each row's limit.
    value: np.ndarray  # One number, as is the next.
    operations: np.ndarray


@kernel
def flip(walk: Walk, item: int) -> None:
    """Move `item` to the other side, and hold it there until it is released."""
    side = walk.sides[item]
    sign = 1 - 2 * side
    keys, places = walk.keys, walk.places
    if places[item] != _HELD:
        walk.sizes[side] -= 1
        heap = walk.heaps[side, : walk.sizes[side]]
        last = walk.heaps[side, len(heap)]
        if last != item:
            places[last] = places[item]
            _sift_up(heap, places, keys, sign, last)
            _sift_down(heap, places, keys, sign, last)
        places[item] = _HELD
    walk.sides[item] = 1 - side
    walk.value[0] += sign * (keys[item] + walk.charges[item])
    add_line(walk.rows, item, -float(sign), walk.slacks)

    starts, neighbours, weights = walk.neighbours
    for entry in range(starts[item], starts[item + 1]):
        other, change = neighbours[entry], sign * weights[entry]
        keys[other] += change
        if places[other] != _HELD:
            its_side = uint32(walk.sides[other])
            its_sign = 1 - 2 * walk.sides[other]
            heap = walk.heaps[its_side, : walk.sizes[its_side]]
            if its_sign * change > 0:
                _sift_up(heap, places, keys, its_sign, other)
            else:
                _sift_down(heap, places, keys, its_sign, other)
    walk.operations[0] += 100 + 20 * int64(starts[item + 1] - starts[item])


@kernel
def release(walk: Walk, item: int) -> None:
    """Put a held item in the heap of its side."""
    if walk.places[item] == _HELD:
        side = walk.sides[item]
        walk.places[item] = walk.sizes[side]
        walk.sizes[side] += 1
        _sift_up(walk.heaps[side], walk.places, walk.keys, 1 - 2 * side, uint32(item))


@kernel
def best_to_flip(walk: Walk, side: int, penalty: float) -> int:
    """The item of that side whose move gains most, at `penalty` for each unit of the rows' excess."""
    best = int64(walk.heaps[side, 0])
    if len(walk.slacks) == 0:
        return best
    sign = 1 - 2 * side
    starts, rows, values = walk.rows
    most = -np.inf
    for item in walk.heaps[side, : min(walk.sizes[side], _WIDTH)]:
        gain = sign * float(walk.keys[item] + walk.charges[item])
        for entry in range(starts[item], starts[item + 1]):
            slack = walk.slacks[rows[entry]]
            gain -= penalty * (_excess(slack - sign * values[entry]) - _excess(slack))
        if gain > most:
            best, most = int64(item), gain
    walk.operations[0] += 5 * min(walk.sizes[side], _WIDTH)
    return best


@kernel
def total_excess(walk: Walk) -> float:
    """By how much the set breaks the rows."""
    total = 0.0
    for slack in walk.slacks:
        total += _excess(slack)
    return total


@kernel
def _excess(slack: float) -> float:
    """With a surcharge, so that a tiny one is not nearly free."""
    return SURCHARGE - slack if slack < 0 else 0.0


@kernel
def _sift_up(heap: np.ndarray, places: np.ndarray, keys: np.ndarray, sign: int, item: int) -> None:
    """Restore a heap, with the highest `sign * key` first, after that of `item` has risen."""
    place = uint32(places[item])
    key = sign * keys[item]
    while place > 0:
        parent = uint32((place - 1) >> 1)
        if sign * keys[heap[parent]] >= key:
            break
        heap[place] = heap[parent]
        places[heap[place]] = place
        place = parent
    heap[place] = item
    places[item] = place


@kernel
def _sift_down(
    heap: np.ndarray, places: np.ndarray, keys: np.ndarray, sign: int, item: int
) -> None:
    """The same, after it has fallen."""
    place = uint32(places[item])
    key = sign * keys[item]
    while 2 * place + 1 < len(heap):
        child = uint32(2 * place + 1)
        sibling = uint32(min(child + 1, len(heap) - 1))
        if sign * keys[heap[sibling]] > sign * keys[heap[child]]:
            child = sibling
        if sign * keys[heap[child]] <= key:
            break
        heap[place] = heap[child]
        places[heap[place]] = place
        place = child
    heap[place] = item
    places[item] = place
