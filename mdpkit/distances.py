"""The two ways to hold distances, a matrix or points, behind the same few methods."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdpkit.errors import InputError
from mdpkit.limits import blocks, check_dense, check_memory

TILE = 256


@dataclass(frozen=True, eq=False)
class Matrix:
    """A symmetric matrix with a zero diagonal, in any numeric type."""

    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def block(self, rows: np.ndarray | slice, columns: np.ndarray | slice) -> np.ndarray:
        """The distances from `rows` to `columns`, as a new float64 array."""
        if isinstance(rows, slice) or isinstance(columns, slice):
            return self.values[rows, columns].astype(np.float64, order="C")
        return self.values[rows[:, None], columns].astype(np.float64, copy=False)

    def take(self, items: np.ndarray) -> "Matrix":
        check_dense(len(items), self.values.itemsize)
        return Matrix(self.values[items[:, None], items])

    def dense(self) -> np.ndarray:
        return self.values


@dataclass(frozen=True, eq=False)
class Points:
    """Prepared coordinates under one of the forms in `metrics.FORMS`."""

    coordinates: np.ndarray
    form: str

    def __len__(self) -> int:
        return len(self.coordinates)

    def block(self, rows: np.ndarray | slice, columns: np.ndarray | slice) -> np.ndarray:
        """The distances from `rows` to `columns`, as a new float64 array."""
        from scipy.spatial.distance import cdist

        return cdist(self.coordinates[rows], self.coordinates[columns], self.form)

    def take(self, items: np.ndarray) -> "Points":
        check_memory(len(items) * self.coordinates[:1].nbytes, f"a copy of {len(items):,} points")
        return Points(self.coordinates[items], self.form)

    def dense(self) -> np.ndarray:
        return self._matrix

    @cached_property
    def _matrix(self) -> np.ndarray:
        n = len(self)
        check_dense(n, remedy="the solvers auto, greedy and bnb need no matrix")
        matrix = np.empty((n, n))
        for rows in blocks(n, n):
            matrix[rows, rows.start :] = self.block(rows, slice(rows.start, n))
        return mirror_upper(matrix)


Distances = Matrix | Points


def pair_sum(distances: Distances, items: np.ndarray) -> float:
    """The sum of the distances among `items`, each pair once."""
    parts = []
    for rows in blocks(len(items), len(items)):
        block = distances.block(items[rows], items[rows.start :])
        inside = rows.stop - rows.start
        parts += [block[:, :inside].sum() / 2, block[:, inside:].sum()]
    return math.fsum(parts)


def mirror_upper(matrix: np.ndarray) -> np.ndarray:
    """Make `matrix` symmetric with a zero diagonal, in place, from its upper triangle."""
    for rows in blocks(len(matrix), 1, TILE):
        upper = np.triu(matrix[rows, rows], 1)
        matrix[rows, rows] = upper + upper.T
        matrix[rows.stop :, rows] = matrix[rows, rows.stop :].T
    return matrix


def from_condensed(pairs: np.ndarray) -> np.ndarray:
    """The square matrix of pairs that are listed row by row, as scipy's `pdist` lists them."""
    n = (1 + math.isqrt(1 + 8 * len(pairs))) // 2
    if n * (n - 1) // 2 != len(pairs):
        raise InputError(f"{len(pairs):,} distances are not the n(n - 1)/2 pairs of any n")
    check_dense(n, pairs.itemsize)
    matrix, start = np.zeros((n, n), pairs.dtype), 0
    for row in range(n - 1):
        matrix[row, row + 1 :] = pairs[start : (start := start + n - 1 - row)]
    return mirror_upper(matrix)


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
