"""Lines of `i j value`, which most layouts are made of."""

from typing import Any

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit.errors import InputError
from mdpkit.io.instances.lines import Lines, check_count
from mdpkit.io.repeats import first_of_each


def leading(body: list[Lines]) -> tuple[Lines, list[Lines]]:
    """The triples that `body` starts with, and what follows them."""
    if body and body[0].width == 3:
        return body[0], body[1:]
    return Lines(np.empty((0, 3)), np.empty(0, np.int32)), body


def exactly(count: int, body: list[Lines]) -> Lines:
    """The `count` triples that must make up `body`."""
    triples, rest = leading(body)
    if rest:
        raise wrong_width(rest[0])
    check_count(len(triples), count, "entries")
    return triples


def wrong_width(run: Lines) -> InputError:
    """The error for lines that should have been triples."""
    return InputError(
        f"line {run.positions[0]}: expected `i j distance`, found {run.width} numbers; "
        "is the file truncated? For a table of points, use --format points"
    )


def upper_triangle(n: int, triples: Lines, first: int) -> np.ndarray:
    """The values above and on a matrix's diagonal, with nan elsewhere. Indices start at `first`."""
    matrix = np.full(n * n, np.nan)
    parts = [triples[part] for part in blocks(len(triples), 8)]
    places = [flat_indices(n, part, first) for part in parts]
    for part, cells in zip(parts, places, strict=True):
        matrix[cells] = part.values[:, 2]
    for part, cells in zip(parts, places, strict=True):
        if (clashes := np.flatnonzero(matrix[cells] != part.values[:, 2])).size:
            raise _given_twice(part, clashes[0], matrix[cells[clashes[0]]])
    return matrix.reshape(n, n)


def sparse_triangle(n: int, triples: Lines, first: int) -> Any:
    """As `upper_triangle`, but a scipy `coo_array` of only the listed entries."""
    from scipy.sparse import coo_array

    cells, values = flat_indices(n, triples, first), triples.values[:, 2]
    rows = first_of_each(cells, values, lambda old, new: _given_twice(triples, new, values[old]))
    ends = tuple(each.astype(np.int32) for each in np.divmod(cells[rows], n))
    return coo_array((values[rows], ends), shape=(n, n))


def _given_twice(triples: Lines, row: int, other: float) -> InputError:
    i, j, value = triples.values[row]
    return InputError(
        f"line {triples.positions[row]}: the pair {i:.0f} {j:.0f} is given twice, "
        f"as {value:.12g} and as {other:.12g}"
    )


def flat_indices(n: int, triples: Lines, first: int) -> np.ndarray:
    """Where each pair lies in the upper triangle of a flattened matrix."""
    low = np.minimum(triples.values[:, 0], triples.values[:, 1]) - first
    high = np.maximum(triples.values[:, 0], triples.values[:, 1]) - first
    is_bad = (low < 0) | (high >= n) | (low != np.floor(low)) | (high != np.floor(high))
    if is_bad.any():
        row = is_bad.argmax()
        i, j, _ = triples.values[row]
        raise InputError(
            f"line {triples.positions[row]}: the pair {i:.12g} {j:.12g} is out of range; "
            f"indices are whole numbers from {first} to {n - 1 + first}"
        )
    return low.astype(np.int64) * n + high.astype(np.int64)
