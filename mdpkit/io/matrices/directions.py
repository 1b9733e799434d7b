"""From a square array of values, which may be similarities or differ by direction, to distances."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.blocks import blocks
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.options import ReadOptions

_COMBINE: dict[str, Callable[..., np.ndarray]] = {
    "mean": lambda there, back: there / 2 + back / 2,
    "min": np.minimum,
    "max": np.maximum,
}
_ROUNDING = 1e-6  # Of a similarity that should be 1.


def matrix_contents(
    values: np.ndarray, labels: Sequence[str] | None, options: ReadOptions, source: str = ""
) -> Contents:
    """`values` may be changed, unless it is read-only. `source` says what they are, in words."""
    if options.metric or options.scale or options.packed_bits:
        raise InputError("a matrix has distances already, and takes no metric or scale")
    is_half = _has_empty_half(values)
    if is_half or options.symmetrise or options.similarity:
        values = np.require(values, np.float64, "W")
    if is_half:
        _combine_directions(values, np.add)
    elif options.symmetrise:
        _combine_directions(values, _COMBINE[options.symmetrise])
    if options.similarity:
        _subtract_from_one(values, labels)
    try:
        distances = checked_matrix(read_only(values))
    except InputError as error:
        raise InputError(_with_labels(str(error), labels)) from None

    steps = [f"1 minus {source or 'the similarity'}" if options.similarity else source]
    steps.append(f"the {options.symmetrise} of both directions" if options.symmetrise else "")
    contents = Contents(distances, measure=", ".join(filter(None, steps)))
    return contents if labels is None else replace(contents, labels=list(labels))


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


def _subtract_from_one(values: np.ndarray, labels: Sequence[str] | None) -> None:
    row, column = np.unravel_index(values.argmax(), values.shape)
    if values[row, column] > 1 + _ROUNDING:
        place = _with_labels(f"row {row}, column {column}", labels)
        raise InputError(
            f"{place} is {values[row, column]:g}, but --similarity takes 1 minus each value, "
            "and needs them to be at most 1"
        )
    np.subtract(1, np.minimum(values, 1, out=values), out=values)
    np.fill_diagonal(values, 0)


def _with_labels(message: str, labels: Sequence[str] | None) -> str:
    """The message with the items' labels in place of their positions."""
    if labels is None:
        return message
    return re.sub(
        r"\b(row|column|item) (\d+)", lambda at: f"{at[1]} {labels[int(at[2])]!r}", message
    )
