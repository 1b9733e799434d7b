"""Tabu search by swaps, on non-negative integer distances.

Invariant: an item's key is its gain, which is below a quarter of the key type's range, plus its
state in the top two bits. In signed order the four states are

    free to leave  <  barred from entering  <  barred from leaving  <  free to enter

so the pass that updates the gains also finds the best item on each side, as the smallest and the
largest key. Flipping the sign bit swaps barred with free, and the same pass finds the best barred
items that way. Padding lanes are barred from leaving, at the highest gain, for ever.
"""

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit._native.simd import LANES, load, splat, store, widen

MOVES, VALUE, BEST_VALUE, BEST_MOVE = range(4)  # The entries of `counters`.
WHEEL = (128, 16)  # For each move modulo 128: a count, then the items that it releases.

_TENURES = np.array([1, 2, 1, 4, 1, 2, 1, 8, 1, 2, 1, 4, 1, 2, 1]) * 15
_NO_SWAP = -(1 << 62)


@kernel
def quarter(keys: np.ndarray) -> int:
    return 1 << (8 * keys.itemsize - 2)


@kernel
def _update(keys: np.ndarray, entered: np.ndarray, left: np.ndarray) -> tuple[int, int, int, int]:
    """Apply a swap's two rows. Returns the highest gain outside the set and the lowest inside,
    among free items and then among all."""
    q = quarter(keys)
    sign = splat(-2 * q, keys)
    high, low = splat(-2 * q, keys), splat(2 * q - 1, keys)
    barred_high, barred_low = high, low
    for k in range(0, len(keys), LANES):
        key = load(keys, k) + widen(load(entered, k), keys) - widen(load(left, k), keys)
        store(keys, k, key)
        high, low = simd.maximum(high, key), simd.minimum(low, key)
        barred_high = simd.maximum(barred_high, key ^ sign)
        barred_low = simd.minimum(barred_low, key ^ sign)
    top, bottom = simd.largest(high) - q, simd.smallest(low) + 2 * q
    any_top, any_bottom = simd.largest(barred_high) - q, simd.smallest(barred_low) + 2 * q
    return top, bottom, max(top, any_top), min(bottom, any_bottom)


