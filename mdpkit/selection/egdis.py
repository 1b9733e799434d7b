"""Keeping the boundary rows and the locally densest ones."""

import numpy as np

from mdpkit._support.arguments import whole_number
from mdpkit._support.blocks import blocks
from mdpkit.distances.point_kernels import EUCLIDEAN, weighted_sums
from mdpkit.selection.base import Selector
from mdpkit.selection.neighbours import nearest
from mdpkit.selection.work import mapped


class EGDIS(Selector):
    """Enhanced global density-based instance selection (Malhat et al., 2020).

    A row is kept if at least half of its k neighbours are of another class, or if none is and none
    is denser. Density is minus the mean distance to all rows, so time grows with n squared.

    Parameters
    ----------
    k : the number of neighbours.
    keep_classes : give a class that would vanish the row nearest its mean.
    n_jobs : threads; -1 uses all cores.

    Examples
    --------
    >>> EGDIS(k=2).fit_resample([[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1])[0]
    [[2], [7]]
    """

    def __init__(self, k: int = 3, *, keep_classes: bool = True, n_jobs: int | None = None) -> None:
        self.k, self.keep_classes, self.n_jobs = k, keep_classes, n_jobs

    def _check_parameters(self) -> None:
        whole_number("k", self.k, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        n = len(X)
        if (k := min(self.k, n - 1)) == 0:
            return np.arange(n)
        density, weights = np.empty(n), np.full(n, -1 / n)

        def measure(rows: slice) -> None:
            weighted_sums(X[rows], X, weights, EUCLIDEAN, density[rows])

        mapped(
            "measuring density", measure, blocks(n, 1, max(32, (1 << 28) // X.size)), self.n_jobs
        )
        neighbours = nearest(X, np.arange(n), k, self.n_jobs)[0]
        enemies = (y[neighbours] != y[:, None]).sum(axis=1)
        densest = density * (1 - 1e-12) >= density[neighbours].max(axis=1)
        return np.flatnonzero((2 * enemies >= k) | ((enemies == 0) & densest))
