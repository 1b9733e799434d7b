"""A large distance matrix in a text file, read a few rows at a time so that its text is never held."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, islice
from typing import TextIO

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_dense
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables import records
from mdpkit.io.tables.base import Remedies
from mdpkit.io.tables.headers import check_width
from mdpkit.io.tables.measuring import (
    array_contents,
    check_edge_labels,
    ids,
    same_labels,
    starts_like_matrix,
)
from mdpkit.io.tables.text import TextTable, parse_table

FEWEST_ITEMS = 300  # A smaller matrix is read as any other table.
_OPENING_LINES = 20
_CELLS_AT_ONCE = 1 << 17
_REMEDIES = Remedies("a matrix holds only numbers", "a matrix needs every distance")


def read_large_matrix(stream: TextIO, options: ReadOptions) -> Contents | None:
    """The matrix, or None if the text is not that of a large one, with or without labels."""
    if options.format == "points" or replace(options, id=None).named_columns:
        return None
    if (opening := _opening(stream, options)) is None:
        return None
    columns = range(0 if opening.id_column is None else 1, len(opening.names))
    check_dense(len(columns))
    matrix = np.empty((len(columns), len(columns)))
    labels = []
    filled = 0
    for part in _parts(stream, opening):
        if filled + len(part) > len(matrix):
            return None
        matrix[filled : filled + len(part)] = part.floats(columns, _REMEDIES)
        filled += len(part)
        if opening.id_column is not None:
            labels += ids(part, opening.id_column)
    if labels and options.id is None:
        if not same_labels(labels, opening.names[1 : filled + 1]):
            raise InputError("its rows and columns have different labels; --id 1 takes the rows'")
        check_edge_labels(labels)
    return replace(array_contents(read_only(matrix[:filled]), options), labels=labels or None)


def _opening(stream: TextIO, options: ReadOptions) -> TextTable | None:
    """The first rows, if they are the top of a large matrix."""
    lines = list(islice(filter(str.strip, stream), _OPENING_LINES))
    if max(map(len, lines), default=0) < FEWEST_ITEMS or records.is_arff(lines):
        return None
    stream.seek(0)
    lines = list(islice(stream, 2 * _OPENING_LINES))  # With the blank ones, which count as lines.
    try:
        table = parse_table(lines, records.find_separator(lines), options)
        if options.id is not None:
            table.id_column = table.column(options.id)
        elif table.has_header and same_labels(table.text(0), table.names[1 : len(table) + 1]):
            table.id_column = 0
        first = 0 if table.id_column is None else 1
        top = table.floats(range(first, len(table.names)), _REMEDIES)
    except InputError:  # The full reading names the cause, if there is still one.
        return None
    is_large = top.shape[1] >= FEWEST_ITEMS and table.id_column in (None, 0)
    return table if is_large and starts_like_matrix(top) else None


def _parts(stream: TextIO, opening: TextTable) -> Iterator[TextTable]:
    """All rows from the first of `opening`, as tables of a few."""
    stream.seek(0)
    every_row = records.split_delimited(stream, opening.separator)
    rows = dropwhile(lambda row: row.line < opening.rows[0].line, every_row)
    width = len(opening.names)
    rows_before = 0
    while batch := list(islice(rows, max(1, _CELLS_AT_ONCE // width))):
        for row in batch:
            check_width(row, width)
        part = opening.take([])
        part.rows = batch
        part.rows_before = rows_before
        rows_before += len(batch)
        yield part
