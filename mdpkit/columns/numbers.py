"""Numbers as people write them: with either decimal mark, thousands marks and a currency."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from mdpkit.columns.base import Column, cell_text, is_missing, present

WHOLE_NUMBER = re.compile(r"[-+]?\d+")
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
# "1,234" and "1.234" are a decimal in one country, and a thousand in another.
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
# A number dressed for reading: "12 %", or an accountant's "(0.5)" and "0.5-".
FORMATTED_NUMBER = re.compile(r"[-+(]?[$€£¥]?\s?[-+(]?\d[\d.,'\s]*[%$€£¥]?[-)]?")

_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_NUMBER_WITH_DECIMAL = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{other}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_CURRENCY = re.compile(r"\s?[$€£¥]\s?")
_GAP_BETWEEN_THOUSANDS = re.compile(
    r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))",
)
_FLOAT = re.compile(r"\d+\.\d+(e\+\d+)?")
_SIMPLE_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_PLAIN_CHARACTERS = re.compile("[-+.0-9eE]*")
_TRUTH_VALUES = {"true": "1", "false": "0"}


def looks_like_number(cell: str) -> bool:
    """Whether `cell` is meant as a number, in any spelling."""
    if _SIMPLE_NUMBER.fullmatch(cell):  # As nearly all are.
        return True
    return bool(_possible_marks(_bare(cell))) or cell.lower().lstrip("+-") == "inf"


def as_ids(cells: list[str]) -> list[str]:
    """Whole numbers that were saved as floats, such as 7.0 and 7.0e+00, become 7."""
    if not all(map(_FLOAT.fullmatch, cells)):
        return cells
    values = list(map(float, cells))
    are_whole = all(value.is_integer() and value < 2**53 for value in values)
    return [str(int(value)) for value in values] if are_whole else cells


def unmistakable_text(value: Any) -> str:
    """As `cell_text`, but a stored 1.125 is 1.1250, which no text beside it can make 1125."""
    text = cell_text(value)
    is_doubtful = not isinstance(value, str) and THOUSANDS_OR_DECIMAL.fullmatch(text)
    return text + "0" if is_doubtful else text


def rough_values(cells: Iterable[str]) -> np.ndarray:
    """For a look at cells whose decimal mark is not yet known. Gives nan for any but numbers."""
    import pandas as pd

    plain = np.array([cell.replace(",", ".") for cell in cells], object)
    values = np.asarray(pd.to_numeric(plain, errors="coerce"), np.float64)
    return np.where(np.isfinite(values), values, np.nan)


def decimal_marks(cells: list[str]) -> frozenset[str]:
    """The decimal marks that some cell leaves no doubt about, as "0,5" and "1,234,567" do."""
    return frozenset(
        mark
        for mark, other in _OTHER_MARK.items()
        if any(
            (mark in cell or cell.count(other) > 1) and _possible_marks(_bare(cell)) == mark
            for cell in cells
        )
    )


def floats(column: Column, if_text: str) -> np.ndarray:
    """The column's numbers, with nan for those that are missing. `if_text` ends a refusal."""
    values = _plain_floats(column)
    if values is None:
        values = np.array(_made_plain(column, if_text), np.float64)
    if np.isinf(values).any():
        raise column.error(int(np.isinf(values).argmax()), "the number is too large")
    return values


def _plain_floats(column: Column) -> np.ndarray | None:
    """The quick way, where a point can only mark decimals and no cell needs a closer look."""
    if "," in (column.conventions.decimal or column.conventions.marks):
        return None
    if not _PLAIN_CHARACTERS.fullmatch("".join(present(column.cells))):
        return None
    try:
        return np.array(["nan" if is_missing(cell) else cell for cell in column.cells], np.float64)
    except ValueError:
        return None


def _made_plain(column: Column, if_text: str) -> list[str]:
    """Each cell as Python spells its number."""
    _check_one_currency(column)
    cells = [_TRUTH_VALUES.get(cell.lower()) or _bare(cell) for cell in column.cells]
    mark = column.conventions.decimal or _decimal_mark(column._replace(cells=cells))
    plain = []
    for row, cell in enumerate(cells):
        if _NUMBER_WITH_DECIMAL[mark].fullmatch(cell):
            plain.append(cell.replace(_OTHER_MARK[mark], "").replace(mark, "."))
        elif is_missing(column.cells[row]):
            plain.append("nan")
        else:
            raise column.error(row, _why_no_number(column.cells[row], mark, if_text))
    return plain


def _bare(cell: str) -> str:
    """Without what does not change the number."""
    cell = _CURRENCY.sub("", cell.replace("\N{MINUS SIGN}", "-"))
    return _GAP_BETWEEN_THOUSANDS.sub("", cell)


def _possible_marks(cell: str) -> str:
    return "".join(mark for mark, number in _NUMBER_WITH_DECIMAL.items() if number.fullmatch(cell))


def _decimal_mark(column: Column) -> str:
    """The column's own cells decide, and where they cannot, the rest of the table."""
    if own := decimal_marks(column.cells):
        return "." if "." in own else ","
    matches = map(THOUSANDS_OR_DECIMAL.fullmatch, column.cells)
    row_with = {match[1]: row for row, match in enumerate(matches) if match}
    if not row_with:
        return "."
    mark, row = min(row_with.items())
    other = _OTHER_MARK[mark]
    if len(row_with) == 1:
        of_table = column.conventions.marks
        if of_table == {mark} or (mark == "." and not of_table):
            return mark
        if of_table == {other} and any(map(WHOLE_NUMBER.fullmatch, column.cells)):
            return other  # As 1.200 is thousands beside 950.
    raise column.error(
        row,
        f"in {column.cells[row]!r} the {_MARK_NAMES[mark]} may mark decimals or thousands; "
        f"say --decimal {mark} for decimals, or --decimal {other} for thousands",
    )


def _check_one_currency(column: Column) -> None:
    signs = [sign.strip() for sign in _CURRENCY.findall("".join(column.cells))]
    if other := next((sign for sign in signs if sign != signs[0]), None):
        row = next(row for row, cell in enumerate(column.cells) if other in cell)
        raise column.error(row, f"this is in {other}, and others are in {signs[0]}; use one")


def _why_no_number(cell: str, mark: str, if_text: str) -> str:
    shown = repr(cell[:40])
    if _possible_marks(_bare(cell)):
        return (
            f"{shown} is not a number with a decimal {_MARK_NAMES[mark]}; "
            "write all numbers with one mark, which --decimal names"
        )
    if cell.startswith('"'):
        return f"in {shown} a quotation mark is never closed"
    if FORMATTED_NUMBER.fullmatch(cell):
        return f"{shown} is not a plain number; save numbers like -1234.5, with no unit"
    return f"{shown} is not a finite number; {if_text}"
