"""Inequalities among three items' x and their pairs' y = x x, which the semidefinite bound lacks.

A cut is a row (i, j, l, kind). Matrices here have the constant 1 at position 0, so items count
from 1, and they keep x on their diagonal and y in their upper triangle.
"""

import numpy as np

from mdpkit._native.casts import float32
from mdpkit._native.jit import kernel

# Each kind's coefficients of x_i, x_j, x_l, y_ij, y_il and y_jl, for i < j < l, and its upper limit.
_KINDS = np.array(
    [
        [-1, 0, 0, 1, 1, -1, 0],
        [0, -1, 0, 1, -1, 1, 0],
        [0, 0, -1, -1, 1, 1, 0],
        [1, 1, 1, -1, -1, -1, 1],
    ],
    np.float32,
)


@kernel
def subtract_cut(
    matrix: np.ndarray, cuts: np.ndarray, cut: int, on_items: float, on_pairs: float
) -> None:
    """Subtract a cut's coefficients, with one factor for the items' and one for the pairs'."""
    a = np.uint32(cuts[cut, 0])
    b = np.uint32(cuts[cut, 1])
    c = np.uint32(cuts[cut, 2])
    kind = np.uint32(cuts[cut, 3])
    matrix[a, a] -= on_items * _KINDS[kind, 0]
    matrix[b, b] -= on_items * _KINDS[kind, 1]
    matrix[c, c] -= on_items * _KINDS[kind, 2]
    matrix[a, b] -= on_pairs * _KINDS[kind, 3]
    matrix[a, c] -= on_pairs * _KINDS[kind, 4]
    matrix[b, c] -= on_pairs * _KINDS[kind, 5]


@kernel
def _in_box(value: float) -> float:
    return min(max(value, float32(0)), float32(1))


@kernel
def project(
    target: np.ndarray, cuts: np.ndarray, multipliers: np.ndarray, item_weight: float
) -> None:
    """Move `target` so that, once clipped to 0 and 1, it nearly keeps the cuts.

    This is one pass of Hildreth's method, from the multipliers of the last call. In the distance
    moved, an item counts `item_weight` times and a pair twice.
    """
    per_item = float32(1 / item_weight)
    per_pair = float32(0.5)
    for cut in range(len(cuts)):
        subtract_cut(target, cuts, cut, multipliers[cut] * per_item, multipliers[cut] * per_pair)
    step = float32(1) / (3 * per_item + 3 * per_pair)
    for cut in range(len(cuts)):
        a = np.uint32(cuts[cut, 0])
        b = np.uint32(cuts[cut, 1])
        c = np.uint32(cuts[cut, 2])
        kind = np.uint32(cuts[cut, 3])
        excess = (
            _KINDS[kind, 0] * _in_box(target[a, a])
            + _KINDS[kind, 1] * _in_box(target[b, b])
            + _KINDS[kind, 2] * _in_box(target[c, c])
            + _KINDS[kind, 3] * _in_box(target[a, b])
            + _KINDS[kind, 4] * _in_box(target[a, c])
            + _KINDS[kind, 5] * _in_box(target[b, c])
            - _KINDS[kind, 6]
        )
        change = float32(max(-multipliers[cut], step * excess))
        multipliers[cut] += change
        subtract_cut(target, cuts, cut, change * per_item, change * per_pair)


@kernel
def price_cuts(matrix: np.ndarray, cuts: np.ndarray, prices: np.ndarray) -> float:
    """Subtract the priced cuts from an objective's coefficients, and return the priced limits."""
    limits = 0.0
    for cut in range(len(cuts)):
        subtract_cut(matrix, cuts, cut, prices[cut], prices[cut])
        limits += prices[cut] * _KINDS[cuts[cut, 3], 6]
    return limits


@kernel
def find_broken(
    moments: np.ndarray, x: np.ndarray, least: float, cuts: np.ndarray, excesses: np.ndarray
) -> int:
    """For each pair i < j, the cut with a later item that is most broken, if by over `least`.

    Fills `cuts` and `excesses`, which have room for all pairs, and returns how many there are.
    """
    count = 0
    n = len(moments)
    threshold = float32(least)
    for i in range(1, n):
        for j in range(i + 1, n - 1):
            pair = moments[i, j]
            with_i = moments[i, j + 1 :]
            with_j = moments[j, j + 1 :]
            later = x[j + 1 :]
            broken = 0
            for c in range(len(later)):  # Without branches, so that it is vectorised.
                broken += (
                    max(_excesses(x[i], x[j], later[c], pair, with_i[c], with_j[c])) > threshold
                )
            if broken == 0:
                continue
            excesses[count] = 0
            for c in range(len(later)):
                by_kind = _excesses(x[i], x[j], later[c], pair, with_i[c], with_j[c])
                if max(by_kind) > excesses[count]:
                    excesses[count] = max(by_kind)
                    cuts[count, 0] = i
                    cuts[count, 1] = j
                    cuts[count, 2] = j + 1 + c
                    cuts[count, 3] = by_kind.index(max(by_kind))
            count += 1
    return count


@kernel
def _excesses(
    x_i: float, x_j: float, x_l: float, y_ij: float, y_il: float, y_jl: float
) -> tuple[float, float, float, float]:
    return (
        y_ij + y_il - y_jl - x_i,
        y_ij - y_il + y_jl - x_j,
        y_il + y_jl - y_ij - x_l,
        x_i + x_j + x_l - y_ij - y_il - y_jl - float32(1),
    )
