"""What counting and domination say at a node of the tree with rows."""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.distances.bit_kernels import common_bits
from mdpkit.solvers.graphs.bitsets import discard, list_items
from mdpkit.solvers.graphs.trees.reductions import Worklist, drop_all, find_dominated, next_pending
from mdpkit.solvers.rules.requirements import Requirements

_COST_ROUNDING = 1e-13  # Relative to the terms of a sum.


class RowUse(NamedTuple):
    """The requirements, and what the chosen items use of them."""

    rules: Requirements
    members: np.ndarray  # By group, a bitset.
    quota_of: np.ndarray  # By group.
    counts: np.ndarray  # By group.
    deficits: np.ndarray  # By quota: the items that its groups still need.
    cannot_overflow: np.ndarray  # By group.
    items: np.ndarray  # Scratch.


@kernel
def count_chosen(rows: RowUse, chosen: np.ndarray) -> bool:
    """Count `chosen` by group, and say whether it meets the requirements as it is."""
    rows.counts[:] = 0
    rows.deficits[:] = 0
    for quota in range(len(rows.rules.groups)):
        for item in chosen:
            rows.counts[rows.rules.groups[quota, item]] += 1
    is_met = rows.rules.fewest <= len(chosen) <= rows.rules.most
    for group in range(len(rows.counts)):
        deficit = max(rows.rules.group_fewest[group] - rows.counts[group], 0)
        rows.deficits[rows.quota_of[group]] += deficit
        is_met &= deficit == 0 and rows.counts[group] <= rows.rules.group_most[group]
    for total in range(len(rows.rules.costs)):
        load = 0.0
        for item in chosen:
            load += rows.rules.costs[total, item]
        is_met &= load <= rows.rules.budgets[total]
    return is_met


@kernel
def drop_by_counting(rows: RowUse, chosen: np.ndarray, free: np.ndarray) -> bool:
    """Remove the free items that no row has room for. False if the node has no set."""
    room = rows.rules.most - len(chosen)
    if room <= 0:
        return False
    for group in range(len(rows.counts)):
        count = rows.counts[group]
        spare = room - rows.deficits[rows.quota_of[group]]
        if spare < 0:
            return False
        if count >= rows.rules.group_most[group] or (
            spare == 0 and count >= rows.rules.group_fewest[group]
        ):
            for word in range(len(free)):
                free[word] &= ~rows.members[group, word]
        largest_count = count + min(room, common_bits(free, rows.members[group]))
        if largest_count < rows.rules.group_fewest[group]:
            return False
        rows.cannot_overflow[group] = largest_count <= rows.rules.group_most[group]

    items = rows.items[: list_items(free, rows.items)]
    for total in range(len(rows.rules.costs)):
        costs = rows.rules.costs[total]
        slack = rows.rules.budgets[total]
        for item in chosen:
            slack += _COST_ROUNDING * abs(costs[item]) - costs[item]
        for item in items:
            slack -= (1 + _COST_ROUNDING) * min(costs[item], 0.0)
        if slack < 0:
            return False
        for item in items:
            if costs[item] > slack:
                discard(free, item)
    return True


@kernel
def _can_stand_in(rows: RowUse, item: int, other: int) -> bool:
    """Whether every row that a set keeps with `other` is still kept with `item` in its place."""
    is_able = True
    for total in range(len(rows.rules.costs)):
        is_able &= rows.rules.costs[total, item] <= rows.rules.costs[total, other]
    for quota in range(len(rows.rules.groups)):
        gains = rows.rules.groups[quota, item]
        loses = rows.rules.groups[quota, other]
        is_able &= gains == loses or (
            rows.cannot_overflow[gains] and rows.counts[loses] >= rows.rules.group_fewest[loses]
        )
    return is_able


@kernel
def drop_dominated(
    graph: np.ndarray, rows: RowUse, free: np.ndarray, worklist: Worklist, most_work: int
) -> int:
    """Test pending items for what they dominate, for about `most_work`. Returns the work done."""
    words = len(free)
    dominated = worklist.others
    work = 0
    while work <= most_work:
        item = next_pending(worklist, words)
        if item < 0:
            break
        for word in range(words):
            worklist.neighbours[word] = graph[item, word] & free[word]
        has_dominated, test_work = find_dominated(graph, words, worklist.neighbours, dominated)
        work += 30 + words + test_work
        if has_dominated:
            count = list_items(dominated, rows.items)
            for index in range(count):
                if not _can_stand_in(rows, item, rows.items[index]):
                    discard(dominated, rows.items[index])
            drop_all(graph, dominated, free, worklist.pending)
            work += 8 * count
    return work


@kernel
def items_needed(rows: RowUse, size: int) -> int:
    """How many more a set of this `size` needs at least, once `count_chosen` has refused it."""
    need = max(rows.rules.fewest - size, 1)
    for deficit in rows.deficits:
        need = max(need, deficit)
    return need
