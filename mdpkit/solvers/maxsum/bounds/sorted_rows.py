"""The bound that credits each item with half of its k - 1 largest distances.

It needs no concavity, and is the strongest one for a few items out of random distances.
"""

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.solvers.maxsum.bounds.base import LinearBound


def largest_sums(block: np.ndarray, first_row: int, count: int) -> np.ndarray:
    """Each row's `count` largest distances to other items, summed. `block` is overwritten."""
    if count == 0:
        return np.zeros(len(block))
    np.fill_diagonal(block[:, first_row:], -np.inf)
    block.partition(block.shape[1] - count, axis=1)
    return block[:, -count:].sum(axis=1)


def sorted_row_bound(matrix: np.ndarray, linear: np.ndarray, k: int) -> LinearBound:
    """The bound for a whole matrix."""
    return LinearBound(0.0, linear + largest_sums(matrix.copy(), 0, k - 1) / 2, k)


def farthest_first_order(matrix: np.ndarray) -> np.ndarray:
    """Each row's other items from the farthest down, and last the item itself."""
    negated = -matrix
    np.fill_diagonal(negated, np.inf)
    return negated.argsort(axis=1).astype(np.uint16)


@kernel
def row_slopes(
    matrix: np.ndarray,
    order: np.ndarray,
    items: np.ndarray,
    linear: np.ndarray,
    k: int,
    is_free: np.ndarray,
    slopes: np.ndarray,
) -> int:
    """The slopes of the bound among `items` alone; its base is 0. Returns the entries read.

    `order` is from `farthest_first_order`. `is_free` is scratch that starts and ends as zeros.
    """
    for item in items:
        is_free[item] = 1
    reads = 0
    for i in range(len(items)):
        item = np.uint64(items[i])
        total = 0.0
        taken = 0
        rank = 0
        while taken < k - 1:
            other = order[item, np.uint64(rank)]
            total += is_free[other] * matrix[item, other]
            taken += is_free[other]
            rank += 1
        slopes[i] = linear[i] + total / 2
        reads += rank
    for item in items:
        is_free[item] = 0
    return reads
