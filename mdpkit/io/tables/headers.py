"""Telling a table's title and its header from its rows."""

import re
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from mdpkit.columns.numbers import DECIMAL_COMMA, looks_like_number
from mdpkit.errors import InputError
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.first_rows import has_numbers, is_header
from mdpkit.io.tables.records import Records, Row


class Layout(NamedTuple):
    """Where a table's header and rows are. `names` has one for each cell of a row."""

    names: list[str]
    header: Records | None
    rows: Records


def find_layout(records: Records, options: ReadOptions) -> Layout:
    """Drop a title, and find the header. Refuses a first row that may be a header or data."""
    if not len(records):
        raise InputError("the file holds no rows")
    counts = np.bincount(records.widths)
    # Among equally frequent widths, the later rows have the table's.
    width = int(next(each for each in records.widths[::-1] if counts[each] == counts.max()))
    opening = records.opening()
    start = _title_length(opening, width, len(records))
    records = records.take(slice(start, None)) if start else records
    first, *below = opening[start:]

    lacks_corner = _lacks_corner(first, below, width, records.dialect.separator)
    has_header = options.header
    if has_header is None:
        has_header = lacks_corner or is_header(first, below, len(records), options)
    if not has_header:
        return Layout([str(k + 1) for k in range(width)], None, records)
    if not below:
        raise InputError("the file holds a header, but no rows")
    names = [""] * lacks_corner + [normalize("NFC", name) for name in first.cells]
    names[0] = names[0].removeprefix("# ")  # As numpy's savetxt writes a header.
    if names[0] == "#" and len(names) == width + 1:
        del names[0]
    return Layout(names, records.take(slice(1)), records.take(slice(1, None)))


def _title_length(rows: list[Row], width: int, row_count: int) -> int:
    start = 0
    while start < len(rows) - 1 and (
        _is_title(rows[start], rows[start + 1 :], width)
        or (width > 1 and rows[start].cells == [str(row_count - start - 1)])  # A count of the rows.
    ):
        start += 1
    has_one_heading = start and re.fullmatch(r"[^\s,]+", ",".join(rows[start - 1].cells))
    if has_one_heading and all(
        DECIMAL_COMMA.fullmatch(",".join(row.cells)) for row in rows[start:]
    ):
        raise InputError(
            f"line {rows[start].line} may be two numbers, or one with a decimal comma; "
            "name both columns, or say --decimal ,"
        )
    return start


def _is_title(row: Row, below: list[Row], width: int) -> bool:
    """Whether a leading line is too sparse to be a header, and too wordy to be data."""
    filled = [cell for cell in row.cells if cell] or [""]
    is_comment = row.cells[0].startswith("#")
    usual_count = max(sum(map(bool, later.cells)) for later in below)
    if not any(map(looks_like_number, below[0].cells)):  # A header follows, or another title.
        sparse = len(filled) < usual_count - bool(not row.cells[0])
        if not has_numbers(below[1:]):  # Among text alone, only a lone cell stands out.
            return sparse and len(filled) == 1
        return is_comment or sparse or len(row.cells) != width
    if looks_like_number(filled[0]):
        return False
    if len(row.cells) != width:
        is_numpys_header = row.cells[0] == "#" and len(row.cells) == width + 1
        return (is_comment and not is_numpys_header) or len(filled) == 1 < usual_count
    # Above a column of text, a lone word is a row that lacks its values.
    return (
        len(filled) == 1 < usual_count
        and bool(row.cells[0])
        and looks_like_number(below[0].cells[0])
    )


def _lacks_corner(first: Row, below: list[Row], width: int, separator: str) -> bool:
    """R's write.table gives each row a name, and their column no heading."""
    if len(first.cells) != width - 1 or not any(row.cells[-1] for row in below):
        return False
    row_names = [row.cells[0] for row in below]
    if row_names[: len(first.cells)] == first.cells[: len(row_names)]:
        return True
    # Between commas, the extra cell may be the decimals of a number.
    are_numbered = all(map(str.isdecimal, row_names)) and (
        separator != "," or row_names == sorted(row_names, key=int)
    )
    are_names = are_numbered or not any(map(looks_like_number, row_names))
    return are_names and len(set(row_names)) == len(row_names) and not has_numbers([first])
