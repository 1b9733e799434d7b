"""Tabu search by swaps, on non-negative integer distances.

Invariant: an item's key is its gain, which is below a quarter of the key type's range, plus its
state in the top two bits. In signed order the four states are

    free to leave  <  barred from entering  <  barred from leaving  <  free to enter

so the pass that updates the gains also finds the best item on each side, as the smallest and the
largest key. Flipping the sign bit swaps barred with free, and the same pass finds the best barred
items that way. Padding lanes are barred from leaving, at the highest gain, for ever.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit._native.simd import LANES, load, splat, store, widen
from mdpkit.solvers.maxsum.tabu.tenures import tenures

MOVES, VALUE, BEST_VALUE, BEST_MOVE = range(4)  # The entries of `counters`.
_WHEEL = (128, 16)  # More moves than the longest tenure, and room for all that one move releases.
_NO_SWAP = -(1 << 62)
_ENTERING, _LEAVING, _MASKS, _LABELS = range(4)  # The rows of `lists`.
_EFFORT_PER_LOOK = 16  # At a pair, in entries of a row. Next is the fixed effort of a move.
_EFFORT_PER_MOVE = 500


class IntegerWalk(NamedTuple):
    """A search's state."""

    keys: np.ndarray
    best_keys: np.ndarray
    expiry: np.ndarray  # For each barred item, the move that releases it.
    wheel: np.ndarray  # For each move, modulo its length: a count, then the items to release.
    lists: np.ndarray  # Scratch space for the candidates, and a label that copies share.
    counters: np.ndarray
    rng: np.ndarray


def start_walk(gains: np.ndarray, n: int, start: np.ndarray, seed: int) -> IntegerWalk:
    """A walk at the set `start`, with no item barred. Its padded `gains` become the keys."""
    quarter = 1 << (8 * gains.itemsize - 2)
    chosen_keys = gains[start] - quarter - quarter
    gains[:n] += quarter
    gains[start] = chosen_keys
    gains[n:] = quarter - 1
    return IntegerWalk(
        keys=gains,
        best_keys=gains.copy(),
        expiry=np.full(n, -1, np.int64),
        wheel=np.zeros(_WHEEL, np.int64),
        lists=np.tile(np.arange(len(gains) + 1), (4, 1)),
        counters=np.zeros(4, np.int64),
        rng=np.array([seed], np.uint64),
    )


def chosen_items(keys: np.ndarray) -> np.ndarray:
    """The items whose keys say that they are in the set."""
    return np.flatnonzero(keys & (1 << (8 * keys.itemsize - 2)) == 0)


@kernel
def _quarter(keys: np.ndarray) -> int:
    return 1 << (8 * keys.itemsize - 2)


@kernel
def _update(keys: np.ndarray, entered: np.ndarray, left: np.ndarray) -> tuple[int, int, int, int]:
    """Apply a swap's two rows. Returns the highest gain outside the set and the lowest inside,
    among free items and then among all."""
    quarter = _quarter(keys)
    sign = splat(-2 * quarter, keys)
    high = barred_high = sign
    low = barred_low = splat(2 * quarter - 1, keys)
    for k in range(0, len(keys), LANES):
        key = load(keys, k) + widen(load(entered, k), keys) - widen(load(left, k), keys)
        store(keys, k, key)
        high = simd.maximum(high, key)
        low = simd.minimum(low, key)
        barred_high = simd.maximum(barred_high, key ^ sign)
        barred_low = simd.minimum(barred_low, key ^ sign)
    top = simd.largest(high) - quarter
    bottom = simd.smallest(low) + 2 * quarter
    barred_top = simd.largest(barred_high) - quarter
    barred_bottom = simd.smallest(barred_low) + 2 * quarter
    return top, bottom, max(top, barred_top), min(bottom, barred_bottom)


