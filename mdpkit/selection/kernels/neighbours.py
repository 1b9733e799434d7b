"""Exact neighbours by brute force, 32 candidates at a time.

A tile holds 32 points, an axis at a time; an empty lane holds infinities. A row of a neighbour
list runs from the nearest on, with ties to the lower index, and ends in -1 where it is short.
"""

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import allocating_kernel, kernel
from mdpkit._native.simd import LANES, load, splat, store
from mdpkit.distances.point_kernels import EUCLIDEAN, SQEUCLIDEAN, tile_distances


def tiled(points: np.ndarray, capacity: int = 0) -> np.ndarray:
    """`points` as a row per tile, with room for at least `capacity` of them."""
    length = simd.padded(max(len(points), capacity))
    lanes = np.full((length, points.shape[1]), np.inf, points.dtype)
    lanes[: len(points)] = points
    tiles = lanes.reshape(-1, LANES, points.shape[1]).transpose(0, 2, 1)
    return np.ascontiguousarray(tiles).reshape(len(tiles), LANES * points.shape[1])


@kernel
def insert(neighbours: np.ndarray, squares: np.ndarray, row: int, item: int, square: float) -> None:
    """Put `item` in its place in a row's list, if it has one."""
    rank = neighbours.shape[1]
    while rank and (square, item) < (squares[row, rank - 1], neighbours[row, rank - 1]):
        if rank < neighbours.shape[1]:
            neighbours[row, rank] = neighbours[row, rank - 1]
            squares[row, rank] = squares[row, rank - 1]
        rank -= 1
    if rank < neighbours.shape[1]:
        neighbours[row, rank] = item
        squares[row, rank] = square


@kernel
def keep_nearest(
    block: np.ndarray, first_item: int, neighbours: np.ndarray, squares: np.ndarray
) -> None:
    """Merge each row of `block`, its distances to the items from `first_item` on, into its list."""
    last = neighbours.shape[1] - 1
    for row in range(len(block)):
        distances = block[row]
        for start in range(0, len(distances), LANES):
            mask = (1 << min(LANES, len(distances) - start)) - 1
            if start + LANES <= len(distances):
                mask = simd.at_least(splat(squares[row, last], distances), load(distances, start))
            while mask:
                column = start + simd.lowest_bit(mask)
                mask &= mask - 1
                if distances[column] < squares[row, last]:
                    insert(neighbours, squares, row, first_item + column, distances[column])


@kernel
def search(
    tiles: np.ndarray,
    items: np.ndarray,
    query: np.ndarray,
    skipped: int,
    neighbours: np.ndarray,
    squares: np.ndarray,
    row: int,
    lanes: np.ndarray,
) -> None:
    """Fill a row's list from the tiled `items`, leaving out the item `skipped`."""
    last = neighbours.shape[1] - 1
    for rank in range(last + 1):
        neighbours[row, rank] = -1
        squares[row, rank] = np.inf
    for tile in range(-(-len(items) // LANES)):
        square = tile_distances(tiles[tile], query, SQEUCLIDEAN)
        mask = simd.at_least(splat(squares[row, last], lanes), square)
        if mask:
            store(lanes, 0, square)
        while mask:
            lane = simd.lowest_bit(mask)
            mask &= mask - 1
            if lanes[lane] < np.inf and items[tile * LANES + lane] != skipped:
                insert(neighbours, squares, row, items[tile * LANES + lane], lanes[lane])


@allocating_kernel
def search_all(
    tiles: np.ndarray,
    items: np.ndarray,
    points: np.ndarray,
    skipped: np.ndarray,
    rows: np.ndarray,
    neighbours: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Fill the lists of `rows`. Row r is the point `points[r]`, and leaves out `skipped[r]`."""
    lanes = np.empty(LANES, tiles.dtype)
    for row in rows:
        search(tiles, items, points[row], skipped[row], neighbours, squares, row, lanes)


@kernel
def distances_from(tiles: np.ndarray, queries: np.ndarray, out: np.ndarray) -> None:
    """out[q, i] = the Euclidean distance from query q to the tiled point i."""
    for tile in range(len(tiles)):
        for row in range(len(queries)):
            store(out[row], tile * LANES, tile_distances(tiles[tile], queries[row], EUCLIDEAN))


@kernel
def wins_vote(votes: np.ndarray, count: int, label: int) -> bool:
    """Whether `label` has the most of the first `count` votes. As in scikit-learn, a tie goes to
    the lowest class."""
    own = 0
    for a in range(count):
        own += votes[a] == label
    if own == 0 or 2 * own > count:
        return own > 0
    for a in range(count):
        rival = 0
        for b in range(count):
            rival += votes[b] == votes[a]
        if rival > own or (rival == own and votes[a] < label):
            return False
    return True


@kernel
def is_correct(
    neighbours: np.ndarray, labels: np.ndarray, row: int, without: int, votes: np.ndarray
) -> bool:
    """Whether a row's `len(votes)` nearest, other than `without`, give it its own label."""
    count = 0
    for rank in range(neighbours.shape[1]):
        item = neighbours[row, rank]
        if item >= 0 and item != without and count < len(votes):
            votes[count] = labels[item]
            count += 1
    return wins_vote(votes, count, labels[row])


@allocating_kernel
def mark_correct(neighbours: np.ndarray, labels: np.ndarray, k: int, correct: np.ndarray) -> None:
    """Set `correct` to whether each row's first k neighbours give it its own label."""
    votes = np.empty(k, labels.dtype)
    for row in range(len(neighbours)):
        correct[row] = is_correct(neighbours, labels, row, -1, votes)
