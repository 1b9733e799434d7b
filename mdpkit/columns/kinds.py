"""Telling numbers, dates, categories and fingerprints apart in a column of text."""

import re
from typing import Any

import numpy as np

from mdpkit._support.memory import check_memory
from mdpkit.columns.base import Column, is_missing, mostly, present
from mdpkit.columns.categories import category_names
from mdpkit.columns.dates import date_style, dates
from mdpkit.columns.numbers import FORMATTED_NUMBER, floats, looks_like_number

PADDED_CODE = re.compile(r"0\d+")
_QUANTITY = re.compile(r"(?P<number>[-+]?\d[\d.,]*)\s*(?P<unit>[^\d\s.,]\D*)")
_UNIT = re.compile(r"[kcm]?[mgl]|t|lbs?|oz|mi|ft|in|ha|[kmgt]b|[km]?wh?|m?s|min|h|(day|year)s?")
_IF_TEXT = (
    "the column is mostly numbers, so make it one, empty the cell, or use --ignore "
    '(in pandas, astype("category") makes it categories)'
)
_CLOCK_TIME = re.compile(r"\d+:[0-5]\d(:[0-5]\d(\.\d+)?)?")
_BITS = re.compile("[01]+")
_FEWEST_BITS = 8  # Fewer digits may well be a number, unless the metric is for bits.


def typed_column(column: Column) -> Any:
    """Numbers, dates or a Categorical, by what most of the cells are."""
    filled = present(column.cells)
    if style := date_style(filled):
        return dates(column, style)
    if filled and all(map(_CLOCK_TIME.fullmatch, filled)):
        return np.array([np.nan if is_missing(cell) else _seconds(cell) for cell in column.cells])
    if _share_a_unit(column, filled):  # Gower's distance does not depend on the unit.
        numbers = [_QUANTITY.sub(r"\g<number>", cell) for cell in column.cells]
        return floats(column._replace(cells=numbers), _IF_TEXT)
    if mostly(filled, _is_meant_as_number) and not any(map(PADDED_CODE.fullmatch, filled)):
        return floats(column, _IF_TEXT)
    return categorical(column)


def categorical(column: Column) -> Any:
    """The column as a pandas Categorical, whatever its cells look like."""
    import pandas as pd

    return pd.Categorical(category_names(column, "category"))


def are_bit_strings(cells: list[str], is_expected: bool = False) -> bool:
    """Whether most cells are fingerprints such as 01100010."""
    strings = [cell for cell in cells if _BITS.fullmatch(cell)]
    if 2 * len(strings) <= len(cells):
        return False
    are_all = len(strings) == len(cells)
    has_leading_zero = any(map(PADDED_CODE.fullmatch, strings))
    fewest = 2 if are_all and (is_expected or has_leading_zero) else _FEWEST_BITS
    return mostly(cells, lambda cell: len(cell) >= fewest)


def bits(column: Column) -> np.ndarray:
    """A column of bit strings, as a row of booleans for each."""
    length = max(map(len, column.cells))
    for row, cell in enumerate(column.cells):
        if len(cell) != length or not _BITS.fullmatch(cell):
            raise column.error(
                row,
                f"{cell[:40]!r} is not a string of {length:,} bits like the longest; "
                "if leading zeros were lost, save the column as text",
            )
    check_memory(3 * length * len(column.cells), f"{len(column.cells):,} fingerprints")
    digits = np.frombuffer("".join(column.cells).encode(), np.uint8)
    return digits.reshape(-1, length) == ord("1")


def _seconds(clock_time: str) -> float:
    return sum(float(part) * 60 ** (2 - k) for k, part in enumerate(clock_time.split(":")))


def _is_meant_as_number(cell: str) -> bool:
    return looks_like_number(cell) or bool(FORMATTED_NUMBER.fullmatch(cell))


def _unit_name(unit: str) -> str:
    """One spelling for Days and day. But ms is no plural of m, and MW is not mW."""
    name = unit if unit.startswith("MW") else unit.lower()
    return name.removesuffix("s") if len(name) > 2 else name


def _share_a_unit(column: Column, filled: list[str]) -> bool:
    """Whether all cells are like "12 kg". Refuses a mixture of units."""
    if not mostly(filled, _QUANTITY.fullmatch) or mostly(filled, looks_like_number):
        return False
    units = [match["unit"] if (match := _QUANTITY.fullmatch(cell)) else "" for cell in column.cells]
    usual = next(filter(None, units))
    for row, (cell, unit) in enumerate(zip(column.cells, units, strict=True)):
        if _unit_name(unit) == _unit_name(usual) or is_missing(cell):
            continue
        if _UNIT.fullmatch(usual.lower()):
            raise column.error(
                row, f"{cell[:40]!r} is not in {usual}, as others are; use one unit, or --ignore"
            )
        return False
    return True
