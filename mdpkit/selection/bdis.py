"""Instance selection by the sizes of single-label clusters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdpkit._support.arguments import number, one_of
from mdpkit._support.memory import check_memory
from mdpkit.errors import InputError
from mdpkit.selection.base import Selector, generator
from mdpkit.selection.kernels import splitting
from mdpkit.selection.kernels.splitting import Rows
from mdpkit.selection.work import mapped

_KINDS = np.array(["deleterious", "irreducible", "reducible"], object)
_ENTRIES_PER_TASK = 1 << 18  # A range this small is split to the end by one thread.
_MOST_ROWS = 2**31 - 1


class BDIS(Selector):
    """Split the rows by 2-means until each cluster has one label, and keep the central row of each
    cluster of middling size (Chen, Cao, Xing and Liang, 2022).

    With L = floor(log10(n)), a cluster of fewer than L + k1 rows is deleterious (noise), one of more
    than L * k2 is reducible (far from any boundary), and one between is irreducible. Equal rows
    with different labels cannot be split, and count as deleterious.

    Parameters
    ----------
    k1, k2 : the two thresholds. k2=None lifts the upper one.
    keep_classes : give a class that would vanish the central row of its largest cluster.
    splitter : "compiled", or "faiss" for one call of faiss's k-means per split, as in the paper.
    random_state : a seed or a numpy generator.
    n_jobs : threads; -1 uses all cores.

    Attributes
    ----------
    clusters_ : each row's cluster, counted from 0.
    kinds_ : for each row, "deleterious", "irreducible" or "reducible".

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
        self.k1, self.k2, self.keep_classes, self.splitter = k1, k2, keep_classes, splitter
        self.random_state, self.n_jobs = random_state, n_jobs

    @property
    def kinds_(self) -> np.ndarray:
        """For each row, "deleterious", "irreducible" or "reducible"."""
        return _KINDS[self._cluster_kinds][self.clusters_]

    def _check_parameters(self) -> None:
        number("k1", self.k1)
        number("k2", 0 if self.k2 is None else self.k2, 0)
        one_of("splitter", self.splitter, _SPLITTERS)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        n, digits = len(X), len(str(len(X))) - 1
        least = digits + self.k1
        most = np.inf if self.k2 is None else digits * self.k2
        splitter = _SPLITTERS[self.splitter.strip().lower()]
        if n > _MOST_ROWS:
            raise InputError(f"BDIS takes at most {_MOST_ROWS:,} rows, not {n:,}")
        check_memory(2 * X.nbytes + 24 * n, f"BDIS on {n:,} rows")

        rows, begins = Rows(X.copy(), y.copy(), np.arange(n, dtype=np.int32)), np.zeros(n + 1, bool)
        begins[[0, n]] = True
        split = splitter(rows, begins, int(generator(self.random_state).integers(1 << 31)))
        ranges = [(0, n)]
        while ranges:
            ranges = [
                part for parts in mapped("splitting", split, ranges, self.n_jobs) for part in parts
            ]
        del split

        edges = np.flatnonzero(begins)
        sizes, self.clusters_ = np.diff(edges), np.empty(n, np.int32)
        pure, central = np.empty(len(sizes), bool), np.empty(len(sizes), np.int64)
        splitting.describe(rows, edges, pure, central, self.clusters_)
        self._cluster_kinds = np.select([~pure | (sizes < least), sizes > most], [0, 2], 1).astype(
            np.int8
        )
        kept, labels = self._cluster_kinds == 1, y[central]
        for lost in np.setdiff1d(labels[pure], labels[kept]) if self.keep_classes else ():
            kept[np.argmax(sizes * (pure & (labels == lost)))] = True
        return central[kept]


Range = tuple[int, int]
Split = Callable[[Range], list[Range]]  # Splits a range, and returns the parts that need more work.


def _compiled(rows: Rows, begins: np.ndarray, seed: int) -> Split:
    spare = Rows(*map(np.empty_like, rows))

    def split(part: Range) -> list[Range]:
        start, stop = part
        fully = (stop - start) * rows.points.shape[1] <= _ENTRIES_PER_TASK
        middle = splitting.split(rows, spare, begins, start, stop, seed, fully)
        return [] if fully or middle == start else [(start, middle), (middle, stop)]

    return split


def _faiss(rows: Rows, begins: np.ndarray, seed: int) -> Split:
    import faiss

    def split(part: Range) -> list[Range]:
        start, stop = part
        # Rescaled first, so that float32 loses nothing to an offset or a unit.
        offsets = rows.points[start:stop] - rows.points[start]
        if splitting.is_pure(rows.labels, start, stop) or not offsets.any():
            return []
        points = (offsets / np.abs(offsets).max()).astype(np.float32)
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            means = faiss.Kmeans(
                points.shape[1], 2, niter=300, seed=seed, min_points_per_centroid=1
            )
            means.train(points)
            sides = means.assign(points)[1]
        finally:
            faiss.omp_set_num_threads(threads)
        if sides.min() == sides.max():  # Both centres fell on a row that has many copies.
            sides = offsets.any(axis=1)
        order, middle = start + np.argsort(sides, kind="stable"), stop - int(sides.sum())
        for column in rows:
            column[start:stop] = column[order]
        begins[middle] = True
        return [(start, middle), (middle, stop)]

    return split


_SPLITTERS = {"compiled": _compiled, "faiss": _faiss}
