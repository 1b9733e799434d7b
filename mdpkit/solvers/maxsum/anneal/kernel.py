"""Metropolis sweeps of single flips, with the set's size held near m by a penalty.

Invariant: gains[i] is i's linear term plus its distances to the items in the set, and signs[i] is
-1 for an item in the set and 0 otherwise. With k items in, the search maximises

    objective - price * (k - m) - stiffness / 2 * (k - m)^2

and the price follows the size, so that k stays around m. Padding lanes have a hopeless gain.
"""

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit._native.simd import LANES, load, splat, store, widen

SWEEPS, FLIPS, EXCESS, VALUE, BEST_VALUE, PRICE = range(6)  # The entries of `counters`.
_SWEEPS_PER_TEMPERATURE = 16
_PRICE_RESPONSE = 0.2


@kernel
def _flip(gains: np.ndarray, row: np.ndarray, enters: bool) -> None:
    direction = splat(1 if enters else -1, gains)
    for k in range(0, len(gains), LANES):
        store(gains, k, load(gains, k) + widen(load(row, k), gains) * direction)


@kernel
def _accepted(gains: np.ndarray, signs: np.ndarray, luck: np.ndarray, k: int, price: int) -> int:
    """The Metropolis test for 32 items at once. x ^ -1 is -x, to within one unit."""
    change = (load(gains, k) - splat(price, gains)) ^ load(signs, k)
    return simd.at_least(change, load(luck, k))


@kernel
def sweep(
    matrix: np.ndarray,
    gains: np.ndarray,
    signs: np.ndarray,
    best_signs: np.ndarray,
    log_uniforms: np.ndarray,
    thresholds: np.ndarray,
    counters: np.ndarray,
    rng: np.ndarray,
    hot: float,
    cold: float,
    stiffness: float,
    sweeps: int,
    effort: int,
) -> None:
    """Cool linearly from `hot` to `cold` over `sweeps`, pausing once about `effort` entries are
    read. Each sweep draws its random numbers as a random window of the table `log_uniforms`."""
    done, excess, value = int(counters[SWEEPS]), int(counters[EXCESS]), int(counters[VALUE])
    flips, best_value, price = 0, int(counters[BEST_VALUE]), counters[PRICE]
    width, first = len(gains), done
    while done < sweeps and (flips + done - first) * (width + 500) < effort:
        if done % _SWEEPS_PER_TEMPERATURE == 0:
            temperature = np.float32(hot + (cold - hot) * done / sweeps)
            for k in range(len(thresholds)):
                thresholds[k] = np.int32(temperature * log_uniforms[k] + np.float32(stiffness / 2))
        luck = thresholds[random_bits(rng) % (len(thresholds) - width) :]
        asked = int(price + stiffness * excess)
        for k in range(0, width, LANES):
            mask = _accepted(gains, signs, luck, k, asked)
            while mask:
                lane = simd.lowest_bit(mask)
                if k + lane >= len(matrix):  # A price that has wrapped can tempt the padding.
                    break
                item = np.uint64(k + lane)
                step = 2 * signs[item] + 1
                value, excess, flips = value + step * gains[item], excess + step, flips + 1
                signs[item] = ~signs[item]
                _flip(gains, matrix[item], step > 0)
                if (excess == 0) & (value > best_value):
                    best_value = value
                    for j in range(0, width, LANES):
                        store(best_signs, j, load(signs, j))
                asked = int(price + stiffness * excess)
                mask = _accepted(gains, signs, luck, k, asked) & (-2 << lane)
        price += _PRICE_RESPONSE * stiffness * excess
        done += 1
    counters[SWEEPS], counters[EXCESS], counters[VALUE] = done, excess, value
    counters[FLIPS], counters[BEST_VALUE], counters[PRICE] = (
        counters[FLIPS] + flips,
        best_value,
        price,
    )


@kernel
def sums_to(
    distances: np.ndarray, rows: np.ndarray, columns: np.ndarray, origin: float, out: np.ndarray
) -> None:
    """Add to out[k] the distances from rows[k] to `columns`, each measured from `origin`."""
    for k in range(len(rows)):
        row, total = distances[rows[k]], 0.0
        for column in columns:
            total += row[np.uint64(column)] - origin
        out[k] += total
