"""Metropolis sweeps of single flips, with the set's size held near m by a penalty.

Invariant: gains[i] is i's linear term plus its distances to the items in the set, and signs[i] is
-1 for an item in the set and 0 otherwise. With k items in, the search maximises

    objective - price * (k - m) - stiffness / 2 * (k - m)^2

and the price follows the size, so that k stays around m. Padding lanes have a gain too low to enter.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit._native.rows import aligned_zeros
from mdpkit._native.simd import LANES, load, splat, store, widen
from mdpkit.solvers.engine.work import Step, Work

SWEEPS, EXCESS, VALUE, BEST_VALUE, PRICE = range(5)  # The entries of `Chain.counters`.
_START_TEMPERATURE = 0.32  # In units of the field, as are the next two.
_END_TEMPERATURE = 0.075
_STIFFNESS = 0.015
_SWEEPS_PER_TEMPERATURE = 16
_PRICE_RESPONSE = 0.2
_SPARE_UNIFORMS = 2048
ENTRIES_PER_STEP = 1 << 28  # Of the matrix. Vectors read so many in a few milliseconds.
_NO_VALUE = -(2.0**60)


class Chain(NamedTuple):
    """An annealing's state."""

    gains: np.ndarray
    signs: np.ndarray
    best_signs: np.ndarray
    log_uniforms: np.ndarray  # Each sweep draws its random numbers as a random window of these.
    thresholds: np.ndarray  # The same, times the temperature.
    counters: np.ndarray
    rng: np.ndarray


def anneal(
    matrix: np.ndarray,
    field: float,
    start_gains: np.ndarray,
    start: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> Work[np.ndarray]:
    """Sweep from the set `start`. Returns the best set of its size that was met."""
    n, width = matrix.shape
    gains, signs = aligned_zeros((2, width), start_gains.dtype)
    gains[:n] = start_gains
    gains[n:] = np.iinfo(gains.dtype).min * 0.7
    signs[start] = -1
    counters = np.zeros(5)
    counters[BEST_VALUE] = _NO_VALUE
    chain = Chain(
        gains=gains,
        signs=signs,
        best_signs=signs.copy(),
        log_uniforms=-rng.standard_exponential(width + _SPARE_UNIFORMS, np.float32),
        thresholds=np.zeros(width + _SPARE_UNIFORMS, gains.dtype),
        counters=counters,
        rng=rng.integers(1 << 62, size=1, dtype=np.uint64),
    )
    while (done := int(counters[SWEEPS])) < sweeps:
        _sweep(matrix, chain, field, sweeps)
        yield Step.of_moves(int(counters[SWEEPS]) - done)
    if counters[BEST_VALUE] == _NO_VALUE:  # The size never was right: repair the last state.
        return np.lexsort((-gains[:n], signs[:n]))[: len(start)]
    return np.flatnonzero(chain.best_signs[:n])


@kernel
def flip(gains: np.ndarray, row: np.ndarray, enters: bool) -> None:
    """Add `row` to the gains, or subtract it."""
    direction = splat(1 if enters else -1, gains)
    for k in range(0, len(gains), LANES):
        store(gains, k, load(gains, k) + widen(load(row, k), gains) * direction)


@kernel
def _accepted(gains: np.ndarray, signs: np.ndarray, luck: np.ndarray, k: int, price: int) -> int:
    """The Metropolis test for 32 items at once. x ^ -1 is -x, to within one unit."""
    change = (load(gains, k) - splat(price, gains)) ^ load(signs, k)
    return simd.at_least(change, load(luck, k))


@kernel
def _sweep(matrix: np.ndarray, chain: Chain, field: float, sweeps: int) -> None:
    """Cool linearly over `sweeps`, and pause after a step's work."""
    gains, signs, best_signs, log_uniforms, thresholds, counters, rng = chain
    stiffness = _STIFFNESS * field
    hot = _START_TEMPERATURE * field
    cold = _END_TEMPERATURE * field
    first = done = int(counters[SWEEPS])
    excess = int(counters[EXCESS])
    value = int(counters[VALUE])
    best_value = int(counters[BEST_VALUE])
    price = counters[PRICE]
    width = len(gains)
    flips = 0
    while done < sweeps and (flips + done - first) * (width + 500) < ENTRIES_PER_STEP:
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
                value += step * gains[item]
                excess += step
                flips += 1
                signs[item] = ~signs[item]
                flip(gains, matrix[item], step > 0)
                if (excess == 0) & (value > best_value):
                    best_value = value
                    for j in range(0, width, LANES):
                        store(best_signs, j, load(signs, j))
                asked = int(price + stiffness * excess)
                mask = _accepted(gains, signs, luck, k, asked) & (-2 << lane)
        price += _PRICE_RESPONSE * stiffness * excess
        done += 1
    counters[SWEEPS] = done
    counters[EXCESS] = excess
    counters[VALUE] = value
    counters[BEST_VALUE] = best_value
    counters[PRICE] = price
