"""Upper bounds from a farthest-first run that ignored the rules.

Give each item to the nearest of the first m - 1 picks. Two of any m items then share a pick.
"""

import numpy as np

from mdpkit._support.blocks import WorkControl, blocks
from mdpkit.distances import Distances
from mdpkit.distances.geometry import ROUNDING_MARGIN
from mdpkit.solvers.farthest.construction import Picks

_ROWS_AT_ONCE = 64


def bound_by_last_gap(distances: Distances, picks: Picks) -> float:
    """Every item is within the last gap of a pick, or has a ceiling no higher than that gap.

    So no set is worth more than twice the gap under a metric, or four times under cosine.
    """
    gap = max(picks.last_gap, 0.0)
    return max(gap, float(distances.largest_through(gap, gap))) * ROUNDING_MARGIN


def bound_by_widest_cell(
    distances: Distances, ceilings: np.ndarray | None, picks: Picks, control: WorkControl
) -> float:
    """The best pair that shares a pick. This holds for any distances, and reads n^2 / m of them."""
    centres = picks.items[:-1]
    cell_of = np.empty(len(distances), np.int64)
    for rows in blocks(len(distances), len(centres)):
        cell_of[rows] = distances.block(rows, centres).argmin(axis=1)
        control.check()
    order = np.argsort(cell_of, kind="stable")
    cells = cell_of[order]

    bound = -np.inf
    for rows in blocks(len(order), 1, _ROWS_AT_ONCE):
        columns = slice(rows.start, cells.searchsorted(cells[rows.stop - 1], "right"))
        values = distances.block(order[rows], order[columns])
        if ceilings is not None:
            values = np.minimum(values, ceilings[order[columns]])
            values = np.minimum(values, ceilings[order[rows], None])
        np.fill_diagonal(values, -np.inf)
        shares_a_pick = cells[rows, None] == cells[columns]
        bound = max(bound, float(values.max(where=shares_a_pick, initial=-np.inf)))
        control.check()
    return bound
