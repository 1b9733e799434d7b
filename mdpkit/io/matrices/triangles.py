"""The lower or upper triangle of a matrix, with or without its diagonal and its labels."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mdpkit._support.memory import check_dense
from mdpkit.columns.base import Column, Conventions, cell_text, is_missing, mostly
from mdpkit.columns.numbers import floats, looks_like_number
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.matrices.directions import matrix_contents
from mdpkit.io.matrices.squares import REMEDIES, column_order
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.dialects import find_decimal_marks
from mdpkit.io.tables.records import Records, Row

_MOST_ROWS_ABOVE = 4  # A title, a count of the items, and a header.


class Triangle(NamedTuple):
    """Where the rows of a triangle start, and the labels that stand above them."""

    start: int
    header: list[str]
    has_row_labels: bool


def find_triangle(records: Records, options: ReadOptions) -> Triangle | None:
    """Whether each of the opening rows has one number more, or each one fewer, than the last."""
    if options.implies_points or options.format not in (None, "matrix"):
        return None
    rows = [_filled(row) for row in records.opening()]
    for start in range(min(_MOST_ROWS_ABOVE + 1, len(rows) - 1)):
        if triangle := _triangle_from(rows, start, is_told=options.format == "matrix"):
            return triangle
    return None


def _triangle_from(rows: list[list[str]], start: int, is_told: bool) -> Triangle | None:
    above, body = rows[:start], rows[start:]
    steps = {len(later) - len(earlier) for earlier, later in pairwise(body)}
    if steps not in ({1}, {-1}):
        return None
    firsts = [cells[0] for cells in body if cells]
    header = above[-1] if above and len(above[-1]) >= max(2, max(map(len, body)) - 1) else []
    are_edges_alike = len(set(firsts) & set(header)) >= max(1, len(firsts) - 1)
    has_row_labels = not all(map(looks_like_number, firsts)) or are_edges_alike
    titles = above[:-1] if are_edges_alike else above
    numbers = [cell for cells in body for cell in cells[has_row_labels:]]
    is_triangle = (
        not any(len(cells) > 1 and mostly(cells, looks_like_number) for cells in titles)
        and (
            len(body) > 3
            or are_edges_alike
            or is_told
            or _is_plainly_triangle(body, has_row_labels)
        )
        and (steps == {-1} or len(body[0]) - has_row_labels <= 1)
        and len(numbers) > 2
        and all(map(looks_like_number, numbers))
    )
    return Triangle(start, header, has_row_labels) if is_triangle else None


def _is_plainly_triangle(body: list[list[str]], has_row_labels: bool) -> bool:
    """For three rows, which may also be a tiny instance: m, then n and a count, then one entry."""
    sizes = body[0] + body[1]
    starts_with_sizes = len(sizes) == 3 and all(map(str.isdecimal, sizes)) and int(sizes[0]) > 1
    return len(body) == 3 and (has_row_labels or not starts_with_sizes)


def triangle_contents(records: Records, triangle: Triangle, options: ReadOptions) -> Contents:
    """The matrix that all the rows make up."""
    above = _filled(records.row(triangle.start - 1)) if triangle.start else []
    records = records.take(slice(triangle.start, None))
    check_dense(len(records), 12)
    sample = [row.cells for row in records.spread()]
    marks = find_decimal_marks(sample, (), records.dialect.separator, are_degrees=False)
    conventions = options.conventions_for(marks)
    row_labels, rows = [], []
    for row in records:
        cells = _filled(row)
        if triangle.has_row_labels and cells:
            row_labels.append(cell_text(cells[0]))
            cells = cells[1:]
        rows.append(row_numbers(cells, row.line, conventions))
    matrix = square_of(rows, records.lines.tolist(), options)
    if len(above) == 1 and above[0].isdecimal() and int(above[0]) != len(matrix):
        raise InputError(
            f"it announces {above[0]} items, and the triangle is that of {len(matrix):,}; "
            "if each row starts with a name, use --format phylip"
        )
    is_lower = len(rows[0]) < len(rows[-1])
    labels = _labels(row_labels, triangle.header, len(matrix), is_lower)
    return matrix_contents(matrix, labels, options)


def row_numbers(cells: list[str], line: int, conventions: Conventions) -> np.ndarray:
    """The numbers on a line of a matrix."""
    column = Column("", cells, lambda _: f"line {line}", conventions)
    values = floats(column, REMEDIES.if_text)
    if np.isnan(values).any():
        raise column.error(0, f"a value is missing; {REMEDIES.if_missing}")
    return values


def square_of(rows: list[np.ndarray], lines: list[int], options: ReadOptions) -> np.ndarray:
    """The symmetric matrix of a triangle's rows. Rows that all end alike may hold the diagonal."""
    step = 1 if len(rows[0]) < len(rows[1]) else -1
    for position, (row, line) in enumerate(zip(rows, lines, strict=True)):
        if len(row) != (expected := len(rows[0]) + step * position):
            raise InputError(
                f"line {line} has {len(row)} numbers, and the triangle needs {expected}"
            )
    if min(len(rows[0]), len(rows[-1])) > 1:
        raise InputError(f"the triangle is truncated: it ends at line {lines[-1]}, before its tip")
    ends = {row[-1 if step == 1 else 0] for row in rows if len(row)}
    has_diagonal = all(map(len, rows)) and len(ends) == 1
    if has_diagonal and ends != {0} and options.similarity is None:
        raise InputError(
            f"its diagonal is all {min(ends):g}; if these are similarities of at most 1, "
            "--similarity takes 1 minus each; for distances without a diagonal, say --no-similarity"
        )
    has_diagonal &= ends == {0} or bool(options.similarity)
    n = max(map(len, rows)) + (not has_diagonal)
    matrix = np.zeros((n, n))
    for row in filter(len, rows):
        length = len(row) + (not has_diagonal)  # From the edge to the diagonal.
        if step == 1:
            matrix[length - 1, : len(row)] = matrix[: len(row), length - 1] = row
        else:
            matrix[n - length, n - len(row) :] = matrix[n - len(row) :, n - length] = row
    return matrix


def _filled(row: Row) -> list[str]:
    """With any label first. It may be one such as NA, or stand on the diagonal, as in an atlas."""
    first = [cell for cell in row.cells[:1] if cell and cell != "-"]
    rest = [cell for cell in row.cells[1:] if not is_missing(cell) and cell != "-"]
    cells = rest if first and is_missing(first[0]) and not rest else first + rest
    if cells and cells[-1][0].isalpha() and all(map(looks_like_number, cells[:-1])):
        return [cells[-1], *cells[:-1]]
    return cells


def _labels(of_rows: list[str], header: list[str], n: int, is_lower: bool) -> list[str] | None:
    """Without the diagonal, each edge may lack the label at one end."""
    order = column_order(of_rows, header[-len(of_rows) :])
    if order and order != sorted(order):
        raise InputError("a triangle's columns must be in the order of its rows")
    if len(of_rows) == n:
        return of_rows
    if len(header) >= n and set(of_rows) <= set(header[-n:]):
        return header[-n:]
    if not of_rows and not header:
        return None
    if len(of_rows) == n - 1 <= len(header):
        header = header[-(n - 1) :]
        if is_lower and header[1:] == of_rows[:-1]:
            return [header[0], *of_rows]
        if not is_lower and header[:-1] == of_rows[1:]:
            return [*of_rows, header[-1]]
    raise InputError(
        f"the triangle is that of {n:,} items, but its edges do not label so many; if its rows "
        "are points with gaps, use --metric gower"
    )
