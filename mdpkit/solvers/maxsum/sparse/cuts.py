"""The bound from minimum cuts, and the items that it fixes. All values are whole numbers.

Split each edge's weight between its two ends, and call an item's score plus its shares its *load*.
No set is worth more than its items' loads, so the k highest loads are a bound, for any split.
Evening out the loads across each edge lowers that bound to the pairwise model's relaxation. The
items with a load above a price p are then the minimum cut that maximises value - p * size
(Hochbaum 2009), for every p at once. A split stays valid whatever is fixed, so a tree never has to
restore one.

Linear rows enter through prices, which are charged to the loads. Of a negative edge, both ends carry
the same share, which is refunded once: x[i] x[j] is at least x[i] + x[j] - 1, and at least 0.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit.solvers.rules.sparse import SparseLines, add_line

OUT, FREE, IN = -1, 0, 1
WEIGHT_BITS = 56  # The sizes of all weights and scores add up to less, so that no sum overflows.
MOST_CHARGES = 2.0**60
_MOST_BLUR = 0.1  # Of the gap, that counting nearly equal loads as equal may hide.


class Network(NamedTuple):
    """Choose `k` items, within `by_item @ x <= limits`. Each edge is listed once."""

    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    by_item: SparseLines
    limits: np.ndarray
    k: int


class Split(NamedTuple):
    """Which items are fixed, and a split of the edges. `gather` derives the arrays from `loads` on."""

    states: np.ndarray  # OUT, FREE or IN.
    shares: np.ndarray  # Of each edge, the part that its first end carries.
    prices: np.ndarray  # Of the rows.
    loads: np.ndarray
    free: np.ndarray
    open_edges: np.ndarray  # The edges between two free items.
    slacks: np.ndarray  # What the chosen items leave of each limit.
    row_sizes: np.ndarray  # Scratch, as is the next.
    scratch: np.ndarray

    @classmethod
    def of(cls, network: Network, prices: np.ndarray) -> "Split":
        """With every item free, and every positive edge halved."""
        n = len(network.scores)
        shares = np.maximum(network.weights, 0) // 2
        return cls(
            states=np.zeros(n, np.int8),
            shares=shares,
            prices=prices,
            loads=np.zeros(n, np.int64),
            free=np.zeros(n, np.uint32),
            open_edges=np.zeros(len(shares), np.uint32),
            slacks=np.zeros(len(prices)),
            row_sizes=np.zeros(len(prices)),
            scratch=np.zeros(n, np.int64),
        )


class Node(NamedTuple):
    """What `gather` finds."""

    value: int  # Of the chosen items.
    refund: int  # The price of the rows' slacks, and the shares of negative edges.
    k: int  # How many more items to choose.
    free: int
    open_edges: int


@kernel
def gather(network: Network, split: Split) -> Node:
    """List the free items and the edges between them, and add up their loads."""
    states, loads, rows = split.states, split.loads, network.by_item
    _cap_prices(network, split.prices)
    for row in range(len(split.slacks)):
        split.slacks[row] = network.limits[row]
    value = refund = free = open_edges = 0
    k = network.k
    for item in range(len(states)):
        if states[item] == IN:
            value += network.scores[item]
            k -= 1
            add_line(rows, item, -1.0, split.slacks)
        elif states[item] == FREE:
            charge = 0.0
            for entry in range(rows.starts[item], rows.starts[item + 1]):
                charge += split.prices[rows.indices[entry]] * rows.values[entry]
            loads[item] = network.scores[item] - int64(np.floor(charge))
            split.free[free] = item
            free += 1

    for edge in range(len(network.weights)):
        i, j, weight = network.first[edge], network.second[edge], network.weights[edge]
        if states[i] + states[j] == 2 * IN:
            value += weight
        elif states[i] + states[j] == IN:
            loads[j if states[i] == IN else i] += weight
        elif states[i] == FREE and states[j] == FREE:
            share = split.shares[edge]
            loads[i] += share
            loads[j] += weight - share if weight > 0 else share
            refund -= min(share, 0)
            split.open_edges[open_edges] = edge
            open_edges += 1

    unused = 0.0
    for row in range(len(split.slacks)):
        unused += split.prices[row] * split.slacks[row]
    return Node(value, refund + int64(np.ceil(unused)), k, free, open_edges)


@kernel
def even_out(network: Network, split: Split, node: Node, price: int, sweeps: int) -> Node:
    """Move weight to the end of each edge that has the lower load. Overshooting converges sooner.

    A negative edge is charged as far as its two loads lie above the price.
    """
    loads, shares = split.loads, split.shares
    refund = node.refund
    for _ in range(sweeps):
        for edge in split.open_edges[: node.open_edges]:
            i, j, weight = network.first[edge], network.second[edge], network.weights[edge]
            if weight > 0:
                difference = loads[j] - loads[i]
                moved = difference - (difference >> 2)
                moved = min(max(moved, -shares[edge]), weight - shares[edge])
                loads[j] -= moved
            else:
                moved = price - ((loads[i] + loads[j]) >> 1)
                moved = min(max(moved, weight - shares[edge]), -shares[edge])
                loads[j] += moved
                refund -= moved
            shares[edge] += moved
            loads[i] += moved
    return Node(node.value, refund, node.k, node.free, node.open_edges)


@kernel
def bound_and_price(split: Split, node: Node) -> tuple[int, int]:
    """The bound from the k highest loads, and the lowest of those. It needs 0 < k <= free."""
    values = split.scratch[: node.free]
    for place in range(node.free):
        values[place] = split.loads[split.free[place]]
    _put_highest_first(values, node.k)
    bound = node.value + node.refund
    for value in values[: node.k]:
        bound += value
    return bound, values[node.k - 1]


@kernel
def fix(network: Network, split: Split, node: Node, price: int, gap: int, fixed: np.ndarray) -> int:
    """Fix each item whose other choice would lower the bound by `gap`. Lists them, and counts them.

    An item that is forced in hands its shares to neighbours under the price, which have room for
    them. One that is forced out takes with it the shares of neighbours over the price.
    """
    loads, losses = split.loads, split.scratch
    for item in split.free[: node.free]:
        losses[item] = abs(loads[item] - price)
    for edge in split.open_edges[: node.open_edges]:
        i, j = network.first[edge], network.second[edge]
        if network.weights[edge] < 0:
            continue
        share_of_i = split.shares[edge]
        share_of_j = network.weights[edge] - share_of_i
        above_i, above_j = loads[i] - price, loads[j] - price
        if above_i < 0:
            losses[i] += max(0, min(share_of_i, -above_j))
        else:
            losses[i] += max(0, min(share_of_j, above_j))
        if above_j < 0:
            losses[j] += max(0, min(share_of_j, -above_i))
        else:
            losses[j] += max(0, min(share_of_i, above_i))

    count = 0
    for item in split.free[: node.free]:
        if losses[item] >= gap:
            split.states[item] = OUT if loads[item] < price else IN
            fixed[count] = item
            count += 1
    return count


@kernel
def reprice(network: Network, split: Split, node: Node, price: int, gap: int, step: float) -> None:
    """A subgradient step on the rows' prices, which aims to close the share `step` of the gap.

    Each row is measured by its values among the items that the bound takes. It uses up the slacks.
    """
    slacks, prices, sizes = split.slacks, split.prices, split.row_sizes
    starts, rows, values = network.by_item
    # Loads near the price count as equal to it, while that blurs only a small part of the gap.
    band = gap / node.k
    above, tied = 0, node.free + 1
    while tied > node.free or band * tied > _MOST_BLUR * gap:
        band /= 4
        above = tied = 0
        for item in split.free[: node.free]:
            above += split.loads[item] - price > band
            tied += abs(split.loads[item] - price) <= band
    for row in range(len(prices)):
        sizes[row] = 1.0
    for item in split.free[: node.free]:
        if split.loads[item] - price >= -band:
            part = 1.0 if split.loads[item] - price > band else (node.k - above) / tied
            for entry in range(starts[item], starts[item + 1]):
                slacks[rows[entry]] -= part * values[entry]
                sizes[rows[entry]] += part * values[entry] ** 2

    norm = 0.0
    for row in range(len(prices)):
        if prices[row] > 0 or slacks[row] < 0:
            norm += slacks[row] ** 2 / sizes[row]
    for row in range(len(prices)):
        change = step * gap * slacks[row] / sizes[row] / max(norm, 1 / node.k)
        prices[row] = max(0.0, prices[row] - change)


@kernel
def _cap_prices(network: Network, prices: np.ndarray) -> None:
    """So that no sum of charges overflows."""
    charges = 0.0
    for row in range(len(prices)):
        charges += prices[row] * abs(network.limits[row])
    for entry in range(len(network.by_item.values)):
        charges += prices[network.by_item.indices[entry]] * abs(network.by_item.values[entry])
    for row in range(len(prices)):
        prices[row] *= MOST_CHARGES / max(charges, MOST_CHARGES)


@kernel
def _put_highest_first(values: np.ndarray, count: int) -> None:
    """Hoare's selection: the `count` highest come first, and the lowest of them last."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot = values[count - 1]
        left, right = low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if right < count - 1:
            low = left
        if count - 1 < left:
            high = right
