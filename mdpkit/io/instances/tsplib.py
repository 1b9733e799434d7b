"""TSPLIB's files (Reinelt 1991): `KEY : value` lines, and then sections of numbers."""

import io
import re
from dataclasses import dataclass, field
from itertools import islice
from typing import TextIO

import numpy as np

from mdpkit._support.arguments import one_of
from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_dense
from mdpkit.distances.base import mirror_upper
from mdpkit.distances.tsplib import tsplib_distances
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.instances.lines import Lines, check_count, remaining_numbers

_LINES_TO_RECOGNISE = 50
_SIGNATURE = re.compile(r"\s*(EDGE_WEIGHT_TYPE\s*:|NODE_COORD_SECTION\s*:?\s*$)", re.IGNORECASE)
_KEYWORD = re.compile(r"\s*([A-Za-z_]{3,})\s*:?(.*)")
_BYTES_WHILE_READING = 48  # For each entry of an explicit matrix.
# The triangle that each format lists row by row, and whether it has the diagonal. In a symmetric
# matrix, one triangle by columns is the other by rows.
_TRIANGLES = {
    "UPPER_ROW": ("upper", False),
    "LOWER_COL": ("upper", False),
    "UPPER_DIAG_ROW": ("upper", True),
    "LOWER_DIAG_COL": ("upper", True),
    "LOWER_ROW": ("lower", False),
    "UPPER_COL": ("lower", False),
    "LOWER_DIAG_ROW": ("lower", True),
    "UPPER_DIAG_COL": ("lower", True),
}


@dataclass
class _Entry:
    """A keyword's value, and the lines below it."""

    value: str
    position: int
    lines: list[str] = field(default_factory=list)

    def numbers(self) -> list[Lines]:
        return remaining_numbers(io.StringIO("\n".join(self.lines)), self.position)


def is_tsplib(stream: TextIO) -> bool:
    """Whether the text opens with TSPLIB's keywords."""
    return any(map(_SIGNATURE.match, islice(stream, _LINES_TO_RECOGNISE)))


def read(stream: TextIO) -> Contents:
    """Coordinates stay points, with the rounding of the file's weight type, and need no matrix."""
    entries = _entries(stream)
    if "TYPE" in entries and entries["TYPE"].value.startswith("ATSP"):
        raise InputError("its type is ATSP, which is asymmetric, and distances must be symmetric")
    dimension = _required(entries, "DIMENSION")
    if not dimension.value.isdecimal() or int(dimension.value) == 0:
        raise InputError(f"line {dimension.position}: DIMENSION must be a whole number above 0")
    n = int(dimension.value)

    weight_type = _required(entries, "EDGE_WEIGHT_TYPE").value
    if weight_type == "EXPLICIT":
        return Contents(checked_matrix(read_only(_explicit_matrix(n, entries))))
    points = _coordinates(n, _required(entries, "NODE_COORD_SECTION"))
    distances = tsplib_distances(points, weight_type)
    return Contents(distances, points=points, measure=f"TSPLIB's {weight_type}")


def _entries(stream: TextIO) -> dict[str, _Entry]:
    entries = {}
    current = _Entry("", 0)
    for position, line in enumerate(stream, 1):
        if match := _KEYWORD.match(line):
            current = _Entry(match[2].strip().upper(), position)
            entries[match[1].upper()] = current
        else:
            current.lines.append(line.rstrip())
    return entries


def _required(entries: dict[str, _Entry], keyword: str) -> _Entry:
    if keyword not in entries:
        raise InputError(f"this TSPLIB file has no {keyword}")
    return entries[keyword]


def _coordinates(n: int, section: _Entry) -> np.ndarray:
    runs = section.numbers()
    for index, run in enumerate(runs):
        if index > 0 or run.width not in (3, 4):
            raise InputError(
                f"line {run.positions[0]}: expected a node's number and its coordinates, "
                f"found {run.width} numbers"
            )
    check_count(sum(map(len, runs)), n, "nodes")
    nodes = runs[0].values
    return read_only(nodes[nodes[:, 0].argsort(kind="stable"), 1:])


def _explicit_matrix(n: int, entries: dict[str, _Entry]) -> np.ndarray:
    check_dense(n, _BYTES_WHILE_READING)
    given = _required(entries, "EDGE_WEIGHT_FORMAT").value
    layout = one_of("EDGE_WEIGHT_FORMAT", given, ["FULL_MATRIX", *_TRIANGLES])
    runs = _required(entries, "EDGE_WEIGHT_SECTION").numbers()
    weights = np.concatenate([np.empty(0), *(run.values.ravel() for run in runs)])
    if layout == "FULL_MATRIX":
        check_count(len(weights), n * n, "weights")
        matrix = weights.reshape(n, n)
        np.fill_diagonal(matrix, 0)  # No tour uses it, so files put anything there.
        return matrix

    triangle, has_diagonal = _TRIANGLES[layout]
    is_listed = np.tri(n, k=0 if has_diagonal else -1, dtype=bool)
    check_count(len(weights), int(is_listed.sum()), "weights")
    matrix = np.zeros((n, n))
    if triangle == "upper":
        matrix[is_listed.T] = weights
    else:
        matrix.T[is_listed] = weights
    return mirror_upper(matrix)
