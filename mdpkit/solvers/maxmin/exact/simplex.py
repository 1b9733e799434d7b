"""A dual simplex method for the linear relaxation, with cliques found as they are broken.

It maximises `objective @ x` over `lower <= x <= upper`, the linear rows `rows @ x <= limits`, and
"at most one item from each clique". Only the tight rows are stored. As many items are basic, and
the inverse of that small square matrix is kept in full. Bounds never affect dual feasibility, so
each node goes on from the basis that the last one left.

Nothing here has to be exact. `safe_bound` turns any multipliers into a valid bound.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit._native.simd import lowest_bit
from mdpkit.solvers.maxmin.bitsets import assign, contains, insert, list_items

SIZE, PIVOTS, WORK = range(3)  # Positions in `Basis.counters`.
CLIQUE = -1  # In `Basis.kinds`, where a linear row has its number.
BOUND = -2  # For the last row only: what is broken is an item's bound.
_VIOLATION = 1e-6
_CLIQUE_VIOLATION = 0.05  # Cliques are many, and those barely broken gain nothing.
_PLAIN_VIOLATION = 0.3  # While a bound or row is broken by more, no clique is looked for.
_GOOD_CLIQUE_VIOLATION = 0.2  # The search for cliques ends at one so broken,
_FEWEST_SEEDS = 12  # but not before so many are grown.
_SMALLEST_PIVOT = 1e-7
_DUAL_SLACK = 1e-9  # Harris's ratio test: room to prefer a large pivot.
_DRIFT = 1e-4
_ROUNDING = 1e-12  # Relative to the terms of a bound.


class Program(NamedTuple):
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
    by_item: np.ndarray  # Scratch.
    by_slot: np.ndarray  # Scratch.
    items: np.ndarray  # Scratch.
    bits: np.ndarray  # Scratch.


def empty_basis(program: Program, capacity: int) -> Basis:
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
        by_item=np.zeros((2, n)),
        by_slot=np.zeros((3, capacity)),
        items=np.zeros(n, np.int64),
        bits=np.zeros((3, words), np.int64),
    )


@kernel
def _reset(program: Program, basis: Basis) -> None:
    basis.counters[SIZE] = 0
    basis.slot_of[:] = -1
    for item in range(len(basis.reduced)):
        basis.reduced[item] = program.perturbed[item]


@kernel
def _add_multiple(target: np.ndarray, factor: float, source: np.ndarray, length: int) -> None:
    for index in range(length):
        target[index] += factor * source[index]


@kernel
def _add_row(
    rows: np.ndarray, kind: int, clique: np.ndarray, factor: float, target: np.ndarray
) -> None:
    """Add a multiple of a row's coefficients to `target`."""
    if kind != CLIQUE:
        _add_multiple(target, factor, rows[kind], len(target))
        return
    for word in range(len(clique)):
        rest = clique[word]
        while rest:
            target[np.uint64(64 * word + lowest_bit(rest))] += factor
            rest &= rest - 1


