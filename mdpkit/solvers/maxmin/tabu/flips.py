"""The search under quotas and totals: add and drop items, and price what they break.

A conflict costs 1. Each row has a price for each unit of excess, which rises while the row is
broken and falls while it is kept, so the search moves along the edge of what is allowed.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit.solvers.maxmin.tabu.swaps import (
    CONFLICTING_PAIRS,
    FLIPS,
    SIZE,
    SearchState,
    Tenures,
    below,
    end_flip,
    flip,
    pick_conflict,
    pick_least,
    pick_open,
    worse_of,
)

KEYS_PER_UNIT = 128.0  # Changes are compared as int16 keys, and a conflict is one unit.
_LARGEST_KEY = 32000.0


class PricedRows(NamedTuple):
    """The arrays of `Requirements`, with each row's use and price."""

    fewest: int
    most: int
    groups: np.ndarray
    group_fewest: np.ndarray
    group_most: np.ndarray
    costs: np.ndarray
    budgets: np.ndarray
    rough_costs: np.ndarray  # float32, for ranking the flips: each row in its typical cost.
    net_costs: np.ndarray  # The same, less the costs of the chosen items in conflict. For pushes.
    cost_units: np.ndarray  # That typical cost.
    group_counts: np.ndarray
    loads: np.ndarray
    group_prices: np.ndarray
    total_prices: np.ndarray
    group_changes: np.ndarray  # Scratch, float32 by group.
    changes: np.ndarray  # Scratch, float32 by item.
    keys: np.ndarray  # Scratch, int16 by item.


class Pricing(NamedTuple):
    """How prices move at each flip."""

    rise: float = 1.01  # The factor for a broken row.
    fall: float = 0.99  # For a kept row, while all are kept.
    decay: float = 0.999  # For a kept row, while another is broken.
    lowest: float = 0.02
    highest: float = 50.0
    tolerance: float = 0.06  # Moves this near the best are tied: in conflicts, or items' worth.


@kernel
def recount(rows: PricedRows, is_chosen: np.ndarray) -> None:
    rows.group_counts[:] = 0
    rows.loads[:] = 0.0
    for item in range(rows.groups.shape[1]):
        if is_chosen[item]:
            account(rows, item, 1)


@kernel
def account(rows: PricedRows, item: int, sign: int) -> None:
    for quota in range(len(rows.groups)):
        rows.group_counts[rows.groups[quota, item]] += sign
    for total in range(len(rows.costs)):
        rows.loads[total] += sign * rows.costs[total, item]


@kernel
def _group_excess(rows: PricedRows, group: int, added: int) -> int:
    count = rows.group_counts[group] + added
    return max(rows.group_fewest[group] - count, count - rows.group_most[group], 0)


@kernel
def _keeps_rows(rows: PricedRows) -> bool:
    is_kept = True
    for group in range(len(rows.group_counts)):
        is_kept &= _group_excess(rows, group, 0) == 0
    for total in range(len(rows.loads)):
        is_kept &= rows.loads[total] <= rows.budgets[total]
    return is_kept


@kernel
def _reprice(rows: PricedRows, pricing: Pricing) -> None:
    if_kept = pricing.fall if _keeps_rows(rows) else pricing.decay
    for group in range(len(rows.group_counts)):
        factor = pricing.rise if _group_excess(rows, group, 0) else if_kept
        price = rows.group_prices[group] * factor
        rows.group_prices[group] = min(max(price, pricing.lowest), pricing.highest)
    for total in range(len(rows.loads)):
        factor = pricing.rise if rows.loads[total] > rows.budgets[total] else if_kept
        price = rows.total_prices[total] * factor
        rows.total_prices[total] = min(max(price, pricing.lowest), pricing.highest)


