"""How numbers, and missing values, are spelled in text."""

import math
import re

import numpy as np

DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
# "1,234" is a decimal in one country and a thousand in another.
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# A number dressed for reading: "$1,234.50", "12 %", or an accountant's "(0.5)" and "0.5-".
FORMATTED_NUMBER = re.compile(r"[-+(]?[$€£¥]?\s?[-+(]?\d[\d.,'\s]*[%$€£¥]?[-)]?")
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"}


def is_missing(cell: str) -> bool:
    """Whether `cell` is empty, or a usual word for a missing value."""
    return cell.casefold() in _MISSING


def is_finite_number(cell: str) -> bool:
    """Whether `cell` is a number with a decimal point. Python's `1_000` is not one."""
    try:
        return "_" not in cell and math.isfinite(float(cell))
    except ValueError:
        return False


def looks_like_number(cell: str) -> bool:
    """Whether `cell` is meant as a number, in any spelling."""
    plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return is_finite_number(plain) or plain.lower().lstrip("+-") == "inf"


def finite_numbers(cells: list[str]) -> np.ndarray | None:
    """The cells as floats, or None unless each `is_finite_number`."""
    try:
        values = np.array(cells, np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() and "_" not in "".join(cells) else None
