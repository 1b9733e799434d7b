"""The loop of pivots, and the bound that it gives."""

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.solvers.graphs.simplex.basis import (
    BOUND,
    CLIQUE,
    PIVOTS,
    SIZE,
    VIOLATION,
    WORK,
    Basis,
    LinearProgram,
    add_multiple,
    add_row,
    reset,
    solve_for_x,
)
from mdpkit.solvers.graphs.simplex.pivoting import exchange, pivot_column, pivot_row, ratio_test
from mdpkit.solvers.graphs.simplex.separation import choose_leaving

_DUAL_ROUNDING = 1e-12  # Relative to the terms of a bound.


@kernel
def safe_bound(program: LinearProgram, basis: Basis, step: float) -> float:
    """A bound on `objective @ x` that rounding cannot spoil, with `safe_reduced` to match.

    With a positive `step`, the duals are first moved so far along the last pivot row.
    """
    size = basis.counters[SIZE]
    objective = program.objective
    reduced = basis.safe_reduced
    magnitudes = basis.magnitudes
    for item in range(len(reduced)):
        reduced[item] = objective[item]
        magnitudes[item] = abs(objective[item])
    bound = 0.0
    magnitude = 0.0
    for row in range(size + 1):
        if row < size:
            dual = basis.duals[row] - step * basis.dual_rates[row] if step else basis.duals[row]
            kind = basis.kinds[row]
        else:
            dual = step
            row = len(basis.kinds) - 1
            kind = basis.kinds[row]
        if dual > 0 and kind != BOUND:
            add_row(program.rows, kind, basis.cliques[row], -dual, reduced)
            term = dual if kind == CLIQUE else dual * program.limits[kind]
            bound += term
            magnitude += abs(term)
            if kind != CLIQUE:
                for item in range(len(reduced)):
                    magnitudes[item] += dual * abs(program.rows[kind, item])
    for item in range(len(reduced)):
        reduced[item] += _DUAL_ROUNDING * (magnitudes[item] + abs(reduced[item]))
        term = reduced[item] * (program.upper[item] if reduced[item] > 0 else program.lower[item])
        bound += term
        magnitude += abs(term)
    return bound + _DUAL_ROUNDING * magnitude


@kernel
def optimise(program: LinearProgram, basis: Basis, work: int) -> tuple[bool, float]:
    """Pivot until the relaxation is solved or below the goal, or `work` is used up.

    Returns whether it came to an end, and the `step` to give `safe_bound`.
    """
    x = basis.x
    counters = basis.counters
    cutoff = program.goal - VIOLATION
    last_work = counters[WORK] + work
    counters[WORK] += 20 * len(x) + counters[SIZE] ** 2
    if not solve_for_x(program, basis):
        reset(program, basis)
        solve_for_x(program, basis)
    value = 0.0
    for item in range(len(x)):
        value += program.perturbed[item] * x[item]
    while value >= cutoff:
        size = counters[SIZE]
        counters[PIVOTS] += 1
        counters[WORK] += 500 + 6 * len(x) + size * (size // 3 + 10 + len(program.rows))
        leaving, excess = choose_leaving(program, basis)
        if excess == 0 or (leaving < 0 and size == len(basis.basic)):
            break
        sign = 1.0 if excess > 0 else -1.0
        pivot_row(program, basis, leaving, sign)
        entering, loosened, step = ratio_test(program, basis)
        dual_rates = basis.dual_rates
        rates = basis.rates
        if step == np.inf:  # Nothing can mend it, so the relaxation is infeasible.
            if leaving >= 0:
                basis.kinds[-1] = BOUND
            return True, (1 + value - cutoff) / abs(excess)

        value -= step * abs(excess)
        add_multiple(basis.reduced, -step, rates, len(x))
        for row in range(size):
            basis.duals[row] = max(basis.duals[row] - step * dual_rates[row], 0.0)
        if leaving >= 0:
            basis.reduced[basis.basic[leaving]] = sign * max(step, 1e-300)
        else:
            basis.duals[loosened if loosened >= 0 else size] = step

        pivot_column(program, basis, entering, loosened)
        pivot = rates[entering] if entering >= 0 else -dual_rates[loosened]
        change = -abs(excess) / pivot
        for slot in range(size):
            x[basis.basic[slot]] -= change * basis.column[slot]
        if entering >= 0:
            x[entering] += change
            basis.reduced[entering] = 0.0
        if leaving >= 0:
            item = basis.basic[leaving]
            x[item] = program.upper[item] if excess > 0 else program.lower[item]
        exchange(basis, leaving, entering, loosened, pivot)
        if counters[WORK] >= last_work:
            return False, 0.0
    return True, 0.0
