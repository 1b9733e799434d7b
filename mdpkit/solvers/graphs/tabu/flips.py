"""The search under quotas and totals: add and drop items, and price what they break.

A conflict costs 1. Each row has a price for each unit of excess, which rises while the row is
broken and falls while it is kept, so the search moves along the edge of what is allowed.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit.solvers.graphs.tabu.swaps import (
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
from mdpkit.solvers.rules.requirements import Requirements

KEYS_PER_UNIT = 128.0  # Changes are compared as int16 keys, and a conflict is one unit.
_LARGEST_KEY = 32000.0


class RowState(NamedTuple):
    """The requirements, with each row's use and price."""

    rules: Requirements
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


class Penalties(NamedTuple):
    """How prices move at each flip."""

    penalty_increase: float = 1.01  # The factor for a broken row.
    penalty_decrease: float = 0.99  # For a kept row, while all are kept.
    idle_decrease: float = 0.999  # For a kept row, while another is broken.
    min_penalty: float = 0.02
    max_penalty: float = 50.0
    tolerance: float = 0.06  # Moves this near the best are tied: in conflicts, or items' worth.


@kernel
def recount(rows: RowState, is_chosen: np.ndarray) -> None:
    rows.group_counts[:] = 0
    rows.loads[:] = 0.0
    for item in range(rows.rules.groups.shape[1]):
        if is_chosen[item]:
            account(rows, item, 1)


@kernel
def account(rows: RowState, item: int, sign: int) -> None:
    for quota in range(len(rows.rules.groups)):
        rows.group_counts[rows.rules.groups[quota, item]] += sign
    for total in range(len(rows.rules.costs)):
        rows.loads[total] += sign * rows.rules.costs[total, item]


@kernel
def _group_excess(rows: RowState, group: int, added: int) -> int:
    count = rows.group_counts[group] + added
    return max(rows.rules.group_fewest[group] - count, count - rows.rules.group_most[group], 0)


@kernel
def _keeps_rows(rows: RowState) -> bool:
    is_kept = True
    for group in range(len(rows.group_counts)):
        is_kept &= _group_excess(rows, group, 0) == 0
    for total in range(len(rows.loads)):
        is_kept &= rows.loads[total] <= rows.rules.budgets[total]
    return is_kept


@kernel
def repriced(price: float, is_broken: bool, if_kept: float, penalties: Penalties) -> float:
    """A row's next price. `if_kept` is the factor for a row that is not broken."""
    price *= penalties.penalty_increase if is_broken else if_kept
    return min(max(price, penalties.min_penalty), penalties.max_penalty)


@kernel
def _reprice(rows: RowState, penalties: Penalties) -> None:
    if_kept = penalties.penalty_decrease if _keeps_rows(rows) else penalties.idle_decrease
    for group in range(len(rows.group_counts)):
        is_broken = _group_excess(rows, group, 0) > 0
        rows.group_prices[group] = repriced(rows.group_prices[group], is_broken, if_kept, penalties)
    for total in range(len(rows.loads)):
        is_broken = rows.loads[total] > rows.rules.budgets[total]
        rows.total_prices[total] = repriced(rows.total_prices[total], is_broken, if_kept, penalties)


@kernel
def _rank_flips(rows: RowState, conflicts: np.ndarray, sign: int) -> None:
    """Set each item's key to what adding it (sign 1) or dropping it (sign -1) would cost."""
    n = rows.rules.groups.shape[1]
    changes = rows.changes
    direction = np.float32(sign)
    for item in range(n):
        changes[item] = direction * np.float32(conflicts[item])

    group_changes = rows.group_changes
    for group in range(len(group_changes)):
        step = _group_excess(rows, group, sign) - _group_excess(rows, group, 0)
        group_changes[group] = rows.group_prices[group] * step
    for quota in range(len(rows.rules.groups)):
        group_of = rows.rules.groups[quota]
        for item in range(n):
            changes[item] += group_changes[np.uint32(group_of[item])]

    zero = np.float32(0)
    for total in range(len(rows.rules.costs)):
        costs = rows.rough_costs[total]
        price = np.float32(rows.total_prices[total])
        excess = np.float32(
            (rows.loads[total] - rows.rules.budgets[total]) / rows.cost_units[total]
        )
        # max(excess + cost, 0) - max(excess, 0), in a form that a huge excess cannot round away.
        slack = min(excess, zero)
        floor = -max(excess, zero)
        for item in range(n):
            change = slack + direction * costs[item]
            changes[item] += price * (change if change > floor else floor)

    set_keys(rows)


@kernel
def set_keys(rows: RowState) -> None:
    """Round the changes to keys."""
    changes = rows.changes
    keys = rows.keys
    limit = np.float32(_LARGEST_KEY)
    for item in range(len(keys)):
        key = changes[item] * np.float32(KEYS_PER_UNIT)
        key = key if key < limit else limit
        keys[item] = np.int16(key if key > -limit else -limit)


@kernel
def is_allowed(state: SearchState, rows: RowState) -> bool:
    """Whether the set is independent and meets the requirements."""
    is_sized = rows.rules.fewest <= state.counters[SIZE] <= rows.rules.most
    if not (is_sized and state.counters[CONFLICTING_PAIRS] == 0 and _keeps_rows(rows)):
        return False
    recount(rows, state.is_chosen)  # Running sums drift.
    return _keeps_rows(rows)


@kernel
def _best_drop(graph: np.ndarray, state: SearchState, rows: RowState, bits: int) -> int:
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
    rows: RowState,
    tenures: Tenures,
    penalties: Penalties,
    last_flip: int,
) -> bool:
    """Whether an independent set that keeps the rows was reached by flip number `last_flip`."""
    counters = state.counters
    tolerance = int(KEYS_PER_UNIT * penalties.tolerance)
    recount(rows, state.is_chosen)
    while not is_allowed(state, rows):
        if counters[FLIPS] >= last_flip:
            return False
        bits = random_bits(state.random)
        size = counters[SIZE]
        item = -1
        key = np.inf
        if size > rows.rules.fewest:
            _rank_flips(rows, state.conflicts, -1)
            item = _best_drop(graph, state, rows, bits)
            key = rows.keys[item] if item >= 0 else np.inf
        if size <= rows.rules.most:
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
        if rows.rules.fewest <= counters[SIZE] <= rows.rules.most:
            _reprice(rows, penalties)
    return True
