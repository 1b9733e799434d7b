"""The layouts of MDPLIB and its relatives, told apart by the shape of their lines."""

import re
import warnings
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_dense
from mdpkit.distances.base import mirror_upper
from mdpkit.distances.matrix import Matrix
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.numbers import Rows, first_numbers, numbers_in, remaining_numbers
from mdpkit.model.problem import Problem

FORMATS = ("mdplib", "orlib", "qsc0", "qsc1")
_ORLIB_M = {2500: 1000}  # MDPLIB gives an m to the b2500 set alone.
_LINES_TO_RECOGNISE = 50
_BYTES_WHILE_READING = 36  # For each entry: the parsed lines take more room than the matrix.
_HOLE = re.compile(r"(^|[,;])[,;]-?\d")  # An empty cell before a number, as only a table has.


@dataclass(frozen=True)
class Instance:
    distances: Matrix
    m: int | None = None
    scores: np.ndarray | None = None
    points: np.ndarray | None = None


def is_instance(stream: TextIO) -> bool:
    """Whether the text starts with a line of sizes, rather than with rows of equal width."""
    lines = list(islice(filter(str.strip, stream), _LINES_TO_RECOGNISE))
    if lines and lines[0].startswith("version https://git-lfs"):
        return True
    if any(_HOLE.search(line) for line in lines):
        return False
    parsed = [numbers_in(line) for line in lines]
    rows = [row for row in parsed if row]
    if parsed[:1] == [None] and lines[0].split()[2:3] in (["ss"], ["ds"]):
        return True
    if not rows or len(rows[0]) > 2 or not all(size.is_integer() for size in rows[0]):
        return False
    return len(parsed) == 1 or any(len(row) > len(rows[0]) for row in rows[1:3])


def read_instance(stream: TextIO, format: str | None = None) -> Instance:
    header = first_numbers(stream)
    if header.width > 2:
        raise InputError(f"line {header.lines[0]}: expected `n` or `n m`, found more numbers")
    n, *second = _sizes(header)
    is_sparse = format == "orlib" or (second and second[0] > n)
    check_dense(n, 16 if is_sparse else _BYTES_WHILE_READING)
    body = remaining_numbers(stream, int(header.lines[0]))
    widths = [rows.width for rows in body]

    if not second and widths[:1] == [2] and len(body[0]) == 1 and widths[1:2] in ([], [3]):
        return _qsc(n, body, format)
    if format in ("qsc0", "qsc1"):
        raise InputError("a QSC file starts with `m`, and then `n count` on a line of its own")
    if n == 0:
        raise InputError(f"line {header.lines[0]}: the header says that there are no items")
    if format == "orlib" or (format is None and second and _is_orlib(n, second[0], body)):
        return _orlib(n, second, body)
    if not second and widths == [1, n] and len(body[0]) == 1:
        _warn_ignored("capacities")
        return Instance(_square(n, body[1][1:]))
    m = second[0] if second else None
    if widths == [n] and (n != 3 or not body[0].values.diagonal().any()):
        return Instance(_square(n, body[0]), m)
    return _pairs(n, m, body)


def write(problem: Problem, path: files.PathLike) -> None:
    """Write `problem` in the MDPLIB layout, compressed if `path` ends in .gz, .xz or .bz2.

    Every distance is written in full, so reading the file gives the same problem.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"write takes a Problem, not a {type(problem).__name__}")
    if problem.features:
        raise InputError("the MDPLIB layout cannot hold scores, or included or excluded items")
    check_dense(problem.n, 0)
    with files.writing(Path(path)) as stream:
        stream.write(f"{problem.n} {problem.m}\n")
        for i in range(problem.n - 1):
            row = problem.oracle.block(slice(i, i + 1), slice(i + 1, None))[0].tolist()
            text = "".join([f"{i} {j} {distance!r}\n" for j, distance in enumerate(row, i + 1)])
            stream.write(text.replace(".0\n", "\n"))


def _sizes(header: Rows) -> list[int]:
    sizes = header.values[0].tolist()
    if not all(size.is_integer() and size >= 0 for size in sizes):
        raise InputError(f"line {header.lines[0]}: sizes must be whole numbers, not {sizes}")
    return [int(size) for size in sizes]


def _pairs(n: int, m: int | None, body: list[Rows]) -> Instance:
    """Every pair on a line; then nothing, or coordinates, or the GDP's costs and capacities."""
    count = n * (n - 1) // 2
    pairs, rest = _triples(body)
    if m is None and not rest and len(pairs) == count + n and not _are_indices(pairs[count:], n):
        pairs, rest = pairs[:count], [pairs[count:]]
    shapes = [(len(rows), rows.width) for rows in rest]
    points = None
    if shapes == [(n, 4), (1, 3)]:
        _warn_ignored("capacities and costs")
    elif m is None and [length for length, _ in shapes] == [n]:
        points = rest[0].values
    elif rest:
        raise _not_a_triple(rest[0])
    if len(pairs) < count:
        raise InputError(
            f"the file is truncated: {n:,} items have {count:,} pairs, and it lists {len(pairs):,}"
        )

    first = int(len(pairs) > 0 and pairs.values[:, 0].min() > 0 and pairs.values[:, 1].min() > 0)
    matrix = _entries(n, pairs, first, np.nan)
    if (own := np.flatnonzero(np.nan_to_num(matrix.diagonal()))).size:
        raise InputError(f"item {own[0] + first} has a distance to itself that is not 0")
    if np.isnan(mirror_upper(matrix)).any():
        i, j = np.argwhere(np.isnan(matrix))[0] + first
        raise InputError(f"the pair {i} {j} is missing")
    return Instance(checked_matrix(matrix), m, points=points)


