"""The sum of the distances between chosen items, plus their scores."""

import math
from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import all_integers
from mdpkit._support.blocks import WorkControl, blocks
from mdpkit.distances import Distances
from mdpkit.model.objectives.base import LARGEST_WHOLE, Objective, RestrictedObjective


@dataclass(frozen=True)
class MaxSum(Objective):
    """Each pair counts once."""

    name = "max-sum"
    features = frozenset()

    def value(self, distances: Distances, scores: np.ndarray, selected: np.ndarray) -> float:
        return distances.pair_sum(selected) + math.fsum(scores[selected])

    def improvement(
        self, distances: Distances, scores: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> float:
        is_old, is_new = np.zeros((2, len(distances)), bool)
        is_old[old] = is_new[new] = True
        stays = is_old[new]
        entering = new[~stays]
        leaving = old[~is_new[old]]
        in_pairs = distances.pair_sum_changes(new[stays], leaving, entering)
        return math.fsum(np.concatenate([in_pairs, scores[entering], -scores[leaving]]))

    def insertion_values(
        self, distances: Distances, scores: np.ndarray, selected: np.ndarray, items: np.ndarray
    ) -> np.ndarray:
        if 2 * len(items) > len(distances):
            return (scores + distances.weighted_sums(selected))[items]
        return scores[items] + distances.block(items, selected).sum(axis=1)

    def has_whole_values(self, distances: Distances, scores: np.ndarray, m: int) -> bool:
        if not (all_integers(scores[:, None]) and distances.is_whole):
            return False
        # Huge terms that cancel leave a small value with a large error.
        return m * m * distances.smallest_possible + m * scores.min(initial=0) > -LARGEST_WHOLE

    def restricted(
        self,
        distances: Distances,
        scores: np.ndarray,
        chosen: np.ndarray,
        free: np.ndarray,
        control: WorkControl,
    ) -> RestrictedObjective:
        """Each free item's distances to the chosen ones join its score."""
        constant = self.value(distances, scores, chosen)
        if len(chosen) == 0 or len(free) == 0:
            return RestrictedObjective(self, scores[free], constant)
        # What all free items share is set aside first, so that an offset costs no digits.
        per_item = float(_closest_to_zero(scores[free]))
        free_scores = scores[free] - per_item
        if not distances.is_stored:
            free_scores += distances.weighted_sums(chosen, None, control)[free]
            return RestrictedObjective(self, free_scores, constant, per_item)
        for rows in blocks(len(chosen), len(free)):
            block = distances.block(chosen[rows], free)
            shared = _closest_to_zero(block)
            free_scores += (block - shared[:, None]).sum(axis=0)
            per_item += math.fsum(shared)
            control.check()
        return RestrictedObjective(self, free_scores, constant, per_item)


def _closest_to_zero(values: np.ndarray) -> np.ndarray:
    """Of the range of each row. Subtracting it makes no value larger."""
    return np.clip(0, values.min(axis=-1), values.max(axis=-1))
