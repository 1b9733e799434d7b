"""The last step of an annealing: exact swaps among the few items still in doubt."""

from collections.abc import Generator

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.rows import gather
from mdpkit._support.arrays import highest
from mdpkit.solvers.maxsum.tabu.spaces import swap_space
from mdpkit.solvers.scheduling import Step

_EDGE_ITEMS = 160


def polish(
    distances: np.ndarray,
    scores: np.ndarray,
    selected: np.ndarray,
    gains: np.ndarray,
    moves: int,
    seed: int,
) -> Generator[Step, None, np.ndarray]:
    """Tabu search on the items at the set's edge, on the problem's own distances."""
    is_chosen = np.zeros(len(gains), bool)
    is_chosen[selected] = True
    others = np.flatnonzero(~is_chosen)
    weakest = selected[highest(-gains[selected], _EDGE_ITEMS // 2)]
    strongest = others[highest(gains[others], _EDGE_ITEMS - len(weakest))]
    edge = np.concatenate([weakest, strongest])
    is_chosen[weakest] = False

    matrix = np.empty((len(edge), len(edge)), distances.dtype)
    gather(distances, edge, matrix)
    linear = scores[edge] - scores[edge[0]]
    _add_sums(distances, edge, np.flatnonzero(is_chosen), float(matrix[0, 1]), linear)
    best = np.arange(len(weakest))
    space = swap_space(matrix, linear, len(best))
    for step in space.tabu_search(best, moves, seed):
        best = best if step.found is None else step.found
        yield Step(step.iterations)
    is_chosen[edge[best]] = True
    return np.flatnonzero(is_chosen)


@kernel
def _add_sums(
    distances: np.ndarray, rows: np.ndarray, columns: np.ndarray, origin: float, out: np.ndarray
) -> None:
    """Add to out[k] the distances from rows[k] to `columns`, each measured from `origin`."""
    for k in range(len(rows)):
        row, total = distances[rows[k]], 0.0
        for column in columns:
            total += row[np.uint64(column)] - origin
        out[k] += total
