"""MDPLIB's 110 large instances, rebuilt from the constants of their generators."""

import numpy as np

from mdpkit.distances.matrix import from_condensed

SETS = ("MDG-a", "MDG-b", "MDG-c", "p3000", "p5000")
_PERCENT_NONZERO = (10, 30, 50, 80, 100)


def matrix(family: str, number: int, n: int) -> np.ndarray:
    """The distances of instance `number` (from 1) of one of `SETS`."""
    return from_condensed(_pairs(family, number, n))


def _pairs(family: str, number: int, n: int) -> np.ndarray:
    from mdpkit.mdplib import streams

    count = n * (n - 1) // 2
    earlier = (number - 1) % 20 * count
    pairs = np.empty(count, np.int32)
    if family == "MDG-a" and number <= 20:  # These follow MDG-b 1-20 in their stream.
        streams.congruential(pairs, 20 * count + earlier, 1001)
        return pairs / 100
    if family == "MDG-a":
        streams.congruential(pairs, earlier, 11)
        return pairs.astype(np.int8)
    if family == "MDG-b" and number <= 20:
        streams.congruential(pairs, earlier, 100001)
        return pairs / 100
    if family == "MDG-b":
        fractions = np.empty(count)
        streams.java_doubles(fractions, earlier, 1237217261332)
        return _hundred_times_printed((10 * fractions).astype(np.float32))
    if family == "MDG-c":
        streams.java_integers(pairs, earlier, 1258853085006, 1001)
        return pairs.astype(np.int16)
    percent = _PERCENT_NONZERO[number - 1]
    streams.palubeckis(pairs, 10 * n + 10 * percent, percent)
    return pairs.astype(np.int8)


def _hundred_times_printed(values: np.ndarray) -> np.ndarray:
    """100 times the shortest decimal that reads back as each float32, as the files hold it."""
    result = np.empty(len(values))
    pending = np.arange(len(values))
    for decimals in range(2, 23):
        floats = values[pending]
        digits = np.rint(floats.astype(np.float64) * 10.0**decimals)
        done = (digits / 10.0**decimals).astype(np.float32) == floats
        result[pending[done]] = digits[done] / 10.0 ** (decimals - 2)
        pending = pending[~done]
    return result