def _is_orlib(n: int, count: int, body: list[Rows]) -> bool:
    """`n count` looks like `n m`: tell them apart by what a truncated MDPLIB file cannot have."""
    if not body or body[0].width != 3 or body[0].values[:, :2].min() < 1:
        return False
    on_diagonal = body[0].values[:, 0] == body[0].values[:, 1]
    complete = len(body[0]) >= n * (n - 1) // 2 and len(body[0]) != count
    return bool(body[0].values[on_diagonal, 2].any()) or (count > n and not complete)


def _orlib(n: int, second: list[int], body: list[Rows]) -> Instance:
    if not second:
        raise InputError("an OR-Library file starts with `n count`")
    matrix = 2 * mirror_upper(_entries(n, _counted(body, second[0]), 1, 0.0))
    return Instance(checked_matrix(matrix), _ORLIB_M.get(n))


def _qsc(m: int, body: list[Rows], format: str | None) -> Instance:
    n, count = _sizes(body[0])
    check_dense(n)
    entries = _counted(body[1:], count)
    indices = entries.values[:, :2]
    if format in ("qsc0", "qsc1"):
        first = int(format[-1])
    elif (indices == 0).any() or (indices == n).any():
        first = int(not (indices == 0).any())
    else:
        raise InputError("its indices may start from 0 or 1; say which with --format qsc0 or qsc1")
    matrix = _entries(n, entries, first, 0.0)
    scores = matrix.diagonal().copy()
    return Instance(checked_matrix(mirror_upper(matrix)), m, scores)


def _square(n: int, rows: Rows) -> Matrix:
    if len(rows) != n:
        cause = "the file is truncated: " if len(rows) < n else ""
        raise InputError(f"{cause}the matrix has {len(rows):,} rows for {n:,} items")
    return checked_matrix(rows.values)


def _triples(body: list[Rows]) -> tuple[Rows, list[Rows]]:
    if body and body[0].width == 3:
        return body[0], body[1:]
    return Rows(np.empty((0, 3)), np.empty(0, np.int32)), body


def _counted(body: list[Rows], count: int) -> Rows:
    entries, rest = _triples(body)
    if rest:
        raise _not_a_triple(rest[0])
    if len(entries) != count:
        cause = "the file is truncated: " if len(entries) < count else ""
        raise InputError(f"{cause}the header announces {count:,} entries, not {len(entries):,}")
    return entries


def _not_a_triple(rows: Rows) -> InputError:
    return InputError(
        f"line {rows.lines[0]}: expected `i j distance`, found {rows.width} numbers; "
        "is the file truncated? For a table of points, use --format points"
    )


def _are_indices(rows: Rows, n: int) -> bool:
    indices = rows.values[:, :2]
    return bool(((indices % 1 == 0) & (indices >= 0) & (indices <= n)).all())


def _entries(n: int, entries: Rows, first: int, absent: float) -> np.ndarray:
    """The upper triangle that `i j value` lines give, with indices from `first`."""
    matrix = np.full(n * n, absent)
    parts = [entries[part] for part in blocks(len(entries), 8)]
    cells = [_cells(n, part, first) for part in parts]
    for part, where in zip(parts, cells, strict=True):
        matrix[where] = part.values[:, 2]
    for part, where in zip(parts, cells, strict=True):
        if (clash := np.flatnonzero(matrix[where] != part.values[:, 2])).size:
            i, j, value = part.values[clash[0]]
            raise InputError(
                f"line {part.lines[clash[0]]}: the pair {i:g} {j:g} is given twice, "
                f"as {value:.12g} and as {matrix[where[clash[0]]]:.12g}"
            )
    return matrix.reshape(n, n)


def _cells(n: int, entries: Rows, first: int) -> np.ndarray:
    i, j = entries.values[:, 0] - first, entries.values[:, 1] - first
    low, high = np.minimum(i, j), np.maximum(i, j)
    if (bad := (low < 0) | (high >= n) | (low != np.floor(low)) | (high != np.floor(high))).any():
        row = bad.argmax()
        raise InputError(
            f"line {entries.lines[row]}: the pair {i[row] + first:g} {j[row] + first:g} is out of "
            f"range; indices are whole numbers from {first} to {n - 1 + first}"
        )
    return (low * n + high).astype(np.int64)


def _warn_ignored(what: str) -> None:
    warnings.warn(f"only the distances are read; the file's {what} are not applied", stacklevel=2)
