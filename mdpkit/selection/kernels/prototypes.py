"""Adding and dropping prototypes one at a time.

Invariant: `found` lists each row's k + 1 nearest prototypes other than itself, `right` says whether
the first k classify it rightly, and `reach` holds its squared distances to the k-th and the last.
A move can only matter to the rows that are within reach of the moved row.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.simd import LANES, load, store
from mdpkit.distances.point_kernels import SQEUCLIDEAN, tile_distances
from mdpkit.selection.kernels.neighbours import insert, is_right, search, wins

_VOTING, _LISTED = 0, 1  # The rows of `reach`.


class State(NamedTuple):
    points: np.ndarray
    labels: np.ndarray
    tiles: np.ndarray
    found: np.ndarray
    squares: np.ndarray
    reach: np.ndarray
    right: np.ndarray
    members: np.ndarray  # The prototypes come first.
    member_tiles: np.ndarray
    slots: np.ndarray  # Each row's place in `members`, or -1.
    class_sizes: np.ndarray
    near: np.ndarray  # Scratch, from here on.
    near_squares: np.ndarray
    lanes: np.ndarray
    votes: np.ndarray


@kernel
def _within_reach(state: State, item: int, kind: int) -> int:
    """List in `near` the other rows that have `item` within their reach, and count them."""
    count, tiles, reach, query = 0, state.tiles, state.reach[kind], state.points[item]
    near, near_squares, lanes = state.near, state.near_squares, state.lanes
    for tile in range(len(tiles)):
        square = tile_distances(tiles[tile], query, SQEUCLIDEAN)
        mask = simd.at_least(load(reach, tile * LANES), square)
        store(lanes, 0, square)
        while mask:
            lane = simd.lowest_bit(mask)
            mask &= mask - 1
            near[count], near_squares[count] = tile * LANES + lane, lanes[lane]
            count += near[count] != item
    return count


@kernel
def _refresh(state: State, row: int) -> None:
    k = len(state.votes)
    state.reach[_VOTING, row], state.reach[_LISTED, row] = (
        state.squares[row, k - 1],
        state.squares[row, k],
    )
    state.right[row] = is_right(state.found, state.labels, row, -1, state.votes)


@kernel
def _place(state: State, item: int, slot: int) -> None:
    state.members[slot], state.slots[item] = item, slot
    for axis in range(state.points.shape[1]):
        state.member_tiles[slot // LANES, axis * LANES + slot % LANES] = state.points[item, axis]


@kernel
def _gain_of_adding(state: State, item: int) -> int:
    found, squares, labels, votes, right = (
        state.found,
        state.squares,
        state.labels,
        state.votes,
        state.right,
    )
    gain, k, near, near_squares = 0, len(votes), state.near, state.near_squares
    for index in range(_within_reach(state, item, _VOTING)):
        row = near[index]
        if right[row] and labels[row] == labels[item]:
            continue
        if (near_squares[index], item) < (squares[row, k - 1], found[row, k - 1]):
            votes[0], count = labels[item], 1
            while count < k and found[row, count - 1] >= 0:
                votes[count] = labels[found[row, count - 1]]
                count += 1
            gain += int(wins(votes, count, labels[row])) - int(right[row])
    return gain


@kernel
def _loss_of_dropping(state: State, item: int) -> int:
    found, labels, votes, right, near, loss = (
        state.found,
        state.labels,
        state.votes,
        state.right,
        state.near,
        0,
    )
    for index in range(_within_reach(state, item, _VOTING)):
        row = near[index]
        loss += int(right[row]) - int(is_right(found, labels, row, item, votes))
    return loss


@kernel
def _add(state: State, item: int, size: int) -> None:
    _place(state, item, size)
    state.class_sizes[state.labels[item]] += 1
    for index in range(_within_reach(state, item, _LISTED)):
        insert(state.found, state.squares, state.near[index], item, state.near_squares[index])
        _refresh(state, state.near[index])


@kernel
def _drop(state: State, item: int, size: int) -> None:
    last = size - 1
    _place(state, state.members[last], state.slots[item])
    state.slots[item], state.member_tiles[last // LANES, last % LANES] = -1, np.inf
    state.class_sizes[state.labels[item]] -= 1
    relist(state, state.near[: _within_reach(state, item, _LISTED)], last)


@kernel
def relist(state: State, rows: np.ndarray, size: int) -> None:
    tiles, members, found, squares = (
        state.member_tiles,
        state.members[:size],
        state.found,
        state.squares,
    )
    for row in rows:
        search(tiles, members, state.points[row], row, found, squares, row, state.lanes)
        _refresh(state, row)


@kernel
def sweep(
    state: State,
    items: np.ndarray,
    prices: np.ndarray,
    size: int,
    least: int,
    most: int,
    spare: int,
) -> int:
    """Add or drop each of `items`, if that pays at its price. The size stays from `least` to `most`,
    and each class keeps `spare` prototypes. Returns the new size."""
    for index, item in enumerate(items):
        if state.slots[item] < 0:
            if size < most and _gain_of_adding(state, item) > prices[index]:
                _add(state, item, size)
                size += 1
        elif (
            size > least
            and state.class_sizes[state.labels[item]] > spare
            and _loss_of_dropping(state, item) < prices[index]
        ):
            _drop(state, item, size)
            size -= 1
    return size