@kernel
def _collect(
    keys: np.ndarray, flip: int, least: int, most: int, lists: np.ndarray, ins: int, outs: int
) -> tuple[int, int]:
    """List the free items, or with `flip` the barred ones, that could enter with a gain of at
    least `least` or leave with at most `most`. `ins` and `outs` are the lists' lengths."""
    quarter = _quarter(keys)
    high = splat(max(least, 0) + quarter, keys)
    low = splat(min(most, quarter - 2) - 2 * quarter, keys)
    sign = splat(flip, keys)
    hits = 0
    for k in range(0, len(keys), LANES):  # Branch-free: hits are rare, and hard to predict.
        key = load(keys, k) ^ sign
        mask = simd.at_least(key, high) | simd.at_least(low, key)
        lists[_MASKS, np.uint64(hits)] = k << LANES | mask
        hits += mask != 0
    for hit in range(hits):
        start = lists[_MASKS, hit] >> LANES
        mask = lists[_MASKS, hit] & ((1 << LANES) - 1)
        while mask:
            item = np.uint64(start + simd.lowest_bit(mask))
            mask &= mask - 1
            enters = (keys[item] ^ flip) >= 0
            lists[_ENTERING, np.uint64(ins)] = lists[_LEAVING, np.uint64(outs)] = item
            ins += enters
            outs += not enters
    return ins, outs


@kernel
def _are_copies(matrix: np.ndarray, lists: np.ndarray, first: int, second: int) -> bool:
    """Whether two items have the same row. Copies get one label, which spares a second look."""
    labels = lists[_LABELS]
    if labels[first] != labels[second] and matrix[first, second] == 0:
        differs = False
        for k in range(matrix.shape[1]):
            differs |= matrix[first, k] != matrix[second, k]
        if not differs:
            labels[first] = labels[second] = min(labels[first], labels[second])
    return labels[first] == labels[second]


@kernel
def _drop_copies(
    matrix: np.ndarray, keys: np.ndarray, lists: np.ndarray, outs: int, original: int
) -> int:
    """Take the copies of `original` off the list of leaving items, and return its length."""
    kept = 0
    for place in range(outs):
        item = lists[_LEAVING, place]
        lists[_LEAVING, kept] = item
        kept += keys[item] != keys[original] or not _are_copies(matrix, lists, item, original)
    return kept


@kernel
def _pack_swap(change: int, leaving: int, entering: int, salt: int) -> int:
    """One number, which orders swaps by their change. The `salt` makes ties fall at random."""
    return change << 32 | ((leaving << 16 | entering) ^ salt) & 0xFFFFFFFF


@kernel
def _unpack_swap(swap: int, salt: int) -> tuple[int, int, int]:
    """The change, the leaving item and the entering one."""
    return _change_of(swap), (swap ^ salt) >> 16 & 0xFFFF, (swap ^ salt) & 0xFFFF


@kernel
def _change_of(swap: int) -> int:
    return swap >> 32


@kernel
def _best_swap(
    matrix: np.ndarray,
    keys: np.ndarray,
    lists: np.ndarray,
    ins: int,
    outs: int,
    salt: int,
    best: int,
) -> tuple[int, int]:
    """The best of `best` and the listed swaps, and the count of pairs read.

    Leaving items are tried from the lowest gain up, and each try shortens the list of entering
    items, so most pairs need no look.
    """
    gain_bits = _quarter(keys) - 1
    looks = 0
    tried = tried_cost = -1
    while outs and ins:
        lowest = 1 << 62  # Packed as gain << 16 | salted place.
        for place in range(outs):
            gain = keys[np.uint64(lists[_LEAVING, place])] & gain_bits
            lowest = min(lowest, gain << 16 | place ^ (salt >> 47))
        place = (lowest ^ (salt >> 47)) & 0xFFFF
        cost = lowest >> 16
        leaving = lists[_LEAVING, place]
        outs -= 1
        lists[_LEAVING, place] = lists[_LEAVING, outs]
        looks += outs
        if cost == tried_cost and _are_copies(matrix, lists, leaving, tried):
            outs = _drop_copies(matrix, keys, lists, outs, tried)
            continue  # Copies have the same swaps, and trying each would cost m times n.
        tried, tried_cost = leaving, cost

        kept = 0
        for place in range(ins):
            entering = lists[_ENTERING, place]
            lists[_ENTERING, np.uint64(kept)] = entering
            kept += (keys[np.uint64(entering)] & gain_bits) - cost > _change_of(best)
        ins = kept
        looks += ins
        for place in range(ins):
            entering = lists[_ENTERING, place]
            change = (keys[np.uint64(entering)] & gain_bits) - cost
            change -= matrix[np.uint64(leaving), np.uint64(entering)]
            best = max(best, _pack_swap(change, leaving, entering, salt))
    return best, looks


