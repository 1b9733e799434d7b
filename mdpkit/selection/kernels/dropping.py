"""DROP's removal loop."""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import allocating_kernel
from mdpkit._native.simd import LANES
from mdpkit.selection.kernels.neighbours import is_correct, search


class AssociateLists(NamedTuple):
    """Each row's neighbours, and each kept row's associates: the rows that have it as a neighbour.

    The associates form linked lists. Link number r * (k + 1) + j belongs to row r, and -1 ends a list.
    """

    neighbours: np.ndarray  # Each row's k + 1 nearest kept rows,
    squares: np.ndarray  # and its squared distances to them.
    heads: np.ndarray  # Each kept row's first link.
    links: np.ndarray  # Each link's successor.


@allocating_kernel
def link_associates(lists: AssociateLists) -> None:
    """Fill `heads` and `links` from `neighbours`."""
    for link, item in enumerate(lists.neighbours.ravel()):
        if item >= 0:
            lists.links[link] = lists.heads[item]
            lists.heads[item] = link


@allocating_kernel
def drop(
    points: np.ndarray,
    labels: np.ndarray,
    tiles: np.ndarray,
    items: np.ndarray,
    slots: np.ndarray,
    lists: AssociateLists,
    is_kept: np.ndarray,
) -> None:
    """Drop each of `items[slots]` in turn, if its associates do as well without it."""
    neighbours, squares, heads, links = lists
    width = neighbours.shape[1]
    votes = np.empty(width - 1, labels.dtype)
    lanes = np.empty(LANES)
    for slot in slots:
        item = items[slot]
        loss = 0
        link = heads[item]
        while link >= 0:
            row = link // width
            loss += int(is_correct(neighbours, labels, row, -1, votes))
            loss -= int(is_correct(neighbours, labels, row, item, votes))
            link = links[link]
        if loss > 0:
            continue

        is_kept[item] = False
        tiles[slot // LANES, slot % LANES] = np.inf
        link = heads[item]
        while link >= 0:  # Each associate finds a new last neighbour, and joins that one's list.
            row = link // width
            following = links[link]
            search(tiles, items, points[row], row, neighbours, squares, row, lanes)
            newcomer = neighbours[row, width - 1]
            if newcomer >= 0:
                links[link] = heads[newcomer]
                heads[newcomer] = link
            link = following
