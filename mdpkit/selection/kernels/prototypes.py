"""Adding and dropping prototypes one at a time.

Invariant: `neighbours` lists each row's k + 1 nearest prototypes other than itself, and `is_correct`
says whether the first k classify it correctly. A row's reach is its squared distance to the k-th of
them, or to the last. A move can only matter to the rows that have the moved row within reach.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.simd import LANES, load, splat, store
from mdpkit.distances.point_kernels import SQEUCLIDEAN, tile_distances
from mdpkit.selection.kernels.neighbours import insert, is_correct, search, wins_vote

_VOTING, _LISTED = range(2)  # The two kinds of reach: to the k-th neighbour, and to the last.
_BOX_MARGIN = 0.999  # Rounding may not put a box farther away than a point inside it.


class TiledRows(NamedTuple):
    """All rows in tiles of near ones, so that a tile whose box is out of reach can be skipped."""

    rows: np.ndarray  # The row at each place.
    places: np.ndarray  # Each row's place.
    tiles: np.ndarray
    box_lows: np.ndarray  # The corners of the tiles' bounding boxes, themselves in tiles.
    box_highs: np.ndarray
    reach: np.ndarray  # By kind and place; -1 in an empty lane.
    tile_reach: np.ndarray  # By kind and tile: at least the largest reach in it.


class PrototypeState(NamedTuple):
    """The prototypes, and what they do for each row."""

    points: np.ndarray
    labels: np.ndarray
    tiled: TiledRows
    neighbours: np.ndarray
    squares: np.ndarray
    is_correct: np.ndarray
    members: np.ndarray  # The prototypes come first.
    member_tiles: np.ndarray
    slots: np.ndarray  # Each row's place in `members`, or -1.
    class_sizes: np.ndarray  # Of the prototypes.
    near: np.ndarray  # Scratch, from here on.
    near_squares: np.ndarray
    lanes: np.ndarray
    votes: np.ndarray


@kernel
def _box_distances(lows: np.ndarray, highs: np.ndarray, query: np.ndarray) -> simd.Vector:
    """The squared distances from `query` to 32 boxes, rounded down."""
    zero = splat(0.0, lows)
    total = zero
    for axis in range(len(query)):
        coordinate = splat(query[axis], lows)
        below = load(lows, axis * LANES) - coordinate
        above = coordinate - load(highs, axis * LANES)
        gap = simd.maximum(simd.maximum(below, above), zero)
        total = total + gap * gap
    return total * splat(_BOX_MARGIN, lows)


@kernel
def _list_within_reach(state: PrototypeState, item: int, kind: int) -> int:
    """List in `near` the other rows that have `item` within their reach, and count them."""
    rows, _, tiles, box_lows, box_highs, reaches, tile_reaches = state.tiled
    reach = reaches[kind]
    query = state.points[item]
    count = 0
    for group in range(len(box_lows)):
        to_boxes = _box_distances(box_lows[group], box_highs[group], query)
        tile_mask = simd.at_least(load(tile_reaches[kind], group * LANES), to_boxes)
        while tile_mask:
            tile = group * LANES + simd.lowest_bit(tile_mask)
            tile_mask &= tile_mask - 1
            squares = tile_distances(tiles[tile], query, SQEUCLIDEAN)
            mask = simd.at_least(load(reach, tile * LANES), squares)
            store(state.lanes, 0, squares)
            while mask:
                lane = simd.lowest_bit(mask)
                mask &= mask - 1
                state.near[count] = rows[tile * LANES + lane]
                state.near_squares[count] = state.lanes[lane]
                count += state.near[count] != item
    return count


@kernel
def _refresh(state: PrototypeState, row: int) -> None:
    """Restore the invariant for a row whose neighbours have changed."""
    tiled = state.tiled
    place = tiled.places[row]
    tile = place // LANES
    for kind in range(2):
        reach = state.squares[row, len(state.votes) - 1 + kind]
        tiled.reach[kind, place] = reach
        tiled.tile_reach[kind, tile] = max(tiled.tile_reach[kind, tile], reach)
    state.is_correct[row] = is_correct(state.neighbours, state.labels, row, -1, state.votes)


@kernel
def _put_in_slot(state: PrototypeState, item: int, slot: int) -> None:
    state.members[slot] = item
    state.slots[item] = slot
    for axis in range(state.points.shape[1]):
        state.member_tiles[slot // LANES, axis * LANES + slot % LANES] = state.points[item, axis]


@kernel
def _gain_of_adding(state: PrototypeState, item: int) -> int:
    """How many more rows would be classified correctly."""
    neighbours = state.neighbours
    labels = state.labels
    votes = state.votes
    k = len(votes)
    gain = 0
    for index in range(_list_within_reach(state, item, _VOTING)):
        row = state.near[index]
        if state.is_correct[row] and labels[row] == labels[item]:
            continue
        if (state.near_squares[index], item) < (state.squares[row, k - 1], neighbours[row, k - 1]):
            votes[0] = labels[item]
            count = 1
            while count < k and neighbours[row, count - 1] >= 0:
                votes[count] = labels[neighbours[row, count - 1]]
                count += 1
            gain += int(wins_vote(votes, count, labels[row])) - int(state.is_correct[row])
    return gain


@kernel
def _loss_of_dropping(state: PrototypeState, item: int) -> int:
    """How many fewer rows would be classified correctly."""
    loss = 0
    for index in range(_list_within_reach(state, item, _VOTING)):
        row = state.near[index]
        stays_correct = is_correct(state.neighbours, state.labels, row, item, state.votes)
        loss += int(state.is_correct[row]) - int(stays_correct)
    return loss


@kernel
def _add(state: PrototypeState, item: int, size: int) -> None:
    _put_in_slot(state, item, size)
    state.class_sizes[state.labels[item]] += 1
    for index in range(_list_within_reach(state, item, _LISTED)):
        row = state.near[index]
        insert(state.neighbours, state.squares, row, item, state.near_squares[index])
        _refresh(state, row)


@kernel
def _drop(state: PrototypeState, item: int, size: int) -> None:
    last = size - 1
    _put_in_slot(state, state.members[last], state.slots[item])
    state.slots[item] = -1
    state.member_tiles[last // LANES, last % LANES] = np.inf
    state.class_sizes[state.labels[item]] -= 1
    find_neighbours(state, state.near[: _list_within_reach(state, item, _LISTED)], last)


@kernel
def find_neighbours(state: PrototypeState, rows: np.ndarray, size: int) -> None:
    """Fill the lists of `rows` afresh, from the `size` prototypes."""
    tiles = state.member_tiles
    members = state.members[:size]
    for row in rows:
        query = state.points[row]
        search(tiles, members, query, row, state.neighbours, state.squares, row, state.lanes)
        _refresh(state, row)


@kernel
def sweep(
    state: PrototypeState,
    items: np.ndarray,
    prices: np.ndarray,
    size: int,
    least: int,
    most: int,
    least_per_class: int,
) -> int:
    """Add or drop each of `items`, if that pays at its price and the size stays from `least` to
    `most`. Returns the new size."""
    for index, item in enumerate(items):
        if state.slots[item] < 0:
            if size < most and _gain_of_adding(state, item) > prices[index]:
                _add(state, item, size)
                size += 1
        elif (
            size > least
            and state.class_sizes[state.labels[item]] > least_per_class
            and _loss_of_dropping(state, item) < prices[index]
        ):
            _drop(state, item, size)
            size -= 1
    return size
