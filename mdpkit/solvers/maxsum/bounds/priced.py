"""The concave relaxation under linear rows, by the method of multipliers.

For any prices y, positive only on upper limits b and negative only on lower ones, adding
y'(b - Ax) lowers no feasible set's value. So each tangent of the priced concave form is a linear
bound. The prices follow an augmented Lagrangian: a row's price is its multiplier, plus a stiffness
times the amount by which x breaks the row.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit.solvers.maxsum.bounds import concave
from mdpkit.solvers.maxsum.bounds.base import LinearBound, Steps
from mdpkit.solvers.maxsum.bounds.cliques import broken_cliques
from mdpkit.solvers.maxsum.bounds.dense_rules import CLIQUE, DenseRules

STIFFNESS = 1.0  # For distances and rows that both span about 1.
_ROUNDING = 2e-15
_MOST_ROUNDS = 600
_PATIENCE = 12  # Rounds in which the gap to the cutoff must fall
_PROGRESS = 0.01  # by this share.
_ROUNDS_PER_CLIQUE_SEARCH = 3


class PricedRows(NamedTuple):
    """`DenseRules` for kernels: the rows by row and by item, and their state at a point x."""

    row_starts: np.ndarray
    row_items: np.ndarray
    row_values: np.ndarray
    item_starts: np.ndarray
    item_rows: np.ndarray
    item_values: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    position: np.ndarray  # Each item's place in x, or -1 if it is decided.
    used: np.ndarray  # Each row's sum over the items already chosen.
    activity: np.ndarray  # The same, plus its sum over x.
    prices: np.ndarray  # Those that the slopes include.
    difference: np.ndarray  # Scratch that is zero between calls.

    @classmethod
    def of(cls, rules: DenseRules) -> "PricedRows":
        """With every item free."""
        columns = rules.rows.tocsc()
        count, n = columns.shape
        return cls(
            row_starts=rules.rows.indptr.astype(np.int64),
            row_items=rules.rows.indices.astype(np.uint32),
            row_values=rules.rows.data.copy(),
            item_starts=columns.indptr.astype(np.int64),
            item_rows=columns.indices.astype(np.uint32),
            item_values=columns.data,
            lower=rules.lower.copy(),
            upper=rules.upper.copy(),
            position=np.arange(n, dtype=np.int64),
            used=np.zeros(count),
            activity=np.zeros(count),
            prices=np.zeros(count),
            difference=np.zeros(count),
        )

    @classmethod
    def none(cls, n: int) -> "PricedRows":
        """For `n` items without rules. The types are the same, so kernels compile once."""
        return cls(*(np.zeros(0) for _ in cls._fields))._replace(
            row_starts=np.zeros(1, np.int64),
            row_items=np.zeros(0, np.uint32),
            item_starts=np.zeros(n + 1, np.int64),
            item_rows=np.zeros(0, np.uint32),
            position=np.arange(n, dtype=np.int64),
        )


@dataclass
class PricedRelaxation:
    """A `Relaxation` that improves `point` in place, and `rules` by prices and clique rows."""

    matrix: np.ndarray
    linear: np.ndarray
    k: int
    shift: float
    point: np.ndarray
    rules: DenseRules

    def tighten(self, cutoff: float, stops_at_cutoff: bool = True) -> Steps[LinearBound]:
        n = len(self.point)
        items = np.arange(n)
        rows = PricedRows.of(self.rules)
        slopes = np.empty(n)
        steps = min(n + 20, 400)
        best = LinearBound(np.inf, slopes, self.k)
        values: list[float] = []
        for rounds in range(1, _MOST_ROUNDS + 1):
            yield 4e-9 * n * steps + 2e-10 * n**2
            concave.rebalance(self.point, self.k)
            base = concave.tangent(self.matrix, self.linear, self.shift, self.point, slopes)
            base += price_tangent(rows, items, self.point, self.k, self.rules.prices, slopes)
            bound = LinearBound(base, slopes.copy(), self.k)
            if not values or bound.value < values[-1]:
                best = bound
            values.append(best.value)
            is_stalled = len(values) > _PATIENCE and (
                values[-_PATIENCE] - values[-1] <= _PROGRESS * abs(values[-1] - cutoff)
            )
            if (stops_at_cutoff and values[-1] <= cutoff) or is_stalled:
                break
            ascend(
                self.matrix, self.shift, rows, items, self.point, self.rules.prices, slopes, steps
            )
            if rounds % _ROUNDS_PER_CLIQUE_SEARCH == 0 and self._add_cliques(slopes):
                rows = PricedRows.of(self.rules)
        self.rules = self.rules.only((self.rules.origin != CLIQUE) | (self.rules.prices > 0))
        return best

    def _add_cliques(self, slopes: np.ndarray) -> bool:
        cliques = new_cliques(self.rules, self.point, slopes)
        if len(cliques):
            self.rules = self.rules.with_cliques(cliques)
        return len(cliques) > 0


def new_cliques(rules: DenseRules, point: np.ndarray, appeal: np.ndarray) -> np.ndarray:
    """The `broken_cliques` that no row holds yet."""
    cliques = broken_cliques(rules.conflicts, point, appeal)
    if len(cliques) == 0:
        return cliques
    shared = (rules.rows @ cliques.T.astype(np.float64)) * rules.scale[:, None]
    is_held = shared[rules.origin == CLIQUE] > cliques.sum(axis=1) - 0.5
    return cliques[~is_held.any(axis=0)]


@kernel
def add_item(rows: PricedRows, item: int, weight: float, sums: np.ndarray) -> None:
    """Add `weight` times an item's coefficients to the rows' `sums`."""
    for entry in range(rows.item_starts[item], rows.item_starts[item + 1]):
        sums[rows.item_rows[entry]] += weight * rows.item_values[entry]


@kernel
def add_row(rows: PricedRows, row: int, weight: float, slopes: np.ndarray) -> None:
    """Add `weight` times a row's coefficients to the free items' `slopes`."""
    for entry in range(rows.row_starts[row], rows.row_starts[row + 1]):
        place = rows.position[rows.row_items[entry]]
        if place >= 0:
            slopes[place] += weight * rows.row_values[entry]


@kernel
def _reprice(rows: PricedRows, row: int, multiplier: float, slopes: np.ndarray) -> None:
    """Bring a row's price, and the slopes, up to date with its activity."""
    pressed = rows.activity[row] + multiplier / STIFFNESS
    price = STIFFNESS * (pressed - min(max(pressed, rows.lower[row]), rows.upper[row]))
    if price != rows.prices[row]:
        add_row(rows, row, rows.prices[row] - price, slopes)
        rows.prices[row] = price


