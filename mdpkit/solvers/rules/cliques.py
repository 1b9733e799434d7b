"""Finding cliques of conflicting items that a relaxed point chooses more than once in all."""

import numpy as np

from mdpkit._native.jit import kernel

_LEAST_WEIGHT = 1.02  # A clique that is barely broken is not worth its row.
_MOST_CLIQUES = 64


def broken_cliques(conflicts: np.ndarray, point: np.ndarray, appeal: np.ndarray) -> np.ndarray:
    """Masks of distinct maximal cliques, one a row, whose weight in `point` exceeds 1.

    Cliques grow by the heaviest items first, and then by those with the most `appeal`, to which
    the weight would move next.
    """
    if conflicts.size == 0:
        return np.zeros((0, len(point)), bool)
    order = np.lexsort((-appeal, -point))
    cliques = np.zeros((_MOST_CLIQUES, len(point)), bool)
    count = _grow_cliques(conflicts, point, order, cliques, np.empty(len(point), bool))
    return cliques[:count]


@kernel
def _grow_cliques(
    conflicts: np.ndarray,
    point: np.ndarray,
    order: np.ndarray,
    cliques: np.ndarray,
    is_candidate: np.ndarray,
) -> int:
    """Grow a clique from each weighted item that is in none yet. Returns the number found."""
    count = 0
    for seed in order:
        if point[seed] <= 0 or count == len(cliques):
            break
        is_covered = False
        for earlier in range(count):
            is_covered |= cliques[earlier, seed]
        if is_covered:
            continue
        clique = cliques[count]
        for item in range(len(point)):
            is_candidate[item] = conflicts[seed, item]
            clique[item] = item == seed
        weight = point[seed]
        for item in order:
            if point[item] <= 0 and weight < _LEAST_WEIGHT:
                break
            if is_candidate[item]:
                clique[item] = True
                weight += point[item]
                for other in range(len(point)):
                    is_candidate[other] &= conflicts[item, other]
        count += weight >= _LEAST_WEIGHT
    return count
