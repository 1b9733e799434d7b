"""`rerank`: a relevant and diverse few of a search's results, in a fraction of a millisecond.

It solves the sum with scores, but builds no Problem and no Run, and gives no bound. A tabu search
picks the set. In a large pool, steps on the continuous relaxation first make a shortlist for it.
"""

from typing import Any

import numpy as np

from mdpkit._support.arguments import number, whole_number
from mdpkit._support.arrays import highest, read_only
from mdpkit.distances import Distances, metrics, tables
from mdpkit.model import items
from mdpkit.solvers.reranking import kernels

_SHORTLIST = (128, 256)  # It holds half of the pool, within these limits, or four times the picks.
_SHORTLISTED_PER_STEP = 12  # The relaxation takes a step for so many items of the shortlist.
_SWAPS = 600  # And one more for each pick.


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
        As for `Problem.from_points`. Cosine on an array of floats is by far the quickest.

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

    k = min(k, n)
    distances = _CosineRows.of(vectors, metric) or tables.from_points(vectors, metric)[0]
    if k == 1 or diversity == 0:
        return np.argsort(-relevance, kind="stable")[:k]

    # The objective times k is the sum of these values, and of the distances times this weight.
    values = (1 - diversity) * (relevance - relevance.max())
    weight = 2 * diversity / (k - 1)
    shortlist = _shortlist(distances, values, weight, k)
    values = values[shortlist]
    matrix = (distances if len(shortlist) == n else distances.take(shortlist)).matrix()

    picks = np.empty(k, np.int64)
    kernels.list_highest(values, picks)
    span = k * weight * float(max(matrix.max(), -matrix.min()))  # Of the distances' part in a gain.
    if k < n and span > 0:
        # A value farther than this from the k-th decides its item, however much farther it is.
        values = np.clip(values - values[picks[-1]], -5 * span, 5 * span)
        kernels.tabu_search(values, weight, matrix, 6 * span, _SWAPS + k, picks)
    kernels.put_in_order(relevance[shortlist], diversity, matrix, picks, np.zeros(len(matrix)))
    return shortlist[picks]


def _shortlist(
    distances: "Distances | _CosineRows", values: np.ndarray, weight: float, k: int
) -> np.ndarray:
    """The items that gain the most beside a good fractional set, in their own order."""
    size = max(_SHORTLIST[0], min(_SHORTLIST[1], len(values) // 2), 4 * k)
    if len(values) <= size:
        return np.arange(len(values))
    shares = np.zeros(len(values))
    sums = np.zeros(len(values))
    gains = np.empty(len(values))
    picks = np.empty(k, np.int64)
    kernels.list_highest(values, picks)
    for _ in range(size // _SHORTLISTED_PER_STEP):
        pick_sums = distances.weighted_sums(picks)
        kernels.frank_wolfe_step(values, weight, shares, sums, picks, pick_sums, gains)
    return highest(gains, size)


class _CosineRows:
    """Cosine distances straight from the user's array, in its own precision and with no copy."""

    def __init__(self, vectors: np.ndarray, scales: np.ndarray) -> None:
        self._vectors = vectors
        self._scales = scales
        self._room = np.empty(vectors.shape[1], vectors.dtype)

    @classmethod
    def of(cls, vectors: Any, metric: Any) -> "_CosineRows | None":
        """None for other data, and for rows that need the general checks or more care."""
        is_table = isinstance(vectors, np.ndarray) and vectors.ndim == 2
        is_float = is_table and vectors.dtype in (np.float32, np.float64)
        if not is_float or metrics.canonical(metric) != "cosine":
            return None
        rows = read_only(np.ascontiguousarray(vectors))
        scales = np.empty(len(rows), rows.dtype)
        return cls(rows, scales) if kernels.inverse_lengths(rows, scales) else None

    def weighted_sums(self, sources: np.ndarray) -> np.ndarray:
        sums = np.empty(len(self._vectors))
        kernels.cosine_sums(self._vectors, self._scales, sources, self._room, sums)
        return sums

    def take(self, items: np.ndarray) -> "_CosineRows":
        return _CosineRows(self._vectors[items], self._scales[items])

    def matrix(self) -> np.ndarray:
        products = self._vectors @ self._vectors.T
        kernels.products_to_cosine_distances(products, self._scales)
        return products
