"""Keeping the boundary rows and the locally densest ones."""

import numpy as np

from mdpkit._support.arguments import whole_number
from mdpkit._support.blocks import blocks
from mdpkit.distances.point_kernels import EUCLIDEAN, weighted_sums
from mdpkit.selection.base import Selector
from mdpkit.selection.neighbours import nearest, search_bytes
from mdpkit.selection.parallel import STEPS_PER_CALL, map_in_threads


class EGDIS(Selector):
    """Enhanced global density-based instance selection (Malhat et al., 2020).

    A row is kept if at least half of its k neighbours are of another class, or if none is and none
    is denser. Density is minus the mean distance to all rows, so time grows with n squared.

    Parameters
    ----------
    k : int, default 3
        The number of neighbours.
    keep_classes : bool, default True
        Give a class that keeps too few rows to win a vote of k the rows nearest its mean.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    sample_indices_ : ndarray
        The sorted positions of the kept rows.

    Examples
    --------
    >>> EGDIS(k=2).fit_resample([[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1])[0]
    [[2], [7]]
    """

    def __init__(self, k: int = 3, *, keep_classes: bool = True, n_jobs: int | None = None) -> None:
        self.k = k
        self.keep_classes = keep_classes
        self.n_jobs = n_jobs

    def _check_own_parameters(self) -> None:
        whole_number("k", self.k, 1)

    def _working_bytes(self, n: int, columns: int) -> int:
        return search_bytes(n, columns, int(self.k))

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        all_rows = np.arange(len(X))
        k = min(int(self.k), len(X) - 1)
        if k == 0:
            return all_rows
        density = self._density(X)
        neighbours = nearest(X, all_rows, k, self.n_jobs)[0]
        enemies = (y[neighbours] != y[:, None]).sum(axis=1)
        is_densest = density * (1 - 1e-12) >= density[neighbours].max(axis=1)  # Ties count.
        kept = np.flatnonzero((2 * enemies >= k) | ((enemies == 0) & is_densest))
        return self._with_all_classes(X, y, kept)

    def _density(self, X: np.ndarray) -> np.ndarray:
        n = len(X)
        density = np.empty(n)
        weights = np.full(n, -1 / n)

        def measure(rows: slice) -> None:
            weighted_sums(X[rows], X, weights, EUCLIDEAN, density[rows])

        parts = blocks(n, 1, max(32, STEPS_PER_CALL // X.size))
        map_in_threads("measuring density", measure, parts, self.n_jobs)
        return density
