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


def totals_row(values: np.ndarray, cells_of: Callable[[int], Iterable[str]]) -> int | None:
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
            may_be_unnamed = (
                row == n - 1 >= _FEWEST_ROWS_WITH_UNNAMED_TOTAL - 1 and others[0].size > 1
            )
            is_summary = may_be_unnamed and all(
                _adds_up(values[row, part], others[:, part], _ROUNDING_IF_UNNAMED).all()
                for part in (slice(1), slice(None))  # The first column nearly always settles it.
            )
        if is_summary:
            return row
    return None


def _adds_up(totals: np.ndarray, others: np.ndarray, rounding: float) -> np.ndarray:
    sums = np.nansum(others, axis=0, dtype=np.float64)
    exceeds_each = sums > np.fmax.reduce(others, axis=0, initial=0)
    return exceeds_each & (np.abs(totals - sums) <= rounding * sums)
