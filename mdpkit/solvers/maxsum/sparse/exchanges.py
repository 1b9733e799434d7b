"""A search whose move exchanges a whole community.

A move grows a cluster from a random item, always by the neighbour that gains most, and takes it into
the set or out of it. The best items of the other side then restore the size, and swaps follow for as
long as they gain. The whole is kept or undone by Metropolis's rule.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64, uint32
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

_LARGEST_CLUSTER = 40
_MOST_SHORTFALL = 2  # In temperatures. A cluster that is further behind its rival is not tried,
_LONG_SHOTS = 0.1  # but for this share: the rest of a rival's community may be far cheaper.
_LEAVING_SHARE = 0.3  # Of the clusters.
_FAR_SHARE = 0.5  # Of the entering clusters: the others start next to the set.
_PENALTY_INCREASE = 1.02
_PENALTY_DECREASE = 0.99
_MAX_PENALTY = 2.0**62
_TAKEN = -(1 << 62)
JOURNAL_LENGTH = 1000


class Exchanges(NamedTuple):
    """A search's state, beside its Walk."""

    random: np.ndarray
    penalty: np.ndarray  # One number, for each unit of the rows' excess.
    best: np.ndarray  # The best feasible set.
    best_value: np.ndarray  # One number.
    journal: np.ndarray  # The items that this move has flipped.
    frontier: np.ndarray  # The neighbours of its cluster.
    gains: np.ndarray  # What each of those would gain.
    places: np.ndarray  # Each item's, in the frontier, or -1.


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
        if walk.sizes[OUTSIDE] == 0:  # Fixing has left just this set.
            return moves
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

    size, gain = _cluster(walk, state, _seed(walk, state.random, side), min(size, largest))
    # Most clusters are far behind the first item that would make way for them.
    rival = (1 - 2 * side) * float(walk.keys[walk.heaps[1 - side, 0]])
    is_behind = excess == 0 and gain - size * rival < -_MOST_SHORTFALL * temperature
    if is_behind and _uniform(state.random) >= _LONG_SHOTS:
        return
    for item in journal[:size]:
        flip(walk, item)
    for place in range(size, 2 * size):
        journal[place] = best_to_flip(walk, 1 - side, penalty)
        flip(walk, journal[place])
    for item in journal[: 2 * size]:
        release(walk, item)
    flipped = _swap_while_it_gains(walk, journal, 2 * size, penalty)

    change = walk.value[0] - value - penalty * (total_excess(walk) - excess)
    if change < temperature * np.log(_uniform(state.random)):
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
            item = int64(near[random_bits(random) % len(near)])
            if walk.sides[item] == OUTSIDE:
                return item
    return int64(walk.heaps[side, random_bits(random) % walk.sizes[side]])


@kernel
def _cluster(walk: Walk, state: Exchanges, item: int, size: int) -> tuple[int, int]:
    """List up to `size` connected items of one side in the journal, from `item` on.

    Returns how many, and what flipping them would gain.
    """
    starts, neighbours, weights = walk.neighbours
    frontier, places, gains = state.frontier, state.places, state.gains
    side = walk.sides[item]
    sign = 1 - 2 * side
    frontier[0], gains[0], places[item] = item, sign * walk.keys[item], 0
    reached, taken, total, best = 1, 0, 0, 0
    while True:
        item = frontier[best]
        state.journal[taken] = item
        total += gains[best]
        gains[best] = _TAKEN
        taken += 1
        if taken == size:
            break
        for entry in range(starts[item], starts[item + 1]):
            other = neighbours[entry]
            if walk.sides[other] == side:
                if places[other] < 0:
                    frontier[reached], gains[reached] = other, sign * walk.keys[other]
                    places[other] = reached
                    reached += 1
                gains[uint32(places[other])] += weights[entry]
        walk.operations[0] += 5 * int64(starts[item + 1] - starts[item]) + reached
        if reached == taken:
            break
        most = _TAKEN
        for place in range(reached):
            if gains[place] > most:
                best, most = place, gains[place]
    for other in frontier[:reached]:
        places[other] = -1
    walk.operations[0] += 100
    return taken, total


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
