"""Linear rows as the sum's kernels read them: sparse, by item or by row."""

from typing import Any, NamedTuple

import numpy as np

from mdpkit._native.jit import kernel


class SparseLines(NamedTuple):
    """The rows of a CSR matrix, or the columns of a CSC one. Line k has the entries from `starts[k]`
    to before `starts[k + 1]`."""

    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: Any) -> "SparseLines":
        indices = matrix.indices.astype(np.uint32)
        return cls(matrix.indptr.astype(np.uint64), indices, matrix.data.astype(np.float64))

    @classmethod
    def empty(cls, count: int) -> "SparseLines":
        """So many lines without entries. The types are the same, so kernels compile once."""
        return cls(np.zeros(count + 1, np.uint64), np.zeros(0, np.uint32), np.zeros(0))


@kernel
def add_line(lines: SparseLines, line: int, weight: float, sums: np.ndarray) -> None:
    """Add `weight` times a line's entries to `sums`."""
    for entry in range(lines.starts[line], lines.starts[line + 1]):
        sums[lines.indices[entry]] += weight * lines.values[entry]
