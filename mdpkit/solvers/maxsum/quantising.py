"""Rounding distances to narrow integers, which the search kernels read many at a time.

Its kernels are given read-only distances, so that each type of number compiles once.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdpkit._native.casts import int32
from mdpkit._native.jit import kernel
from mdpkit._native.rows import add_rows, aligned_zeros
from mdpkit._native.simd import padded
from mdpkit._support.arrays import read_only
from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_memory

_ENTRIES_PER_BLOCK = 1 << 22  # Rounded between two looks at the clock.
_TESTED_VALUES = 1024
_MOST_MERGED_SHARE = 0.02
_LAST_DIGITS = 1e-14
_LARGEST_EXPONENT = 1000  # Of a power of two that is safely finite.


@dataclass(frozen=True)
class Grid:
    """Evenly spaced levels, from 0 at the distance `low` to `top_level` at the distance `high`.

    Distances outside that range are clipped to it.
    """

    low: float
    high: float
    top_level: float

    @property
    def span(self) -> float:
        return self.high - self.low

    def levels(self, distances: np.ndarray) -> np.ndarray:
        """The levels of a few distances, before rounding."""
        return (np.clip(distances, self.low, self.high) - self.low) / self.span * self.top_level

    def rounded(
        self,
        distances: np.ndarray,
        entry_type: type,
        check: Callable[[], None],
        effects: np.ndarray | None = None,
    ) -> np.ndarray:
        """The matrix of levels, less both items' `effects`, with rows padded to whole vectors."""
        n = len(distances)
        effects = np.zeros(n, np.int32) if effects is None else effects
        check_memory(n * n * np.dtype(entry_type).itemsize, f"a working copy of {n:,} items")
        matrix = aligned_zeros((n, padded(n)), entry_type)
        for rows in blocks(n, n, _ENTRIES_PER_BLOCK):
            _fill_levels(
                read_only(distances[rows]), self._mapping(), effects[rows], effects, matrix[rows]
            )
            check()
        np.fill_diagonal(matrix, 0)
        return matrix

    def mean_levels(self, distances: np.ndarray, check: Callable[[], None]) -> np.ndarray:
        """The mean level of each item's distances to the others."""
        n = len(distances)
        sums = np.empty(n)
        for rows in blocks(n, n, _ENTRIES_PER_BLOCK):
            _sum_levels(read_only(distances[rows]), self._mapping(), sums[rows])
            check()
        diagonal = math.floor(self.levels(np.zeros(1))[0] + 0.5)
        return (sums - diagonal) / (n - 1)

    def _mapping(self) -> tuple[float, float, float, float]:
        """The scale comes as two factors, since for a tiny span their product would overflow."""
        unit = math.ldexp(1, min(-math.frexp(self.span)[1], _LARGEST_EXPONENT))
        return self.low, self.high, unit, self.top_level / (self.span * unit) if self.span else 0.0


@dataclass(frozen=True)
class RoundedProblem:
    """Choose m items. The rows of `matrix` are padded, and sums fit the type of `linear`."""

    matrix: np.ndarray
    linear: np.ndarray
    m: int

    @property
    def n(self) -> int:
        return len(self.matrix)

    def gains(self, selected: np.ndarray) -> np.ndarray:
        """Each item's score plus its distances to `selected`, padded."""
        gains = aligned_zeros(self.matrix.shape[1:], self.linear.dtype)
        gains[: self.n] = self.linear
        add_rows(self.matrix, selected, gains)
        return gains

    def value(self, selected: np.ndarray) -> float:
        """The objective in the rounded units, up to a constant."""
        return (int(self.gains(selected)[selected].sum()) + int(self.linear[selected].sum())) / 2


def distance_range(distances: np.ndarray) -> tuple[float, float]:
    """The least and the largest distance between two different items."""
    lows = np.full(len(distances), np.inf)
    highs = -lows
    _column_ranges(read_only(distances), lows, highs)
    return float(lows.min()), float(highs.max())


def sample_rows(distances: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `count` evenly spread items, their rows in float64, and which entries are pairs."""
    n = len(distances)
    items = np.linspace(0, n - 1, min(n, count)).astype(np.int64)
    return items, distances[items].astype(np.float64), np.arange(n) != items[:, None]


def keeps_apart(values: np.ndarray, span: float, levels: float) -> bool:
    """Whether nearly all distinct `values` stay distinct, where `span` has so many `levels`.

    Rounding fails this test when an outlier or a heavy tail squeezes the bulk into a few levels,
    and when the values lie in tight clusters. Values that differ only in their last digits, as
    equal distances often do, count as one.
    """
    distinct = np.unique(values)
    distinct = distinct[np.diff(distinct, prepend=-np.inf) > _LAST_DIGITS * np.abs(distinct)]
    distinct = distinct[:: -(-len(distinct) // _TESTED_VALUES)]
    merged = np.count_nonzero(np.diff(np.rint((distinct - distinct[0]) / span * levels)) == 0)
    return int(merged) <= _MOST_MERGED_SHARE * len(distinct)


@kernel
def _column_ranges(distances: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> None:
    """One pass over the lower triangle. Ranges by column vectorise, and a single one does not."""
    for i in range(len(distances)):
        row = distances[i]
        for j in range(i):
            lows[j] = min(lows[j], row[j])
            highs[j] = max(highs[j], row[j])


@kernel
def _level(distance: float, mapping: tuple[float, float, float, float]) -> int:
    low, high, unit, scale = mapping
    return int32((min(max(distance, low), high) - low) * unit * scale + 0.5)


@kernel
def _fill_levels(
    distances: np.ndarray,
    mapping: tuple[float, float, float, float],
    row_effects: np.ndarray,
    effects: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(distances)):
        row = distances[i]
        target = out[i]
        for j in range(len(row)):
            target[j] = _level(row[j], mapping) - row_effects[i] - effects[j]


@kernel
def _sum_levels(
    distances: np.ndarray, mapping: tuple[float, float, float, float], out: np.ndarray
) -> None:
    for i in range(len(distances)):
        row = distances[i]
        total = 0
        for j in range(len(row)):  # A sum of integers vectorises, and one of floats does not.
            total += _level(row[j], mapping)
        out[i] = total
