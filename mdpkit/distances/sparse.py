"""Distances between the rows of a scipy sparse matrix, which is never made dense."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mdpkit._support.arrays import all_integers, highest
from mdpkit._support.blocks import UNLIMITED, WorkControl, blocks
from mdpkit._support.equal_rows import first_equal_sparse_rows
from mdpkit.distances.base import Distances, Index
from mdpkit.errors import InputError

METRICS = ("euclidean", "sqeuclidean", "cosine", "manhattan", "hamming", "jaccard", "tanimoto")
_SQUARED = ("sqeuclidean", "cosine")
_FEW_DIGITS_LEFT = 1e-3


@dataclass(frozen=True, eq=False)
class SparseRows(Distances):
    """The items are the `rows` of `table`, so that a subset shares it.

    Attributes
    ----------
    table : scipy.sparse.csr_array
        Float64, with sorted columns and no stored zero. Under cosine, rows have length 1 / sqrt(2).
    sizes : ndarray
        Each row's difference from a row of zeros, in the sense of `sparse_kernels`.
    columns : int
        How many columns the user's matrix has. `table` may lack the empty ones.
    """

    table: Any
    metric: str
    sizes: np.ndarray
    rows: np.ndarray
    columns: int
    ceiling: float
    is_negative_type = True

    @classmethod
    def from_matrix(cls, matrix: Any, metric: str) -> "SparseRows":
        """From a CSR array with sorted columns and no stored zero."""
        from scipy import sparse

        if metric not in METRICS:
            raise InputError(
                f"sparse rows take the metrics {', '.join(METRICS)}; for {metric!r}, "
                "pass a dense array from .toarray()"
            )
        values = matrix.data.astype(np.float64, copy=False)
        _check_values(values, matrix.indptr, metric)
        indices = matrix.indices
        width = matrix.shape[1]
        if width > max(matrix.nnz, 1):  # Hashed features: keep only the columns in use.
            used, indices = np.unique(indices, return_inverse=True)
            width = max(len(used), 1)
        if metric == "cosine":
            values = _on_sphere(values, matrix.indptr)
        table = sparse.csr_array((values, indices, matrix.indptr), (matrix.shape[0], width))

        ceiling = 1.0 if metric in ("hamming", "jaccard", "tanimoto") else math.inf
        if metric == "cosine":
            ceiling = 2.0 if values.min() < 0 else 1.0
        rows = np.arange(matrix.shape[0])
        return cls(table, metric, _sizes(table, metric), rows, matrix.shape[1], ceiling)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_metric(self) -> bool:  # type: ignore[override]
        return self.metric not in _SQUARED

    @property
    def largest_possible(self) -> float:
        return self.ceiling

    @cached_property
    def is_whole(self) -> bool:
        keeps_whole = self.metric in ("manhattan", "sqeuclidean")
        return keeps_whole and all_integers(self.table.data[:, None])

    def largest_through(self, first: Any, second: Any) -> Any:
        return first + second if self.is_metric else (np.sqrt(first) + np.sqrt(second)) ** 2

    def block(self, rows: Index, columns: Index) -> np.ndarray:
        from mdpkit.distances import sparse_kernels

        first = np.ascontiguousarray(self.rows[rows])
        second = np.ascontiguousarray(self.rows[columns])
        if len(first) < len(second):  # The kernel indexes its second set of rows by column.
            return np.ascontiguousarray(self.block(columns, rows).T)
        block = np.zeros((len(first), len(second)))
        table = self.table
        csr = sparse_kernels.SparseTable(table.indptr, table.indices, table.data, table.shape[1])
        sparse_kernels.differences(csr, self.sizes, _form(self.metric), first, second, block)
        if self.metric == "euclidean":
            np.sqrt(block, out=block)
        elif self.metric == "hamming":
            block /= self.columns
        elif self.metric in ("jaccard", "tanimoto"):
            larger = (self.sizes[first, None] + self.sizes[second] + block) / 2
            block /= np.maximum(larger, np.finfo(float).tiny)
        return np.minimum(block, self.ceiling, out=block)

    def take(self, items: np.ndarray) -> Self:
        return replace(self, rows=self.rows[items])

    def diversity_shares(self, m: int) -> np.ndarray:
        shares = super().diversity_shares(m)
        if self.is_metric:
            return shares
        around_origin = m * self.sizes[self.rows]
        return min(shares, around_origin, key=lambda each: each[highest(each, m)].sum())

    def first_copies(self, items: np.ndarray, control: WorkControl = UNLIMITED) -> np.ndarray:
        return first_equal_sparse_rows(self.table[self.rows[items]])

    def content(self) -> tuple[Any, ...]:
        return (["sparse", self.metric],)

    def _weighted_sums(
        self, sources: np.ndarray, weights: np.ndarray, control: WorkControl
    ) -> np.ndarray:
        """Squared distances need only one product with the sources' weighted sum."""
        if self.is_metric or len(sources) <= 2 or 8 * len(self) < self.table.shape[0]:
            return super()._weighted_sums(sources, weights, control)
        source_rows = self.rows[sources]
        products = (self.table @ (self.table[source_rows].T @ weights))[self.rows]
        sizes = self.sizes[self.rows]
        source_sizes = self.sizes[source_rows]
        sums = weights.sum() * sizes + weights @ source_sizes - 2 * products
        magnitudes = np.abs(weights).sum() * sizes + np.abs(weights) @ source_sizes
        cancelled = np.flatnonzero(np.abs(sums) < _FEW_DIGITS_LEFT * magnitudes)
        for part in blocks(len(cancelled), len(sources)):
            sums[cancelled[part]] = self.block(cancelled[part], sources) @ weights
            control.check()
        return sums


