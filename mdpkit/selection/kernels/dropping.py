"""DROP's removal loop.

Invariant: `found` lists each row's k + 1 nearest kept rows, and a kept row's associates (the rows
that list it) are chained from `heads` through `links`. Link number r * (k + 1) + j belongs to row r.
"""

import numpy as np

from mdpkit._native.jit import allocating_kernel
from mdpkit._native.simd import LANES
from mdpkit.selection.kernels.neighbours import is_right, search


@allocating_kernel
def chain(found: np.ndarray, heads: np.ndarray, links: np.ndarray) -> None:
    for link, item in enumerate(found.ravel()):
        if item >= 0:
            links[link], heads[item] = heads[item], link


@allocating_kernel
def drop(
    points: np.ndarray,
    labels: np.ndarray,
    tiles: np.ndarray,
    items: np.ndarray,
    slots: np.ndarray,
    found: np.ndarray,
    squares: np.ndarray,
    heads: np.ndarray,
    links: np.ndarray,
    is_kept: np.ndarray,
) -> None:
    """Drop each of `items[slots]` in turn, if its associates do as well without it."""
    width = found.shape[1]
    votes, lanes = np.empty(width - 1, labels.dtype), np.empty(LANES)
    for slot in slots:
        item, loss = items[slot], 0
        link = heads[item]
        while link >= 0:
            row = link // width
            loss += int(is_right(found, labels, row, -1, votes))
            loss -= int(is_right(found, labels, row, item, votes))
            link = links[link]
        if loss > 0:
            continue
        is_kept[item], tiles[slot // LANES, slot % LANES] = False, np.inf
        link = heads[item]
        while link >= 0:
            row = link // width
            following = links[link]
            search(tiles, items, points[row], row, found, squares, row, lanes)
            newcomer = found[row, width - 1]
            if newcomer >= 0:
                links[link] = heads[newcomer]
                heads[newcomer] = link
            link = following
