"""The linear relaxation of an independent set under quotas and totals."""

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.simd import lowest_bit
from mdpkit.solvers.graphs.bitsets import contains, discard, list_items
from mdpkit.solvers.graphs.simplex.basis import Basis, LinearProgram
from mdpkit.solvers.rules.requirements import Requirements

_MOST_GROUP_ROWS = 256  # Rows are dense. Leaving some out only weakens the bound.
_PERTURBATION = 1e-5  # Breaks the ties that would stall the simplex method.
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def relax(graph: np.ndarray, requirements: Requirements) -> LinearProgram:
    """One row becomes the objective, and its limit the goal that a node's bound must reach.

    That row is a total that needs items, such as a capacity, or else the number of items.
    """
    n = len(graph)
    units = requirements.cost_units()
    rows = [*(requirements.costs / units[:, None]), -np.ones(n)]
    limits = [*(requirements.budgets / units), -requirements.fewest]
    chosen = next(row for row, limit in enumerate(limits) if limit < 0 or row == len(units))
    objective = -rows.pop(chosen)
    goal = -limits.pop(chosen)
    if chosen < len(units):
        rows.append(np.ones(n))
        limits.append(requirements.most)

    group_rows = 0
    for group_of in requirements.groups:
        groups, sizes = np.unique(group_of, return_counts=True)
        fewest = requirements.group_fewest[groups]
        most = np.minimum(
            requirements.group_most[groups], requirements.most - fewest.sum() + fewest
        )
        for sign, bounds, matters in [(-1, fewest, fewest > 0), (1, most, most < sizes)]:
            for index in np.flatnonzero(matters)[: _MOST_GROUP_ROWS - group_rows]:
                rows.append(sign * (group_of == groups[index]))
                limits.append(sign * bounds[index])
                group_rows += 1

    return LinearProgram(
        graph=graph,
        objective=objective,
        perturbed=objective + _PERTURBATION * (np.arange(n) * _GOLDEN_RATIO % 1),
        goal=float(goal),
        rows=np.array(rows, np.float64).reshape(len(rows), n),
        limits=np.array(limits, np.float64),
        lower=np.zeros(n),
        upper=np.ones(n),
    )


@kernel
def set_bounds(program: LinearProgram, chosen: np.ndarray, free: np.ndarray) -> None:
    for item in range(len(program.upper)):
        program.lower[item] = 0.0
        program.upper[item] = contains(free, item)
    for item in chosen:
        program.lower[item] = program.upper[item] = 1.0


@kernel
def drop_by_reduced_cost(basis: Basis, slack: float, free: np.ndarray) -> int:
    """Remove the items that cost more than `slack`. Returns an item that no set lacks, or -1."""
    forced = -1
    for index in range(list_items(free, basis.items)):
        item = basis.items[index]
        if basis.safe_reduced[item] < -slack:
            discard(free, item)
        elif basis.safe_reduced[item] > slack:
            forced = item
    return forced


@kernel
def most_fractional(program: LinearProgram, basis: Basis, free: np.ndarray) -> int:
    """The free item whose two branches both move the solution most, or -1 if all are at 0."""
    x = basis.x
    support = basis.support
    best = -1
    best_score = 0.0
    for index in range(list_items(free, basis.items)):
        item = basis.items[index]
        if x[item] > 1e-6:
            displaced = 0.0
            for word in range(len(free)):
                rest = program.graph[item, word] & support[word]
                while rest:
                    displaced += x[64 * word + lowest_bit(rest)]
                    rest &= rest - 1
            score = x[item] * (max(displaced, 1 - x[item]) + 1e-3)
            if score > best_score:
                best = item
                best_score = score
    return best
