"""Simulated bifurcation, after Goto and others (Science Advances 7(6), 2021), for a set of m items.

Each item is a particle between walls at -1 (out of the set) and 1 (in it). Its gain pushes it, and
a spring that weakens over time pulls it to the middle. It counts as half chosen between two
thresholds, so only the items that cross one change the gains. All items move at once: their rows
can be read side by side, at a third of the cost of single flips.
"""

from typing import Any, NamedTuple

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.rows import add_rows, aligned_zeros
from mdpkit._native.simd import LANES, load, splat, store, widen
from mdpkit._support.arrays import highest
from mdpkit.solvers.engine.work import Step, Work

_START_SPRING, _END_SPRING = 0.8, 0.25  # The pull to the middle, which acts as a temperature.
_START_PUSH, _END_PUSH = 0.405, 0.52  # The force of a gain of one field.
_INERTIA = 1.015  # The share of its velocity that a particle keeps. The walls take the excess.
_THRESHOLD = 0.45
_PROBE = 0.15  # The shift of all positions by which the size's response is measured.
_LARGEST_SHIFT = 0.3
_STIFFNESS = 0.02  # Of the penalty on the size, in units of the field.
_PRICE_RESPONSE = 0.1
_QUENCH = 0.1  # The last share of the steps, in which the spring fades away.
_MOST_CROSSINGS = 0.3  # Per item and step. More is an oscillation, which leads nowhere.
_PADDING_GAIN = -1e9
_TIE_BREAK = 1e-3  # Among the particles at a wall, the gains decide.
_ENTRIES_PER_CALL = 1 << 28  # Of the matrix. Vectors read so many in a few milliseconds.
_EFFORT_PER_STEP = 20  # In rows: what moving the particles costs.


