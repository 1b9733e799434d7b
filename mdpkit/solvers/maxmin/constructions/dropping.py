"""Greedy deletion (Erkut 1990): start from all items, and drop an end of the closest pair."""

from contextlib import suppress

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit.distances import Distances
from mdpkit.model.budget import BudgetSpent
from mdpkit.solvers.farthest.construction import StrictLimit


def survival_ranks(
    distances: Distances, ceilings: np.ndarray, keep: int, limit: StrictLimit
) -> np.ndarray:
    """For each item, a rank that is higher the later it is dropped, until `keep` items are left.

    Of the closest pair, the item goes whose next neighbour is nearer. The items that are left,
    then or at the limit, rank by their gaps.
    """
    n = len(distances)
    barred = np.zeros(n)  # Infinite for a dropped item.
    gaps = np.zeros(n)  # As last computed. Dropping only makes them grow.
    dropped: list[int] = []

    def to_others(rows: slice) -> np.ndarray:
        block = distances.block(rows, slice(None)) + barred
        np.fill_diagonal(block[:, rows], np.inf)
        return block

    with suppress(BudgetSpent):
        for rows in blocks(n, n):
            gaps[rows] = np.minimum(to_others(rows).min(axis=1), ceilings[rows])
            limit.check()
        while len(dropped) < n - keep:
            item = int(gaps.argmin())
            row = to_others(slice(item, item + 1))[0]
            partner = int(row.argmin())
            gap = min(row[partner], ceilings[item])
            if gap > gaps[item]:
                gaps[item] = gap
                limit.check()
                continue
            if gap < ceilings[item]:
                partners_row = to_others(slice(partner, partner + 1))[0]
                row[partner] = ceilings[item]
                partners_row[item] = ceilings[partner]
                item = item if row.min() <= partners_row.min() else partner
            limit.before_step()
            dropped.append(item)
            gaps[item] = barred[item] = np.inf

    left = np.flatnonzero(barred == 0)
    order = np.concatenate([dropped, left[np.argsort(gaps[left], kind="stable")]])
    return np.argsort(order)
