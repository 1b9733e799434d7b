"""The items that could best replace a chosen one, and moves to them."""

from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import WorkControl, blocks, for_each
from mdpkit.solvers.farthest.nearest import Nearest
from mdpkit.solvers.farthest.samples import best_of_each
from mdpkit.solvers.rules.admission import can_join
from mdpkit.solvers.rules.requirements import Requirements

_PAIRS_AT_ONCE = 1 << 20
_MOST_ITEMS_AT_ONCE = 1 << 13
_CELL_CANDIDATES = 32
_HOLES = 256  # The items with the widest gaps,
_HOLE_CANDIDATES = 16  # of which each chosen item tries so many.


class Survey(NamedTuple):
    """How some items lie to a set. No gap is above its item's ceiling."""

    items: np.ndarray
    gaps: np.ndarray  # To the nearest chosen item.
    second_gaps: np.ndarray  # The gaps if that one were gone.
    cells: np.ndarray  # Its place in the set.

    def take(self, rows: np.ndarray) -> "Survey":
        return Survey(*(array[rows] for array in self))


def survey(
    nearest: Nearest,
    ceilings: np.ndarray,
    selected: np.ndarray,
    items: np.ndarray,
    control: WorkControl,
) -> Survey:
    """Find the two nearest of `selected` for each of `items`. The gaps may be estimates."""
    gaps = np.empty((2, len(items)))
    cells = np.empty(len(items), np.int64)

    def fill(rows: slice) -> None:
        gaps[:, rows], cells[rows] = nearest.two(items[rows], selected)

    width = max(len(selected), _PAIRS_AT_ONCE // _MOST_ITEMS_AT_ONCE)
    for_each(fill, blocks(len(items), width, _PAIRS_AT_ONCE), control)
    first_gaps, second_gaps = np.minimum(gaps, ceilings[items])
    return Survey(items, first_gaps, second_gaps, cells)


def relocated(
    nearest: Nearest,
    ceilings: np.ndarray,
    requirements: Requirements,
    selected: np.ndarray,
    around: Survey,
    rng: np.random.Generator,
    control: WorkControl,
) -> np.ndarray:
    """Move each item in turn to the place, in its cell or in a hole, that gives it the widest gap.

    Moving the items that do not set the value makes room for those that do.
    """
    gaps = survey(nearest, ceilings, selected, selected, control).second_gaps
    holes = around.take(highest(around.gaps, _HOLES))
    better = around.take(np.flatnonzero(around.second_gaps > gaps[around.cells]))
    count = _CELL_CANDIDATES * len(selected)
    better = better.take(best_of_each(better.cells, better.second_gaps, count))
    better = better.take(np.argsort(better.cells, kind="stable"))
    starts = np.searchsorted(better.cells, np.arange(len(selected) + 1))
    some_holes = rng.integers(len(holes.items), size=(len(selected), _HOLE_CANDIDATES))
    is_wider = holes.gaps[some_holes] > gaps[:, None]
    places = np.flatnonzero((np.diff(starts) > 0) | is_wider.any(axis=1))

    selected = selected.copy()
    for place in places[np.argsort(gaps[places], kind="stable")]:
        cell = better.items[starts[place] : starts[place + 1]]
        its_holes = holes.items[some_holes[place, is_wider[place]]]
        items = np.concatenate([selected[place : place + 1], cell, its_holes])
        others = np.concatenate([selected[:place], selected[place + 1 :]])
        item_gaps = np.minimum(nearest.gaps(items, others), ceilings[items])
        item_gaps[1:][~can_join(requirements, others, items[1:])] = -np.inf
        if (item := items[item_gaps.argmax()]) not in others:
            selected[place] = item
        control.check()
    return selected
