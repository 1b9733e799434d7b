"""A problem in the narrow integers that the annealing kernel reads."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import all_integers
from mdpkit.solvers.engine.work import Work
from mdpkit.solvers.maxsum.annealing import bifurcation
from mdpkit.solvers.maxsum.outliers import ordinary_range, score_leads
from mdpkit.solvers.maxsum.quantising import Grid, RoundedProblem, distance_range, sample_rows

_SAMPLE_ROWS = 64
_FINE_LEVELS = 2.0**30
_LEAST_INT8_DEVIATION = 12  # In levels. Coarser rounding would blur the landscape.
_MOST_INT16_FIELD = 1500  # With int8 rows, the changes to the gains are summed in int16.


@dataclass(frozen=True)
class FlipSpace(RoundedProblem):
    """Each distance split as effect(i) + effect(j) + residual(i, j). `matrix` holds the residuals.

    For sets of m items the effects fold into the linear term. The residuals have rows of mean
    zero, so flipping one item barely moves the mean gain, and a soft penalty can hold the size.
    """

    field: float  # How much a random set's gains vary through the residuals: the unit of force.
    rounding: float  # How far `value` may misjudge a difference between two sets.

    @classmethod
    def of(cls, distances: np.ndarray, scores: np.ndarray, m: int, check: Callable) -> "FlipSpace":
        n = len(distances)
        rows, sample, is_pair = sample_rows(distances, _SAMPLE_ROWS)
        low, high, clipped = _range(distances, sample[is_pair], scores)
        means = Grid(low, high, _FINE_LEVELS).mean_levels(distances, check) / _FINE_LEVELS
        effects = (means - means.mean() / 2 * n / (n - 1)) * (n - 1) / max(n - 2, 1)
        mapped = Grid(low, high, 1).levels(sample)
        largest = max(1 - 2 * effects.min(), 2 * effects.max())
        deviation = max((mapped - effects[rows, None] - effects)[is_pair].std(), largest / 3000)
        field = deviation * np.sqrt(m * (1 - m / n))

        entry: type = np.int8
        scale = min(125 / largest, _MOST_INT16_FIELD / field)
        if deviation * scale < _LEAST_INT8_DEVIATION:
            scale, entry = min(32765, (1 << 27) // m) / largest, np.int16
        is_exact = False
        if scale >= high - low >= 1 and all_integers(sample):  # Whole levels then lose nothing.
            scale -= scale % (high - low)
            is_exact = not scores.any() and all_integers(distances)
        # Rounding the effects apart keeps the split exact. Rounded together with a distance that
        # is common, such as 0, they would bias whole rows.
        effects = np.rint(effects * scale).astype(np.int32)
        residuals = Grid(low, high, scale).rounded(distances, entry, check, effects)

        linear = score_leads(scores, m, high - low) / (high - low) * scale
        linear = np.rint(linear + (m - 1) * (effects - np.rint(effects.mean()))).astype(np.int32)
        rounding = np.inf if clipped else 0.0 if is_exact else 2.0 * m
        return cls(residuals, linear, m, field * scale, rounding)

    def anneal(
        self,
        start: np.ndarray,
        sweeps: int,
        rng: np.random.Generator,
        avoided: np.ndarray,
        penalty: float,
    ) -> Work[np.ndarray]:
        """Anneal from the set `start` to a set of m. Each `avoided` item costs `penalty` fields."""
        gains = self.gains(start)[: self.n]
        gains[avoided] -= int(penalty * self.field)
        gains -= np.partition(gains, self.n - self.m)[self.n - self.m]
        return bifurcation.anneal(self.matrix, self.field, gains, start, sweeps, rng)


def _range(
    distances: np.ndarray, sample: np.ndarray, scores: np.ndarray
) -> tuple[float, float, bool]:
    """The span of distances that the integers cover, and whether any lie outside it."""
    least, most = distance_range(distances)
    if least == most:
        return least, least + max(abs(least), float(np.ptp(scores)) / 1000, 1e-300), True
    low, high = ordinary_range(least, most, sample)
    return low, high, (low, high) != (least, most)
