"""Annealing by single flips, for graphs without communities. Prices hold the size and the rows.

Each price rises with its row's excess, as in an augmented Lagrangian. So the set ends only near its
size and its limits, and `exchanges` takes it from there.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit._native.random_streams import random_bits
from mdpkit.solvers.rules.sparse import SparseLines, add_line

_LEARNING_RATE = 0.3  # Of the prices, at each sweep.
_THRESHOLDS = 4096  # A table of so many is quicker than a logarithm for each item.
_LOGARITHMS = np.log((np.random.default_rng(0).permutation(_THRESHOLDS) + 0.5) / _THRESHOLDS)


class Annealing(NamedTuple):
    neighbours: SparseLines
    rows: SparseLines  # By item.
    gains: np.ndarray
    is_chosen: np.ndarray
    slacks: np.ndarray  # Of the rows, and last of the size.
    prices: np.ndarray  # In the same order.
    random: np.ndarray


@kernel
def sweep(state: Annealing, temperatures: np.ndarray, stiffnesses: np.ndarray) -> int:
    """Offer each item a flip at each temperature. Returns the operations.

    The stiffness is what a unit of excess adds to a price.
    """
    starts, neighbours, weights = state.neighbours
    rows, slacks, prices = state.rows, state.slacks, state.prices
    size = len(slacks) - 1
    operations = 0
    for turn in range(len(temperatures)):
        temperature, stiffness = temperatures[turn], stiffnesses[turn]
        offset = random_bits(state.random) % _THRESHOLDS
        stride = random_bits(state.random) % _THRESHOLDS | 1
        for item in range(len(state.gains)):
            sign = -1 if state.is_chosen[item] else 1
            charge = prices[size] - stiffness * (slacks[size] - sign / 2)
            for entry in range(rows.starts[item], rows.starts[item + 1]):
                row, value = rows.indices[entry], rows.values[entry]
                charge += value * max(
                    0.0, prices[row] - stiffness * (slacks[row] - sign * value / 2)
                )
            threshold = temperature * _LOGARITHMS[(offset + stride * item) & (_THRESHOLDS - 1)]
            if sign * (state.gains[item] - charge) > threshold:
                state.is_chosen[item] = sign > 0
                slacks[size] -= sign
                add_line(rows, item, -float(sign), slacks)
                for entry in range(starts[item], starts[item + 1]):
                    state.gains[neighbours[entry]] += sign * weights[entry]
                operations += 20 + 2 * int64(starts[item + 1] - starts[item])
        for row in range(size + 1):
            prices[row] -= _LEARNING_RATE * stiffness * slacks[row]
            if row < size:
                prices[row] = max(0.0, prices[row])
        operations += 2 * (len(state.gains) + len(rows.values))
    return operations
