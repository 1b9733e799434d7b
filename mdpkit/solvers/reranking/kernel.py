"""Greedy construction and a short tabu search, which compute only the rows that they touch."""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import allocating_kernel, reordering_kernel

COSINE, EUCLIDEAN, SQEUCLIDEAN, MATRIX = range(4)
FORMS = {"cosine": COSINE, "euclidean": EUCLIDEAN, "sqeuclidean": SQEUCLIDEAN}
_PATIENCE = 8  # The search ends after so many swaps without a better set.
_SWAPS_PER_PICK = 3  # It also ends after so many swaps for each item to pick.
_STAY_IN = 1  # For so many swaps, an item that entered may not leave,
_STAY_OUT = 4  # and one that left may not return.
_SAFE_SQUARES = (1e-24, 1e24)  # Squared lengths whose sums and products fit in float32.


class Pool(NamedTuple):
    """The candidates, and the rows of their distances that have been needed so far."""

    vectors: np.ndarray
    form: int
    matrix: np.ndarray
    inverse_lengths: np.ndarray
    rows: np.ndarray
    row_of: np.ndarray  # Each item's place in `rows`, or -1. One more entry counts the rows.


@reordering_kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)  # Becomes float64 where the vectors are.
    for axis in range(len(a)):
        total += a[axis] * b[axis]
    return total  # type: ignore[return-value]


@reordering_kernel
def _squared_distance(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for axis in range(len(a)):
        total += (a[axis] - b[axis]) * (a[axis] - b[axis])
    return total  # type: ignore[return-value]


@allocating_kernel
def _row(pool: Pool, item: int) -> np.ndarray:
    """The distances from `item`, computed the first time that they are asked for."""
    if pool.row_of[item] >= 0:
        return pool.rows[pool.row_of[item]]
    pool.row_of[item] = pool.row_of[-1]
    pool.row_of[-1] += 1
    row = pool.rows[pool.row_of[item]]
    for other in range(len(row)):
        if other == item:
            row[other] = 0
        elif pool.row_of[other] >= 0:
            row[other] = pool.rows[pool.row_of[other], item]
        elif pool.form == MATRIX:
            row[other] = pool.matrix[item, other]
        elif pool.form == COSINE:
            scale = pool.inverse_lengths[item] * pool.inverse_lengths[other]
            row[other] = 1 - scale * _dot(pool.vectors[item], pool.vectors[other])
        else:
            square = _squared_distance(pool.vectors[item], pool.vectors[other])
            row[other] = np.sqrt(square) if pool.form == EUCLIDEAN else square
    return row


@allocating_kernel
def _add_greedily(
    pool: Pool, relevance: np.ndarray, diversity: float, is_open: np.ndarray, order: np.ndarray
) -> None:
    """Fill `order` from the open items: the most relevant, then whichever makes the list best."""
    sums = np.zeros(len(relevance))
    for place in range(len(order)):
        best = -1
        best_value = -np.inf
        for item in range(len(relevance)):
            value = relevance[item]
            if place > 0:
                value = (1 - diversity) * value + 2 * diversity * sums[item] / place
            if is_open[item] and (best < 0 or value > best_value):
                best = item
                best_value = value
        order[place] = best
        is_open[best] = False
        row = _row(pool, best)
        for item in range(len(sums)):
            sums[item] += row[item]


@allocating_kernel
def _improve(pool: Pool, relevance: np.ndarray, diversity: float, best: np.ndarray) -> None:
    """Tabu search from the set `best`, which ends as the best set seen."""
    n = len(relevance)
    k = len(best)
    weight = 2 * diversity / (k - 1)  # Of a distance, in k times the objective.
    chosen = np.empty(k, np.int64)
    gains = np.empty(n)  # What each item adds, or would add, to the chosen ones.
    barred = np.zeros(n)  # Infinite for the chosen items, which cannot enter.
    tabu_until = np.zeros(n, np.int64)
    for item in range(n):
        gains[item] = (1 - diversity) * relevance[item]
    for place in range(k):
        chosen[place] = best[place]
        barred[best[place]] = np.inf
        row = _row(pool, best[place])
        for item in range(n):
            gains[item] += weight * row[item]

    shortfall = 0.0  # Of the chosen set, behind the best.
    last_better = 0
    for swap in range(1, _SWAPS_PER_PICK * k + _PATIENCE):
        change = -np.inf
        leaving_place = -1
        entering = -1
        for place in range(k):
            leaving = chosen[place]
            row = _row(pool, leaving)
            for item in range(n):
                delta = gains[item] - barred[item] - weight * row[item] - gains[leaving]
                if delta > change:
                    is_tabu = max(tabu_until[item], tabu_until[leaving]) >= swap
                    if not is_tabu or delta > shortfall + 1e-9 * abs(shortfall):
                        change = delta
                        leaving_place = place
                        entering = item
        if entering < 0 or (swap > last_better + _PATIENCE and change <= shortfall):
            return
        leaving = chosen[leaving_place]
        chosen[leaving_place] = entering
        barred[leaving] = 0
        barred[entering] = np.inf
        tabu_until[leaving] = swap + _STAY_OUT
        tabu_until[entering] = swap + _STAY_IN
        old_row = _row(pool, leaving)
        new_row = _row(pool, entering)
        for item in range(n):
            gains[item] += weight * (new_row[item] - old_row[item])
        shortfall -= change
        if shortfall < 0:
            shortfall = 0.0
            last_better = swap
            for place in range(k):
                best[place] = chosen[place]


@allocating_kernel
def rerank(
    vectors: np.ndarray,
    form: int,
    matrix: np.ndarray,
    relevance: np.ndarray,
    diversity: float,
    order: np.ndarray,
) -> bool:
    """Fill `order` with the picks. False if a vector's length is zero, extreme or not a number."""
    n = len(relevance)
    k = len(order)
    inverse_lengths = np.empty(n)
    for item in range(len(vectors)):
        square = _dot(vectors[item], vectors[item])
        if not _SAFE_SQUARES[0] < square < _SAFE_SQUARES[1]:
            return False
        inverse_lengths[item] = 1 / np.sqrt(square)
    row_of = np.zeros(n + 1, np.int64)
    is_open = np.empty(n, np.bool_)
    for item in range(n):
        row_of[item] = -1
        is_open[item] = True
    rows = np.empty((min(n, k + _SWAPS_PER_PICK * k + _PATIENCE), n))
    pool = Pool(vectors, form, matrix, inverse_lengths, rows, row_of)

    _add_greedily(pool, relevance, diversity, is_open, order)
    if 1 < k < n and diversity > 0:
        _improve(pool, relevance, diversity, order)
        for item in range(n):
            is_open[item] = False
        for item in order:
            is_open[item] = True
        _add_greedily(pool, relevance, diversity, is_open, order)
    return True
