"""Accepting a user's matrix as distances, or saying what is wrong with it."""

from typing import Any, NamedTuple

import numpy as np

from mdpkit._support.arrays import MAX_MAGNITUDE, check_finite, numeric_array, read_only
from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_dense, check_memory
from mdpkit.columns.frames import is_frame
from mdpkit.distances.base import mirror_upper
from mdpkit.distances.edges import Edges
from mdpkit.distances.matrix import Matrix, from_condensed
from mdpkit.errors import InputError

_IF_ASYMMETRIC = "where the two directions differ, choose --symmetrise mean, min or max"
_IF_SIMILARITIES = "; if these are similarities of at most 1, --similarity takes 1 minus each"
_COMPARED_ROWS = 256
_SAMPLED_ITEMS = 128
_MAX_COPIED_ITEMS = 5_000
_MAX_GRAPH_ITEMS = 2**31 - 1  # Edges holds positions in int32.
_BYTES_PER_GRAPH_ITEM = 64


def checked_distances(data: Any) -> Matrix | Edges:
    """Validate a matrix, which stays sparse if it is one of scipy's."""
    return checked_edges(data) if hasattr(data, "tocsr") else checked_matrix(data)


def checked_matrix(data: Any) -> Matrix:
    """Validate square or condensed distances. Faults at the level of rounding are mended."""
    given = numeric_array(_with_columns_in_order(data), "distances")
    values = from_condensed(given) if given.ndim == 1 else given
    if values.ndim != 2 or values.shape[0] != values.shape[1] or values.size == 0:
        raise InputError(
            f"distances must be a square or condensed matrix, not of shape {values.shape}; "
            "for coordinates use from_points"
        )
    check_dense(len(values), 0)
    check_finite(values, "distance", MAX_MAGNITUDE)
    has_zero_diagonal = _check_diagonal(values)
    exact = _check_symmetry(values) and has_zero_diagonal
    if not exact or (values is given and len(values) <= _MAX_COPIED_ITEMS):
        check_dense(len(values), values.itemsize)
        values = values.copy() if exact else mirror_upper(values.copy())
    return Matrix(read_only(values.T if values.flags.f_contiguous else values))


def checked_edges(data: Any) -> Edges:
    """Validate a scipy sparse matrix. It is symmetric but for rounding, or just one triangle."""
    from scipy import sparse

    weights = canonical_weights(data)
    diagonal = weights.diagonal()
    upper, lower = (sparse.triu(side, 1, "csr") for side in (weights, weights.T))
    del weights
    round_off = _RoundOff.of_edges(upper.data, data.dtype)
    if abs(diagonal[item := np.abs(diagonal).argmax()]) > max(round_off[1:]):
        raise InputError(
            f"the distance from item {item} to itself is {diagonal[item]}, not 0; to pass over "
            "self-loops, read a file with --format edges, or call setdiag(0) on a matrix"
        )
    if upper.nnz and lower.nnz:
        excess = abs(upper - lower) - round_off.relative * abs(upper)
        if excess.data.max(initial=0) > round_off.absolute:
            i, j = _first_entry(excess, excess.data > round_off.absolute)
            raise _asymmetry(i, j, upper[i, j], lower[i, j])
    once = upper if upper.nnz else lower
    once.indices, once.indptr = (np.asarray(each, np.int32) for each in (once.indices, once.indptr))
    return Edges(once + once.T, data.dtype)


def canonical_weights(data: Any) -> Any:
    """A square sparse matrix of finite numbers as a new float64 `csr_array` with no stored zero.

    Entries at one place add up, as they do everywhere in scipy.
    """
    from scipy import sparse

    if len(data.shape) != 2 or data.shape[0] != data.shape[1] or data.shape[0] == 0:
        raise InputError(
            f"sparse distances must be a square matrix, not of shape {data.shape}; "
            "for coordinates use from_points"
        )
    if data.dtype.kind not in "biuf":
        raise InputError(f"the distances must be real numbers, not {data.dtype}")
    check_graph_size(data.shape[0])
    weights = sparse.csr_array(data.tocsr(copy=True))
    weights.sum_duplicates()
    weights.eliminate_zeros()
    weights = weights.astype(np.float64, copy=False)
    if (is_bad := ~(np.abs(weights.data) <= MAX_MAGNITUDE)).any():
        i, j = _first_entry(weights, is_bad)
        need = f"within {MAX_MAGNITUDE:g} of zero" if np.isfinite(weights[i, j]) else "finite"
        raise InputError(f"the distance at row {i}, column {j} is {weights[i, j]}, not {need}")
    return weights