@kernel
def _collect(
    keys: np.ndarray, flip: int, least: int, most: int, lists: np.ndarray, ins: int, outs: int
) -> tuple[int, int]:
    """Append the free items (or with `flip`, the barred ones) that could enter with a gain of at
    least `least` to lists[0], and those that could leave with at most `most` to lists[1]."""
    q = quarter(keys)
    high, low = splat(max(least, 0) + q, keys), splat(min(most, q - 2) - 2 * q, keys)
    sign, hits = splat(flip, keys), 0
    for k in range(0, len(keys), LANES):  # Branch-free: hits are rare, and hard to predict.
        key = load(keys, k) ^ sign
        mask = simd.at_least(key, high) | simd.at_least(low, key)
        lists[2, np.uint64(hits)] = k << LANES | mask
        hits += mask != 0
    for hit in range(hits):
        start, mask = lists[2, hit] >> LANES, lists[2, hit] & ((1 << LANES) - 1)
        while mask:
            item = np.uint64(start + simd.lowest_bit(mask))
            mask &= mask - 1
            enters = (keys[item] ^ flip) >= 0
            lists[0, np.uint64(ins)] = lists[1, np.uint64(outs)] = item
            ins, outs = ins + enters, outs + (not enters)
    return ins, outs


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

    A swap is packed as change << 32 | leaving << 16 | entering, with the low half salted so that
    ties fall at random. Leaving items are tried from the lowest gain up, and each try shortens
    the list of entering items, so most pairs need no look.
    """
    gain, looks = quarter(keys) - 1, 0
    while outs and ins:
        lowest = 1 << 62
        for b in range(outs):
            lowest = min(lowest, (keys[np.uint64(lists[1, b])] & gain) << 16 | b ^ (salt >> 47))
        b, cost = (lowest ^ (salt >> 47)) & 0xFFFF, lowest >> 16
        leaving = lists[1, b]
        outs -= 1
        lists[1, b] = lists[1, outs]
        hopeful = 0
        for a in range(ins):
            entering = lists[0, a]
            lists[0, np.uint64(hopeful)] = entering
            hopeful += (keys[np.uint64(entering)] & gain) - cost > best >> 32
        ins, looks = hopeful, looks + hopeful + outs
        for a in range(ins):
            entering = lists[0, a]
            change = (keys[np.uint64(entering)] & gain) - cost
            change -= matrix[np.uint64(leaving), np.uint64(entering)]
            best = max(best, change << 32 | ((leaving << 16 | entering) ^ salt) & 0xFFFFFFFF)
    return best, looks


@kernel
def _bar(expiry: np.ndarray, wheel: np.ndarray, item: int, until: int) -> None:
    slot = until % len(wheel)
    expiry[item] = until
    wheel[slot, 0] += 1
    wheel[slot, wheel[slot, 0]] = item


@kernel
def _release(keys: np.ndarray, expiry: np.ndarray, wheel: np.ndarray, move: int) -> None:
    slot = move % len(wheel)
    for k in range(wheel[slot, 0]):
        item = wheel[slot, k + 1]
        if expiry[item] == move:  # Otherwise it has moved again since, by aspiration.
            keys[item] ^= -2 * quarter(keys)
            expiry[item] = -1
    wheel[slot, 0] = 0


@kernel
def _tenure(published: float, side: int, bits: int) -> int:
    """Scaled down, with random rounding, where the side has too few items to spare so many."""
    if side >= 160:
        return int(published)
    return min(side - 1, int(published * side / 160 + (bits & 0xFF) / 128))


@kernel
def search(
    matrix: np.ndarray,
    m: int,
    window: int,
    keys: np.ndarray,
    best_keys: np.ndarray,
    expiry: np.ndarray,
    wheel: np.ndarray,
    lists: np.ndarray,
    counters: np.ndarray,
    rng: np.ndarray,
    last_move: int,
    effort: int,
) -> None:
    """Move until `last_move`, or until about `effort` entries are read. `window` is the largest
    distance: no item farther than that from the best on its side can be in the best swap."""
    n, q = len(matrix), quarter(keys)
    move, value = counters[MOVES], counters[VALUE]
    top, bottom, any_top, any_bottom = _update(keys, matrix[0], matrix[0])
    while move < last_move and effort > 0:
        salt = random_bits(rng)
        ins, outs = _collect(keys, 0, top - window, bottom + window, lists, 0, 0)
        swap, looks = _best_swap(matrix, keys, lists, ins, outs, salt, _NO_SWAP)

        # Aspiration: a barred item may move if that beats the best of this search.
        beat = max(counters[BEST_VALUE] - value, swap >> 32)
        if any_top - any_bottom > beat:
            least = max(any_bottom + beat + 1, any_top - window)
            most = min(any_top - beat - 1, any_bottom + window)
            ins, outs = _collect(keys, 0, least, most, lists, 0, 0)
            ins, outs = _collect(keys, -2 * q, least, most, lists, ins, outs)
            bar = beat << 32 | 0xFFFFFFFF
            aspiring, more = _best_swap(matrix, keys, lists, ins, outs, salt, bar)
            swap, looks = aspiring if aspiring > bar else swap, looks + more

        leaving, entering = (swap ^ salt) >> 16 & 0xFFFF, (swap ^ salt) & 0xFFFF
        keys[leaving] = (keys[leaving] & (q - 1)) - q
        keys[entering] &= q - 1
        tenure = _TENURES[move // 100 % len(_TENURES)]
        _bar(expiry, wheel, leaving, move + _tenure(tenure, n - m, salt >> 32))
        _bar(expiry, wheel, entering, move + _tenure(0.7 * tenure, m, salt >> 40))
        _release(keys, expiry, wheel, move)
        top, bottom, any_top, any_bottom = _update(keys, matrix[entering], matrix[leaving])

        move, value, effort = move + 1, value + (swap >> 32), effort - n - 16 * looks - 500
        if value > counters[BEST_VALUE]:
            counters[BEST_VALUE], counters[BEST_MOVE] = value, move
            for k in range(0, len(keys), LANES):
                store(best_keys, k, load(keys, k))
    counters[MOVES], counters[VALUE] = move, value
