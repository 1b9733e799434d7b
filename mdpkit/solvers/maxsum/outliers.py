"""Capping the outliers that would blind a search. Proofs must lose nothing, and use `bounds.capping`."""

import numpy as np

from mdpkit._support.arrays import highest

_OUTLIER_SPANS = 100  # Distances farther out than this, in spans of the bulk, are clipped.
_SAMPLED_DISTANCES = 20_000
FLOOR_PROGRESS = 1000  # A floor is raised once that narrows the distances by this factor.


def score_leads(scores: np.ndarray, m: int, span: float = np.inf) -> np.ndarray:
    """Each score less the m-th highest, capped where distances of that `span` cannot make up for it."""
    leads = scores - np.partition(scores, len(scores) - m)[len(scores) - m]
    return np.clip(leads, -m * span, m * span)


def ordinary_range(least: float, most: float, sample: np.ndarray) -> tuple[float, float]:
    """The range of the distances, without what lies far outside the bulk of a `sample` of them."""
    bottom, top = np.quantile(sample[:: len(sample) // _SAMPLED_DISTANCES + 1], [0.01, 0.99])
    allowance = _OUTLIER_SPANS * (top - bottom) or np.inf
    return float(max(least, bottom - allowance)), float(min(most, top + allowance))


def raised_floor(
    floor: float, largest: float, scores: np.ndarray, best: np.ndarray, below_largest: float
) -> float | None:
    """A much higher floor, if there is one under which no pair of a set better than `best` can lie.

    `below_largest` is by how much its pairs fall short of the `largest` distance, in all. Huge
    penalties would otherwise wipe out the digits of every gain that they pass through.
    """
    in_scores = scores[highest(scores, len(best))].sum() - scores[best].sum()
    shortfall = max(float(in_scores), 0.0) + below_largest
    return largest - 2 * shortfall if 0 < FLOOR_PROGRESS * shortfall < largest - floor else None
