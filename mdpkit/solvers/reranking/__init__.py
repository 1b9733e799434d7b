"""`rerank`: a relevant and diverse few of a search's results, in a fraction of a millisecond.

It solves the sum with scores, but builds no Problem and no Run, and gives no bound.
"""

from typing import Any

import numpy as np

from mdpkit._support.arguments import number, whole_number
from mdpkit._support.arrays import read_only
from mdpkit.distances import metrics, tables
from mdpkit.model import items
from mdpkit.solvers.reranking import kernel

_NO_MATRIX = read_only(np.empty((0, 0)))
_NO_VECTORS = read_only(np.empty((0, 0), np.float32))


def rerank(
    vectors: Any, relevance: Any, k: int, diversity: float = 0.5, metric: Any = "cosine"
) -> np.ndarray:
    """Pick k of a pool that are relevant and unlike each other, and put them in order.

    The set maximises `1 - diversity` times its mean relevance, plus `diversity` times its mean
    pairwise distance. A short tabu search finds it; for a proof, use `solve` with scores.

    Parameters
    ----------
    vectors : array-like
        A row for each candidate.
    relevance : array-like
        A number for each candidate; higher is better. Its scale weighs against the distances'.
    k : int
        How many to pick. A smaller pool is returned whole.
    diversity : float
        From 0, for relevance alone, to 1, for distance alone.
    metric : str or callable
        As for `Problem.from_points`. Cosine, euclidean and sqeuclidean on dense rows are the
        quickest; the others first build the pool's matrix.

    Returns
    -------
    ndarray
        Positions in the pool. The most relevant pick comes first, and each next one is the pick
        that makes the list so far best.

    Examples
    --------
    >>> vectors = [[1.0, 0.0], [1.0, 0.01], [0.0, 1.0]]
    >>> rerank(vectors, [0.9, 0.89, 0.5], 2).tolist()
    [0, 2]
    """
    k = whole_number("k", k)
    diversity = number("diversity", diversity, 0, 1)
    if not hasattr(vectors, "shape"):
        vectors = items.listed(vectors, "the vectors")
    n = len(vectors) if isinstance(vectors, list) else (*vectors.shape, 1)[0]
    relevance = items.numbers(relevance, items.index_of(vectors), n, "relevance scores")
    if n == 0 or k == 0:
        return np.empty(0, np.int64)

    order = np.empty(min(k, n), np.int64)
    form = kernel.FORMS.get(metrics.canonical(metric))
    is_dense = isinstance(vectors, np.ndarray) and vectors.ndim == 2
    if form is not None and is_dense and vectors.dtype in (np.float32, np.float64):
        rows = read_only(np.ascontiguousarray(vectors))
        if kernel.rerank(rows, form, _NO_MATRIX, relevance, diversity, order):
            return order
    # This way takes any data, and says what is wrong with rows that the kernel declined.
    distances, _ = tables.from_points(vectors, metric)
    matrix = read_only(np.ascontiguousarray(distances.matrix(), np.float64))
    kernel.rerank(_NO_VECTORS, kernel.MATRIX, matrix, relevance, diversity, order)
    return order
