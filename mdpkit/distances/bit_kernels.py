"""Distances between rows of packed bits."""

import numpy as np

from mdpkit._native.jit import allocating_kernel, kernel
from mdpkit._native.simd import count_bits


@kernel
def common_bits(first: np.ndarray, second: np.ndarray) -> int:
    """How many bits are set in both rows of words."""
    total = 0
    for word in range(len(first)):
        total += count_bits(first[word] & second[word])
    return total


@allocating_kernel
def distances(
    words: np.ndarray, rows: np.ndarray, sources: np.ndarray, length: int, out: np.ndarray
) -> None:
    """out[i, j] = the bits in which words[rows[i]] and sources[j] differ, as a share of `length`
    or, if that is 0, of the bits that are set in either."""
    source_bits = np.empty(len(sources), np.int64)
    for j in range(len(sources)):
        source_bits[j] = common_bits(sources[j], sources[j])
    for i in range(len(rows)):
        row = words[rows[i]]
        row_bits = common_bits(row, row)
        for j in range(len(sources)):
            common = common_bits(row, sources[j])
            either = row_bits + source_bits[j] - common
            out[i, j] = (either - common) / (length if length else max(either, 1))
