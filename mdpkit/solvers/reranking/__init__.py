"""`rerank`: a relevant and diverse few of a search's results, in a fraction of a millisecond.

It solves the sum with scores, but builds no Problem and no Run, and gives no bound. A tabu search
picks the set. In a large pool, steps on the continuous relaxation first make a shortlist for it.
"""

from typing import Any

import numpy as np

from mdpkit._support.arguments import number, whole_number
from mdpkit._support.arrays import highest, read_only
from mdpkit.distances import Distances, metrics, tables
from mdpkit.errors import InputError
from mdpkit.model import items
from mdpkit.solvers.maxsum.outliers import score_leads
from mdpkit.solvers.reranking import kernels

_DEFAULT_DIVERSITY = 0.4  # For the rescaled relevance; chosen by experiments/reranking.
_SHORTLIST = (128, 256)  # It holds half of the pool, within these limits, or four times the picks.
_SHORTLISTED_PER_STEP = 12  # The relaxation takes a step for so many items of the shortlist.
_SWAPS = 600  # And one more for each pick.
_LEAST_SPREAD = 1e-20  # As a share of the whole range, so that rescaling cannot overflow.


def rerank(
    vectors: Any,
    relevance: Any,
    k: int,
    diversity: float | None = None,
    metric: Any = "cosine",
    keep_top: int = 1,
) -> np.ndarray:
    """Pick k of a pool that are relevant and unlike each other, and put them in order.

    Among the sets that hold the `keep_top` most relevant candidates, it looks for the one that
    maximises `1 - diversity` times its mean relevance, plus `diversity` times its mean pairwise
    distance. A short tabu search finds it; for a proof, use `solve` with scores.

    Parameters
    ----------
    vectors : array-like
        A row for each candidate.
    relevance : array-like
        A number for each candidate; higher is better.
    k : int
        How many to pick. A smaller pool is returned whole.
    diversity : float, optional
        From 0, for relevance alone, to 1, for distance alone. It weighs the two in their own units.
        By default the relevance is first rescaled to the distances' spread, so no unit matters.
    metric : str or callable
        As for `Problem.from_points`. Cosine on an array of floats is by far the quickest.
    keep_top : int
        How many of the most relevant are always picked, from 0 to k. Ties go to the earlier.

    Returns
    -------
    ndarray
        Positions in the pool. The kept ones come first, by relevance, or with none kept the most
        relevant pick. Each next one is the pick that makes the list so far best.

    Examples
    --------
    >>> vectors = [[1.0, 0.0], [1.0, 0.01], [0.0, 1.0], [-1.0, 0.0]]
    >>> rerank(vectors, [0.9, 0.89, 0.8, -1.0], 2).tolist()
    [0, 2]
    """
    k = whole_number("k", k)
    keep_top = whole_number("keep_top", keep_top)
    if keep_top > k > 0:
        raise InputError(f"keep_top must be at most k = {k}, not {keep_top}")
    if diversity is not None:
        diversity = number("diversity", diversity, 0, 1)
    if not hasattr(vectors, "shape"):
        vectors = items.listed(vectors, "the vectors")
    n = len(vectors) if isinstance(vectors, list) else (*vectors.shape, 1)[0]
    relevance = items.numbers(relevance, items.index_of(vectors), n, "relevance scores")
    if n == 0 or k == 0:
        return np.empty(0, np.int64)

    k = min(k, n)
    distances = _CosineRows.of(vectors, metric) or tables.from_points(vectors, metric)[0]
    top = np.argsort(-relevance, kind="stable")[:k]
    if k <= max(1, keep_top) or diversity == 0:
        return top
    relevance = relevance - relevance[top[-1]]  # Keeps the digits of the candidates in doubt.
    if diversity is None:
        diversity = _DEFAULT_DIVERSITY
        relevance = rescaled(relevance, distances.weighted_sums(top[:1]))

    # The objective times k is the sum of these values, and of the distances times this weight.
    kept = top[:keep_top]
    to_kept = distances.weighted_sums(kept)
    weight = 2 * diversity / (k - 1)
    values = (1 - diversity) * relevance + weight * to_kept
    shortlist = _shortlist(distances, np.delete(np.arange(n), kept), values, weight, k - keep_top)
    matrix = (distances if len(shortlist) == n else distances.take(shortlist)).matrix()
    picks = _search(values[shortlist], weight, matrix, k - keep_top)
    kernels.put_in_order(
        relevance[shortlist], diversity, matrix, picks, keep_top, to_kept[shortlist]
    )
    return np.concatenate([kept, shortlist[picks]])


def _shortlist(
    distances: "Distances | _CosineRows",
    free: np.ndarray,
    values: np.ndarray,
    weight: float,
    k: int,
) -> np.ndarray:
    """The `free` items that gain the most beside a good fractional set, in their own order."""
    size = max(_SHORTLIST[0], min(_SHORTLIST[1], len(free) // 2), 4 * k)
    if len(free) <= size:
        return free
    values = values[free]
    shares = np.zeros(len(free))
    sums = np.zeros(len(free))
    gains = np.empty(len(free))
    picks = np.empty(k, np.int64)
    kernels.list_highest(values, picks)
    for _ in range(size // _SHORTLISTED_PER_STEP):
        pick_sums = distances.weighted_sums(free[picks])[free]
        kernels.frank_wolfe_step(values, weight, shares, sums, picks, pick_sums, gains)
    return free[highest(gains, size)]


def _search(values: np.ndarray, weight: float, matrix: np.ndarray, k: int) -> np.ndarray:
    """The best k items that a tabu search finds, starting from the highest values."""
    picks = np.empty(k, np.int64)
    kernels.list_highest(values, picks)
    largest = weight * float(max(matrix.max(), -matrix.min()))
    if 1 < k < len(values) and largest > 0:
        values = score_leads(values, k, span=5 * largest)  # Well beyond what decides an item.
        kernels.tabu_search(values, weight, matrix, 6 * k * largest, _SWAPS + k, picks)
    return picks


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


def rescaled(relevance: np.ndarray, to_top: np.ndarray) -> np.ndarray:
    """The relevance, with an interquartile range of one standard deviation of `to_top`.

    The quartiles are of the distinct values, so neither ties nor a few boosted or masked candidates
    move them. `to_top` holds the distances to the top hit. Its own 0 gives equal ones a spread.
    """
    levels = np.unique(relevance)
    quarter = len(levels) // 4
    spread = max(levels[-1 - quarter] - levels[quarter], _LEAST_SPREAD * (levels[-1] - levels[0]))
    return relevance / (spread or 1) * (to_top.std() or 1)
