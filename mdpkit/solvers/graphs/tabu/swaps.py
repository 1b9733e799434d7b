"""The plain search: keep m items, and swap until none conflict.

A move adds the item with the fewest conflicts, picks a conflicting pair at random, and drops the
worse of the two. Ties go to the item that was flipped longest ago, which finds the hard sets ten
times sooner than random ties do. Kernels here see the graph as rows of uint32, so that a word
fills one vector.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit._native.simd import (
    LANES,
    at_least,
    count_bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    smallest,
    splat,
    store,
)
from mdpkit.solvers.graphs.bitsets import spread

OPEN = -32768  # In a mask: the item may be picked.
BARRED = 32767
_ITEM_BITS = 20
TABU_SLOTS = 128  # A power of two, well above any tenure in flips.
SIZE, CONFLICTING_PAIRS, FLIPS = range(3)  # Positions in `SearchState.counters`.


class SearchState(NamedTuple):
    """A set of items, which may conflict. Arrays by item are padded to whole words."""

    conflicts: np.ndarray  # int16 by item: how many chosen items it conflicts with.
    add_mask: np.ndarray  # int16 by item: OPEN if it may be added now, else BARRED.
    drop_mask: np.ndarray  # The same for dropping.
    is_chosen: np.ndarray
    is_usable: np.ndarray
    chosen_bits: np.ndarray  # uint32, like a row of the graph.
    flipped_at: np.ndarray  # By item: the number of its last flip, or a random negative one.
    releases: np.ndarray  # By flip, modulo TABU_SLOTS: the item whose tenure ends then, or -1.
    counters: np.ndarray
    ties: np.ndarray  # Scratch: a bit mask for each vector.
    random: np.ndarray


class Tenures(NamedTuple):
    """How many flips an item is left alone: `least`, plus a random number below `spread`."""

    least_out: int = 1
    spread_out: int = 6
    least_in: int = 1
    spread_in: int = 1
    random_period: int = 200  # One addition in so many is of a random item.


@kernel
def below(bits: int, limit: int) -> int:
    """A number from 0 to `limit` - 1, out of the lowest 20 random bits."""
    return ((bits & 0xFFFFF) * limit) >> 20


@kernel
def pick_least(keys: np.ndarray, mask: np.ndarray, flipped_at: np.ndarray, tolerance: int) -> int:
    """The oldest open item whose key is within `tolerance` of the least. -1 if none is open."""
    parts = len(keys) // LANES
    lanes = splat(BARRED, keys)
    for part in range(parts):
        lanes = minimum(lanes, maximum(load(keys, part * LANES), load(mask, part * LANES)))
    least = smallest(lanes)
    if least == BARRED:
        return -1

    lanes = splat(least + tolerance, keys)
    oldest = 1 << 62  # The flip's number, and below it the item.
    for start in range(0, len(keys), 2 * LANES):
        middle = start + LANES
        tied = at_least(lanes, maximum(load(keys, start), load(mask, start)))
        tied |= at_least(lanes, maximum(load(keys, middle), load(mask, middle))) << LANES
        while tied:
            item = start + lowest_bit(tied)
            tied &= tied - 1
            oldest = min(oldest, (flipped_at[np.uint64(item)] << _ITEM_BITS) + item)
    return oldest & ((1 << _ITEM_BITS) - 1)


@kernel
def _pick_at_random(masks: np.ndarray, bits: int) -> int:
    """One of the set bits, or -1."""
    count = 0
    for part in range(len(masks)):
        count += count_bits(masks[part])
    if count == 0:
        return -1
    rank = below(bits, count)
    part = 0
    while rank >= count_bits(masks[part]):
        rank -= count_bits(masks[part])
        part += 1
    rest = masks[part]
    for _ in range(rank):
        rest &= rest - 1
    return part * LANES + lowest_bit(rest)


@kernel
def pick_open(mask: np.ndarray, ties: np.ndarray, bits: int) -> int:
    """A random open item, or -1."""
    for part in range(len(ties)):
        ties[part] = at_least(splat(OPEN, mask), load(mask, part * LANES))
    return _pick_at_random(ties, bits)


@kernel
def pick_conflict(graph: np.ndarray, state: SearchState, bits: int) -> tuple[int, int]:
    """Two chosen items that conflict, at random. There must be some."""
    ties = state.ties
    chosen = state.chosen_bits
    one = splat(1, state.conflicts)
    for part in range(len(ties)):
        ties[part] = at_least(load(state.conflicts, part * LANES), one) & chosen[part]
    first = _pick_at_random(ties, bits)
    for part in range(len(ties)):
        ties[part] = graph[first, part] & chosen[part]
    return first, _pick_at_random(ties, bits >> 20)


@kernel
def worse_of(state: SearchState, badness: np.ndarray, first: int, second: int) -> int:
    """The one that is not tabu, or else has more badness, or else is older."""
    if state.drop_mask[first] != state.drop_mask[second]:
        return first if state.drop_mask[first] == OPEN else second
    if badness[first] != badness[second]:
        return first if badness[first] > badness[second] else second
    return first if state.flipped_at[first] < state.flipped_at[second] else second


@kernel
def flip(graph: np.ndarray, state: SearchState, item: int) -> None:
    """Add or drop `item`, and bar it from flipping back."""
    conflicts = state.conflicts
    sign = -1 if state.is_chosen[item] else 1
    state.is_chosen[item] = sign > 0
    state.chosen_bits[item >> 5] ^= 1 << (item & 31)
    state.flipped_at[item] = state.counters[FLIPS]
    state.add_mask[item] = BARRED
    state.drop_mask[item] = BARRED
    state.counters[SIZE] += sign
    state.counters[CONFLICTING_PAIRS] += sign * conflicts[item]
    factor = splat(sign, conflicts)
    row = graph[item]
    for part in range(len(row)):
        start = part * LANES
        store(conflicts, start, load(conflicts, start) + factor * spread(row[part], conflicts))


@kernel
def release(state: SearchState, item: int) -> None:
    if state.is_chosen[item]:
        state.drop_mask[item] = OPEN
    elif state.is_usable[item]:
        state.add_mask[item] = OPEN


@kernel
def end_flip(state: SearchState, item: int, tenures: Tenures, bits: int) -> None:
    """Give `item`, unless it is -1, a tenure. Release the item whose tenure is over."""
    releases = state.releases
    state.counters[FLIPS] += 1
    now = state.counters[FLIPS] & (TABU_SLOTS - 1)
    if item >= 0:
        if state.is_chosen[item]:
            slot = now + tenures.least_in + below(bits, tenures.spread_in)
        else:
            slot = now + tenures.least_out + below(bits, tenures.spread_out)
        while releases[slot & (TABU_SLOTS - 1)] >= 0:
            slot += 1
        releases[slot & (TABU_SLOTS - 1)] = item
    if releases[now] >= 0:
        release(state, releases[now])
        releases[now] = -1


@kernel
def swap_until_independent(
    graph: np.ndarray, state: SearchState, m: int, tenures: Tenures, last_flip: int
) -> bool:
    """Whether m items without a conflict were reached by flip number `last_flip`."""
    counters = state.counters
    while counters[SIZE] != m or counters[CONFLICTING_PAIRS] > 0:
        if counters[FLIPS] >= last_flip:
            return False
        bits = random_bits(state.random)
        if counters[SIZE] <= m:
            if below(bits >> 20, tenures.random_period) == 0:
                item = pick_open(state.add_mask, state.ties, bits)
            else:
                item = pick_least(state.conflicts, state.add_mask, state.flipped_at, 0)
        elif counters[CONFLICTING_PAIRS] > 0:
            first, second = pick_conflict(graph, state, bits)
            item = worse_of(state, state.conflicts, first, second)
        else:
            item = pick_open(state.drop_mask, state.ties, bits)
        if item >= 0:
            flip(graph, state, item)
        end_flip(state, item, tenures, bits >> 43)
    return True


@kernel
def move_to(graph: np.ndarray, state: SearchState, is_wanted: np.ndarray) -> None:
    """Make the set the usable items among the wanted, with none of them tabu."""
    for item in range(len(graph)):
        if state.is_chosen[item] != (is_wanted[item] and state.is_usable[item]):
            flip(graph, state, item)
        state.add_mask[item] = BARRED
        release(state, item)
    for slot in range(TABU_SLOTS):
        state.releases[slot] = -1


@kernel
def count_new_conflicts(state: SearchState, pairs: np.ndarray) -> None:
    """Update the counts for `pairs`, which have just joined the graph."""
    for pair in range(len(pairs)):
        first = pairs[pair, 0]
        second = pairs[pair, 1]
        state.conflicts[first] += state.is_chosen[second]
        state.conflicts[second] += state.is_chosen[first]
        state.counters[CONFLICTING_PAIRS] += state.is_chosen[first] and state.is_chosen[second]
