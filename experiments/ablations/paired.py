"""The difference between two versions that have made the same runs, with its noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 4000
_TINY = 1e-15  # A proof leaves a gap of 0, and two such gaps should have the ratio 1.


class Effect(NamedTuple):
    """An estimate, and its 95% bootstrap interval."""

    estimate: float
    low: float
    high: float
    template: str

    def __str__(self) -> str:
        return self.template.format(self.estimate, self.low, self.high)


def ratio_of_means(first: ArrayLike, second: ArrayLike) -> Effect:
    """The second's mean as a multiple of the first's."""
    first, second = np.asarray(first) + _TINY, np.asarray(second) + _TINY
    picks = _resamples(len(first))
    ratios = second[picks].mean(axis=1) / first[picks].mean(axis=1)
    interval = np.quantile(ratios, [0.025, 0.975])
    return Effect(second.mean() / first.mean(), *interval, "{:.2f} ({:.2f} to {:.2f})")


def change_in_percent(first: ArrayLike, second: ArrayLike) -> Effect:
    """The mean change from the first to the second."""
    changes = 100 * (np.asarray(second) - np.asarray(first)) / np.abs(np.asarray(first))
    interval = np.quantile(changes[_resamples(len(changes))].mean(axis=1), [0.025, 0.975])
    return Effect(changes.mean(), *interval, "{:+.2g}% ({:+.2g} to {:+.2g})")


def _resamples(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))
