"""The parts of one pivot."""

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.solvers.graphs.bitsets import assign, contains
from mdpkit.solvers.graphs.simplex.basis import (
    CLIQUE,
    SIZE,
    Basis,
    LinearProgram,
    add_multiple,
    add_row,
)

_SMALLEST_PIVOT = 1e-7
_DUAL_SLACK = 1e-9  # Harris's ratio test: room to prefer a large pivot.


@kernel
def pivot_row(program: LinearProgram, basis: Basis, leaving: int, sign: float) -> None:
    """How the duals and reduced costs fall for each unit of the leaving row's new multiplier.

    These go to `dual_rates` and `rates`.
    """
    size = basis.counters[SIZE]
    dual_rates = basis.dual_rates
    rates = basis.rates
    dual_rates[:size] = 0.0
    rates[:] = 0.0
    if leaving >= 0:
        rates[basis.basic[leaving]] = sign
    else:
        add_row(program.rows, basis.kinds[-1], basis.cliques[-1], 1.0, rates)
    for slot in range(size):
        coefficient = rates[basis.basic[slot]]
        if coefficient != 0:
            add_multiple(dual_rates, coefficient, basis.inverse[slot], size)
    for row in range(size):
        if abs(dual_rates[row]) > 1e-11:
            add_row(program.rows, basis.kinds[row], basis.cliques[row], -dual_rates[row], rates)
    for slot in range(size):
        rates[basis.basic[slot]] = 0.0


@kernel
def ratio_test(program: LinearProgram, basis: Basis) -> tuple[int, int, float]:
    """The entering item or the row that stops being tight (the other is -1), and the step."""
    size = basis.counters[SIZE]
    dual_rates = basis.dual_rates
    rates = basis.rates
    speeds = basis.speeds
    for item in range(len(rates)):
        speed = rates[item] if basis.x[item] > 0.5 else -rates[item]
        speeds[item] = speed * (program.upper[item] - program.lower[item])

    limit = np.inf
    count = 0
    for item in range(len(rates)):
        basis.items[count] = item
        count += speeds[item] > _SMALLEST_PIVOT
    for index in range(count):
        item = basis.items[index]
        limit = min(limit, (abs(basis.reduced[item]) + _DUAL_SLACK) / speeds[item])
    for row in range(size):
        if dual_rates[row] > _SMALLEST_PIVOT:
            limit = min(limit, (basis.duals[row] + _DUAL_SLACK) / dual_rates[row])

    entering = -1
    loosened = -1
    largest = _SMALLEST_PIVOT
    step = np.inf
    for index in range(count):
        item = basis.items[index]
        if speeds[item] > largest and abs(basis.reduced[item]) <= limit * speeds[item]:
            entering = item
            largest = speeds[item]
            step = abs(basis.reduced[item]) / largest
    for row in range(size):
        if dual_rates[row] > largest and basis.duals[row] <= limit * dual_rates[row]:
            entering = -1
            loosened = row
            largest = dual_rates[row]
            step = basis.duals[row] / largest
    return entering, loosened, step


@kernel
def pivot_column(program: LinearProgram, basis: Basis, entering: int, loosened: int) -> None:
    """How each basic item falls as the entering one, or the loosened row's slack, rises."""
    size = basis.counters[SIZE]
    column = basis.column
    column[:size] = 0.0
    for row in range(size):
        if entering < 0:
            coefficient = 1.0 if row == loosened else 0.0
        elif basis.kinds[row] == CLIQUE:
            coefficient = 1.0 if contains(basis.cliques[row], entering) else 0.0
        else:
            coefficient = program.rows[basis.kinds[row], entering]
        if coefficient != 0:
            for slot in range(size):
                column[slot] += coefficient * basis.inverse[slot, row]


@kernel
def exchange(basis: Basis, leaving: int, entering: int, loosened: int, pivot: float) -> None:
    """Update the inverse. `pivot` is the rate at which the entering variable mends the leaving."""
    size = basis.counters[SIZE]
    inverse = basis.inverse
    dual_rates = basis.dual_rates
    column = basis.column
    for slot in range(size):
        if abs(column[slot]) > 1e-13:
            add_multiple(inverse[slot], column[slot] / pivot, dual_rates, size)

    # The leaving row takes the loosened one's place, and the entering item the leaving one's.
    new_row = loosened if loosened >= 0 else size
    new_slot = leaving if leaving >= 0 else size
    if leaving >= 0:
        basis.slot_of[basis.basic[leaving]] = -1
    if entering >= 0:
        basis.basic[new_slot] = entering
        basis.slot_of[entering] = new_slot
        for row in range(size):
            inverse[new_slot, row] = -dual_rates[row] / pivot
    if leaving < 0:
        basis.kinds[new_row] = basis.kinds[-1]
        assign(basis.cliques[new_row], basis.cliques[-1])
        for slot in range(size):
            inverse[slot, new_row] = -column[slot] / pivot
    if leaving < 0 and entering >= 0:
        inverse[size, size] = 1 / pivot
        basis.counters[SIZE] += 1
    elif leaving >= 0 and entering < 0:
        last = size - 1
        for slot in range(size):
            inverse[slot, loosened] = inverse[slot, last]
        basis.kinds[loosened] = basis.kinds[last]
        basis.duals[loosened] = basis.duals[last]
        assign(basis.cliques[loosened], basis.cliques[last])
        if leaving != last:
            for row in range(last):
                inverse[leaving, row] = inverse[last, row]
            basis.basic[leaving] = basis.basic[last]
            basis.slot_of[basis.basic[last]] = leaving
        basis.counters[SIZE] -= 1
