"""A large distance matrix in a text file, read a few rows at a time so that its text is never held."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TextIO

import numpy as np

from mdpkit._support.memory import check_dense
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.matrices.directions import matrix_contents
from mdpkit.io.matrices.squares import (
    REMEDIES,
    column_order,
    starts_like_matrix,
    truncated,
    with_header,
)
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.dialects import Dialect
from mdpkit.io.tables.records import split_records
from mdpkit.io.tables.text import TextTable, delimited_table

FEWEST_ITEMS = 300  # A smaller matrix is read as any other table.
_CELLS_AT_ONCE = 1 << 21


def read_large_matrix(stream: TextIO, opening: list[str], options: ReadOptions) -> Contents | None:
    """The matrix, or None unless `opening` is the top of a large one, with or without labels."""
    if options.implies_points or options.format not in (None, "matrix"):
        return None
    if replace(options, id=None).named_columns or (top := _top(opening, options)) is None:
        return None
    columns = range(len(top.index_columns), len(top.names))
    check_dense(len(columns))
    matrix = np.empty((len(columns), len(columns)))
    labels = []
    filled = 0
    for part in _parts(stream, top):
        if filled + len(part) > len(matrix):
            return None
        matrix[filled : filled + len(part)] = part.numbers(columns, REMEDIES)
        filled += len(part)
        if top.index_columns:
            labels += part.labels(top.index_columns)
    if filled < len(matrix):
        raise truncated(filled, len(matrix))
    names = top.named(columns) if top.has_header else None
    order = column_order(labels, names) if labels and names else None
    if labels and names and order is None and options.id is None:
        raise InputError("its rows and columns have different labels; --id 1 takes the rows'")
    if order is not None and order != sorted(order):
        for row in matrix:
            row[:] = row[order]
    return with_header(matrix_contents(matrix, labels or None, options), names)


def _top(opening: list[str], options: ReadOptions) -> TextTable | None:
    """The first rows, if they are those of a large matrix."""
    if max(map(len, opening), default=0) < FEWEST_ITEMS:
        return None
    try:
        table = delimited_table(opening, options)
        if len(table.names) < FEWEST_ITEMS:
            return None
        if options.id is not None and options.attributes is None:
            table.index_columns = [table.column(options.id)]
        elif table.has_header and column_order(table.text(0), table.names[1 : len(table) + 1]):
            table.index_columns = [0]
        values = table.numbers(range(len(table.index_columns), len(table.names)), REMEDIES)
    except InputError:  # The full reading names the cause, if there is still one.
        return None
    is_matrix = starts_like_matrix(1 - values if options.similarity else values)
    return table if is_matrix and not any(table.index_columns) else None


def _parts(stream: TextIO, top: TextTable) -> Iterator[TextTable]:
    """All rows from the first of `top`, as tables of a few."""
    stream.seek(0)
    line = int(top.rows.lines[0])
    lines = islice(stream, line - 1, None)
    dialect = Dialect(top.rows.dialect.separator, '"')
    rows_before = 0
    while batch := list(islice(lines, max(1, _CELLS_AT_ONCE // len(top.names)))):
        if len(rows := split_records(batch, dialect, first_line=line)):
            part = top.with_rows(rows, range(rows_before, rows_before + len(rows)))
            part.check_widths()
            yield part
        line += len(batch)
        rows_before += len(rows)
