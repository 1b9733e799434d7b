"""Samples of many items that are small enough for a matrix, and still hold good sets."""

from typing import Any

import numpy as np

from mdpkit.distances import Distances
from mdpkit.solvers.farthest.construction import StrictLimit, farthest_first
from mdpkit.solvers.rules.requirements import Requirements

_CHEAPEST_SHARES = (1 / 4096, 1 / 256, 1 / 16, 1 / 3)  # Where the classes of a cost are cut.
_MAX_SPREAD_STRATA = 64  # With more, each has so few places that chance may as well fill them.
_MAX_TRAVERSED = 30_000  # A larger stratum is thinned at random first.


def strata_of(requirements: Requirements) -> np.ndarray:
    """Numbers the items from 0 by how the rules see them: their groups and classes of cost.

    A sample that draws on every stratum has the rare groups and the cheap items that rules need.
    """
    classes: list[Any] = [
        np.searchsorted(np.quantile(costs, _CHEAPEST_SHARES), costs) for costs in requirements.costs
    ]
    return combinations([*requirements.groups, *classes], requirements.groups.shape[1])


def combinations(labellings: list[np.ndarray], n: int) -> np.ndarray:
    """Numbers from 0 that n items share exactly when they share every label."""
    numbers = np.zeros(n, np.int64)
    for labels in labellings:
        _, numbers = np.unique(numbers * (int(labels.max()) + 1) + labels, return_inverse=True)
    return numbers


def best_of_each(labels: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """`count` positions: the highest score under each label, then the second highest, and so on."""
    by_score = np.argsort(-scores)
    sizes = np.bincount(labels)
    ranks = np.empty(len(labels), np.int64)
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    ranks[_stable_order(labels[by_score])] = np.arange(len(labels)) - firsts
    return by_score[_stable_order(np.minimum(ranks, count))[:count]]


def _stable_order(numbers: np.ndarray) -> np.ndarray:
    """In a narrow type, numpy sorts whole numbers in linear time."""
    return np.argsort(numbers.astype(np.min_scalar_type(numbers.max(initial=0))), kind="stable")


def spread_sample(
    distances: Distances,
    ceilings: np.ndarray | None,
    strata: np.ndarray,
    size: int,
    rng: np.random.Generator,
    limit: StrictLimit,
) -> np.ndarray:
    """The sorted positions of at most `size` items, by farthest-first within each stratum."""
    n = len(distances)
    if n <= size:
        return np.arange(n)
    sizes = np.bincount(strata)
    if len(sizes) > _MAX_SPREAD_STRATA:
        return np.sort(best_of_each(strata, rng.random(n), size))

    shares = np.sqrt(sizes) / np.sqrt(sizes).sum()
    sample = []
    for stratum, count in enumerate(np.clip(size * shares, 1, sizes).astype(int)):
        items = np.flatnonzero(strata == stratum)
        if len(items) > (traversed := max(_MAX_TRAVERSED, count)):
            items = np.sort(rng.choice(items, traversed, replace=False))
        picks = farthest_first(
            distances.take(items),
            None if ceilings is None else ceilings[items],
            Requirements.of_size(len(items), count),
            limit,
            origin=int(rng.integers(len(items))),
        )
        sample.append(items[picks.items])
    return np.sort(np.concatenate(sample))
