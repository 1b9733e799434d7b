"""The search for any number of items with enough capacity, perhaps within budgets.

The set never has a conflict. A move adds an item and evicts its conflicts, or drops one, whichever
gains the most capacity less the price of its costs. A budget's price rises while it is exceeded,
and falls otherwise. Of the moves that are nearly the best, the oldest item's is made.
"""

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit._native.simd import LANES, load, lowest_bit, splat, store
from mdpkit.solvers.graphs.bitsets import spread
from mdpkit.solvers.graphs.tabu.flips import (
    KEYS_PER_UNIT,
    Penalties,
    RowState,
    account,
    is_allowed,
    recount,
    repriced,
    set_keys,
)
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
)

_MOST_WORTH = 4.0  # In typical capacities, so that one huge item does not tie all moves.


@kernel
def _spread_costs(graph: np.ndarray, rows: RowState, item: int, sign: int) -> None:
    """Note that the conflicts of `item` now would (sign 1), or no longer would, evict it."""
    row = graph[item]
    for total in range(len(rows.rules.costs)):
        net = rows.net_costs[total]
        cost = splat(sign * rows.rough_costs[total, item], net)
        for part in range(len(row)):
            store(net, part * LANES, load(net, part * LANES) - cost * spread(row[part], net))


@kernel
def _flip(
    graph: np.ndarray, state: SearchState, rows: RowState, item: int, tenures: Tenures
) -> None:
    sign = -1 if state.is_chosen[item] else 1
    account(rows, item, sign)
    _spread_costs(graph, rows, item, sign)
    flip(graph, state, item)
    end_flip(state, item, tenures, random_bits(state.random))


@kernel
def _best_move(state: SearchState, rows: RowState, penalties: Penalties) -> int:
    """The item to add or drop, or -1."""
    changes = rows.changes
    changes[:] = 0
    worth = 0.0  # Of an average chosen item, at the current prices.
    for total in range(len(rows.rules.costs)):
        worth -= rows.total_prices[total] * rows.loads[total] / rows.cost_units[total]
    worth = min(max(worth / max(state.counters[SIZE], 1), 0.0), _MOST_WORTH)
    tolerance = int(KEYS_PER_UNIT * penalties.tolerance * worth)
    for total in range(len(rows.rules.costs)):
        price = np.float32(rows.total_prices[total])
        net = rows.net_costs[total]
        for item in range(len(changes)):
            changes[item] += price * net[item]
    set_keys(rows)
    added = pick_least(rows.keys, state.add_mask, state.flipped_at, tolerance)
    if len(rows.rules.costs) == 1:
        return added

    # A chosen item evicts nothing, so its key is its own priced cost.
    keys = rows.keys
    needed = max(0, -keys[added]) if added >= 0 else 0
    for item in range(len(keys)):
        keys[item] = -keys[item]
    dropped = pick_least(keys, state.drop_mask, state.flipped_at, 0)
    return dropped if dropped >= 0 and -keys[dropped] > needed else added


@kernel
def _next_evicted(graph: np.ndarray, state: SearchState, added: int, bits: int) -> int:
    """A chosen item that conflicts with `added`, or else one of any conflicting pair."""
    if added >= 0:
        for part in range(len(state.chosen_bits)):
            evicted = graph[added, part] & state.chosen_bits[part]
            if evicted:
                return part * LANES + lowest_bit(evicted)
    return pick_conflict(graph, state, bits)[1]


@kernel
def _reprice_budgets(rows: RowState, penalties: Penalties) -> None:
    """The capacity, whose limit is negative, keeps its price of 1."""
    prices = rows.total_prices
    for total, budget in enumerate(rows.rules.budgets):
        if budget >= 0:
            is_broken = rows.loads[total] > budget
            prices[total] = repriced(
                prices[total], is_broken, penalties.penalty_decrease, penalties
            )


@kernel
def push_until_allowed(
    graph: np.ndarray,
    state: SearchState,
    rows: RowState,
    tenures: Tenures,
    penalties: Penalties,
    last_flip: int,
) -> bool:
    """Whether an independent set that keeps the rows was reached by flip number `last_flip`."""
    counters = state.counters
    recount(rows, state.is_chosen)
    for total in range(len(rows.rules.costs)):
        for item in range(len(graph)):
            rows.net_costs[total, item] = rows.rough_costs[total, item]
    for item in range(len(graph)):
        if state.is_chosen[item]:
            _spread_costs(graph, rows, item, 1)

    added = int64(-1)
    while not is_allowed(state, rows):
        if counters[FLIPS] >= last_flip:
            return False
        bits = random_bits(state.random)
        if counters[CONFLICTING_PAIRS] > 0:
            item = _next_evicted(graph, state, added, bits)
        else:
            _reprice_budgets(rows, penalties)
            if below(bits >> 20, tenures.random_period) == 0:
                item = pick_open(state.add_mask, state.ties, bits)
            else:
                item = _best_move(state, rows, penalties)
            added = item
        if item >= 0:
            _flip(graph, state, rows, item, tenures)
        else:
            end_flip(state, item, tenures, bits)
    return True
