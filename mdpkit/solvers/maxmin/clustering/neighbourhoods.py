"""The items that could best replace a chosen one, and moves to them."""

from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import WorkControl, blocks, for_each
from mdpkit.distances import Distances
from mdpkit.solvers.maxmin.greedy.admission import can_join
from mdpkit.solvers.maxmin.greedy.lengths import two_nearest
from mdpkit.solvers.maxmin.greedy.samples import best_of_each
from mdpkit.solvers.maxmin.greedy.swaps import gaps_within
from mdpkit.solvers.maxmin.requirements import Requirements

_PARTS = 24  # A set is compared with the items in at most so many parts.
_MAX_TILED_DIMENSIONS = 64  # Beyond, matrix products are faster.
_STEPS_AT_ONCE = 1 << 25
_ITEMS_AT_ONCE = 1 << 13
_MOST_RELOCATED = 2_000  # In one sweep: the items with the smallest gaps.
_CELL_CANDIDATES = 64
_HOLE_CANDIDATES = 16


class Survey(NamedTuple):
    """How some items lie to a set. No gap is above its item's ceiling."""

    items: np.ndarray
    gaps: np.ndarray  # To the nearest chosen item.
    second_gaps: np.ndarray  # The gaps if that one were gone.
    cells: np.ndarray  # Its place in the set; or, where that is too costly to tell, its part.
    has_places: bool

    def take(self, rows: np.ndarray) -> "Survey":
        arrays = (self.items, self.gaps, self.second_gaps, self.cells)
        items, gaps, second_gaps, cells = (array[rows] for array in arrays)
        return Survey(items, gaps, second_gaps, cells, self.has_places)


def survey(
    distances: Distances,
    ceilings: np.ndarray,
    selected: np.ndarray,
    items: np.ndarray,
    control: WorkControl,
) -> Survey:
    """Find the two nearest of `selected` for each of `items`."""
    geometry = distances.geometry()
    gaps = np.full(len(items), np.inf)
    second_gaps = gaps.copy()
    cells = np.zeros(len(items), np.int64)
    if geometry is not None and geometry.dimensions <= _MAX_TILED_DIMENSIONS:
        has_places = True
        chosen = geometry.coordinates[selected]

        def fill(rows: slice) -> None:
            points = geometry.coordinates.take(items[rows], axis=0)
            lengths, cells[rows] = two_nearest(points, chosen, geometry.norm)
            gaps[rows], second_gaps[rows] = geometry.to_distance(lengths)

        for_each(fill, blocks(len(items), chosen.size, _STEPS_AT_ONCE), control)
    else:
        # Where the two nearest share a part, the second gap comes out too high. That is rare.
        has_places = len(selected) <= _PARTS
        parts = np.array_split(selected, min(len(selected), _PARTS))
        for rows in blocks(len(items), 1, _ITEMS_AT_ONCE):
            for cell, part in enumerate(parts):
                to_part = distances.nearest(items[rows], part, control)
                cells[rows][to_part < gaps[rows]] = cell
                second_gaps[rows] = np.minimum(second_gaps[rows], np.maximum(gaps[rows], to_part))
                gaps[rows] = np.minimum(gaps[rows], to_part)
    limits = ceilings[items]
    return Survey(
        items, np.minimum(gaps, limits), np.minimum(second_gaps, limits), cells, has_places
    )


def relocated(
    distances: Distances,
    ceilings: np.ndarray,
    requirements: Requirements,
    selected: np.ndarray,
    around: Survey,
    sweeps: int,
    rng: np.random.Generator,
    control: WorkControl,
) -> np.ndarray:
    """Move each item in turn to the place, in its cell or in a hole, that gives it the widest gap.

    The value never falls. Moving the items that do not set it makes room for those that do.
    """
    selected = selected.copy()
    holes = around.items[highest(around.gaps, _HOLE_CANDIDATES * _HOLE_CANDIDATES)]
    count = _CELL_CANDIDATES * len(selected) if around.has_places else 0
    best = around.take(best_of_each(around.cells, around.second_gaps, count))
    best = best.take(np.argsort(best.cells, kind="stable"))
    starts = np.searchsorted(best.cells, np.arange(len(selected) + 1))

    for _ in range(sweeps):
        before = selected.copy()
        gaps = gaps_within(distances, ceilings, selected, np.arange(len(selected)), control)
        order = np.argsort(gaps, kind="stable")[:_MOST_RELOCATED]
        some_holes = rng.choice(holes, (len(order), _HOLE_CANDIDATES))
        for place, its_holes in zip(order, some_holes, strict=True):
            cell = best.items[starts[place] : starts[place + 1]]
            items = np.concatenate([selected[place : place + 1], cell, its_holes])
            others = np.concatenate([selected[:place], selected[place + 1 :]])
            item_gaps = np.minimum(distances.nearest(items, others, control), ceilings[items])
            item_gaps[1:][~can_join(requirements, others, items[1:])] = -np.inf
            if (item := items[item_gaps.argmax()]) not in others:
                selected[place] = item
        if np.array_equal(selected, before):
            break
    return selected
