"""Tabu search by swaps in float64, with a price on each constraint.

The search maximises the objective, less each limit's price times its excess, less a price for each
pair in conflict. Prices rise while their constraints are broken, and all fall while none is, so the
search keeps crossing the edge of the feasible sets. Only feasible sets are recorded.

An item's *key* is its gain less what it costs at those prices. A swap changes the priced objective by

    key[entering] - key[leaving] - their distance - the change in slack cost

where the *slack cost* is the price of the slack that goes unused. It is never negative, so the keys
bound every swap, and most pairs need no look.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit.solvers.maxsum.tabu.tenures import tenures
from mdpkit.solvers.rules.sparse import SparseLines, add_line

NEVER = 1 << 62
_MOVES_PER_PRICING = 3


class UpperLimits(NamedTuple):
    """Rows `A @ x <= bounds`, and the conflicts."""

    by_item: SparseLines
    bounds: np.ndarray
    surcharges: np.ndarray  # Added to any excess, so that a tiny one is not nearly free.
    separation: float  # Items conflict below this distance,
    duplicate: float  # and at this one: 0, or NaN where duplicates are allowed.


class Landscape(NamedTuple):
    """The objective. Distances are raised to `floor`, and measured from `origin`."""

    matrix: np.ndarray
    linear: np.ndarray
    nearest: np.ndarray  # Each item's least distance to another.
    floor: float
    origin: float


class Pricing(NamedTuple):
    penalty_increase: float  # The factor on the price of a broken constraint.
    penalty_decrease: float  # The factor on all prices at a feasible set.
    min_penalty: float
    max_penalty: float


class FloatWalk(NamedTuple):
    """A search's state. `refresh` derives the arrays from `gains` on."""

    chosen: np.ndarray
    best: np.ndarray
    enters_at: np.ndarray  # For each item, the first move at which it may enter.
    leaves_at: np.ndarray  # For each place in `chosen`, the first move at which its item may leave.
    prices: np.ndarray  # One for each row, and last the price of a conflict.
    rng: np.ndarray
    gains: np.ndarray
    conflicts: np.ndarray  # For each item, with how many chosen ones it conflicts.
    charges: np.ndarray  # For each item, the price of its coefficients.
    slack: np.ndarray
    keys: np.ndarray  # This and the rest are scratch space.
    trial_slack: np.ndarray
    candidates: np.ndarray
    leaving_costs: np.ndarray


@kernel
def _in_conflict(distance: float, limits: UpperLimits) -> bool:
    return (distance < limits.separation) | (distance == limits.duplicate)


@kernel
def _recount(landscape: Landscape, limits: UpperLimits, walk: FloatWalk, item: int) -> None:
    """Set one item's gain and conflicts afresh, leaving out its distance to itself."""
    row = landscape.matrix[item]
    gain = landscape.linear[item]
    conflicts = 0
    for other in walk.chosen:
        if other != item:
            gain += max(row[other], landscape.floor) - landscape.origin
            conflicts += _in_conflict(row[other], limits)
    walk.gains[item] = gain
    walk.conflicts[item] = conflicts


@kernel
def _set_charges(limits: UpperLimits, walk: FloatWalk) -> None:
    for item in range(len(walk.charges)):
        charge = 0.0
        for entry in range(limits.by_item.starts[item], limits.by_item.starts[item + 1]):
            charge += walk.prices[limits.by_item.indices[entry]] * limits.by_item.values[entry]
        walk.charges[item] = charge


@kernel
def refresh(landscape: Landscape, limits: UpperLimits, walk: FloatWalk) -> None:
    """Compute the running sums from the chosen items, which also clears their rounding errors."""
    gains = walk.gains
    conflicts = walk.conflicts
    for item in range(len(gains)):
        gains[item] = landscape.linear[item]
        conflicts[item] = 0
    for row in range(len(walk.slack)):
        walk.slack[row] = limits.bounds[row]
    for member in walk.chosen:
        distances = landscape.matrix[member]
        for item in range(len(gains)):
            gains[item] += max(distances[item], landscape.floor) - landscape.origin
            conflicts[item] += _in_conflict(distances[item], limits)
        add_line(limits.by_item, member, -1.0, walk.slack)
    for member in walk.chosen:
        _recount(landscape, limits, walk, member)
    _set_charges(limits, walk)


@kernel
def _slack_cost(slack: float, surcharge: float) -> float:
    return slack if slack >= 0 else surcharge


@kernel
def _slack_cost_change(limits: UpperLimits, walk: FloatWalk, item: int, sign: float) -> float:
    """How the slack cost at `trial_slack` changes if `item` enters (sign 1) or leaves (sign -1)."""
    change = 0.0
    for entry in range(limits.by_item.starts[item], limits.by_item.starts[item + 1]):
        row = limits.by_item.indices[entry]
        before = walk.trial_slack[row]
        after = before - sign * limits.by_item.values[entry]
        surcharge = limits.surcharges[row]
        change += walk.prices[row] * (
            _slack_cost(after, surcharge) - _slack_cost(before, surcharge)
        )
    return change


