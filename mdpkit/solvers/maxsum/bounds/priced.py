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
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.bounds import concave
from mdpkit.solvers.maxsum.bounds.base import LinearBound
from mdpkit.solvers.maxsum.bounds.dense_rules import CLIQUE, DenseRules
from mdpkit.solvers.rules.cliques import broken_cliques
from mdpkit.solvers.rules.sparse import SparseLines, add_line

STIFFNESS = 1.0  # For distances and rows that both span about 1.
_PRICE_ROUNDING = 2e-15
_MOST_ROUNDS = 600
_PATIENCE = 12  # Rounds in which the gap to the cutoff must fall
_PROGRESS = 0.01  # by this share.
_ROUNDS_PER_CLIQUE_SEARCH = 3


class PricedRows(NamedTuple):
    """`DenseRules` for kernels: the rows by row and by item, and their state at a point x."""

    by_row: SparseLines
    by_item: SparseLines
    lower: np.ndarray
    upper: np.ndarray
    position: np.ndarray  # Each item's place in x, or -1 if it is decided.
    used: np.ndarray  # Each row's sum over the items already chosen.
    activity: np.ndarray  # The same, plus its sum over x.
    prices: np.ndarray  # Those that the slopes include.
    difference: np.ndarray  # Scratch that is zero between calls.

    @classmethod
    def of(cls, rules: DenseRules, n: int) -> "PricedRows":
        """With all `n` items free."""
        count = len(rules.lower)
        return cls(
            by_row=SparseLines.of(rules.rows),
            by_item=SparseLines.of(rules.rows.tocsc()),
            lower=rules.lower.copy(),
            upper=rules.upper.copy(),
            position=np.arange(n, dtype=np.int64),
            used=np.zeros(count),
            activity=np.zeros(count),
            prices=np.zeros(count),
            difference=np.zeros(count),
        )


@dataclass
class PricedRelaxation:
    """It improves `point` in place, and `rules` by prices and clique rows."""

    matrix: np.ndarray
    linear: np.ndarray
    k: int
    shift: float
    point: np.ndarray
    rules: DenseRules

    def tighten(self, cutoff: float, stops_at_cutoff: bool = True) -> Work[LinearBound]:
        n = len(self.point)
        items = np.arange(n)
        rows = PricedRows.of(self.rules, n)
        slopes = np.empty(n)
        steps = min(n + 20, 400)
        best = LinearBound(np.inf, slopes, self.k)
        values: list[float] = []
        for rounds in range(1, _MOST_ROUNDS + 1):
            concave.rebalance(self.point, self.k)
            base = concave.tangent(self.matrix, self.linear, self.shift, self.point, slopes)
            base += price_tangent(rows, items, self.point, self.k, self.rules.prices, slopes)
            yield Step(4 * n * steps)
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
                rows = PricedRows.of(self.rules, n)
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
def add_row(rows: PricedRows, row: int, weight: float, slopes: np.ndarray) -> None:
    """Add `weight` times a row's coefficients to the free items' `slopes`."""
    for entry in range(rows.by_row.starts[row], rows.by_row.starts[row + 1]):
        place = rows.position[rows.by_row.indices[entry]]
        if place >= 0:
            slopes[place] += weight * rows.by_row.values[entry]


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
            add_line(rows.by_item, items[i], x[i], rows.activity)
    base = 0.0
    for row in range(len(multipliers)):
        _reprice(rows, row, multipliers[row], slopes)
        price = rows.prices[row]
        if price != 0:
            limit = rows.upper[row] if price > 0 else rows.lower[row]
            base += price * (limit - rows.used[row]) + _PRICE_ROUNDING * abs(price) * (
                k + abs(limit)
            )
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
        add_line(rows.by_item, items[receiver], moved, rows.activity)
        add_line(rows.by_item, items[giver], -moved, rows.activity)
        for item in (items[receiver], items[giver]):
            for entry in range(rows.by_item.starts[item], rows.by_item.starts[item + 1]):
                row = int64(rows.by_item.indices[entry])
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
    add_line(rows.by_item, taker, 1.0, rows.difference)
    taker_norm = 0.0
    for entry in range(rows.by_item.starts[taker], rows.by_item.starts[taker + 1]):
        taker_norm += rows.by_item.values[entry] ** 2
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
        for entry in range(rows.by_item.starts[items[i]], rows.by_item.starts[items[i] + 1]):
            value = rows.by_item.values[entry]
            norm += value * (value - 2 * rows.difference[rows.by_item.indices[entry]])
        curvature = max(2 * (distances[i] - shift) + STIFFNESS * norm, concave.LEAST_CURVATURE)
        weight = min(drop / curvature, x[i])
        gain = weight * (drop - curvature * weight / 2)
        if gain > best_gain:
            best_gain = gain
            best_weight = weight
            giver = i
    add_line(rows.by_item, taker, -1.0, rows.difference)
    return giver, best_weight
