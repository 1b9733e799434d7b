"""A search whose move exchanges a whole community.

A move grows a cluster from a random item, always by the neighbour that gains most, and takes it into
the set or out of it. The best items of the other side then restore the size, and swaps follow for as
long as they gain. The whole is kept or undone by Metropolis's rule.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit.solvers.maxsum.sparse.walk import (
    INSIDE,
    OUTSIDE,
    Walk,
    best_to_flip,
    flip,
    release,
    total_excess,
)

_LARGEST_CLUSTER = 30
_LEAVING_SHARE = 0.3  # Of the clusters.
_FAR_SHARE = 0.5  # Of the entering clusters: the others start next to the set.
_PENALTY_INCREASE = 1.02
_PENALTY_DECREASE = 0.99
_MAX_PENALTY = 2.0**62
JOURNAL_LENGTH = 1000


class Exchanges(NamedTuple):
    """A search's state, beside its Walk."""

    random: np.ndarray
    penalty: np.ndarray  # One number, for each unit of the rows' excess.
    best: np.ndarray  # The best feasible set.
    best_value: np.ndarray  # One number.
    journal: np.ndarray  # The items that this move has flipped.
    frontier: np.ndarray  # The neighbours of its cluster.
    is_reached: np.ndarray  # Whether an item is in the frontier.


@kernel
def search(walk: Walk, state: Exchanges, moves: int, temperature: float, until: int) -> int:
    """Bring the set to its size, and then make `moves` moves, or fewer `until` so many operations.

    Returns how many it made, or -1 while the size is wrong.
    """
    k = len(state.best)
    while walk.sizes[INSIDE] != k:
        if walk.operations[0] >= until:
            return -1
        item = best_to_flip(walk, INSIDE if walk.sizes[INSIDE] > k else OUTSIDE, state.penalty[0])
        flip(walk, item)
        release(walk, item)

    made = 0
    while True:
        excess = total_excess(walk)
        if excess == 0 and walk.value[0] > state.best_value[0]:
            state.best_value[0] = walk.value[0]
            for place in range(k):
                state.best[place] = walk.heaps[INSIDE, place]
        if made == moves or walk.operations[0] >= until:
            return made
        penalty = state.penalty[0] * (_PENALTY_INCREASE if excess else _PENALTY_DECREASE)
        state.penalty[0] = min(max(penalty, temperature), _MAX_PENALTY)
        _move(walk, state, temperature)
        made += 1


@kernel
def _move(walk: Walk, state: Exchanges, temperature: float) -> None:
    journal, penalty = state.journal, state.penalty[0]
    value, excess = walk.value[0], total_excess(walk)
    side = INSIDE if _uniform(state.random) < _LEAVING_SHARE else OUTSIDE
    largest = min(_LARGEST_CLUSTER, walk.sizes[INSIDE], walk.sizes[OUTSIDE])
    size = int((largest + 1.0) ** _uniform(state.random))

    size = _flip_cluster(walk, state, _seed(walk, state.random, side), min(size, largest))
    for place in range(size, 2 * size):
        journal[place] = best_to_flip(walk, 1 - side, penalty)
        flip(walk, journal[place])
    for item in journal[: 2 * size]:
        release(walk, item)
    flipped = _swap_while_it_gains(walk, journal, 2 * size, penalty)

    gain = walk.value[0] - value - penalty * (total_excess(walk) - excess)
    if gain < temperature * np.log(_uniform(state.random)):
        for item in journal[:flipped]:
            flip(walk, item)
        for item in journal[:flipped]:
            release(walk, item)


@kernel
def _seed(walk: Walk, random: np.ndarray, side: int) -> int:
    if side == OUTSIDE and _uniform(random) >= _FAR_SHARE:
        starts, neighbours, _ = walk.neighbours
        chosen = walk.heaps[INSIDE, random_bits(random) % walk.sizes[INSIDE]]
        near = neighbours[starts[chosen] : starts[chosen + 1]]
        if len(near):
            item = np.int64(near[random_bits(random) % len(near)])
            if walk.sides[item] == OUTSIDE:
                return item
    return walk.heaps[side, random_bits(random) % walk.sizes[side]]


@kernel
def _flip_cluster(walk: Walk, state: Exchanges, item: int, size: int) -> int:
    """Flip up to `size` connected items of one side, from `item` on. Returns how many."""
    starts, neighbours, weights = walk.neighbours
    frontier = state.frontier
    side = walk.sides[item]
    sign = 1 - 2 * side
    flipped = reached = 0
    while True:
        flip(walk, item)
        state.journal[flipped] = item
        flipped += 1
        if flipped == size:
            break
        for entry in range(starts[item], starts[item + 1]):
            other = neighbours[entry]
            if walk.sides[other] == side and weights[entry] > 0 and not state.is_reached[other]:
                state.is_reached[other] = True
                frontier[reached] = other
                reached += 1
        if reached == 0:
            break
        best = 0
        for place in range(1, reached):
            if sign * walk.keys[frontier[place]] > sign * walk.keys[frontier[best]]:
                best = place
        walk.operations[0] += 2 * reached
        item = frontier[best]
        reached -= 1
        frontier[best] = frontier[reached]
        state.is_reached[item] = False
    for other in frontier[:reached]:
        state.is_reached[other] = False
    return flipped


@kernel
def _swap_while_it_gains(walk: Walk, journal: np.ndarray, flipped: int, penalty: float) -> int:
    """Add the best item, and drop the worst. Returns the journal's new length."""
    while flipped < len(journal):
        value, excess = walk.value[0], total_excess(walk)
        if excess == 0 and walk.keys[walk.heaps[OUTSIDE, 0]] <= walk.keys[walk.heaps[INSIDE, 0]]:
            break
        for side in (OUTSIDE, INSIDE):
            journal[flipped] = best_to_flip(walk, side, penalty)
            flip(walk, journal[flipped])
            release(walk, journal[flipped])
            flipped += 1
        if walk.value[0] - value <= penalty * (total_excess(walk) - excess):
            break
    return flipped


@kernel
def _uniform(random: np.ndarray) -> float:
    return random_bits(random) * 2.0**-63