def _form(metric: str) -> int:
    from mdpkit.distances import sparse_kernels

    if metric in ("euclidean", *_SQUARED):
        return sparse_kernels.SQUARES
    return sparse_kernels.MISMATCHES if metric == "hamming" else sparse_kernels.MAGNITUDES


def _sizes(table: Any, metric: str) -> np.ndarray:
    if metric == "cosine":  # Exactly, so that rows with nothing in common are at exactly 1.
        return np.full(table.shape[0], 0.5)
    if metric == "hamming":
        return np.diff(table.indptr).astype(np.float64)
    terms = table.data**2 if metric in ("euclidean", "sqeuclidean") else np.abs(table.data)
    return type(table)((terms, table.indices, table.indptr), table.shape) @ np.ones(table.shape[1])


def _on_sphere(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    counts = np.diff(starts)
    if counts.min() == 0:
        raise InputError(
            f"row {counts.argmin()} is all zeros, and has no direction for the cosine metric"
        )
    scaled = np.empty(len(values))
    for rows in blocks(len(counts), int(counts.mean())):
        span = slice(starts[rows.start], starts[rows.stop])
        firsts = starts[rows] - span.start
        largest = np.maximum.reduceat(np.abs(values[span]), firsts)
        part = values[span] / np.repeat(largest, counts[rows])
        lengths = np.sqrt(2 * np.add.reduceat(part**2, firsts))
        scaled[span] = part / np.repeat(lengths, counts[rows])
    return scaled


def _check_values(values: np.ndarray, starts: np.ndarray, metric: str) -> None:
    if metric not in ("jaccard", "tanimoto"):
        return
    is_wrong = values != 1 if metric == "jaccard" else values < 0
    if is_wrong.any():
        row = np.searchsorted(starts, is_wrong.argmax(), side="right") - 1
        takes = (
            "only 0 and 1 (tanimoto takes counts)" if metric == "jaccard" else "no negative count"
        )
        raise InputError(f"the {metric} metric takes {takes}, and row {row} holds others")
