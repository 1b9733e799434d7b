"""The strongest of the classic nearest-neighbour reductions."""

import numpy as np

from mdpkit._support.arguments import whole_number
from mdpkit._support.blocks import blocks
from mdpkit.selection.base import Selector
from mdpkit.selection.kernels import dropping
from mdpkit.selection.kernels.neighbours import mark_right, search_all, tiled
from mdpkit.selection.neighbours import nearest, nearest_enemies
from mdpkit.selection.work import tracked


class DROP3(Selector):
    """Filter noise, then drop each row that its neighbours do not need (Wilson and Martinez, 2000).

    Rows that their k neighbours misclassify go first. The rest are tried from the farthest from an
    enemy inward, the later row first in a tie. One goes if as many of the rows that have it as a
    neighbour are classified rightly without it. Time grows with n squared.

    Parameters
    ----------
    k : the number of neighbours that vote.
    keep_classes : give a class that would vanish the row nearest its mean.
    n_jobs : threads for the first neighbour searches; -1 uses all cores.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> len(DROP3().fit_resample(*load_iris(return_X_y=True))[0]) < 40
    True
    """

    def __init__(self, k: int = 3, *, keep_classes: bool = True, n_jobs: int | None = None) -> None:
        self.k, self.keep_classes, self.n_jobs = k, keep_classes, n_jobs

    def _check_parameters(self) -> None:
        whole_number("k", self.k, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        n = len(X)
        k, is_kept, everyone = min(self.k, n), np.empty(n, bool), np.arange(n)
        mark_right(nearest(X, everyone, k, self.n_jobs)[0], y, k, is_kept)
        clean = np.flatnonzero(is_kept)
        order = clean[np.argsort(nearest_enemies(X, y, clean, self.n_jobs), kind="stable")[::-1]]

        # By the search that later repairs the lists, so that rounding breaks ties the same way.
        found, squares = np.empty((n, k + 1), np.int64), np.empty((n, k + 1))
        tiles = tiled(X[clean])
        for rows in blocks(n, tiles.size, 1 << 28):
            search_all(tiles, clean, X, everyone, everyone[rows], found, squares)
        heads, links = np.full(n, -1), np.empty(found.size, np.int64)
        dropping.chain(found, heads, links)

        batches = list(blocks(len(order), k * X.size, 1 << 29))
        for batch in tracked("dropping", batches, len(batches)):
            items = np.flatnonzero(is_kept)
            slots = np.searchsorted(items, order[batch])
            dropping.drop(
                X, y, tiled(X[items]), items, slots, found, squares, heads, links, is_kept
            )
        return np.flatnonzero(is_kept)
