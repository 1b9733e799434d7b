"""Scores so large that they decide an item."""

import numpy as np


def capped_scores(scores: np.ndarray, m: int, span: float) -> tuple[np.ndarray, np.ndarray]:
    """Cap the scores so that no huge one drowns the distances, and the optimal sets stay the same.

    An item that leads or trails the m-th score by more than the distances can make up is in every
    optimal set, or in none. That rests on exchanging items, so it does not hold under constraints.

    Parameters
    ----------
    scores : ndarray
    m : int
    span : float
        The largest distance minus the smallest.

    Returns
    -------
    capped : ndarray
        The new scores, which start at 0.
    forced : ndarray
        1 for an item in every optimal set, -1 for an item in none, and 0 for the rest.
    """
    lead = scores - np.partition(scores, len(scores) - m)[len(scores) - m]
    # Between equal distances, any lead decides.
    decisive = m * span or np.abs(lead).min(initial=np.inf, where=lead != 0)
    capped = np.clip(lead, -decisive, decisive)
    return capped - capped.min(), np.sign(lead - capped)
