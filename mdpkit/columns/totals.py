"""A row of totals or statistics, which is no item. One of totals would always be chosen."""

import re
from collections.abc import Callable, Iterable

import numpy as np

_TOTAL = re.compile(r"(totals?|sum|all|summe|gesamt|insgesamt):?", re.IGNORECASE)
_AVERAGE = re.compile(r"(average|avg|mean|mittelwert|durchschnitt):?", re.IGNORECASE)
_TOTAL_OF_PARTS = re.compile(r"grand total:?|sub-?total\b.*|zwischensumme\b.*", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(r"\b(total|summe|ergebnis)\b", re.IGNORECASE)
_ORDER_STATISTICS = {"min": 0, "minimum": 0, "median": 0.5, "max": 1, "maximum": 1}  # Quantiles.
_LAST_ROWS = 4  # Where such rows stand, if not first.
_FEWEST_ROWS_WITH_UNNAMED_TOTAL = 6
# Cells are often saved rounded, and their total is that of the exact values.
_ROUNDING_IF_NAMED = 0.05
_ROUNDING_IF_UNNAMED = 1e-3


def totals_row(
    values: np.ndarray, cells_of: Callable[[int], Iterable[str]], must_be_named: bool = False
) -> int | None:
    """A subtotal, or a row at either end that sums up the others. `cells_of` gives a row's text."""
    n = len(values)
    if n < 3 or not values.size:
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
        elif names := _ORDER_STATISTICS.keys() & {cell.lower().rstrip(":") for cell in cells}:
            is_summary = _is_quantile(values[row], others, _ORDER_STATISTICS[names.pop()])
        else:
            is_summary = row == n - 1 and not must_be_named and _is_unnamed_total(values)
        if is_summary:
            return row
    largest = int(np.nan_to_num(values[:, 0]).argmax())  # Of subtotals, one is nearly always there.
    return largest if _is_subtotal(values, largest, list(cells_of(largest))) else None


def _is_quantile(row: np.ndarray, others: np.ndarray, quantile: float) -> bool:
    """In every column, as Max may be a name."""
    expected = np.quantile(others.astype(np.float64), quantile, axis=0)
    return np.allclose(row, expected, rtol=_ROUNDING_IF_UNNAMED)


def _is_subtotal(values: np.ndarray, row: int, cells: list[str]) -> bool:
    """Whether the row says so, or is like North total and adds up some rows right above it."""
    if any(map(_TOTAL_OF_PARTS.fullmatch, cells)):
        return True
    if not any(map(_MENTIONS_TOTAL.search, cells)):
        return False
    sums = np.nancumsum(values[:row][::-1], axis=0)[1:]
    return bool(np.isclose(sums, values[row], rtol=_ROUNDING_IF_UNNAMED).all(axis=1).any())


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
