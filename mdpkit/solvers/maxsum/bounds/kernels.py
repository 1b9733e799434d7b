"""The two bounds on choosing k of some free items.

Each gives a slope per item and a base, such that no set is worth more than the base plus its
items' slopes. The k highest slopes then bound all sets, and the rest say what each item costs.
"""

import numpy as np

from mdpkit._native.jit import allocating_kernel, kernel


@kernel
def concave_slopes(
    matrix: np.ndarray, linear: np.ndarray, shift: float, x: np.ndarray, slopes: np.ndarray
) -> float:
    """The tangent at x to linear'x + x'Dx / 2 + shift / 2 * sum(x^2 - x). Returns the base."""
    for i in range(len(x)):
        slopes[i] = shift * x[i]
    for j in range(len(x)):
        if x[j] > 0:
            row, weight = matrix[j], x[j]
            for i in range(len(x)):
                slopes[i] += weight * row[i]
    base = 0.0
    for i in range(len(x)):
        base -= x[i] * slopes[i] / 2
        slopes[i] += linear[i] - shift / 2
    return base


@kernel
def ascend(matrix: np.ndarray, shift: float, x: np.ndarray, slopes: np.ndarray, steps: int) -> int:
    """Move weight between pairs of items, with exact line search. Returns the steps taken.

    The receiver has the highest slope, and the giver is the one that promises most with it.
    """
    for step in range(steps):
        top, receiver = -np.inf, -1
        for i in range(len(x)):
            slope = slopes[i] if x[i] < 1 else -np.inf
            if slope > top:
                top, receiver = slope, i
        if receiver < 0:
            return step
        row, promise, giver = matrix[receiver], 0.0, -1
        for i in range(len(x)):
            drop = max(top - slopes[i], 0.0) if x[i] > 0 else 0.0
            bend = max(row[i] - shift, 1e-30)
            if drop * drop > promise * bend:
                promise, giver = drop * drop / bend, i
        if giver < 0:
            return step
        ideal = (top - slopes[giver]) / (2 * max(row[giver] - shift, 1e-30))
        moved = min(ideal, 1 - x[receiver], x[giver])
        x[receiver] = 1.0 if moved == 1 - x[receiver] else x[receiver] + moved
        x[giver] -= moved
        other = matrix[giver]
        for i in range(len(x)):
            slopes[i] += moved * (row[i] - other[i])
        slopes[receiver] += moved * shift
        slopes[giver] -= moved * shift
    return steps


@kernel
def rebalance(x: np.ndarray, k: int) -> None:
    """Scale x toward 0 or toward 1 until it sums to k."""
    total = 0.0
    for i in range(len(x)):
        total += x[i]
    for i in range(len(x)):
        if total > k:
            x[i] *= k / total
        elif total < k:
            x[i] = 1 - (1 - x[i]) * ((len(x) - k) / (len(x) - total))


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
    """Each item's linear term plus half its k - 1 largest distances to free items; the base is 0.

    `order` lists each row's other items from the farthest down. Returns the entries read.
    """
    for item in items:
        is_free[item] = 1
    reads = 0
    for i in range(len(items)):
        item, total, taken, rank = np.uint64(items[i]), 0.0, 0, 0
        while taken < k - 1:
            other = order[item, np.uint64(rank)]
            total += is_free[other] * matrix[item, other]
            taken, rank = taken + is_free[other], rank + 1
        slopes[i], reads = linear[i] + total / 2, reads + rank
    for item in items:
        is_free[item] = 0
    return reads


@kernel
def top_slopes(slopes: np.ndarray, k: int, top: np.ndarray) -> float:
    """Put the k + 1 highest slopes in `top`, highest first, and return the sum of the first k."""
    for rank in range(k + 1):
        top[rank] = -np.inf
    for slope in slopes:
        if slope > top[k]:
            rank = k
            while rank and top[rank - 1] < slope:
                top[rank] = top[rank - 1]
                rank -= 1
            top[rank] = slope
    total = 0.0
    for rank in range(k):
        total += top[rank]
    return total


@allocating_kernel
def safe_shift(matrix: np.ndarray, count: int, margin: float) -> float:
    """`curvature.concave_shift` for the first `count` items, whose distances are not negative."""
    means, mean, size = np.zeros(count), 0.0, 0.0
    for i in range(count):
        for j in range(count):
            means[i] += matrix[i, j] / count
            size = max(size, count * matrix[i, j])
        mean += means[i] / count
    projected = np.empty((count, count))
    for i in range(count):
        for j in range(count):
            projected[i, j] = matrix[i, j] - means[i] - means[j] + mean - size / count
    return -np.linalg.eigvalsh(projected)[-1] - margin * size
