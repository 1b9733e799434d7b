"""A row of totals or averages, which is no item. One of totals would always be chosen."""

import re
from collections.abc import Callable, Iterable

import numpy as np

_TOTAL = re.compile(r"(totals?|sum|all|summe|gesamt|insgesamt):?", re.IGNORECASE)
_AVERAGE = re.compile(r"(average|avg|mean|mittelwert|durchschnitt):?", re.IGNORECASE)
_TOTAL_OF_PARTS = re.compile(r"grand total:?|sub-?total\b.*|zwischensumme\b.*", re.IGNORECASE)
_LAST_ROWS = 4  # Where such rows stand, if not first.
_FEWEST_ROWS_WITH_UNNAMED_TOTAL = 6
# Cells are often saved rounded, and their total is that of the exact values.
_ROUNDING_IF_NAMED = 0.05
_ROUNDING_IF_UNNAMED = 1e-3


def totals_row(
    values: np.ndarray, cells_of: Callable[[int], Iterable[str]], must_be_named: bool = False
) -> int | None:
    """A row at either end that sums up the others. `cells_of` gives all of a row's text."""
    n = len(values)
    if n < 3:
        return None
    for row in (*range(max(2, n - _LAST_ROWS), n), 0):
        others = values[:row] if row else values[1:]
        cells = list(cells_of(row))
        if any(map(_TOTAL_OF_PARTS.fullmatch, cells)):
            return row
        if any(map(_TOTAL.fullmatch, cells)):
            is_summary = any(_adds_up(values[row], others, _ROUNDING_IF_NAMED))
        elif any(map(_AVERAGE.fullmatch, cells)):
            means = np.nansum(others, axis=0) / len(others)
            is_summary = any(np.isclose(values[row], means, rtol=_ROUNDING_IF_NAMED))
        else:
            is_summary = row == n - 1 and not must_be_named and _is_unnamed_total(values)
        if is_summary:
            return row
    return None


def _is_unnamed_total(values: np.ndarray) -> bool:
    """Whether the last row adds up the others in all of several columns."""
    if len(values) < _FEWEST_ROWS_WITH_UNNAMED_TOTAL or values.shape[1] < 2:
        return False
    if not _adds_up(values[-1, :1], values[:-1, :1], _ROUNDING_IF_UNNAMED).all():
        return False  # As nearly always, and without a look at the other columns.
    rounding = _ROUNDING_IF_UNNAMED if (values % 1).any() else 0
    return bool(_adds_up(values[-1], values[:-1], rounding).all())


def _adds_up(totals: np.ndarray, others: np.ndarray, rounding: float) -> np.ndarray:
    sums = np.nansum(others, axis=0, dtype=np.float64)
    exceeds_each = sums > np.fmax.reduce(others, axis=0, initial=0)
    return exceeds_each & (np.abs(totals - sums) <= rounding * sums)
