"""A problem's constraints in the form that the float kernel reads."""

import math

import numpy as np

from mdpkit.model.constraints.rules import Rules
from mdpkit.solvers.maxsum.tabu.float_kernel import UpperLimits
from mdpkit.solvers.rules.sparse import SparseLines

SURCHARGE = 0.05  # On a total's excess, in typical deviations of its values.
_LEAST_UNIT = 1e-120  # Of a total's largest number, whose square must stay finite in that unit.


def no_limits(n: int) -> UpperLimits:
    """The limits of n items without constraints."""
    no_numbers = np.empty(0)
    return UpperLimits(
        by_item=SparseLines.empty(n),
        bounds=no_numbers,
        surcharges=no_numbers,
        separation=-math.inf,
        duplicate=math.nan,
    )


class UpperRows:
    """Each finite side of the rules' rows as a row `a @ x <= bound`, in units of like size.

    The rows are numbered and scaled in the same way for every part of the problem, so their prices
    carry over from one part to the next.
    """

    def __init__(self, rules: Rules) -> None:
        from scipy import sparse

        self._rules = rules
        capped = np.flatnonzero(np.isfinite(rules.upper))
        floored = np.flatnonzero(np.isfinite(rules.lower))
        rows = np.concatenate([capped, floored])
        factors = np.repeat([1.0, -1.0], [len(capped), len(floored)]) / _units(rules)[rows]
        self._bounds = factors * np.concatenate([rules.upper[capped], rules.lower[floored]])
        self._surcharges = np.where(rules.is_quota[rows], 0.0, SURCHARGE)
        shape = (len(rows), rules.row_count)
        self._from_rules = sparse.csc_array((factors, (np.arange(len(rows)), rows)), shape=shape)

    def __len__(self) -> int:
        return len(self._bounds)

    def charges(self, prices: np.ndarray) -> np.ndarray:
        """What each item costs at the kernel's `prices`."""
        return self._rules.matrix.T @ (self._from_rules.T @ prices[: len(self)])

    def limits(self, items: np.ndarray, kept: np.ndarray) -> UpperLimits:
        """The limits on a choice among `items`, once the `kept` ones have used their share."""
        rules = self._rules
        columns = (self._from_rules @ rules.matrix[:, items]).tocsc()
        return UpperLimits(
            by_item=SparseLines.of(columns),
            bounds=self._bounds - self._from_rules @ rules.matrix[:, kept].sum(axis=1),
            surcharges=self._surcharges,
            separation=float(rules.separation),
            duplicate=0.0 if rules.distinct else math.nan,
        )


def _units(rules: Rules) -> np.ndarray:
    """1 for a quota, and for a total a power of two near its values' typical deviation."""
    units = np.ones(rules.row_count)
    for row in np.flatnonzero(~rules.is_quota):
        values = rules.matrix[[row]].toarray()[0]
        deviations = np.abs(values - np.median(values))
        typical = np.median(deviations[deviations > 0]) if deviations.any() else 0.5
        sizes = np.abs(np.append(values, [rules.lower[row], rules.upper[row]]))
        least = sizes[np.isfinite(sizes)].max() * _LEAST_UNIT
        units[row] = math.ldexp(1, max(math.frexp(max(typical, least))[1], -1000))
    return units