@kernel
def _best_swap(
    landscape: Landscape, limits: UpperLimits, walk: FloatWalk, move: int
) -> tuple[int, int]:
    """The place in `chosen` and the entering item of the best swap that is not tabu.

    Leaving items are tried from the cheapest up, and each try shortens the list of candidates.
    """
    keys = walk.keys
    candidates = walk.candidates
    costs = walk.leaving_costs
    conflict_price = walk.prices[-1]
    floor = landscape.floor

    slack_cost = 0.0
    for row in range(len(walk.slack)):
        walk.trial_slack[row] = walk.slack[row]
        slack_cost += walk.prices[row] * _slack_cost(walk.slack[row], limits.surcharges[row])
    for item in range(len(keys)):
        keys[item] = walk.gains[item] - walk.charges[item] - conflict_price * walk.conflicts[item]
    for place, item in enumerate(walk.chosen):  # No swap gains more than a key less this cost.
        pair = max(landscape.nearest[item], floor) - landscape.origin - conflict_price
        costs[place] = keys[item] + pair - slack_cost if walk.leaves_at[place] <= move else np.inf
    count = 0
    for item in range(len(keys)):
        candidates[np.uint64(count)] = item
        count += walk.enters_at[item] <= move

    best = -np.inf
    best_place = best_item = -1
    while count:
        place = 0
        for other in range(len(costs)):
            if costs[other] < costs[place]:
                place = other
        cost = costs[place]
        if cost == np.inf:
            break
        costs[place] = np.inf
        leaving = walk.chosen[place]
        distances = landscape.matrix[leaving]
        base = landscape.origin - keys[leaving] - _slack_cost_change(limits, walk, leaving, -1.0)
        most_added = landscape.origin - keys[leaving] + slack_cost + conflict_price
        add_line(limits.by_item, leaving, 1.0, walk.trial_slack)
        kept = 0
        for position in range(count):
            entering = np.uint64(candidates[position])
            candidates[np.uint64(kept)] = entering
            kept += keys[entering] - cost > best
            distance = distances[entering]
            gain = keys[entering] - max(distance, floor)
            if gain + most_added > best:
                gain += base + conflict_price * _in_conflict(distance, limits)
                gain -= _slack_cost_change(limits, walk, int64(entering), 1.0)
                if gain > best:
                    best = gain
                    best_place = place
                    best_item = int64(entering)
        count = kept
        add_line(limits.by_item, leaving, -1.0, walk.trial_slack)
    return best_place, best_item


@kernel
def _swap(
    landscape: Landscape, limits: UpperLimits, walk: FloatWalk, place: int, entering: int
) -> float:
    """Make the swap, and return the change in the objective."""
    gains = walk.gains
    conflicts = walk.conflicts
    floor = landscape.floor
    leaving = walk.chosen[place]
    added = landscape.matrix[entering]
    dropped = landscape.matrix[leaving]
    for item in range(len(gains)):
        gains[item] += max(added[item], floor) - max(dropped[item], floor)
    if limits.separation > -np.inf or limits.duplicate == 0:
        for item in range(len(gains)):
            conflicts[item] += np.float64(_in_conflict(added[item], limits))
            conflicts[item] -= np.float64(_in_conflict(dropped[item], limits))
    add_line(limits.by_item, leaving, 1.0, walk.slack)
    add_line(limits.by_item, entering, -1.0, walk.slack)

    _recount(landscape, limits, walk, leaving)
    lost = walk.gains[leaving]
    walk.chosen[place] = entering
    _recount(landscape, limits, walk, leaving)
    _recount(landscape, limits, walk, entering)
    return walk.gains[entering] - lost


@kernel
def _has_conflict(walk: FloatWalk) -> bool:
    found = False
    for item in walk.chosen:
        found |= walk.conflicts[item] > 0
    return found


@kernel
def _is_feasible(walk: FloatWalk) -> bool:
    for slack in walk.slack:
        if slack < 0:
            return False
    return not _has_conflict(walk)


@kernel
def _reprice(limits: UpperLimits, walk: FloatWalk, pricing: Pricing) -> None:
    prices = walk.prices
    factor = pricing.penalty_decrease if _is_feasible(walk) else 1.0
    for row in range(len(prices)):
        if walk.slack[row] < 0 if row < len(walk.slack) else _has_conflict(walk):
            prices[row] *= pricing.penalty_increase
        if prices[row] > pricing.max_penalty:  # The others fall, so that the ratios still move.
            factor = 1 / pricing.penalty_increase
    for row in range(len(prices)):
        prices[row] = max(factor * prices[row], pricing.min_penalty)
    if len(walk.slack):
        _set_charges(limits, walk)


@kernel
def search(
    landscape: Landscape,
    limits: UpperLimits,
    walk: FloatWalk,
    pricing: Pricing,
    tenure_scale: float,
    first_move: int,
    last_move: int,
    lead: float,
    tolerance: float,
) -> tuple[float, bool]:
    """Make the moves from `first_move` to before `last_move`.

    `lead` is the current set's objective less that of `walk.best`, or infinity before the first
    feasible set. A lead within `tolerance` may be rounding. Returns the new lead, and whether
    `walk.best` has changed.
    """
    improved = False
    for move in range(first_move, last_move + 1):
        if lead > tolerance and _is_feasible(walk):
            lead = 0.0
            improved = True
            for place in range(len(walk.chosen)):
                walk.best[place] = walk.chosen[place]
        if move == last_move:
            break
        if move % _MOVES_PER_PRICING == 0:
            _reprice(limits, walk, pricing)
        place, entering = _best_swap(landscape, limits, walk, move)
        if place >= 0:
            n = len(walk.gains)
            bits = random_bits(walk.rng)
            dropped_for, added_for = tenures(move, n, len(walk.chosen), tenure_scale, bits)
            walk.enters_at[walk.chosen[place]] = move + 1 + dropped_for
            walk.enters_at[entering] = NEVER
            walk.leaves_at[place] = move + 1 + added_for
            lead += _swap(landscape, limits, walk, place, entering)
    return lead, improved
