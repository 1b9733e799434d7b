"""The random streams behind MDPLIB's large instances. Each function fills an array of pairs.

A stream runs on from one instance to the next, so `skip` says how many values came before.
"""

import numpy as np

from mdpkit._native.jit import kernel

_JAVA_MULTIPLIER = 0x5DEECE66D
_JAVA_INCREMENT = 11
_JAVA_MASK = (1 << 48) - 1


@kernel
def congruential(pairs: np.ndarray, skip: int, modulus: int) -> None:
    """The 64-bit linear congruential generator behind MDG-a and the first half of MDG-b."""
    state = np.uint64(22695478)
    for k in range(-skip, len(pairs)):
        state = state * np.uint64(0x015A00004E35) + np.uint64(1)
        if k >= 0:
            pairs[k] = (np.int64(state >> np.uint64(32)) & 0x7FFFFFFF) % modulus


@kernel
def _java_step(state: int) -> int:
    return (state * _JAVA_MULTIPLIER + _JAVA_INCREMENT) & _JAVA_MASK


@kernel
def java_doubles(pairs: np.ndarray, skip: int, seed: int) -> None:
    """java.util.Random's nextDouble()."""
    state = (seed ^ _JAVA_MULTIPLIER) & _JAVA_MASK
    for k in range(-skip, len(pairs)):
        high = _java_step(state)
        state = _java_step(high)
        if k >= 0:
            pairs[k] = (((high >> 22) << 27) + (state >> 21)) / (1 << 53)


@kernel
def java_integers(pairs: np.ndarray, skip: int, seed: int, bound: int) -> None:
    """java.util.Random's nextInt(bound), which rejects the last, incomplete span of its range."""
    state = (seed ^ _JAVA_MULTIPLIER) & _JAVA_MASK
    accepted = (1 << 31) // bound * bound
    for k in range(-skip, len(pairs)):
        state = _java_step(state)
        while state >> 17 >= accepted:
            state = _java_step(state)
        if k >= 0:
            pairs[k] = (state >> 17) % bound


@kernel
def palubeckis(pairs: np.ndarray, state: int, percent_nonzero: int) -> None:
    """Palubeckis's generator: one draw says whether a pair is 0, and another gives its value."""
    for k in range(len(pairs)):
        state = state * 16807 % 2147483647
        pairs[k] = 0
        if np.float32(100 * (state / 2**31)) <= percent_nonzero:
            state = state * 16807 % 2147483647
            pairs[k] = int(100 * (state / 2**31)) + 1
