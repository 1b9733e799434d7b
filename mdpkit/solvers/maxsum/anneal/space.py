"""A problem in the narrow integers that the cooling kernels read, and one cooling on it."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from mdpkit._native.rows import add_rows, aligned_zeros, gather
from mdpkit._native.simd import padded
from mdpkit._support.arrays import all_integers, highest
from mdpkit.solvers.maxsum.anneal.bifurcation import Bifurcation
from mdpkit.solvers.maxsum.anneal.metropolis import Metropolis
from mdpkit.solvers.maxsum.quantising import Grid, distance_range, sample_rows, score_leads
from mdpkit.solvers.scheduling import Step

_SAMPLE_ROWS = 64
_FINE_LEVELS = 2.0**30
_OUTLIER_SPANS = 100  # Distances farther out than this, in spans of the bulk, are clipped.
_LEAST_INT8_DEVIATION = 12  # In levels. Coarser rounding would blur the landscape.
_MOST_INT16_FIELD = 1500


@dataclass(frozen=True)
class FlipSpace:
    """Each distance split as effect(i) + effect(j) + residual(i, j).

    For sets of m items the effects fold into the linear term. The residuals have rows of mean
    zero, so flipping one item barely moves the mean gain, and a soft penalty can hold the size.
    """

    residuals: np.ndarray
    linear: np.ndarray
    m: int
    field: float  # How much a random set's gains vary through the residuals: the unit of heat.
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

        with np.errstate(over="ignore"):  # Scores that dwarf the distances are clipped next.
            linear = score_leads(scores, m) / (high - low)
            linear = linear * scale + (m - 1) * (effects - np.rint(effects.mean()))
        decisive = 4 * m * largest * scale  # No residuals can make up for a lead of this size.
        linear = np.rint(np.clip(linear, -decisive, decisive)).astype(np.int32)
        rounding = np.inf if clipped else 0.0 if is_exact else 2.0 * m
        space = cls(residuals, linear, m, field * scale, rounding)
        if entry == np.int8 and space._largest_gain() + 4 * space.field < 22_000:
            return cls(residuals, linear.astype(np.int16), m, space.field, space.rounding)
        return space

    @property
    def n(self) -> int:
        return len(self.residuals)

    def assess(self, selected: np.ndarray) -> tuple[float, np.ndarray]:
        """The set's value, and each item's gain measured from the m-th highest."""
        gains = self._gains(selected)
        value = (int(gains[selected].sum()) + int(self.linear[selected].sum())) / 2
        return value, gains - np.partition(gains, self.n - self.m)[self.n - self.m]

    def cool(
        self,
        method: Bifurcation | Metropolis,
        start: np.ndarray,
        core: np.ndarray,
        sweeps: int,
        rng: np.random.Generator,
        penalty: float,
    ) -> Generator[Step, None, np.ndarray]:
        """Cool the sorted `core` items, with the rest as in `start`. Returns a set of m.

        Each item of `start` is charged the `penalty`, in units of the field.
        """
        matrix = self.residuals
        if len(core) < self.n:
            matrix = aligned_zeros((len(core), padded(len(core))), matrix.dtype)
            gather(self.residuals, core, matrix)
        is_chosen = np.zeros(self.n, bool)
        is_chosen[start] = True
        gains = self.assess(start)[1]
        gains[start] -= round(penalty * self.field)
        found = yield from method.cool(
            matrix, self.field, gains[core], is_chosen[core], sweeps, rng
        )
        is_chosen[core] = False
        is_chosen[core[found]] = True
        return np.flatnonzero(is_chosen)

    def _gains(self, selected: np.ndarray) -> np.ndarray:
        gains = np.zeros(self.residuals.shape[1], self.linear.dtype)
        gains[: self.n] = self.linear
        add_rows(self.residuals, selected, gains)
        return gains[: self.n]

    def _largest_gain(self) -> float:
        """Taking the highest gains again and again runs into whatever structure the data has."""
        selected, largest = highest(self.linear, self.m), 0.0
        for _ in range(6):
            gains = self._gains(selected)
            selected, largest = highest(gains, self.m), max(largest, float(np.ptp(gains)))
        return largest


def _range(
    distances: np.ndarray, sample: np.ndarray, scores: np.ndarray
) -> tuple[float, float, bool]:
    """The span of distances that the integers cover, and whether any lie outside it."""
    least, most = distance_range(distances)
    if least == most:
        return least, least + max(abs(least), float(np.ptp(scores)) / 1000, 1e-300), True
    bottom, top = np.quantile(sample[:: len(sample) // 20_000 + 1], [0.01, 0.99])
    allowance = _OUTLIER_SPANS * (top - bottom) or np.inf
    low, high = max(least, bottom - allowance), min(most, top + allowance)
    return float(low), float(high), (low, high) != (least, most)
