"""From a square array of values, which may be similarities or differ by direction, to distances."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.blocks import blocks
from mdpkit.distances.validation import canonical_weights, checked_distances
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.options import ReadOptions

COMBINE: dict[str, Callable[..., np.ndarray]] = {
    "mean": lambda there, back: there / 2 + back / 2,
    "min": np.minimum,
    "max": np.maximum,
}
_ROUNDING = 1e-6  # Of a similarity that should be 1.


def matrix_contents(
    values: Any, labels: Sequence[str] | None, options: ReadOptions, source: str = ""
) -> Contents:
    """`values` may be changed, unless it is read-only. `source` says what they are, in words."""
    if options.metric or options.scale or options.packed_bits:
        raise InputError("a matrix has distances already, and takes no metric or scale")
    as_asked = _dense_as_asked if isinstance(values, np.ndarray) else _sparse_as_asked
    try:
        distances = checked_distances(as_asked(values, options))
    except InputError as error:
        raise InputError(with_labels(str(error), labels)) from None

    steps = [f"1 minus {source or 'the similarity'}" if options.similarity else source]
    steps.append(f"the {options.symmetrise} of both directions" if options.symmetrise else "")
    contents = Contents(distances, measure=", ".join(filter(None, steps)))
    return contents if labels is None else replace(contents, labels=list(labels))


def _dense_as_asked(values: np.ndarray, options: ReadOptions) -> np.ndarray:
    is_half = _has_empty_half(values)
    if is_half or options.symmetrise or options.similarity:
        values = np.require(values, np.float64, "W")
    if is_half:
        _combine_directions(values, np.add)
    elif options.symmetrise:
        _combine_directions(values, COMBINE[options.symmetrise])
    if options.similarity:
        _subtract_from_one(values)
    return read_only(values)


def _sparse_as_asked(values: Any, options: ReadOptions) -> Any:
    from scipy import sparse

    if options.similarity:
        raise InputError(
            "--similarity would put every absent pair at distance 1, and a graph keeps those at 0; "
            "under the sum, negating the weights gives the same sets"
        )
    if not options.symmetrise:
        return values
    values = canonical_weights(values)
    if not (sparse.triu(values, 1).nnz and sparse.tril(values, -1).nnz):
        return values
    if options.symmetrise == "mean":
        return COMBINE["mean"](values, values.T)
    return values.minimum(values.T) if options.symmetrise == "min" else values.maximum(values.T)


def _has_empty_half(values: np.ndarray) -> bool:
    """Whether one triangle is all zeros, as programs that fill only the other leave it."""
    if len(values) < 3:
        return False
    is_empty = [not any(side[k, :k].any() for k in range(len(side))) for side in (values, values.T)]
    return is_empty[0] != is_empty[1]


def _combine_directions(values: np.ndarray, combine: Callable[..., np.ndarray]) -> None:
    diagonal = values.diagonal().copy()
    for rows in blocks(*values.shape):
        upper = (rows, slice(rows.start, None))
        combined = combine(values[upper], values.T[upper])
        values[upper] = values.T[upper] = combined
    np.fill_diagonal(values, diagonal)


def _subtract_from_one(values: np.ndarray) -> None:
    row, column = np.unravel_index(values.argmax(), values.shape)
    if values[row, column] > 1 + _ROUNDING:
        raise InputError(
            f"row {row}, column {column} is {values[row, column]:g}, but --similarity takes "
            "1 minus each value, and needs them to be at most 1"
        )
    np.subtract(1, np.minimum(values, 1, out=values), out=values)
    np.fill_diagonal(values, 0)


def with_labels(message: str, labels: Sequence[object] | None) -> str:
    """The message with the items' labels in place of their positions."""
    if labels is None:
        return message
    return re.sub(
        r"\b(row|column|item) (\d+)", lambda at: f"{at[1]} {labels[int(at[2])]!r}", message
    )
