"""Distances that are stored as a matrix."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdpkit._support.arrays import all_integers
from mdpkit._support.blocks import UNLIMITED, WorkControl, blocks
from mdpkit._support.equal_rows import digest_weights, scrambled
from mdpkit._support.memory import check_dense
from mdpkit.distances.base import Distances, Index, mirror_upper
from mdpkit.errors import InputError

_DIGESTED_ENTRIES = 1 << 15  # So many stay in the cache.
_ROW_BYTES_PER_COLUMN = 32


@dataclass(frozen=True, eq=False)
class Matrix(Distances):
    """A symmetric matrix with a zero diagonal, in any numeric type. Nothing else is known of it."""

    values: np.ndarray
    is_stored = True

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def smallest_possible(self) -> float:
        return float(self.values.min())

    @cached_property
    def largest_possible(self) -> float:
        return float(self._row_maxima.max())

    @cached_property
    def is_whole(self) -> bool:
        return all_integers(self.values)

    @cached_property
    def _row_maxima(self) -> np.ndarray:
        return self.values.max(axis=1).astype(np.float64)

    def block(self, rows: Index, columns: Index) -> np.ndarray:
        if isinstance(rows, slice) or isinstance(columns, slice):
            return self.values[rows, columns].astype(np.float64, order="C")
        return self._entries(rows, columns).astype(np.float64, copy=False)

    def take(self, items: np.ndarray) -> "Matrix":
        check_dense(len(items), self.values.itemsize)
        return Matrix(self.values[items[:, None], items])

    def diversity_shares(self, m: int) -> np.ndarray:
        return (m - 1) / 2 * self._row_maxima

    def first_copies(self, items: np.ndarray, control: WorkControl = UNLIMITED) -> np.ndarray:
        """Two copies have one row, once each has their mutual distance in place of its own 0."""
        weights = digest_weights(len(self))
        digests = np.empty(len(items), np.uint64)
        sums = np.empty_like(digests)
        for part in blocks(len(items), len(self), _DIGESTED_ENTRIES):
            words = scrambled(self.block(items[part], slice(None)))
            digests[part] = words @ weights
            sums[part] = words.sum(axis=1)
            control.check()

        # Copies have the same values in their rows, so only items with equal sums are compared.
        _, inverse, counts = np.unique(sums, return_inverse=True, return_counts=True)
        suspects = np.flatnonzero(counts[inverse] > 1)
        weights = weights[items]
        first = np.arange(len(items))
        for part in blocks(len(suspects), len(self)):
            own = suspects[part]
            earlier = suspects[: part.stop]
            mutual = scrambled(self.block(items[own], items[earlier]))
            own_digests = digests[own, None] + weights[own, None] * mutual
            match = earlier[(own_digests == digests[earlier] + weights[earlier] * mutual).argmax(1)]
            first[own] = np.where(self._are_copies(items[own], items[match]), match, own)
            control.check()
        return first

    def _are_copies(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        is_same = self.values[first] == self.values[second]
        pairs = np.arange(len(first))
        is_same[pairs, first] = is_same[pairs, second] = True
        return is_same.all(axis=1)

    def count_repeats(self, items: np.ndarray) -> int:
        has_zero = np.count_nonzero(self._entries(items, items) == 0, axis=1) > 1
        return super().count_repeats(items[has_zero]) if has_zero.any() else 0

    def matrix(self, control: WorkControl = UNLIMITED) -> np.ndarray:
        return self.values

    def _entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Indexing by pairs is slow. Where they touch most of a row, copying it first is quicker."""
        if len(self) * self.values.itemsize <= _ROW_BYTES_PER_COLUMN * len(columns):
            return self.values[rows].take(columns, axis=1)
        return self.values[rows[:, None], columns]

    def _weighted_sums(
        self, sources: np.ndarray, weights: np.ndarray, control: WorkControl
    ) -> np.ndarray:
        sums = np.zeros(len(self))
        for part in blocks(len(sources), len(self)):  # Whole rows are quicker to read than columns.
            sums += weights[part] @ self.block(sources[part], slice(None))
            control.check()
        return sums


def from_condensed(pairs: np.ndarray) -> np.ndarray:
    """The square matrix of an upper triangle that is listed row by row, as by scipy's `pdist`."""
    n = (1 + math.isqrt(1 + 8 * len(pairs))) // 2
    if n * (n - 1) // 2 != len(pairs):
        raise InputError(f"{len(pairs):,} distances are not the n(n - 1)/2 pairs of any n")
    check_dense(n, pairs.itemsize)
    matrix = np.zeros((n, n), pairs.dtype)
    start = 0
    for row in range(n - 1):
        stop = start + n - 1 - row
        matrix[row, row + 1 :] = pairs[start:stop]
        start = stop
    return mirror_upper(matrix)