@kernel
def _excess(
    program: Program, kind: int, clique: np.ndarray, x: np.ndarray, support: np.ndarray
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
def _find_support(x: np.ndarray, support: np.ndarray) -> None:
    for word in range(len(support)):
        bits = 0
        part = x[64 * word : 64 * word + 64]
        for index in range(len(part)):
            bits |= int64(abs(part[index]) > 1e-11) << index
        support[word] = bits


@kernel
def _solve_for_x(program: Program, basis: Basis) -> bool:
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
    support = basis.bits[0]
    _find_support(x, support)
    room = basis.by_slot[0]
    for row in range(size):
        room[row] = -_excess(program, basis.kinds[row], basis.cliques[row], x, support)
    for slot in range(size):
        value = 0.0
        for row in range(size):
            value += basis.inverse[slot, row] * room[row]
        x[basis.basic[slot]] = value
    _find_support(x, support)
    error = 0.0
    for row in range(size):
        error += abs(_excess(program, basis.kinds[row], basis.cliques[row], x, support))
    return error < _DRIFT


@kernel
def _grow(
    graph: np.ndarray, candidates: np.ndarray, weights: np.ndarray, clique: np.ndarray
) -> float:
    """Add the heaviest candidate to the clique while there is one, and return the weight added."""
    words = len(candidates)
    total = 0.0
    while True:
        best = -1
        heaviest = -np.inf
        for word in range(words):
            rest = candidates[word]
            while rest:
                item = 64 * word + lowest_bit(rest)
                rest &= rest - 1
                weight = weights[np.uint64(item)]
                best = item if weight > heaviest else best
                heaviest = max(heaviest, weight)
        if best < 0:
            return total
        total += heaviest
        insert(clique, best)
        for word in range(words):
            candidates[word] &= graph[np.uint64(best), word]


@kernel
def _broken_clique(program: Program, basis: Basis) -> float:
    """Put the most broken clique found in the last row of `basis.cliques`, and return its excess.

    A clique is grown from each item of the support in turn, until one is broken enough.
    """
    graph = program.graph
    support = basis.bits[0]
    candidates = basis.bits[1]
    clique = basis.bits[2]
    count = list_items(support, basis.items)
    worst = 0.0
    for turn in range(count):
        # Any large prime varies the first seed.
        seed = basis.items[(turn + 7919 * basis.counters[PIVOTS]) % count]
        if program.upper[seed] == program.lower[seed]:
            continue
        for word in range(len(support)):
            candidates[word] = support[word] & graph[seed, word]
            clique[word] = 0
        insert(clique, seed)
        excess = basis.x[seed] + _grow(graph, candidates, basis.x, clique) - 1
        basis.counters[WORK] += 60 + 10 * len(support) + count // 2
        if excess > worst:
            worst = excess
            assign(basis.cliques[-1], clique)
        if worst >= _GOOD_CLIQUE_VIOLATION and turn >= _FEWEST_SEEDS:
            break
    return worst


@kernel
def _make_maximal(program: Program, basis: Basis) -> None:
    """Extend the broken clique, first by the items that are nearest to entering the basis."""
    clique = basis.cliques[-1]
    candidates = basis.bits[1]
    candidates[:] = -1
    for index in range(list_items(clique, basis.items)):
        for word in range(len(candidates)):
            candidates[word] &= program.graph[basis.items[index], word]
    promise = basis.by_item[0]
    for item in range(len(promise)):
        promise[item] = basis.reduced[item] + 1e3 * program.upper[item]
    _grow(program.graph, candidates, promise, clique)


@kernel
def _choose_leaving(program: Program, basis: Basis) -> tuple[int, float]:
    """What is most broken, and by how much: a slot's bound, or as -1 the last row of the basis."""
    size = basis.counters[SIZE]
    leaving = -1
    excess = 0.0
    score = _VIOLATION
    for slot in range(size):
        item = basis.basic[slot]
        beyond = basis.x[item] - min(max(basis.x[item], program.lower[item]), program.upper[item])
        if abs(beyond) > score:
            leaving = slot
            excess = beyond
            score = abs(beyond)

    support = basis.bits[0]
    _find_support(basis.x, support)
    for kind in range(len(program.rows)):
        beyond = _excess(program, kind, support, basis.x, support)
        if beyond > score:
            leaving = -1
            excess = score = beyond
            basis.kinds[-1] = kind
    if score > _PLAIN_VIOLATION:
        return leaving, excess
    beyond = _broken_clique(program, basis)
    if beyond > max(score, _CLIQUE_VIOLATION):
        basis.kinds[-1] = CLIQUE
        _make_maximal(program, basis)
        return -1, _excess(program, CLIQUE, basis.cliques[-1], basis.x, support)
    return leaving, excess


@kernel
def _pivot_row(program: Program, basis: Basis, leaving: int, sign: float) -> None:
    """How the duals and reduced costs fall for each unit of the leaving row's new multiplier.

    These go to `by_slot[0]` and `by_item[0]`.
    """
    size = basis.counters[SIZE]
    dual_rates = basis.by_slot[0]
    rates = basis.by_item[0]
    dual_rates[:size] = 0.0
    rates[:] = 0.0
    if leaving >= 0:
        rates[basis.basic[leaving]] = sign
    else:
        _add_row(program.rows, basis.kinds[-1], basis.cliques[-1], 1.0, rates)
    for slot in range(size):
        coefficient = rates[basis.basic[slot]]
        if coefficient != 0:
            _add_multiple(dual_rates, coefficient, basis.inverse[slot], size)
    for row in range(size):
        if abs(dual_rates[row]) > 1e-11:
            _add_row(program.rows, basis.kinds[row], basis.cliques[row], -dual_rates[row], rates)
    for slot in range(size):
        rates[basis.basic[slot]] = 0.0


@kernel
def _ratio_test(program: Program, basis: Basis) -> tuple[int, int, float]:
    """The entering item or the row that stops being tight (the other is -1), and the step."""
    size = basis.counters[SIZE]
    dual_rates = basis.by_slot[0]
    rates = basis.by_item[0]
    speeds = basis.by_item[1]  # How fast each reduced cost nears 0, or 0.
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
def _pivot_column(program: Program, basis: Basis, entering: int, loosened: int) -> None:
    """How each basic item falls as the entering one, or the loosened row's slack, rises."""
    size = basis.counters[SIZE]
    column = basis.by_slot[1]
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
def _exchange(basis: Basis, leaving: int, entering: int, loosened: int, pivot: float) -> None:
    """Update the inverse. `pivot` is the rate at which the entering variable mends the leaving."""
    size = basis.counters[SIZE]
    inverse = basis.inverse
    dual_rates = basis.by_slot[0]
    column = basis.by_slot[1]
    for slot in range(size):
        if abs(column[slot]) > 1e-13:
            _add_multiple(inverse[slot], column[slot] / pivot, dual_rates, size)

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


@kernel
def safe_bound(program: Program, basis: Basis, step: float) -> float:
    """A bound on `objective @ x` that rounding cannot spoil, with `safe_reduced` to match.

    With a positive `step`, the duals are first moved so far along the last pivot row.
    """
    size = basis.counters[SIZE]
    objective = program.objective
    reduced = basis.safe_reduced
    magnitudes = basis.by_item[1]
    for item in range(len(reduced)):
        reduced[item] = objective[item]
        magnitudes[item] = abs(objective[item])
    bound = 0.0
    magnitude = 0.0
    for row in range(size + 1):
        if row < size:
            dual = basis.duals[row] - step * basis.by_slot[0, row] if step else basis.duals[row]
            kind = basis.kinds[row]
        else:
            dual = step
            row = len(basis.kinds) - 1
            kind = basis.kinds[row]
        if dual > 0 and kind != BOUND:
            _add_row(program.rows, kind, basis.cliques[row], -dual, reduced)
            term = dual if kind == CLIQUE else dual * program.limits[kind]
            bound += term
            magnitude += abs(term)
            if kind != CLIQUE:
                for item in range(len(reduced)):
                    magnitudes[item] += dual * abs(program.rows[kind, item])
    for item in range(len(reduced)):
        reduced[item] += _ROUNDING * (magnitudes[item] + abs(reduced[item]))
        term = reduced[item] * (program.upper[item] if reduced[item] > 0 else program.lower[item])
        bound += term
        magnitude += abs(term)
    return bound + _ROUNDING * magnitude


@kernel
def optimise(program: Program, basis: Basis, work: int) -> tuple[bool, float]:
    """Pivot until the relaxation is solved or below the goal, or `work` is used up.

    Returns whether it came to an end, and the `step` to give `safe_bound`.
    """
    x = basis.x
    counters = basis.counters
    cutoff = program.goal - _VIOLATION
    last_work = counters[WORK] + work
    counters[WORK] += 20 * len(x) + counters[SIZE] ** 2
    if not _solve_for_x(program, basis):
        _reset(program, basis)
        _solve_for_x(program, basis)
    value = 0.0
    for item in range(len(x)):
        value += program.perturbed[item] * x[item]
    while value >= cutoff:
        size = counters[SIZE]
        counters[PIVOTS] += 1
        counters[WORK] += 500 + 6 * len(x) + size * (size // 3 + 10 + len(program.rows))
        leaving, excess = _choose_leaving(program, basis)
        if excess == 0 or (leaving < 0 and size == len(basis.basic)):
            break
        sign = 1.0 if excess > 0 else -1.0
        _pivot_row(program, basis, leaving, sign)
        entering, loosened, step = _ratio_test(program, basis)
        dual_rates = basis.by_slot[0]
        rates = basis.by_item[0]
        if step == np.inf:  # Nothing can mend it, so the relaxation is infeasible.
            if leaving >= 0:
                basis.kinds[-1] = BOUND
            return True, (1 + value - cutoff) / abs(excess)

        value -= step * abs(excess)
        _add_multiple(basis.reduced, -step, rates, len(x))
        for row in range(size):
            basis.duals[row] = max(basis.duals[row] - step * dual_rates[row], 0.0)
        if leaving >= 0:
            basis.reduced[basis.basic[leaving]] = sign * max(step, 1e-300)
        else:
            basis.duals[loosened if loosened >= 0 else size] = step

        _pivot_column(program, basis, entering, loosened)
        pivot = rates[entering] if entering >= 0 else -dual_rates[loosened]
        change = -abs(excess) / pivot
        for slot in range(size):
            x[basis.basic[slot]] -= change * basis.by_slot[1, slot]
        if entering >= 0:
            x[entering] += change
            basis.reduced[entering] = 0.0
        if leaving >= 0:
            item = basis.basic[leaving]
            x[item] = program.upper[item] if excess > 0 else program.lower[item]
        _exchange(basis, leaving, entering, loosened, pivot)
        if counters[WORK] >= last_work:
            return False, 0.0
    return True, 0.0
