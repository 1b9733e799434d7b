"""Instance selection by the sizes of single-label clusters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdpkit._support.arguments import number, one_of
from mdpkit.errors import InputError
from mdpkit.selection.base import Selector
from mdpkit.selection.kernels import splitting
from mdpkit.selection.kernels.splitting import ClusteredRows
from mdpkit.selection.parallel import map_in_threads
from mdpkit.selection.validation import as_generator

_KINDS = np.array(["deleterious", "irreducible", "reducible"], object)
_DELETERIOUS, _IRREDUCIBLE, _REDUCIBLE = range(3)
_ENTRIES_PER_TASK = 1 << 18  # A range this small is split to the end by one thread.
_MOST_ROWS = 2**31 - 1

RowRange = tuple[int, int]
# Splits a range, marks where its parts begin, and returns those that need more work.
Splitter = Callable[[RowRange], list[RowRange]]


class BDIS(Selector):
    """Keep a row for each single-label cluster of middling size (Chen, Cao, Xing and Liang, 2022).

    The rows are split by 2-means until each cluster has one label. With L = floor(log10(n)), a
    cluster of fewer than L + k1 rows is deleterious (noise), one of more than L * k2 is reducible
    (far from any boundary), and one between is irreducible, and keeps its central row. Equal rows
    with different labels cannot be split, and count as deleterious.

    Parameters
    ----------
    k1 : int, default 0
        Sets the lower threshold.
    k2 : float or None, default 7
        Sets the upper threshold. None lifts it.
    keep_classes : bool, default True
        Give a class that would vanish the central row of its largest cluster, and one that keeps
        too few rows to win a vote of 3-NN the row nearest its mean.
    splitter : {"compiled", "faiss"}, default "compiled"
        "faiss" makes one call of faiss's k-means per split, as in the paper.
    random_state : int or numpy generator, optional
        Fixes the result.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    sample_indices_ : ndarray
        The sorted positions of the kept rows.
    clusters_ : ndarray
        Each row's cluster, counted from 0.
    kinds_ : ndarray
        For each row, "deleterious", "irreducible" or "reducible".

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(6000, noise=0.2, random_state=0)
    >>> len(BDIS(random_state=0).fit_resample(X, y)[0]) < 300
    True
    """

    def __init__(
        self,
        k1: int = 0,
        k2: float | None = 7,
        *,
        keep_classes: bool = True,
        splitter: str = "compiled",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k1 = k1
        self.k2 = k2
        self.keep_classes = keep_classes
        self.splitter = splitter
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def kinds_(self) -> np.ndarray:
        """For each row, "deleterious", "irreducible" or "reducible"."""
        return _KINDS[self._cluster_kinds][self.clusters_]

    def _check_own_parameters(self) -> None:
        number("k1", self.k1)
        if self.k2 is not None:
            number("k2", self.k2, 0)
        one_of("splitter", self.splitter, _SPLITTERS)

    def _working_bytes(self, n: int, columns: int) -> int:
        return n * (2 * 8 * columns + 24)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        n = len(X)
        if n > _MOST_ROWS:
            raise InputError(f"BDIS takes at most {_MOST_ROWS:,} rows, not {n:,}")
        rows = ClusteredRows(X.copy(), y.copy(), np.arange(n, dtype=np.int32))
        edges = self._split_into_clusters(rows)
        sizes = np.diff(edges)
        is_pure = np.empty(len(sizes), bool)
        central_rows = np.empty(len(sizes), np.int64)
        self.clusters_ = np.empty(n, np.int32)
        splitting.describe(rows, edges, is_pure, central_rows, self.clusters_)
        del rows  # Room for the copies that `_with_all_classes` may make.

        magnitude = len(str(n)) - 1
        least = magnitude + float(self.k1)
        most = np.inf if self.k2 is None else magnitude * float(self.k2)
        self._cluster_kinds = np.select(
            [~is_pure | (sizes < least), sizes > most], [_DELETERIOUS, _REDUCIBLE], _IRREDUCIBLE
        ).astype(np.int8)

        is_kept = self._cluster_kinds == _IRREDUCIBLE
        if self.keep_classes:
            labels = y[central_rows]
            for lost in np.setdiff1d(labels[is_pure], labels[is_kept]):
                is_kept[np.argmax(sizes * (is_pure & (labels == lost)))] = True
        return self._with_all_classes(X, y, central_rows[is_kept])

    def _split_into_clusters(self, rows: ClusteredRows) -> np.ndarray:
        """Reorder `rows` by cluster, and return where each cluster begins, and the last ends."""
        n = len(rows.points)
        begins = np.zeros(n + 1, bool)
        begins[[0, n]] = True
        seed = int(as_generator(self.random_state).integers(1 << 31))
        split = _SPLITTERS[one_of("splitter", self.splitter, _SPLITTERS)](rows, begins, seed)
        ranges = [(0, n)]
        while ranges:
            results = map_in_threads("splitting", split, ranges, self.n_jobs)
            ranges = [part for parts in results for part in parts]
        return np.flatnonzero(begins)


def _compiled_splitter(rows: ClusteredRows, begins: np.ndarray, seed: int) -> Splitter:
    spare = ClusteredRows(*map(np.empty_like, rows))

    def split(part: RowRange) -> list[RowRange]:
        start, stop = part
        fully = (stop - start) * rows.points.shape[1] <= _ENTRIES_PER_TASK
        middle = splitting.split(rows, spare, begins, start, stop, seed, fully)
        return [] if fully or middle == start else [(start, middle), (middle, stop)]

    return split


def _faiss_splitter(rows: ClusteredRows, begins: np.ndarray, seed: int) -> Splitter:
    def split(part: RowRange) -> list[RowRange]:
        start, stop = part
        offsets = rows.points[start:stop] - rows.points[start]
        if splitting.is_pure(rows.labels, start, stop) or not offsets.any():
            return []
        # Rescaled, so that float32 loses nothing to an offset or a unit.
        sides = _faiss_sides((offsets / np.abs(offsets).max()).astype(np.float32), seed)
        if sides.min() == sides.max():  # Both centres fell on a row that has many copies.
            sides = offsets.any(axis=1)
        order = start + np.argsort(sides, kind="stable")
        for column in rows:
            column[start:stop] = column[order]
        middle = stop - int(sides.sum())
        begins[middle] = True
        return [(start, middle), (middle, stop)]

    return split


def _faiss_sides(points: np.ndarray, seed: int) -> np.ndarray:
    """Each point's cluster by 2-means, on one thread: a second OpenMP pool can crash on macOS."""
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        means = faiss.Kmeans(points.shape[1], 2, niter=300, seed=seed, min_points_per_centroid=1)
        means.train(points)
        return means.assign(points)[1]
    finally:
        faiss.omp_set_num_threads(threads)


_SPLITTERS = {"compiled": _compiled_splitter, "faiss": _faiss_splitter}
