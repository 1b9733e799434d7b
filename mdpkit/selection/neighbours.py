"""Exact Euclidean neighbours in memory linear in n. Ties go to the earlier row.

A k-d tree in few dimensions, and faiss in many, are faster than brute force, but break ties their
own way, and faiss works in float32. So they only shortlist: the order is settled in float64, and a
row whose shortlist might have missed a neighbour gets the full search.
"""

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit.selection.kernels import neighbours as kernels
from mdpkit.selection.work import mapped

_TREE_DIMENSIONS, _FAISS_DIMENSIONS = 6, 48
_LEAST_SHORTLISTED = 2000
_SPARE_CANDIDATES = 6


def nearest(
    X: np.ndarray, among: np.ndarray, k: int, n_jobs: int | None, rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows` (by default all), its k nearest other rows of `among`, and their squared
    distances. Where there are too few, the rest are -1 and infinity."""
    rows = np.arange(len(X)) if rows is None else rows
    queries, points = X[rows], X[among]
    found, squares = np.full((len(rows), k), -1), np.full((len(rows), k), np.inf)
    unsure = np.arange(len(rows))
    if (
        len(among) >= _LEAST_SHORTLISTED + k
        and not _TREE_DIMENSIONS < X.shape[1] < _FAISS_DIMENSIONS
    ):
        shortlist = _by_tree if X.shape[1] <= _TREE_DIMENSIONS else _by_faiss
        candidates, horizon = shortlist(points, queries, k + _SPARE_CANDIDATES)
        for part in blocks(len(rows), candidates.shape[1] * X.shape[1]):
            listed = among[candidates[part]]
            exact = np.square(X[listed] - queries[part, None]).sum(axis=2)
            exact[listed == rows[part, None]] = np.inf
            order = np.lexsort((listed, exact))[:, :k]
            found[part] = np.take_along_axis(listed, order, axis=1)
            squares[part] = np.take_along_axis(exact, order, axis=1)
        unsure = np.flatnonzero(squares[:, -1] >= horizon)

    tiles = kernels.tiled(points)

    def search(part: slice) -> None:
        kernels.search_all(tiles, among, queries, rows, unsure[part], found, squares)

    mapped("finding neighbours", search, blocks(len(unsure), points.size, 1 << 28), n_jobs)
    return found, squares


def nearest_enemies(
    X: np.ndarray, y: np.ndarray, rows: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """For each of `rows`, the squared distance to the nearest of them in another class."""
    squares, labels = np.empty(len(rows)), y[rows]
    for label in np.unique(labels):
        own = labels == label
        squares[own] = nearest(X, rows[~own], 1, n_jobs, rows[own])[1][:, 0]
    return squares


def _by_tree(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Candidates for each query, and a squared distance that no other point is within."""
    from scipy.spatial import KDTree

    distances, candidates = KDTree(points).query(queries, count)
    return candidates, distances[:, -1] ** 2 * (1 - 1e-12)


def _by_faiss(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    import faiss

    centre = points.mean(axis=0)
    points, queries = points - centre, queries - centre
    unit = max(np.abs(points).max(), np.abs(queries).max()) or 1.0
    points, queries = (points / unit).astype(np.float32), (queries / unit).astype(np.float32)
    squares, candidates = faiss.knn(queries, points, count)
    sizes = np.square(queries).sum(axis=1) + np.square(points).sum(axis=1).max()
    rounding = 2 * (points.shape[1] + 4) * np.finfo(np.float32).eps * sizes
    return candidates, (squares[:, -1] - rounding).astype(np.float64) * unit**2
