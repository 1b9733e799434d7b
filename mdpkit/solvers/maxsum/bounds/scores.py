"""Scores so large that they decide an item."""

import numpy as np


def capped_scores(scores: np.ndarray, m: int, span: float) -> tuple[np.ndarray, np.ndarray]:
    """Scores from 0, with the same optimal sets, in which no huge one drowns the distances.

    An item that leads or trails the m-th score by more than distances of this `span` can make up
    is in every optimal set, or in none. The second array marks those with 1 and -1.
    """
    lead = scores - np.partition(scores, len(scores) - m)[len(scores) - m]
    decisive = m * span or np.inf
    capped = np.clip(lead, -decisive, decisive)
    return capped - capped.min(), np.sign(lead - capped)