@kernel
def _bar(walk: IntegerWalk, item: int, until: int) -> None:
    slot = walk.wheel[until % _WHEEL[0]]
    walk.expiry[item] = until
    slot[0] += 1
    slot[slot[0]] = item


@kernel
def _release(walk: IntegerWalk, move: int) -> None:
    slot = walk.wheel[move % _WHEEL[0]]
    for k in range(slot[0]):
        item = slot[k + 1]
        if walk.expiry[item] == move:  # Otherwise it has moved again since, by aspiration.
            walk.keys[item] ^= -2 * _quarter(walk.keys)
            walk.expiry[item] = -1
    slot[0] = 0


@kernel
def search(
    matrix: np.ndarray,
    m: int,
    window: int,
    walk: IntegerWalk,
    tenure_scale: float,
    last_move: int,
    effort: int,
) -> None:
    """Move until `last_move`, or until about `effort` entries are read. `window` is the largest
    distance: no item farther than that from the best on its side can be in the best swap."""
    n = len(matrix)
    keys = walk.keys
    lists = walk.lists
    counters = walk.counters
    quarter = _quarter(keys)
    move = counters[MOVES]
    value = counters[VALUE]
    top, bottom, any_top, any_bottom = _update(keys, matrix[0], matrix[0])
    while move < last_move and effort > 0:
        salt = random_bits(walk.rng)
        ins, outs = _collect(keys, 0, top - window, bottom + window, lists, 0, 0)
        swap, looks = _best_swap(matrix, keys, lists, ins, outs, salt, _NO_SWAP)

        # Aspiration: a barred item may move if that beats the best of this search.
        to_beat = max(counters[BEST_VALUE] - value, _change_of(swap))
        if any_top - any_bottom > to_beat:
            least = max(any_bottom + to_beat + 1, any_top - window)
            most = min(any_top - to_beat - 1, any_bottom + window)
            ins, outs = _collect(keys, 0, least, most, lists, 0, 0)
            ins, outs = _collect(keys, -2 * quarter, least, most, lists, ins, outs)
            threshold = _pack_swap(to_beat, 0, 0, -1)  # The highest of that change.
            aspiring, more_looks = _best_swap(matrix, keys, lists, ins, outs, salt, threshold)
            swap = aspiring if aspiring > threshold else swap
            looks += more_looks

        change, leaving, entering = _unpack_swap(swap, salt)
        keys[leaving] = (keys[leaving] & (quarter - 1)) - quarter
        keys[entering] &= quarter - 1
        dropped_for, added_for = tenures(move, n, m, tenure_scale, salt >> 32)
        _bar(walk, leaving, move + dropped_for)
        _bar(walk, entering, move + added_for)
        _release(walk, move)
        top, bottom, any_top, any_bottom = _update(keys, matrix[entering], matrix[leaving])

        move += 1
        value += change
        effort -= n + _EFFORT_PER_LOOK * looks + _EFFORT_PER_MOVE
        if value > counters[BEST_VALUE]:
            counters[BEST_VALUE] = value
            counters[BEST_MOVE] = move
            for k in range(0, len(keys), LANES):
                store(walk.best_keys, k, load(keys, k))
    counters[MOVES] = move
    counters[VALUE] = value
