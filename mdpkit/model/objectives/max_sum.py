"""The sum of the distances between chosen items, plus their scores."""

import math
from dataclasses import dataclass

import numpy as np

from mdpkit._support.blocks import WorkControl, blocks
from mdpkit.distances import Distances
from mdpkit.model.objectives.base import Objective


@dataclass(frozen=True)
class MaxSum(Objective):
    """Each pair counts once."""

    name = "max-sum"

    def value(self, distances: Distances, scores: np.ndarray, selected: np.ndarray) -> float:
        return distances.pair_sum(selected) + math.fsum(scores[selected])

    def improvement(
        self, distances: Distances, scores: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> float:
        stays = np.isin(new, old, kind="table")
        entering = new[~stays]
        leaving = old[~np.isin(old, new, kind="table")]
        in_scores = float((scores[entering] - scores[leaving]).sum())
        return distances.pair_sum_change(new[stays], leaving, entering) + in_scores

    def restricted(
        self,
        distances: Distances,
        scores: np.ndarray,
        chosen: np.ndarray,
        free: np.ndarray,
        control: WorkControl,
    ) -> tuple[Objective, np.ndarray]:
        """Each free item's distances to the chosen ones join its score."""
        free_scores = scores[free]
        if len(chosen) and len(free):
            # Measured from the first free item, so that an offset in the data costs no digits.
            free_scores -= free_scores[0]
            origin = distances.block(free[:1], chosen)
            for rows in blocks(len(free), len(chosen)):
                free_scores[rows] += (distances.block(free[rows], chosen) - origin).sum(axis=1)
        return self, free_scores
