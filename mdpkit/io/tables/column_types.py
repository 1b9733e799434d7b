"""Telling numbers, dates and categories apart in a column of text, for the gower metric."""

import re
from typing import Any

import numpy as np

from mdpkit.errors import InputError
from mdpkit.io.numbers import looks_like_number
from mdpkit.io.tables.base import Remedies, Table
from mdpkit.io.tables.categories import check_spellings
from mdpkit.io.warning import warn

_ISO_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?([ T]\d\d?:\d\d.*)?")
_LOCAL_DATE = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)( \d\d?:\d\d.*)?")
_AMOUNT = re.compile(r"[-+]?[$€£]?\s?[-+]?\d[\d.,'\s]*[%$€£]?")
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
    if _mostly(cells, _ISO_DATE.fullmatch) or _mostly(cells, _LOCAL_DATE.fullmatch):
        return _dates(filled, column)
    is_numeric = _mostly(cells, lambda cell: looks_like_number(cell) or _AMOUNT.fullmatch(cell))
    if is_numeric and not any(map(_PADDED_CODE.fullmatch, cells)):
        remedy = "the column is mostly numbers, so make it one, empty the cell, or use --ignore"
        return filled.numbers([column], Remedies(remedy))[:, 0]
    if len(set(cells)) == len(cells) >= _FEWEST_ROWS_WITH_NAMES:
        warn(f"column {name!r} is different in every row; if it names them, give it to --id")
    check_spellings(filled, column, "category")
    return np.array(cells, object)


def _mostly(cells: list[str], test: Any) -> bool:
    return 2 * sum(1 for cell in cells if test(cell)) > len(cells)


def _dates(table: Table, column: int) -> np.ndarray:
    import pandas as pd

    cells = table.text(column)
    local = [match for cell in cells if (match := _LOCAL_DATE.fullmatch(cell))]
    day_first = any(int(match[1]) > 12 for match in local)
    month_first = any(int(match[2]) > 12 for match in local)
    if local and day_first == month_first:
        raise InputError(
            f"{table.place(cells.index(local[0][0]), column)}: in {local[0][0]!r} either the day or "
            "the month may come first; write dates as year-month-day"
        )
    style = "mixed" if local else "ISO8601"
    dates = pd.to_datetime(cells, errors="coerce", format=style, dayfirst=day_first, utc=True)
    for row, cell in enumerate(cells):
        if dates[row] is pd.NaT or bool(local) != bool(_LOCAL_DATE.fullmatch(cell)):
            raise InputError(
                f"{table.place(row, column)}: {cell[:40]!r} is not a date like the others"
            )
    return dates.tz_localize(None).to_numpy()
