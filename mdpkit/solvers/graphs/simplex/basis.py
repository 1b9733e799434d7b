"""The linear program, a basis of it, and the point that the basis stands for."""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit._native.simd import lowest_bit

SIZE, PIVOTS, WORK = range(3)  # Positions in `Basis.counters`.
CLIQUE = -1  # In `Basis.kinds`, where a linear row has its number.
BOUND = -2  # For the last row only: what is broken is an item's bound.
VIOLATION = 1e-6
_DRIFT = 1e-4


class LinearProgram(NamedTuple):
    graph: np.ndarray
    objective: np.ndarray
    perturbed: np.ndarray  # Slightly above the objective. The pivots go by this one.
    goal: float  # The least objective of a set that meets the requirements.
    rows: np.ndarray  # Dense, and scaled to entries near 1.
    limits: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class Basis(NamedTuple):
    basic: np.ndarray  # By slot: an item.
    slot_of: np.ndarray  # By item: its slot, or -1.
    kinds: np.ndarray  # By tight row: CLIQUE, or the number of a linear row.
    cliques: np.ndarray  # By tight row: its bitset. The last holds a broken clique.
    duals: np.ndarray  # By tight row.
    inverse: np.ndarray  # Slots by tight rows.
    x: np.ndarray
    reduced: np.ndarray  # By item: the objective less what the duals charge.
    safe_reduced: np.ndarray  # The same, as `safe_bound` last found it.
    counters: np.ndarray
    rates: np.ndarray  # By item: how its reduced cost falls along the pivot row.
    dual_rates: np.ndarray  # The same for the duals.
    column: np.ndarray  # By slot: the pivot column.
    support: np.ndarray  # A bitset of the items where x is not 0.
    room: np.ndarray  # This and the rest are scratch: by tight row,
    speeds: np.ndarray  # by item,
    promise: np.ndarray
    magnitudes: np.ndarray
    items: np.ndarray
    candidates: np.ndarray  # and bitsets.
    clique: np.ndarray


def empty_basis(program: LinearProgram, capacity: int) -> Basis:
    """Room for `capacity` tight rows."""
    n, words = program.graph.shape
    return Basis(
        basic=np.zeros(capacity, np.int64),
        slot_of=np.full(n, -1, np.int64),
        kinds=np.zeros(capacity + 1, np.int64),
        cliques=np.zeros((capacity + 1, words), np.int64),
        duals=np.zeros(capacity),
        inverse=np.empty((capacity, capacity)),
        x=np.zeros(n),
        reduced=program.perturbed.copy(),
        safe_reduced=np.zeros(n),
        counters=np.zeros(3, np.int64),
        rates=np.zeros(n),
        dual_rates=np.zeros(capacity),
        column=np.zeros(capacity),
        support=np.zeros(words, np.int64),
        room=np.zeros(capacity),
        speeds=np.zeros(n),
        promise=np.zeros(n),
        magnitudes=np.zeros(n),
        items=np.zeros(n, np.int64),
        candidates=np.zeros(words, np.int64),
        clique=np.zeros(words, np.int64),
    )


@kernel
def reset(program: LinearProgram, basis: Basis) -> None:
    basis.counters[SIZE] = 0
    basis.slot_of[:] = -1
    for item in range(len(basis.reduced)):
        basis.reduced[item] = program.perturbed[item]


@kernel
def add_multiple(target: np.ndarray, factor: float, source: np.ndarray, length: int) -> None:
    for index in range(length):
        target[index] += factor * source[index]


@kernel
def add_row(
    rows: np.ndarray, kind: int, clique: np.ndarray, factor: float, target: np.ndarray
) -> None:
    """Add a multiple of a row's coefficients to `target`."""
    if kind != CLIQUE:
        add_multiple(target, factor, rows[kind], len(target))
        return
    for word in range(len(clique)):
        rest = clique[word]
        while rest:
            target[np.uint64(64 * word + lowest_bit(rest))] += factor
            rest &= rest - 1


@kernel
def row_excess(
    program: LinearProgram, kind: int, clique: np.ndarray, x: np.ndarray, support: np.ndarray
) -> float:
    """By how much x breaks a row. `support` holds the items where x is not 0."""
    excess = -1.0 if kind == CLIQUE else -program.limits[kind]
    for word in range(len(support)):
        rest = support[word] & clique[word] if kind == CLIQUE else support[word]
        while rest:
            item = np.uint64(64 * word + lowest_bit(rest))
            rest &= rest - 1
            excess += x[item] if kind == CLIQUE else x[item] * program.rows[kind, item]
    return excess


@kernel
def find_support(x: np.ndarray, support: np.ndarray) -> None:
    for word in range(len(support)):
        bits = 0
        part = x[64 * word : 64 * word + 64]
        for index in range(len(part)):
            bits |= int64(abs(part[index]) > 1e-11) << index
        support[word] = bits


@kernel
def solve_for_x(program: LinearProgram, basis: Basis) -> bool:
    """Put each other item at the bound that its reduced cost prefers, and solve the tight rows.

    Returns whether the inverse is still accurate.
    """
    x = basis.x
    size = basis.counters[SIZE]
    for item in range(len(x)):
        if basis.slot_of[item] >= 0:
            x[item] = 0.0
        else:
            x[item] = program.upper[item] if basis.reduced[item] > 0 else program.lower[item]
    support = basis.support
    find_support(x, support)
    room = basis.room
    for row in range(size):
        room[row] = -row_excess(program, basis.kinds[row], basis.cliques[row], x, support)
    for slot in range(size):
        value = 0.0
        for row in range(size):
            value += basis.inverse[slot, row] * room[row]
        x[basis.basic[slot]] = value
    find_support(x, support)
    error = 0.0
    for row in range(size):
        error += abs(row_excess(program, basis.kinds[row], basis.cliques[row], x, support))
    return error < _DRIFT
