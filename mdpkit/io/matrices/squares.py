"""Telling a square table of distances from a table of points."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdpkit.columns.numbers import floats
from mdpkit.distances.matrix import from_condensed
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.matrices.directions import matrix_contents, with_labels
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.arrays import ArrayTable
from mdpkit.io.tables.base import Remedies, Table
from mdpkit.io.tables.first_rows import has_zero_diagonal
from mdpkit.io.tables.text import TextTable

REMEDIES = Remedies("a matrix holds only numbers", "a matrix needs every distance")
_IF_POINTS = "if its rows are points, use --format points"
_FEWEST_CONDENSED = 6
_CORNER_SIZE = 5
_DISTANCE_NAMES = ("d", "dist", "distance", "distances", "pdist")


def has_row_labels(table: Table, options: ReadOptions) -> bool:
    """Whether the first column labels a matrix: by the other columns' names, or by numbers."""
    n = len(table)
    if n != len(table.names) - 1:
        return False
    first = table.text(0)
    if table.has_header and column_order(first, table.names[1:]) is not None:
        return True
    if options.rules_out_matrix or n < 3:
        return False
    size = min(n, _CORNER_SIZE)
    corner = [table.row_text(row)[1 : size + 1] for row in range(size)]
    return len(set(first)) == n and has_zero_diagonal(corner)


def column_order(of_rows: Sequence[str], of_columns: Sequence[str]) -> list[int] | None:
    """For each row, the column with its label. None unless both edges have the same labels."""
    for fold in (str, str.casefold, _as_r_names):
        rows, columns = list(map(fold, of_rows)), list(map(fold, of_columns))
        if rows == columns:
            return list(range(len(rows)))
        position = {label: k for k, label in enumerate(columns)}
        if len(position) == len(rows) and position.keys() == set(rows):
            return [position[label] for label in rows]
    return None


def table_as_matrix(
    table: Table, columns: list[int], labels: list[str] | None, options: ReadOptions
) -> Contents | None:
    """The distances in these columns, or None if they hold points."""
    if options.rules_out_matrix:
        return None
    n = len(table)
    if len(columns) != n:
        if options.implies_matrix or _may_be_damaged_or_condensed(table, columns):
            return _not_square(table.numbers(columns, REMEDIES), options)
        return None
    names = table.named(columns)
    order = column_order(labels, names) if labels and table.has_header else None
    try:
        values = _square_values(table, columns if order is None else [columns[k] for k in order])
    except InputError:
        if order is None and not options.implies_matrix:
            return None  # As points, the cell gets the advice that fits.
        raise
    if values.shape != (n, n):  # A column of vectors.
        return _not_square(values, options)
    is_free = order is None and table.has_header and not options.implies_matrix
    if is_free and _is_unlike_matrix(values):
        return None
    if np.ptp(values.diagonal()) > 0:  # As a pivot table's margins make it.
        table.check_no_totals(values)
    return with_header(_square(values, labels, options), names if table.has_header else None)


def with_header(contents: Contents, names: list[str] | None) -> Contents:
    """Numbers above a matrix label its items at once, or one could pass for a position."""
    are_ids = (
        names and all(map(str.isdecimal, names)) and names != list(map(str, range(len(names))))
    )
    return replace(
        contents, labels=contents.labels or (names if are_ids else None), header_labels=names
    )


def array_as_matrix(table: ArrayTable, options: ReadOptions) -> Contents | None:
    """The distances in an array, or None if it holds points."""
    values = table.values
    if options.rules_out_matrix:
        return None
    if values.shape != (len(table), len(table)):
        return _not_square(values, options)
    if table.is_sparse:
        is_graph = table.suffix == ".mtx" or options.implies_matrix
        return _graph(table, options) if is_graph else None
    if options.format == "edges":  # A loop joins no two items.
        values = np.where(np.eye(len(table), dtype=bool), 0, values)
    return _square(values, None, options)


def starts_like_matrix(values: np.ndarray) -> bool:
    """Whether `values` may be the first rows of a distance matrix, but for rounding."""
    if not 2 < len(values) < values.shape[1] or values.dtype.kind not in "iuf":
        return False
    if np.abs(values.diagonal()).max() > 1e-6 * np.abs(values[0]).max():
        return False
    corner = values[:, : len(values)]
    is_filled = np.count_nonzero(corner) == corner.size - len(corner)
    is_symmetric = bool(corner.any()) and np.allclose(corner, corner.T, rtol=1e-5, atol=0)
    return is_symmetric or (is_filled and len(corner) > 3)


