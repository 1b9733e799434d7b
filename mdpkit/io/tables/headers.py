"""Telling a table's title and its header from its rows."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from mdpkit.columns import headings
from mdpkit.columns.base import is_missing, mostly, present
from mdpkit.columns.numbers import DECIMAL_COMMA, WHOLE_NUMBER, looks_like_number
from mdpkit.errors import InputError
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.records import Records, Row

_FEWEST_IN_LONG_RUN = 5  # So many numbers are seldom in order by chance.
_YEARS = range(1800, 2200)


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
    records = records.take(slice(start, None))
    first, *below = opening[start:]

    lacks_corner = _lacks_corner(first, below, width)
    has_header = options.header
    if has_header is None:
        has_header = lacks_corner or _is_header(first, below, len(records), options.named_columns)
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
        if not _has_numbers(below[1:]):  # Among text alone, only a lone cell stands out.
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


def _has_numbers(rows: list[Row]) -> bool:
    return any(looks_like_number(cell) for row in rows for cell in row.cells)


def _lacks_corner(first: Row, below: list[Row], width: int) -> bool:
    """R's write.table gives each row a name, and their column no heading."""
    if len(first.cells) != width - 1 or not any(row.cells[-1] for row in below):
        return False
    row_names = [row.cells[0] for row in below]
    if row_names[: len(first.cells)] == first.cells[: len(row_names)]:
        return True
    are_names = not any(map(looks_like_number, row_names)) or (
        all(map(str.isdecimal, row_names)) and row_names == sorted(row_names, key=int)
    )
    return are_names and len(set(row_names)) == len(row_names) and not _has_numbers([first])


def _is_header(first: Row, below: list[Row], row_count: int, named: Iterable[str]) -> bool:
    wanted = {name.strip().casefold() for name in named if not name.strip().isdecimal()}
    if wanted & {cell.casefold() for cell in first.cells}:
        return True
    columns = [
        [row.cells[k] for row in below if k < len(row.cells)] for k in range(len(first.cells))
    ]
    if not _has_numbers([first]):
        verdict = _has_numbers(below) or not below or _heads_text(first.cells, columns)
    else:
        verdict = _heads_numbers(first.cells, columns, is_square=row_count == len(first.cells))
    if verdict is None:
        raise InputError(
            f"line {first.line} may be a header or data; say --header or --no-header "
            "(header=True or False)"
        )
    return verdict


def _heads_text(cells: list[str], columns: list[list[str]]) -> bool | None:
    """Data recurs in its column, and a heading does not. None where that does not tell."""
    repeating = [k for k, column in enumerate(columns) if len(set(column)) < len(column)]
    recurring = [k for k, column in enumerate(columns) if cells[k] in present(column)]
    if recurring:
        return False if 2 * len(recurring) >= len(repeating) else None
    is_named = any(headings.says_id(cell) or headings.may_name_rows(cell) for cell in cells)
    return True if is_named or repeating else None


def _heads_numbers(cells: list[str], columns: list[list[str]], is_square: bool) -> bool | None:
    """For a first row that holds numbers, such as years. None where it may be either."""
    if is_square and (cells[0] == "" or set(columns[0]) <= set(cells[1:])):
        # A matrix's labels come again below its corner. So do a symmetric matrix's distances.
        if not looks_like_number(cells[0]):
            return True if cells[0] == "" or _are_labels(cells[1:]) else None
        return False
    words = [k for k, cell in enumerate(cells) if not (looks_like_number(cell) or is_missing(cell))]
    over_numbers = [k for k in words if mostly(present(columns[k]), looks_like_number)]
    numbered = [k for k, cell in enumerate(cells) if looks_like_number(cell)]
    run = _heading_run([cells[k] for k in numbered], [columns[k] for k in numbered], is_square)

    if over_numbers:  # A lone word may be a spoilt cell, such as #DIV/0!.
        name = cells[over_numbers[0]]
        is_heading = headings.says_id(name) or headings.may_name_rows(name)
        return True if len(words) > 1 or is_heading or run else None
    if run is None and any(_stands_alone(cells[k], columns[k]) for k in words):
        return None if len(numbered) > 1 and _are_labels([cells[k] for k in numbered]) else False
    if run is None:
        return False
    has_corner = cells[0] == "" or any(cells[k] not in columns[k] for k in words)
    is_pandas = [cells[k] for k in numbered] == list(map(str, range(len(numbered))))
    has_fractions = any(set(cell) & {".", ","} for k in numbered for cell in columns[k])
    return True if (run and has_corner) or (is_pandas and (has_corner or has_fractions)) else None


def _are_labels(cells: list[str]) -> bool:
    """Whether they are text, or whole numbers in rising order."""
    if not all(map(looks_like_number, cells)):
        return True
    return all(map(str.isdecimal, cells)) and cells == sorted(set(cells), key=int)


def _stands_alone(word: str, column: list[str]) -> bool:
    """Whether a word is the only one of its kind above categories."""
    return word not in column and 2 * len(set(column)) <= len(column) + 2


def _heading_run(cells: list[str], columns: list[list[str]], is_square: bool) -> bool | None:
    """Whether numbers look like headings: True if plainly, False if perhaps, and None if not."""
    first = _values(cells)
    if len(first) < 2 or len(set(first)) < len(first):
        return None
    below = np.array([_values(row) for row in zip(*columns, strict=False)]).reshape(-1, len(first))
    steps = np.diff(first)
    are_whole = all(map(WHOLE_NUMBER.fullmatch, cells))
    are_even = len(first) > 2 and np.allclose(steps, steps[0], rtol=0.02)
    is_ordered = bool((steps > 0).all() or (steps < 0).all())
    are_years = are_whole and is_ordered and all(int(year) in _YEARS for year in first)
    is_long = len(first) >= _FEWEST_IN_LONG_RUN
    is_far = _is_far(first, below)
    if is_far and (are_years or (is_long and is_ordered)):
        return True
    # In a table such as 1 2 3, 4 5 6, all rows are in order.
    is_unlike_rest = not (np.sign(np.diff(below)) == np.sign(steps)).all(axis=1).any()
    if is_unlike_rest and is_long and are_even and are_whole and first[0] in (0, 1):
        return None if is_square else True
    counts_columns = are_whole and first.tolist() == list(range(len(first)))
    is_odd = is_unlike_rest and are_whole and (are_years or (is_long and is_ordered))
    stands_out = is_far and (are_even or (are_whole and len(first) > 2))
    return False if not is_square and (counts_columns or is_odd or stands_out) else None


def _is_far(first: np.ndarray, below: np.ndarray) -> bool:
    """Whether each number is farther from its column's values than these are from one another."""
    if len(below) < 2:
        return False
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    width = np.maximum(high - low, np.fmax.reduce(high) - np.fmin.reduce(low))
    return bool((np.maximum(low - first, first - high) > width).all())


def _values(cells: Iterable[str]) -> np.ndarray:
    """Roughly: the decimal mark is not yet known."""
    import pandas as pd

    plain = np.array([cell.replace(",", ".") for cell in cells], object)
    values = np.asarray(pd.to_numeric(plain, errors="coerce"), np.float64)
    return np.where(np.isfinite(values), values, np.nan)
