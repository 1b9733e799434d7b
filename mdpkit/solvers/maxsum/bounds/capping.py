"""Capping penalties and rewards that are so large that they decide an item or a pair."""

import math
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest, off_diagonal

_WORTHWHILE_NARROWING = 16  # Raising distances bends the matrix, so it must gain much.


class Capped(NamedTuple):
    """Data that starts at 0 and has the same optimal value as the original, but for a constant.

    With that constant, no set is worth less than before. A set is worth the same if it heeds
    `forced_by_score` and has no raised pair, as the optimal sets do. So a bound on the capped data,
    measured from such a set, holds for the original.
    """

    matrix: np.ndarray
    scores: np.ndarray
    forced_by_score: np.ndarray  # 1 for an item in every optimal set, -1 for one in none, else 0.
    lowest_distance: float  # Smaller distances were raised to this, and then it was subtracted.
    has_raised_pairs: bool


def cap_decisive(
    matrix: np.ndarray,
    scores: np.ndarray,
    m: int,
    incumbent: np.ndarray | None,
    *,
    may_exchange: bool,
) -> Capped:
    """Narrow the data's range as far as is safe, for sets of m items with 0 < m < n.

    `may_exchange` says that every such set is feasible. The better the feasible `incumbent`, the more
    can be capped. It has no raised pair, and without `may_exchange` it also heeds `forced_by_score`.
    """
    pairs = off_diagonal(matrix)
    lowest = float(pairs.min())
    largest = float(pairs.max())
    # A set that gives up this much against the ideal is worse than the incumbent.
    decisive = math.inf
    if incumbent is not None:
        decisive = 2 * _shortfall(matrix, scores, incumbent, largest)

    has_raised_pairs = _WORTHWHILE_NARROWING * decisive < largest - lowest
    span = decisive if has_raised_pairs else largest - lowest
    # The span may lie below the last digit of the largest distance, so it is added apart.
    shifted = np.subtract(matrix, largest if has_raised_pairs else lowest, dtype=np.float64)
    if has_raised_pairs:
        shifted += span
        lowest = largest - span
    np.maximum(shifted, 0, out=shifted)
    np.fill_diagonal(shifted, 0)

    lead = scores - scores[highest(scores, m)].min()
    if may_exchange:
        # An item is decided if it leads or trails the m-th score by more than an exchange can make
        # up in distances. Between equal distances, any lead decides.
        decisive = m * span or np.abs(lead).min(initial=np.inf, where=lead != 0)
    clipped = np.clip(lead, -decisive, decisive)
    return Capped(
        matrix=shifted,
        scores=clipped - clipped.min(),
        forced_by_score=np.sign(lead - clipped),
        lowest_distance=lowest,
        has_raised_pairs=has_raised_pairs,
    )


def _shortfall(
    matrix: np.ndarray, scores: np.ndarray, selected: np.ndarray, largest: float
) -> float:
    """How far a set is below one with the top scores and every pair at the `largest` distance."""
    below = np.subtract(largest, matrix[np.ix_(selected, selected)], dtype=np.float64)
    np.fill_diagonal(below, 0)
    top_scores = np.sort(scores[highest(scores, len(selected))])
    return float(below.sum() / 2 + (top_scores - np.sort(scores[selected])).sum())
