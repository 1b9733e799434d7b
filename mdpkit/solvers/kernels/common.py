"""Small loops that the heuristics share."""

import numpy as np

from mdpkit.compiled import kernel
from mdpkit.solvers.kernels.simd import LANES, load, store, widen


@kernel
def random_bits(state: np.ndarray) -> int:
    """63 bits from SplitMix64, whose state is the one uint64 in `state`."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def add_rows(matrix: np.ndarray, items: np.ndarray, gains: np.ndarray) -> None:
    for item in items:
        row = matrix[item]
        for k in range(0, len(gains), LANES):
            store(gains, k, load(gains, k) + widen(load(row, k), gains))


@kernel
def gather(matrix: np.ndarray, items: np.ndarray, out: np.ndarray) -> None:
    """out[a, b] = matrix[items[a], items[b]]."""
    for a in range(len(items)):
        row, target = matrix[items[a]], out[a]
        for b in range(len(items)):
            target[b] = row[np.uint64(items[b])]


@kernel
def fill_rounded(values: np.ndarray, origin: float, scale: float, out: np.ndarray) -> None:
    """(values - origin) * scale as integers. Only a diagonal can fall outside the clip."""
    for i in range(len(values)):
        row, target = values[i], out[i]
        for j in range(len(row)):
            target[j] = np.int32(min(max((row[j] - origin) * scale, 0.0), 2.0**30) + 0.5)
