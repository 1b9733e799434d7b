"""Reading a table: telling its title and its header from its rows."""

from collections import Counter
from collections.abc import Iterable
from typing import TextIO
from unicodedata import normalize

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.numbers import DECIMAL_COMMA
from mdpkit.io.records import Record, split_records
from mdpkit.io.tables import Table, is_finite_number, is_missing

_SAMPLE_ROWS = 200


def read_table(stream: TextIO, header: bool | None = None, named: Iterable[str] = ()) -> Table:
    """`header=None` decides by whether the first row has text above numbers, or holds a name that
    the user has `named`."""
    mark = files.byte_order_mark(stream)
    records = split_records(stream.readlines())
    rows, names, head = records.rows, records.declared, records.preamble
    if not rows:
        raise InputError("the file holds no rows")
    width = Counter(len(row.cells) for row in rows[::-1]).most_common(1)[0][0]
    if names is None:
        rows = _below_title(rows, width)
        if _has_header(rows, named) if header is None else header:
            names, head, rows = rows[0].cells, rows[0].text, rows[1:]
            names[0] = names[0].removeprefix("# ")  # As numpy's savetxt writes a header.
    if not rows:
        raise InputError("the file holds a header, but no rows")
    numbered = [str(k + 1) for k in range(width)]
    columns, rows = _rectangular(names or numbered, rows, names is not None)
    columns = [normalize("NFC", name) for name in columns]
    return Table(columns, rows, mark + head, records.separator, names is not None)


def _below_title(rows: list[Record], width: int) -> list[Record]:
    start = 0
    while start < len(rows) - 1 and _is_title(
        rows[start], rows[start + 1 : start + _SAMPLE_ROWS], width
    ):
        start += 1
    if start and len(rows[start - 1].cells) == 1 and " " not in rows[start - 1].cells[0]:
        sample = rows[start : start + _SAMPLE_ROWS]
        if all(DECIMAL_COMMA.fullmatch(row.text.strip()) for row in sample):
            raise InputError(
                f"line {rows[start].line} may be two numbers, or one with a decimal comma; "
                "name both columns, or write a decimal point"
            )
    return rows[start:]


def _is_title(row: Record, below: list[Record], width: int) -> bool:
    """Whether a leading line is too sparse to be a header, and too wordy to be data."""
    filled, is_comment = [cell for cell in row.cells if cell], row.cells[0].startswith("#")
    usual = max(sum(map(bool, later.cells)) for later in below)
    if not any(map(_is_number, below[0].cells)):  # A header follows, or another title.
        sparse = len(filled) < usual - bool(not row.cells[0])
        return _has_numbers(below[1:]) and (is_comment or sparse or len(row.cells) != width)
    if _is_number(filled[0]):
        return False
    if len(row.cells) != width:
        return is_comment or len(filled) == 1 < usual
    # Above a column of text, a lone word is a row that lacks its values.
    return len(filled) == 1 < usual and bool(row.cells[0]) and _is_number(below[0].cells[0])


def _has_numbers(rows: list[Record]) -> bool:
    return any(_is_number(cell) for row in rows[:_SAMPLE_ROWS] for cell in row.cells)


def _has_header(rows: list[Record], named: Iterable[str]) -> bool:
    first, below = rows[0].cells, [row.cells for row in rows[1 : _SAMPLE_ROWS + 1]]
    wanted = {name.strip().casefold() for name in named if not name.strip().isdecimal()}
    if wanted & {cell.casefold() for cell in first} or not any(map(_is_number, first)):
        return True
    for column, cell in enumerate(first):
        numeric = any(_is_number(cells[column]) for cells in below if column < len(cells))
        if numeric and not _is_number(cell) and not is_missing(cell):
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


def _rectangular(
    names: list[str], rows: list[Record], has_header: bool
) -> tuple[list[str], list[Record]]:
    """Check each row's width, and drop the empty columns that spreadsheets leave at the edges."""
    width = len(names)
    while width > 1 and (not has_header or not names[width - 1]) and _is_empty(rows, width - 1):
        width -= 1
    for row in rows:
        if len(row.cells) < width or any(row.cells[width:]):
            raise InputError(f"line {row.line} has {len(row.cells)} cells, for {width} columns")
    start = 0
    while has_header and start < width - 1 and not names[start] and _is_empty(rows, start):
        start += 1
    if start:
        rows = [row._replace(cells=row.cells[start:]) for row in rows]
    return names[start:width], rows


def _is_empty(rows: list[Record], column: int) -> bool:
    return not any(row.cells[column] for row in rows if column < len(row.cells))


def _is_number(cell: str) -> bool:
    return (
        is_finite_number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        or cell.lower().lstrip("+-") == "inf"
    )
