"""Dates as people write them."""

import re

import numpy as np

from mdpkit.columns.base import Column, is_missing, mostly, present

_TIME = r"([ T]\d\d?:\d\d.*)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_ISO = re.compile(rf"(?P<year>\d{{4}})[-/]\d\d?[-/]\d\d?{_TIME}")
_NUMERIC = re.compile(rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.]{_YEAR}{_TIME}")
_WORDED = re.compile(
    rf"(\d\d?[-. ]+{_MONTH}|{_MONTH}[-. ]+\d\d?)[-., ]+{_YEAR}{_TIME}", re.IGNORECASE
)
_MONTHS = re.compile(r"(?P<year>(19|20)\d\d)-(0[1-9]|1[0-2])")
_WORDED_MONTHS = re.compile(rf"{_MONTH}[-. ]+{_YEAR}", re.IGNORECASE)
_LONGEST_RUN_OF_SHORT_YEARS = 50
_FIRST_YEAR = 1950  # Of a run of two-digit years. Only differences count, so any century serves.
_WRITE_ISO = "write dates as year-month-day, with four digits for the year"


def date_style(cells: list[str]) -> re.Pattern | None:
    """The form of date that most of these cells have."""
    filled = present(cells)
    return next(
        (
            each
            for each in (_ISO, _NUMERIC, _WORDED, _MONTHS, _WORDED_MONTHS)
            if mostly(filled, each.fullmatch)
        ),
        None,
    )


def dates(column: Column, style: re.Pattern) -> np.ndarray:
    """The column's dates, with NaT for those that are missing."""
    import pandas as pd

    matches = {row: style.fullmatch(cell) for row, cell in enumerate(column.cells)}
    found = {row: match for row, match in matches.items() if match}
    if style is _WORDED_MONTHS and all(map(_may_end_in_day, found.values())):
        row, example = next(iter(found.items()))
        raise column.error(row, f"{example[0]!r} may end in a day or a year; {_WRITE_ISO}")
    day_first = style is _NUMERIC and _is_day_first(column, found)
    full_year = _full_years(column, found)
    spelled_out = [_with_year(match, full_year) if match else None for match in matches.values()]
    parsed = pd.to_datetime(
        spelled_out, errors="coerce", format="mixed", dayfirst=day_first, utc=True
    )
    for row in np.flatnonzero(parsed.isna()).tolist():
        if not is_missing(cell := column.cells[row]):
            raise column.error(row, f"{cell[:40]!r} is not a date like the others")
    return parsed.tz_localize(None).to_numpy()


def _is_day_first(column: Column, found: dict[int, re.Match]) -> bool:
    """Only a day past the 12th shows the order."""
    day_first = any(int(date["first"]) > 12 for date in found.values())
    month_first = any(int(date["second"]) > 12 for date in found.values())
    row, example = next(iter(found.items()))
    if day_first == month_first:
        cause = "either the day or the month may come first"
    elif day_first and example["mark"] != "." and all(map(_may_end_in_day, found.values())):
        cause = "either the day or the year may come first"
    else:
        return day_first
    raise column.error(row, f"in {example[0]!r} {cause}; {_WRITE_ISO}")


def _may_end_in_day(date: re.Match) -> bool:
    return 1 <= int(date["year"]) <= 31


def _full_years(column: Column, found: dict[int, re.Match]) -> dict[str, int]:
    """Two-digit years as one unbroken run, which starts after the longest gap between them."""
    short = {date["year"]: row for row, date in found.items() if len(date["year"]) == 2}
    if not short:
        return {}
    years = np.array(sorted(map(int, short)))
    gaps_before = np.diff(years, prepend=years[-1] - 100)
    is_mixed = any(len(date["year"]) == 4 for date in found.values())
    if is_mixed or 100 - gaps_before.max() > _LONGEST_RUN_OF_SHORT_YEARS:
        row = min(short.values())
        raise column.error(row, f"the century of {found[row][0]!r} is in doubt; {_WRITE_ISO}")
    start = _FIRST_YEAR + (int(years[gaps_before.argmax()]) - _FIRST_YEAR) % 100
    return {year: start + (int(year) - start) % 100 for year in short}


def _with_year(date: re.Match, full_year: dict[str, int]) -> str:
    start, end = date.span("year")
    return f"{date[0][:start]}{full_year.get(date['year'], date['year'])}{date[0][end:]}"