def anneal(
    matrix: np.ndarray,
    field: float,
    start_gains: np.ndarray,
    start: np.ndarray,
    steps: int,
    rng: np.random.Generator,
) -> Work[np.ndarray]:
    """Move from the set `start`. Returns the last set, of the same size."""
    n, width = matrix.shape
    particles = _particles(matrix, start_gains / field, start, rng)
    done = 0
    rows_left = int(steps * (_MOST_CROSSINGS * n + _EFFORT_PER_STEP))
    while done < steps and rows_left > 0:
        rows = min(_ENTRIES_PER_CALL // width, rows_left)
        made = _advance(matrix, field, len(start), particles, done, steps, rows)
        done += made
        rows_left -= rows
        yield Step.of_moves(made)
    yield Step.of_moves(steps - done)
    return highest(particles.positions[:n] + _TIE_BREAK * particles.gains[:n], len(start))


def rehearse() -> None:
    """On the narrowest integers, which most large matrices get."""
    matrix = np.zeros((2, LANES), np.int8)
    next(anneal(matrix, 1.0, np.zeros(2), np.arange(1), 1, np.random.default_rng(0)))


class _Particles(NamedTuple):
    gains: np.ndarray  # In units of the field, as float32.
    changes: np.ndarray  # To the gains by the last step's crossings, in the matrix's units.
    positions: np.ndarray
    previous: np.ndarray
    beyond: np.ndarray  # For 32 items a word: which lie above the lower threshold, and the upper.
    words: np.ndarray  # Scratch space: the words that changed, and how.
    crossings: np.ndarray  # Scratch space: the items that rose, and those that fell.
    price: np.ndarray


def _particles(
    matrix: np.ndarray, gains: np.ndarray, start: np.ndarray, rng: np.random.Generator
) -> _Particles:
    """At rest, at random places near their walls."""
    n, width = matrix.shape
    floats = aligned_zeros((3, width), np.float32)
    floats[0] = _PADDING_GAIN
    floats[0, :n] = gains
    floats[1:] = -1
    floats[1:, :n] = -rng.uniform(_THRESHOLD + _PROBE, 1, n)
    floats[1:, start] *= -1
    bits = np.packbits(floats[1] > 0, bitorder="little").view("<u4").astype(np.int64)
    return _Particles(
        gains=floats[0],
        changes=aligned_zeros((width,), np.int16 if matrix.itemsize == 1 else np.int32),
        positions=floats[1],
        previous=floats[2],
        beyond=bits << LANES | bits,
        words=np.empty((2, len(bits)), np.int64),
        crossings=np.empty((2, 2 * width), np.int64),
        price=np.zeros(1),
    )


@kernel
def _advance(
    matrix: np.ndarray,
    field: float,
    size: int,
    particles: _Particles,
    first: int,
    steps: int,
    rows: int,
) -> int:
    """Take steps from `first` on, until about so many `rows` are read. Returns how many."""
    gains = particles.gains
    changes = particles.changes
    half_unit = np.float32(0.5 / field)
    step = first
    while step < steps and rows > 0:
        progress = step / steps
        spring = _START_SPRING + progress * (_END_SPRING - _START_SPRING)
        spring *= min(1, (1 - progress) / _QUENCH)
        push = _START_PUSH + progress * (_END_PUSH - _START_PUSH)
        at_least, at_most = _move(particles, spring, push)

        # One Newton step finds the common shift that the penalty on the size would cause.
        excess = (at_least + at_most) / 2 - size
        response = (at_most - at_least) / (2 * _PROBE) + 1 / (_STIFFNESS * push)
        shift = min(max(excess / response, -_LARGEST_SHIFT), _LARGEST_SHIFT)
        particles.price[0] += _PRICE_RESPONSE * shift / push
        risen, fallen = _settle(particles, shift)

        _sum_rows(matrix, particles.crossings[0, :risen], particles.crossings[1, :fallen], changes)
        for k in range(len(gains)):
            gains[k] += half_unit * np.float32(changes[k])
            changes[k] = 0
        rows -= risen + fallen + _EFFORT_PER_STEP
        step += 1
    return step - first


@kernel
def _move(particles: _Particles, spring: float, push: float) -> tuple[float, float]:
    """A Verlet step. Returns the set's size if all were then shifted down, and up, by the probe."""
    positions = particles.positions
    of_position = splat(1 + _INERTIA - spring, positions)
    of_previous = splat(_INERTIA, positions)
    of_gain = splat(push, positions)
    offset = splat(push * particles.price[0], positions)
    down = up = 0
    for k in range(0, len(positions), LANES):
        position = load(positions, k)
        moved = of_gain * load(particles.gains, k) - offset
        moved = moved + of_position * position - of_previous * load(particles.previous, k)
        store(particles.previous, k, position)
        store(positions, k, moved)
        for threshold in (-_THRESHOLD, _THRESHOLD):
            down += simd.count_bits(simd.at_least(moved, splat(threshold + _PROBE, positions)))
            up += simd.count_bits(simd.at_least(moved, splat(threshold - _PROBE, positions)))
    return down / 2, up / 2


@kernel
def _settle(particles: _Particles, shift: float) -> tuple[int, int]:
    """Shift all down, stop them at the walls, and list the crossings. Returns the lists' lengths."""
    positions = particles.positions
    beyond = particles.beyond
    words = particles.words
    changed = 0
    for word in range(len(positions) // LANES):
        position = load(positions, word * LANES) - splat(shift, positions)
        position = simd.minimum(simd.maximum(position, splat(-1, positions)), splat(1, positions))
        store(positions, word * LANES, position)
        lower = simd.at_least(position, splat(-_THRESHOLD, positions))
        upper = simd.at_least(position, splat(_THRESHOLD, positions))
        bits = upper << LANES | lower
        words[0, np.uint64(changed)] = word  # Branch-free: crossings are hard to predict.
        words[1, np.uint64(changed)] = bits ^ beyond[word]
        changed += bits != beyond[word]
        beyond[word] = bits

    crossings = particles.crossings
    risen = fallen = place = 0
    while place < changed:
        word = words[0, np.uint64(place)]
        mask = words[1, np.uint64(place)]
        bit = simd.lowest_bit(mask)
        rose = beyond[np.uint64(word)] >> bit & 1
        item = word * LANES + (bit & (LANES - 1))
        crossings[0, np.uint64(risen)] = crossings[1, np.uint64(fallen)] = item
        risen += rose
        fallen += 1 - rose
        mask &= mask - 1
        words[1, np.uint64(place)] = mask
        place += mask == 0
    return risen, fallen


@kernel
def _sum_rows(matrix: np.ndarray, added: np.ndarray, removed: np.ndarray, sums: np.ndarray) -> None:
    """Add and subtract rows, eight in each pass over `sums`."""
    paired = min(len(added), len(removed)) // 4 * 4
    for first in range(0, paired, 4):
        plus = _four_rows(matrix, added[first:])
        minus = _four_rows(matrix, removed[first:])
        for k in range(0, len(sums), LANES):
            store(sums, k, load(sums, k) + _total(plus, k, sums) - _total(minus, k, sums))
    add_rows(matrix, added[paired:], sums)
    for item in removed[paired:]:
        row = matrix[item]
        for k in range(0, len(sums), LANES):
            store(sums, k, load(sums, k) - widen(load(row, k), sums))


@kernel
def _four_rows(matrix: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, ...]:
    return matrix[items[0]], matrix[items[1]], matrix[items[2]], matrix[items[3]]


@kernel
def _total(rows: tuple[np.ndarray, ...], k: int, like: np.ndarray) -> Any:
    first_two = widen(load(rows[0], k), like) + widen(load(rows[1], k), like)
    return first_two + widen(load(rows[2], k), like) + widen(load(rows[3], k), like)
