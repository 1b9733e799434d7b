"""A row of totals, which would be the farthest of all, and so always chosen."""

import re
from collections.abc import Callable, Iterable

import numpy as np

_TOTAL = re.compile(r"((grand )?totals?|sum|all|summe|gesamt|insgesamt):?", re.IGNORECASE)
_FEWEST_ROWS_WITH_UNNAMED_TOTAL = 6
# Cells are often saved rounded, and their total is that of the exact values.
_ROUNDING_IF_NAMED = 0.05
_ROUNDING_IF_UNNAMED = 1e-3


def totals_row(values: np.ndarray, cells_of: Callable[[int], Iterable[str]]) -> int | None:
    """The last or the first row, if it adds up the others. `cells_of` gives all of a row's text."""
    if len(values) < 3:
        return None
    of_all_rows = np.nansum(values, axis=0, dtype=np.float64)
    for row, others in ((len(values) - 1, values[:-1]), (0, values[1:])):
        sums = of_all_rows - values[row]
        error = np.abs(values[row] - sums)
        if (adds_up := error <= _ROUNDING_IF_NAMED * sums).any():
            adds_up &= sums > (1 + 1e-9) * np.fmax.reduce(others, axis=0, initial=0)
        if not adds_up.any():
            continue
        if any(map(_TOTAL.fullmatch, cells_of(row))):
            return row
        is_large = len(values) >= _FEWEST_ROWS_WITH_UNNAMED_TOTAL and values.shape[1] > 1
        if row and is_large and (adds_up & (error <= _ROUNDING_IF_UNNAMED * sums)).all():
            return row
    return None