def truncated(rows: int, n: int) -> InputError:
    """The refusal of a matrix that ends early."""
    return InputError(f"this looks like a truncated matrix, with {rows} of {n} rows; {_IF_POINTS}")


def _graph(table: ArrayTable, options: ReadOptions) -> Contents:
    from scipy import sparse

    values = table.values
    if options.format == "edges":
        values = sparse.triu(values, 1) + sparse.tril(values, -1)
    try:
        return _square(values, None, options)
    except InputError as error:  # Matrix Market counts from 1.
        numbers = range(1, len(table) + 1) if table.suffix == ".mtx" else None
        raise InputError(with_labels(str(error), numbers)) from None


def _square(values: Any, labels: list[str] | None, options: ReadOptions) -> Contents:
    diagonal = values.diagonal().copy()
    try:
        return matrix_contents(values, labels, options)
    except InputError as error:
        is_plainly_matrix = values.dtype.kind in "biuf" and np.allclose(diagonal, diagonal[0])
        if options.implies_matrix or is_plainly_matrix:
            raise
        raise InputError(f"{error}; {_IF_POINTS}") from None


def _is_unlike_matrix(values: np.ndarray) -> bool:
    diagonal = values.diagonal()
    is_filled = 2 * np.count_nonzero(diagonal) > len(diagonal) and np.ptp(diagonal) > 0
    return bool(is_filled) and not np.allclose(values, values.T)


def _square_values(table: Table, columns: list[int]) -> np.ndarray:
    """The diagonal may be empty, or hold a dash."""
    try:
        return table.numbers(columns, REMEDIES)
    except InputError:
        if not isinstance(table, TextTable):
            raise
    values = np.empty((len(table), len(columns)))
    for position, column in enumerate(table.cells(columns)):
        if not any(map(str.isdigit, column.cells[position])):
            column.cells[position] = "0"
        values[:, position] = floats(column, REMEDIES.if_text)
        if (gaps := np.flatnonzero(np.isnan(values[:, position]))).size:
            raise table.refusal(int(gaps[0]), columns[position], REMEDIES)
    return values


def _may_be_damaged_or_condensed(table: Table, columns: list[int]) -> bool:
    """A quick look, so that a table of points is parsed only once."""
    if len(columns) == 1:
        is_plain = not table.has_header or table.names[0].lower() in _DISTANCE_NAMES
        top = table.take([0]), columns
        is_doubtful = is_plain and len(table.names) == 1 and not table.holds_bits(0, False)
    else:
        size = min(len(table), len(columns), 3)
        top = table.take(range(size)), columns[:size]
        is_doubtful = len(table) == 1 or len(table) <= 2 * len(columns)
    try:
        corner = top[0].numbers(top[1], REMEDIES) if is_doubtful else None
    except InputError:
        return False
    return corner is not None and (len(corner) == 1 or np.allclose(corner.diagonal(), 0))


def _not_square(values: np.ndarray, options: ReadOptions) -> Contents | None:
    """A condensed matrix, or None for points. Refuses what looks like a part of a matrix."""
    is_dense = isinstance(values, np.ndarray) and values.dtype.kind in "iuf"
    is_vector = is_dense and values.size == max(values.shape)
    if options.implies_matrix:
        if is_vector:
            square = from_condensed(values.ravel().astype(np.float64))
            return matrix_contents(square, None, options)
        if is_dense and values.shape[0] == values.shape[1]:
            return _square(values, None, options)
        raise InputError(
            f"a matrix is square, and this has {values.shape[0]:,} rows of {values.shape[-1]:,}; "
            "for rows of from, to and distance, use --format pairs"
        )
    if is_vector:
        n = round((2 * values.size) ** 0.5 + 0.5)
        if n * (n - 1) // 2 == values.size >= _FEWEST_CONDENSED and values.min() >= 0:
            raise InputError(
                f"these {values.size:,} numbers may be the distances between {n:,} items, as from "
                "pdist, or points on a line; say --format matrix or --format points"
            )
    elif is_dense and len(values) == values.shape[1]:
        return _square(values, None, options)
    elif is_dense and starts_like_matrix(values):
        raise truncated(*values.shape)
    elif is_dense and len(values) <= 2 * values.shape[1] and starts_like_matrix(values.T):
        raise InputError(
            f"this looks like a matrix with only {values.shape[1]} of {len(values)} columns; "
            + _IF_POINTS
        )
    return None


def _as_r_names(label: str) -> str:
    """R heads a column St. Louis as St..Louis, and 12 as X12."""
    name = "".join(letter if letter.isalnum() or letter == "_" else "." for letter in label)
    return f"X{name}" if name[:1].isdigit() else name
