"""Small loops over the rows of a matrix."""

import math

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.simd import LANES, load, store, widen


@kernel
def add_rows(matrix: np.ndarray, items: np.ndarray, gains: np.ndarray) -> None:
    """Add the rows `items` to `gains`. Both are padded to whole vectors."""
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


def aligned_zeros(shape: tuple[int, ...], dtype: type | np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
