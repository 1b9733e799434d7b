"""Telling a table's title and its header from its rows."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from mdpkit.errors import InputError
from mdpkit.io.numbers import DECIMAL_COMMA, is_missing, looks_like_number
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import SAMPLE_ROWS
from mdpkit.io.tables.records import Record
from mdpkit.io.warning import warn


class Grid(NamedTuple):
    """Rows of one width, and their columns' names."""

    names: list[str]
    rows: list[Record]
    header: Record | None
    may_hide_header: bool


def arrange(rows: list[Record], options: ReadOptions, header: Record | None = None) -> Grid:
    """Drop a title, and find the header unless the format has declared one.

    Where the options do not say, the first row is a header if it has text above numbers, or holds a
    name that they use.
    """
    if not rows:
        raise InputError("the file holds no rows")
    width = Counter(len(row.cells) for row in rows[::-1]).most_common(1)[0][0]
    if header is None:
        rows = _below_title(rows, width)
        is_guessed = options.header is None
        if _has_header(rows, options.named_columns) if is_guessed else options.header:
            header, *rows = rows
            if is_guessed and rows:
                _warn_if_like_data(header, rows[0])
    if not rows:
        raise InputError("the file holds a header, but no rows")

    if header is None:
        names = [str(k + 1) for k in range(width)]
    else:
        names = [normalize("NFC", name) for name in header.cells]
        names[0] = names[0].removeprefix("# ")  # As numpy's savetxt writes a header.
    names, rows = _rectangular(names, rows, header is not None)
    return Grid(names, rows, header, header is None and options.header is None)


def check_width(row: Record, width: int) -> None:
    """Refuse a row that is too short, or that has values past the last column."""
    if len(row.cells) < width or any(row.cells[width:]):
        found = f"only {row.cells[0][:40]!r}" if len(row.cells) == 1 else f"{len(row.cells)} cells"
        raise InputError(f"line {row.line} has {found}, for {width} columns")


def _below_title(rows: list[Record], width: int) -> list[Record]:
    start = 0
    while start < len(rows) - 1 and _is_title(
        rows[start], rows[start + 1 : start + SAMPLE_ROWS], width
    ):
        start += 1
    if start and len(rows[start - 1].cells) == 1 and " " not in rows[start - 1].cells[0]:
        sample = rows[start : start + SAMPLE_ROWS]
        if all(DECIMAL_COMMA.fullmatch(row.text.strip()) for row in sample):
            raise InputError(
                f"line {rows[start].line} may be two numbers, or one with a decimal comma; "
                "name both columns, or write a decimal point"
            )
    return rows[start:]


def _is_title(row: Record, below: list[Record], width: int) -> bool:
    """Whether a leading line is too sparse to be a header, and too wordy to be data."""
    filled = [cell for cell in row.cells if cell]
    is_comment = row.cells[0].startswith("#")
    usual_count = max(sum(map(bool, later.cells)) for later in below)
    if not any(map(looks_like_number, below[0].cells)):  # A header follows, or another title.
        sparse = len(filled) < usual_count - bool(not row.cells[0])
        if not _has_numbers(below[1:]):  # Among text alone, only a lone cell stands out.
            return sparse and len(filled) == 1
        return is_comment or sparse or len(row.cells) != width
    if looks_like_number(filled[0]):
        return False
    if len(row.cells) != width:
        return is_comment or len(filled) == 1 < usual_count
    # Above a column of text, a lone word is a row that lacks its values.
    return (
        len(filled) == 1 < usual_count
        and bool(row.cells[0])
        and looks_like_number(below[0].cells[0])
    )


def _has_numbers(rows: list[Record]) -> bool:
    return any(looks_like_number(cell) for row in rows[:SAMPLE_ROWS] for cell in row.cells)


def _has_header(rows: list[Record], named: Iterable[str]) -> bool:
    first = rows[0].cells
    below = [row.cells for row in rows[1 : SAMPLE_ROWS + 1]]
    wanted = {name.strip().casefold() for name in named if not name.strip().isdecimal()}
    if wanted & {cell.casefold() for cell in first} or not any(map(looks_like_number, first)):
        return True
    for column, cell in enumerate(first):
        numeric = any(looks_like_number(cells[column]) for cells in below if column < len(cells))
        if numeric and not looks_like_number(cell) and not is_missing(cell):
            return True
    numbered = first[1:] if first[0] == "" else first
    if len(numbered) > 1 and numbered == [str(k) for k in range(len(numbered))]:
        # pandas heads unnamed columns 0, 1, 2, and so does the first row of some matrices.
        if first[0] == "" or any(set(cell) & {".", ","} for cells in below for cell in cells):
            return True
        if len(rows) != len(first):
            raise InputError(
                f"line {rows[0].line} may be a header or data; say --header or --no-header"
            )
    return first[0] == "" and len(rows) == len(first)


def _warn_if_like_data(header: Record, below: Record) -> None:
    """In a table of numbers, one spoilt cell makes the first row pass for a header."""
    words = [cell for cell in header.cells if not looks_like_number(cell)]
    is_alone = len(words) == 1 < len(header.cells)
    # The corner of a labelled matrix is alone too, but its labels come again below it.
    is_corner = below.cells[:1] == header.cells[1:2]
    if is_alone and words[0] and not is_corner and all(map(looks_like_number, below.cells)):
        warn(
            f"line {header.line} is read as a header, because {words[0][:40]!r} is not a number; "
            "if it is data, mend that cell (--header ends this warning)"
        )


def _rectangular(
    names: list[str], rows: list[Record], has_header: bool
) -> tuple[list[str], list[Record]]:
    """Check each row's width, and drop the empty columns that spreadsheets leave at the edges."""
    width = len(names)
    while width > 1 and (not has_header or not names[width - 1]) and _is_empty(rows, width - 1):
        width -= 1
    for row in rows:
        check_width(row, width)
    start = 0
    while has_header and start < width - 1 and not names[start] and _is_empty(rows, start):
        start += 1
    if start:
        rows = [row._replace(cells=row.cells[start:]) for row in rows]
    return names[start:width], rows


def _is_empty(rows: list[Record], column: int) -> bool:
    return not any(row.cells[column] for row in rows if column < len(row.cells))
