"""Telling numbers, dates and categories apart in a column of text, for the gower metric."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from mdpkit.errors import InputError
from mdpkit.io.numbers import FORMATTED_NUMBER, looks_like_number
from mdpkit.io.tables.base import Remedies, Table
from mdpkit.io.tables.categories import check_spellings
from mdpkit.io.warning import warn

_ISO_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?([ T]\d\d?:\d\d.*)?")
_LOCAL_DATE = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)( \d\d?:\d\d.*)?")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WORDED_DATE = re.compile(
    rf"(\d\d?[-. ]+{_MONTH}|{_MONTH}[-. ]+\d\d?)[-., ]+\d\d(\d\d)?( \d\d?:\d\d.*)?", re.IGNORECASE
)
_QUANTITY = re.compile(r"[-+]?\d[\d.,]*\s*([^\d\s.,]\D*)")  # Its group is the unit.
_PADDED_CODE = re.compile(r"0\d+")
_FEWEST_ROWS_WITH_NAMES = 10


def typed_column(table: Table, column: int) -> Any:
    """A pandas Series of the type that the column's cells have, with gaps where they are missing."""
    import pandas as pd

    present = np.flatnonzero(~table.is_missing(column)).tolist()
    values = _values(table, column, present) if present else np.empty(0)
    return pd.Series(values, index=present).reindex(range(len(table)))


def _values(table: Table, column: int, present: list[int]) -> Any:
    filled = table.take(present)
    cells = filled.text(column)
    name = table.names[column]
    for style in (_ISO_DATE, _LOCAL_DATE, _WORDED_DATE):
        if _mostly(cells, style.fullmatch):
            return _dates(filled, column, style)
    if _mostly(cells, _is_meant_as_number) and not any(map(_PADDED_CODE.fullmatch, cells)):
        remedy = "the column is mostly numbers, so make it one, empty the cell, or use --ignore"
        return filled.numbers([column], Remedies(remedy))[:, 0]
    if _share_a_unit(cells):
        warn(
            f"column {name!r} is read as categories, such as {cells[0][:40]!r}; "
            "if it holds numbers, save them without their unit"
        )
    elif len(set(cells)) == len(cells) >= _FEWEST_ROWS_WITH_NAMES:
        warn(f"column {name!r} is different in every row; if it names them, give it to --id")
    check_spellings(filled, column, "category")
    return np.array(cells, object)


def _is_meant_as_number(cell: str) -> bool:
    return looks_like_number(cell) or bool(FORMATTED_NUMBER.fullmatch(cell))


def _share_a_unit(cells: list[str]) -> bool:
    """Whether they are like "12 kg". Two different values are as far apart either way."""
    units = {match[1] if (match := _QUANTITY.fullmatch(cell)) else None for cell in cells}
    return len(units) == 1 and None not in units and len(set(cells)) > 2


def _mostly(cells: list[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(1 for cell in cells if test(cell)) > len(cells)


def _dates(table: Table, column: int, style: re.Pattern) -> np.ndarray:
    import pandas as pd

    cells = table.text(column)
    day_first = style is _LOCAL_DATE and _is_day_first(table, column)
    dates = pd.to_datetime(cells, errors="coerce", format="mixed", dayfirst=day_first, utc=True)
    for row, (cell, is_unread) in enumerate(zip(cells, dates.isna(), strict=True)):
        if is_unread or not style.fullmatch(cell):
            place = table.place(row, column)
            raise InputError(f"{place}: {cell[:40]!r} is not a date like the others")
    return dates.tz_localize(None).to_numpy()


def _is_day_first(table: Table, column: int) -> bool:
    """Only a day past the 12th shows the order."""
    cells = table.text(column)
    dates = list(filter(None, map(_LOCAL_DATE.fullmatch, cells)))
    day_first = any(int(date[1]) > 12 for date in dates)
    month_first = any(int(date[2]) > 12 for date in dates)
    if day_first == month_first:
        raise InputError(
            f"{table.place(cells.index(dates[0][0]), column)}: in {dates[0][0]!r} either the day or "
            "the month may come first; write dates as year-month-day"
        )
    return day_first
