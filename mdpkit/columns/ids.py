"""Columns that name the rows, and so must not be measured."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

from mdpkit.columns import headings
from mdpkit.columns.base import mostly, present
from mdpkit.columns.dates import date_style
from mdpkit.columns.kinds import PADDED_CODE, are_bit_strings
from mdpkit.columns.numbers import WHOLE_NUMBER, as_ids, looks_like_number
from mdpkit.errors import InputError

OPENING_ROWS = 12  # Enough to rule out nearly every column of measurements.
_FEWEST_ROWS = 10  # Fewer values may count up, or all differ, by chance.
_DISTINCT_SHARE = 0.9  # Two towns may have one name.
_NUMBERING = re.compile(r"(\b|_)([Nn]o|[Nn][Rr]|[Ss]erial)\.?$")  # NO is a gas.
_NAME = re.compile(r"(?!POINT ?\(|True$|False$)[^\W\d].*", re.DOTALL | re.IGNORECASE)


def id_columns(
    names: Mapping[int, str],
    openings: Mapping[int, list[str]],
    whole_column: Callable[[int], list[str]],
    metric: object,
    remedy: str,
) -> list[int]:
    """The columns that hold ids or names, with the best to label the rows first.

    `openings` has the first cells of each column that may. Serial numbers under another name are
    refused, with `remedy`.
    """
    found = []
    for column, opening in openings.items():
        name = names[column]
        # R's read.csv names a column of row numbers X.
        is_rs_index = (column, name) == (0, "X") and "Y" not in names.values()
        if (
            headings.is_unnamed(name)
            or name.lower() == "id"
            or (is_rs_index and opening[0] == "1" and _count_up(whole_column(column)))
        ):
            found.append(column)
        elif _may_be_id(name, _filled(name, opening)) and not are_bit_strings(opening):
            cells = _filled(name, whole_column(column))
            if _is_id(name, cells, column == 0, takes_categories=metric in ("gower", "hamming")):
                found.append(column)
            elif _is_long_count(cells) and not headings.says_quantity(name) and len(names) > 1:
                raise InputError(
                    f"column {name!r} counts up by one, so it may be an id or a measurement; {remedy}"
                )
    return sorted(found, key=lambda column: headings.is_unnamed(names[column]))


def _filled(name: str, cells: list[str]) -> list[str]:
    return as_ids(present(cells)) if headings.says_id(name) else present(cells)


def _may_be_id(name: str, opening: list[str]) -> bool:
    if not all(map(WHOLE_NUMBER.fullmatch, opening)):
        return not mostly(opening, looks_like_number) and date_style(opening) is None
    is_named = headings.says_id(name) or headings.may_name_rows(name)
    return is_named or _count_up(opening) or any(map(PADDED_CODE.fullmatch, opening))


def _is_id(name: str, cells: list[str], is_first: bool, takes_categories: bool) -> bool:
    are_distinct = bool(cells) and len(set(cells)) >= _DISTINCT_SHARE * len(cells)
    are_many = len(cells) >= _FEWEST_ROWS
    if headings.says_id(name):  # One that repeats, such as region_id, holds categories.
        return are_distinct or not takes_categories
    if all(map(WHOLE_NUMBER.fullmatch, cells)):
        if headings.may_name_rows(name):
            is_numbering = _NUMBERING.search(name) and len(set(cells)) == len(cells)
            if is_numbering or _count_up(cells):
                return True
        if name == "1" and _is_long_count(cells) and int(cells[0]) < 2:  # There is no header.
            return True
        return are_many and are_distinct and any(map(PADDED_CODE.fullmatch, cells))
    if headings.may_name_rows(name):
        return are_distinct or (not takes_categories and "name" in headings.words(name))
    is_no_chance = are_many or (is_first and not takes_categories)
    return are_distinct and is_no_chance and mostly(cells, _NAME.fullmatch)


def _is_long_count(cells: list[str]) -> bool:
    return len(cells) >= _FEWEST_ROWS and _count_up(cells)


def _count_up(cells: list[str]) -> bool:
    if len(cells) < 3 or not all(re.fullmatch(r"\d{1,18}", cell) for cell in cells):
        return False
    return all(int(later) == int(earlier) + 1 for earlier, later in pairwise(cells))
