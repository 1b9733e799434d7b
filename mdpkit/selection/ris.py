"""Ranking-based instance selection."""

import numpy as np

from mdpkit._native.simd import padded
from mdpkit._support.arguments import number
from mdpkit._support.blocks import blocks
from mdpkit.errors import InputError
from mdpkit.selection.base import Selector, class_rows
from mdpkit.selection.kernels.covering import keep_uncovered
from mdpkit.selection.kernels.neighbours import distances_from, tiled
from mdpkit.selection.neighbours import nearest, nearest_enemies
from mdpkit.selection.work import mapped

_THRESHOLDS = [step / 10 for step in range(11)]
_NEGLIGIBLE_EXPONENT = -60.0


class RIS(Selector):
    """Rank rows by how much of their surroundings is their own class, and keep each that no kept
    row of its class covers (Cavalcanti and Soares, 2020). Time grows with n squared.

    A row covers those nearer to it than its nearest enemy.

    Parameters
    ----------
    variant : 1 scales the scores over all rows, and 2 within each class. 3 is as 2, but measures
        the radii again without the rows under the threshold.
    threshold : rows with a lower scaled score are dropped. None tries 0, 0.1, ..., 1, and takes the
        highest of those whose kept rows classify the training rows best by 1-NN.
    rescale : first map each feature to the range 0 to 1, as the authors do.
    keep_classes : give a class that would vanish the row nearest its mean.
    n_jobs : threads; -1 uses all cores.

    Attributes
    ----------
    threshold_ : the threshold used.

    Examples
    --------
    >>> RIS().fit_resample([[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1])[0]
    [[0], [9]]
    """

    def __init__(
        self,
        variant: int = 1,
        *,
        threshold: float | None = None,
        rescale: bool = True,
        keep_classes: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.variant, self.threshold, self.rescale = variant, threshold, rescale
        self.keep_classes, self.n_jobs = keep_classes, n_jobs

    def _check_parameters(self) -> None:
        if self.variant not in (1, 2, 3):
            raise InputError(f"variant must be 1, 2 or 3, not {self.variant!r}")
        number("threshold", 0 if self.threshold is None else self.threshold, 0, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        given = self.threshold
        thresholds = _THRESHOLDS if given is None else [given]
        X = _min_max(X) if self.rescale else X
        scores = _scores(X, y, self.n_jobs)
        for rows in [slice(None)] if self.variant == 1 else class_rows(y):
            scores[rows] = 1 - _min_max(-scores[rows])  # Equal scores all pass.
        ranked = np.argsort(-scores, kind="stable")

        if self.variant == 3:
            options = [self._uncovered(X, y, ranked[scores[ranked] >= t]) for t in thresholds]
        else:  # With fixed radii, a threshold only cuts the ranking short.
            kept = self._uncovered(X, y, ranked)
            options = [kept[scores[kept] >= t] for t in thresholds]
        hits = [self._hits(X, y, kept) for kept in options] if given is None else [0]
        best = max(range(len(options)), key=lambda option: (hits[option], option))
        self.threshold_ = thresholds[best]
        return options[best]

    def _uncovered(self, X: np.ndarray, y: np.ndarray, ranked: np.ndarray) -> np.ndarray:
        radii = nearest_enemies(X, y, ranked, self.n_jobs)

        def of_class(label: int) -> np.ndarray:
            rows, own_radii = ranked[y[ranked] == label], radii[y[ranked] == label]
            points, kept, count = X[rows], np.empty(len(rows), np.int64), 0
            for part in blocks(len(rows), points.size, 1 << 28):
                count = keep_uncovered(points, own_radii, part.start, part.stop, kept, count)
            return rows[kept[:count]]

        return np.sort(
            np.concatenate(mapped("covering", of_class, range(y.max() + 1), self.n_jobs))
        )

    def _hits(self, X: np.ndarray, y: np.ndarray, kept: np.ndarray) -> int:
        others = np.delete(np.arange(len(y)), kept)
        neighbour = nearest(X, kept, 1, self.n_jobs, others)[0][:, 0]
        return len(kept) + int((y[neighbour] == y[others]).sum())


def _scores(X: np.ndarray, y: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The mean over the other rows of +1 for a friend and -1 for an enemy, by softmax(-distance)."""
    n, members = len(X), class_rows(y)
    if n == 1:
        return np.ones(1)
    order = np.concatenate(members)
    points, scores = X[order], np.empty(n)
    tiles, starts = tiled(points), np.cumsum([0, *map(len, members)])[:-1]

    def score(batch: slice) -> None:
        buffer = np.empty((8, padded(n)))  # So few rows at a time stay in the processor's cache.
        for start in range(batch.start, batch.stop, len(buffer)):
            rows = np.arange(start, min(start + len(buffer), batch.stop))
            weights, own = buffer[: len(rows)], np.arange(len(rows))
            distances_from(tiles, points[rows], weights)
            weights[own, rows] = np.inf
            np.subtract(weights.min(axis=1, keepdims=True), weights, out=weights)
            np.exp(np.maximum(weights, _NEGLIGIBLE_EXPONENT, out=weights), out=weights)
            by_class = np.add.reduceat(weights, starts, axis=1)
            scores[order[rows]] = 2 * by_class[own, y[order[rows]]] / by_class.sum(axis=1) - 1

    mapped("scoring", score, blocks(n, n, 1 << 25), n_jobs)
    return scores.round(12)  # So that rows which tie rank by position, and not by rounding.


def _min_max(values: np.ndarray) -> np.ndarray:
    span = np.ptp(values, axis=0)
    return (values - values.min(axis=0)) / np.where(span > 0, span, 1)
