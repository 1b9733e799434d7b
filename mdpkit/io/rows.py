"""`write_rows`: the chosen rows of a table, in the form that the table came in."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mdpkit.columns.base import is_missing
from mdpkit.columns.numbers import as_ids, looks_like_number
from mdpkit.errors import InputError, located
from mdpkit.io import files
from mdpkit.io.matrices.pair_lists import find_pairs
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.attributes import attribute_options, attributes_file
from mdpkit.io.tables.base import Table
from mdpkit.io.tables.formats import read_table
from mdpkit.model.items import listed, named, positions


def write_rows(
    source: files.PathLike,
    selected: Iterable[Any],
    path: files.PathLike,
    *,
    id: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    **reading: Any,
) -> None:
    """Copy some rows of a table to a new file, with all their columns, in its format and types.

    Parameters
    ----------
    source : str or path
        The table: text, .xlsx, .parquet, .npy or a sparse .npz.
    selected : list of int or of str
        The rows' positions from 0, such as `result.selected`. Or their ids, `result.labels`, as
        for a table of attributes, whose order need not be the items'. They are written in this order.
    path : str or path
        The new file, with the ending of `source`. Rows of .xlsx and .parquet also go to .csv.
    id, header, encoding, sheet, **reading : optional
        The keywords that `read` was given, so that the same rows are found.
    """
    if not isinstance(source, str | Path):
        raise InputError(f"the source must be a table's file, not a {type(source).__name__}")
    options = ReadOptions.of(id=id, header=header, encoding=encoding, sheet=sheet, **reading)
    attributes = options.attributes and attributes_file(options.attributes)[0]
    files.check_not_input(path, [source, attributes] if attributes else [source])
    if are_attributes := bool(attributes and files.are_same(source, attributes)):
        options = attribute_options(options)
    table = read_table(Path(source), options)
    rows = listed(selected, "the selection")
    with located(source):
        if find_pairs(table, options) is not None:
            raise InputError("its rows are pairs, not items; write the rows of its attributes")
        if any(isinstance(row, str) for row in rows):
            rows = _rows_with_ids(table, rows, options)
        elif are_attributes:
            raise InputError(
                "its order need not be the items'; choose rows by id, with result.labels"
            )
        elif not table.has_header and options.header is None and not options.named_columns:
            _check_first_row(table)
    positions(rows, len(table), "the selection")
    table.write(rows, Path(path))


def _rows_with_ids(table: Table, selected: list[Any], options: ReadOptions) -> list[int]:
    columns = table.index_columns if options.id is None else [table.column(options.id)]
    if not columns:
        raise InputError("to choose rows by their ids, name that column with id=")
    fold = options.conventions.fold
    labels = list(map(fold, as_ids(table.labels(columns))))
    ids = list(map(fold, as_ids(list(map(str, selected)))))
    named(ids, labels, len(labels), "the selection")
    row_of = {label: row for row, label in enumerate(labels)}
    return [row_of[each] for each in ids]


def _check_first_row(table: Table) -> None:
    """`read` knows a header by a column's name too, and would then have counted otherwise."""
    if table.is_sparse or table.suffix == ".npy":
        return
    for column, cell in enumerate(table.row_text(0)):
        if not (looks_like_number(cell) or is_missing(cell) or cell in table.text(column)[1:]):
            raise InputError("its first row may be a header; give header=True or False")