@kernel
def price_tangent(
    rows: PricedRows,
    items: np.ndarray,
    x: np.ndarray,
    k: int,
    multipliers: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """Fold the prices at x into a tangent's `slopes`, and return what they add to its base."""
    for row in range(len(multipliers)):
        rows.activity[row] = rows.used[row]
        rows.prices[row] = 0
    for i in range(len(x)):
        if x[i] > 0:
            add_item(rows, items[i], x[i], rows.activity)
    base = 0.0
    for row in range(len(multipliers)):
        _reprice(rows, row, multipliers[row], slopes)
        price = rows.prices[row]
        if price != 0:
            limit = rows.upper[row] if price > 0 else rows.lower[row]
            base += price * (limit - rows.used[row]) + _ROUNDING * abs(price) * (k + abs(limit))
    return base


@kernel
def ascend(
    matrix: np.ndarray,
    shift: float,
    rows: PricedRows,
    items: np.ndarray,
    x: np.ndarray,
    multipliers: np.ndarray,
    slopes: np.ndarray,
    steps: int,
) -> None:
    """After `price_tangent`: make its prices the multipliers, then move as `concave.ascend`."""
    for row in range(len(multipliers)):
        multipliers[row] = rows.prices[row]
        _reprice(rows, row, multipliers[row], slopes)
    for _ in range(steps):
        receiver = concave.steepest_receiver(x, slopes)
        if receiver < 0:
            return
        giver, wanted = _best_giver(matrix[receiver], shift, rows, items, x, slopes, receiver)
        if giver < 0:
            return
        moved = concave.transfer(matrix, shift, x, slopes, receiver, giver, wanted)
        add_item(rows, items[receiver], moved, rows.activity)
        add_item(rows, items[giver], -moved, rows.activity)
        for item in (items[receiver], items[giver]):
            for entry in range(rows.item_starts[item], rows.item_starts[item + 1]):
                row = int64(rows.item_rows[entry])
                _reprice(rows, row, multipliers[row], slopes)


@kernel
def _best_giver(
    distances: np.ndarray,
    shift: float,
    rows: PricedRows,
    items: np.ndarray,
    x: np.ndarray,
    slopes: np.ndarray,
    receiver: int,
) -> tuple[int, float]:
    """The item whose weight gains most by moving to the receiver, or -1, and the ideal weight.

    Every row counts toward the curvature, priced or not, so that no step can overshoot.
    """
    taker = items[receiver]
    add_item(rows, taker, 1.0, rows.difference)
    taker_norm = 0.0
    for entry in range(rows.item_starts[taker], rows.item_starts[taker + 1]):
        taker_norm += rows.item_values[entry] ** 2
    best_gain = 0.0
    best_weight = 0.0
    giver = -1
    for i in range(len(x)):
        if x[i] <= 0 or slopes[i] >= slopes[receiver]:
            continue
        drop = slopes[receiver] - slopes[i]
        if drop * x[i] <= best_gain:
            continue
        norm = taker_norm
        for entry in range(rows.item_starts[items[i]], rows.item_starts[items[i] + 1]):
            value = rows.item_values[entry]
            norm += value * (value - 2 * rows.difference[rows.item_rows[entry]])
        curvature = max(2 * (distances[i] - shift) + STIFFNESS * norm, concave.LEAST_CURVATURE)
        weight = min(drop / curvature, x[i])
        gain = weight * (drop - curvature * weight / 2)
        if gain > best_gain:
            best_gain = gain
            best_weight = weight
            giver = i
    add_item(rows, taker, -1.0, rows.difference)
    return giver, best_weight
