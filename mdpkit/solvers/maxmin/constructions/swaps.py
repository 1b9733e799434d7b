"""Swaps that take an item of a closest pair to the best other place."""

import numpy as np

from mdpkit._support.blocks import WorkControl, blocks
from mdpkit.distances import Distances
from mdpkit.model.run import Run
from mdpkit.solvers.farthest.construction import StrictLimit
from mdpkit.solvers.rules.admission import can_join
from mdpkit.solvers.rules.requirements import Requirements

_SOURCES_AT_ONCE = 64  # Items that are already too near one of these need not meet the others.
_ITEMS_AT_ONCE = 1 << 15


def swap_until_stuck(
    distances: Distances,
    ceilings: np.ndarray,
    requirements: Requirements,
    selected: np.ndarray,
    run: Run,
) -> None:
    """Swap until no item that sets the value can be replaced by one that does not.

    Each swap raises the value, or leaves fewer items that set it. Better sets go to `run`.
    """
    limit = StrictLimit(run, counts_iterations=True)
    selected = selected.copy()
    everything = np.arange(len(distances))
    gaps = gaps_within(distances, ceilings, selected, np.arange(len(selected)), limit)
    # These can enter wherever they like. Any other item can only replace one that it is near.
    spare, _ = beyond(distances, everything, selected, gaps.min(), limit)

    while True:
        value = gaps.min()
        for place in np.flatnonzero(gaps == value):
            leaving = selected[place : place + 1]
            others = np.delete(selected, place)
            near = np.flatnonzero(distances.block(leaving, slice(None))[0] <= value)
            items = np.setdiff1d(np.concatenate([spare, near]), others)
            items = items[ceilings[items] > value]
            nearest_first = np.argsort(distances.block(leaving, others)[0])
            items, item_gaps = beyond(distances, items, others[nearest_first], value, limit)
            item_gaps = np.minimum(item_gaps, ceilings[items])
            item_gaps[~can_join(requirements, others, items)] = -np.inf
            if not (item_gaps > -np.inf).any():
                continue
            swapped = selected.copy()
            swapped[place] = items[item_gaps.argmax()]
            rows = distances.block(np.array([leaving[0], swapped[place]]), others)
            if rows[1].min(initial=np.inf) > value and requirements.allow(swapped):
                break
        else:
            return
        limit.before_step()
        is_touched = (rows <= np.delete(gaps, place)).any(axis=0)
        touched = np.flatnonzero(np.insert(is_touched, place, True))
        selected = swapped
        spare = items
        gaps[touched] = gaps_within(distances, ceilings, selected, touched, limit)
        if gaps.min() > run.objective:
            run.offer(selected)


def gaps_within(
    distances: Distances,
    ceilings: np.ndarray,
    selected: np.ndarray,
    places: np.ndarray,
    control: WorkControl,
) -> np.ndarray:
    """For some places of a set, the distance to the nearest other item, or the lower ceiling."""
    gaps = np.empty(len(places))
    for rows in blocks(len(places), len(selected)):
        block = distances.block(selected[places[rows]], selected)
        block[np.arange(len(block)), places[rows]] = ceilings[selected[places[rows]]]
        gaps[rows] = block.min(axis=1)
        control.check()
    return gaps


def beyond(
    distances: Distances, items: np.ndarray, sources: np.ndarray, level: float, control: WorkControl
) -> tuple[np.ndarray, np.ndarray]:
    """Those of `items` that are farther than `level` from all `sources`, and how far."""
    gaps = np.full(len(items), np.inf)
    for part in blocks(len(sources), 1, _SOURCES_AT_ONCE):
        for rows in blocks(len(items), 1, _ITEMS_AT_ONCE):
            gaps[rows] = np.minimum(gaps[rows], distances.nearest(items[rows], sources[part]))
            control.check()
        items = items[gaps > level]
        gaps = gaps[gaps > level]
    return items, gaps