@kernel
def _rank_flips(rows: PricedRows, conflicts: np.ndarray, sign: int) -> None:
    """Set each item's key to what adding it (sign 1) or dropping it (sign -1) would cost."""
    n = rows.groups.shape[1]
    changes = rows.changes
    direction = np.float32(sign)
    for item in range(n):
        changes[item] = direction * np.float32(conflicts[item])

    group_changes = rows.group_changes
    for group in range(len(group_changes)):
        step = _group_excess(rows, group, sign) - _group_excess(rows, group, 0)
        group_changes[group] = rows.group_prices[group] * step
    for quota in range(len(rows.groups)):
        group_of = rows.groups[quota]
        for item in range(n):
            changes[item] += group_changes[np.uint32(group_of[item])]

    zero = np.float32(0)
    for total in range(len(rows.costs)):
        costs = rows.rough_costs[total]
        price = np.float32(rows.total_prices[total])
        excess = np.float32((rows.loads[total] - rows.budgets[total]) / rows.cost_units[total])
        # max(excess + cost, 0) - max(excess, 0), in a form that a huge excess cannot round away.
        slack = min(excess, zero)
        floor = -max(excess, zero)
        for item in range(n):
            change = slack + direction * costs[item]
            changes[item] += price * (change if change > floor else floor)

    set_keys(rows)


@kernel
def set_keys(rows: PricedRows) -> None:
    """Round the changes to keys."""
    changes = rows.changes
    keys = rows.keys
    limit = np.float32(_LARGEST_KEY)
    for item in range(len(keys)):
        key = changes[item] * np.float32(KEYS_PER_UNIT)
        key = key if key < limit else limit
        keys[item] = np.int16(key if key > -limit else -limit)


@kernel
def is_allowed(state: SearchState, rows: PricedRows) -> bool:
    """Whether the set is independent and meets the requirements."""
    is_sized = rows.fewest <= state.counters[SIZE] <= rows.most
    if not (is_sized and state.counters[CONFLICTING_PAIRS] == 0 and _keeps_rows(rows)):
        return False
    recount(rows, state.is_chosen)  # Running sums drift.
    return _keeps_rows(rows)


@kernel
def _best_drop(graph: np.ndarray, state: SearchState, rows: PricedRows, bits: int) -> int:
    """As in the plain search, one of a random conflicting pair, unless the rows favour another."""
    keys = rows.keys
    best = pick_least(keys, state.drop_mask, state.flipped_at, 0)
    if state.counters[CONFLICTING_PAIRS] == 0:
        return best
    first, second = pick_conflict(graph, state, bits)
    keys[first] = -keys[first]
    keys[second] = -keys[second]
    item = worse_of(state, keys, first, second)
    keys[first] = -keys[first]
    keys[second] = -keys[second]
    if best < 0:
        return item
    for_conflicts = KEYS_PER_UNIT * max(state.conflicts[best] - state.conflicts[item], 0)
    return best if keys[best] + for_conflicts + 1 < keys[item] else item


@kernel
def flip_until_allowed(
    graph: np.ndarray,
    state: SearchState,
    rows: PricedRows,
    tenures: Tenures,
    pricing: Pricing,
    last_flip: int,
) -> bool:
    """Whether an independent set that keeps the rows was reached by flip number `last_flip`."""
    counters = state.counters
    tolerance = int(KEYS_PER_UNIT * pricing.tolerance)
    recount(rows, state.is_chosen)
    while not is_allowed(state, rows):
        if counters[FLIPS] >= last_flip:
            return False
        bits = random_bits(state.random)
        size = counters[SIZE]
        item = -1
        key = np.inf
        if size > rows.fewest:
            _rank_flips(rows, state.conflicts, -1)
            item = _best_drop(graph, state, rows, bits)
            key = rows.keys[item] if item >= 0 else np.inf
        if size <= rows.most:
            _rank_flips(rows, state.conflicts, 1)
            added = pick_least(rows.keys, state.add_mask, state.flipped_at, tolerance)
            if below(bits >> 20, tenures.random_period) == 0:
                item = pick_open(state.add_mask, state.ties, bits)
            elif added >= 0 and rows.keys[added] < key:
                item = added
        if item >= 0:
            account(rows, item, -1 if state.is_chosen[item] else 1)
            flip(graph, state, item)
        end_flip(state, item, tenures, bits >> 43)
        if rows.fewest <= counters[SIZE] <= rows.most:
            _reprice(rows, pricing)
    return True