def differ(there: np.ndarray, back: np.ndarray) -> np.ndarray:
    """For each pair, whether its two directions differ by more than rounding."""
    round_off = _RoundOff.of_edges(there, there.dtype)
    return np.abs(there - back) > round_off.absolute + round_off.relative * np.abs(there)


def check_graph_size(n: int) -> None:
    """Refuse more items than a graph can hold, even without edges."""
    check_memory(n * _BYTES_PER_GRAPH_ITEM, f"a graph of {n:,} items")
    if n > _MAX_GRAPH_ITEMS:
        raise InputError(f"a graph is limited to {_MAX_GRAPH_ITEMS:,} items, and this has {n:,}")


def _first_entry(rows: Any, is_wanted: np.ndarray) -> tuple[int, int]:
    """The row and column of the first stored entry of a `csr_array` that is wanted."""
    entry = is_wanted.argmax()
    return int(np.searchsorted(rows.indptr, entry, "right")) - 1, int(rows.indices[entry])


def _with_columns_in_order(data: Any) -> Any:
    """A DataFrame's columns may have its rows' labels in another order."""
    if not is_frame(data) or not data.index.is_unique or data.index.equals(data.columns):
        return data
    has_same_labels = len(data.columns) == len(data) and set(data.columns) == set(data.index)
    # Columns 0, 1, 2 are pandas' default, and say nothing about the order.
    is_default = list(data.columns) == list(range(len(data)))
    if not has_same_labels or (is_default and not data.to_numpy().diagonal().any()):
        return data
    return data[data.index]


class _RoundOff(NamedTuple):
    """How far computed distances may be off. Medians set it, so one huge entry hides nothing."""

    relative: float
    absolute: float
    on_diagonal: float

    @classmethod
    def of(cls, values: np.ndarray) -> "_RoundOff":
        step = max(1, len(values) // _SAMPLED_ITEMS)
        sample = values[::step, ::step].astype(np.float64)
        return cls.of_edges(sample[np.triu_indices(len(sample), 1)], values.dtype)

    @classmethod
    def of_edges(cls, values: np.ndarray, dtype: np.dtype) -> "_RoundOff":
        """From a list of distances, and the type that they were given in."""
        pairs = values[:: 1 + len(values) // (2 * _SAMPLED_ITEMS**2)]
        pairs = pairs[pairs != 0]
        if dtype.kind != "f":
            return cls(0.0, 0.0, 0.0)
        precision = float(max(np.finfo(dtype).eps, np.finfo(np.float64).eps))
        relative = 64 * precision
        if pairs.size == 0:
            return cls(relative, 0.0, 0.0)
        typical = float(np.quantile(np.abs(pairs), 0.5, method="lower"))
        middle = np.quantile(pairs, 0.5, method="lower")
        spread = float(np.quantile(np.abs(pairs - middle), 0.5, method="lower"))
        # A square root of a rounded square, as in scikit-learn, keeps only half of the digits.
        half_digits = 4 * precision**0.5
        return cls(
            relative=relative,
            absolute=half_digits * spread + relative * typical,
            on_diagonal=max(1e-4, half_digits) * min(typical, 1e3 * spread or typical),
        )


def _check_diagonal(values: np.ndarray) -> bool:
    """Whether the diagonal is exactly zero. Refuses it if not nearly so."""
    diagonal = np.abs(values.diagonal().astype(np.float64))
    if diagonal.any() and diagonal.max() > max(_RoundOff.of(values)[1:]):
        item = int(diagonal.argmax())
        remedy = _IF_SIMILARITIES if np.allclose(diagonal, diagonal[0]) else ""
        raise InputError(
            f"the distance from item {item} to itself is {values[item, item]}, not 0{remedy}"
        )
    return not diagonal.any()


def _check_symmetry(values: np.ndarray) -> bool:
    """Whether the matrix is exactly symmetric. Refuses it if not nearly so."""
    round_off = None
    for rows in blocks(len(values), 1, _COMPARED_ROWS):
        upper = values[rows, rows.start :]
        lower = values[rows.start :, rows].T
        if np.array_equal(upper, lower):
            continue
        round_off = round_off or _RoundOff.of(values)
        upper = upper.astype(np.float64)
        allowed = round_off.absolute + round_off.relative * np.abs(upper)
        if len(faults := np.argwhere(np.abs(upper - lower) > allowed)):
            i, j = faults[0] + rows.start
            raise _asymmetry(i, j, values[i, j], values[j, i])
    return round_off is None


def _asymmetry(i: int, j: int, there: float, back: float) -> InputError:
    return InputError(
        f"the matrix is asymmetric: row {i}, column {j} is {there}, "
        f"but row {j}, column {i} is {back}; {_IF_ASYMMETRIC}"
    )
