"""Accepting a user's matrix as distances, or saying what is wrong with it."""

from typing import Any, NamedTuple

import numpy as np

from mdpkit._support.arrays import MAX_MAGNITUDE, check_finite, numeric_array, read_only
from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_dense
from mdpkit.columns.frames import is_frame
from mdpkit.distances.base import mirror_upper
from mdpkit.distances.matrix import Matrix, from_condensed
from mdpkit.errors import InputError

_IF_ASYMMETRIC = "where the two directions differ, choose --symmetrise mean, min or max"
_IF_SIMILARITIES = "; if these are similarities of at most 1, --similarity takes 1 minus each"
_COMPARED_ROWS = 256
_SAMPLED_ITEMS = 128
_MAX_COPIED_ITEMS = 5_000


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
        pairs = sample[np.triu_indices(len(sample), 1)]
        pairs = pairs[pairs != 0]
        if values.dtype.kind != "f" or pairs.size == 0:
            return cls(0.0 if values.dtype.kind != "f" else _relative_round_off(values), 0.0, 0.0)
        typical = float(np.quantile(np.abs(pairs), 0.5, method="lower"))
        middle = np.quantile(pairs, 0.5, method="lower")
        spread = float(np.quantile(np.abs(pairs - middle), 0.5, method="lower"))
        # A square root of a rounded square, as in scikit-learn, keeps only half of the digits.
        half_digits = 4 * float(np.finfo(values.dtype).eps) ** 0.5
        relative = _relative_round_off(values)
        return cls(
            relative=relative,
            absolute=half_digits * spread + relative * typical,
            on_diagonal=max(1e-4, half_digits) * min(typical, 1e3 * spread or typical),
        )


def _relative_round_off(values: np.ndarray) -> float:
    return 64 * float(np.finfo(values.dtype).eps)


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
            raise InputError(
                f"the matrix is asymmetric: row {i}, column {j} is {values[i, j]}, "
                f"but row {j}, column {i} is {values[j, i]}; {_IF_ASYMMETRIC}"
            )
    return round_off is None
