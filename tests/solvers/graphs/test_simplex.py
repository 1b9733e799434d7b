"""The simplex method's bound, against HiGHS on the same linear program."""

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from mdpkit.solvers.graphs.conflicts import pack
from mdpkit.solvers.graphs.simplex.basis import LinearProgram, empty_basis
from mdpkit.solvers.graphs.simplex.method import optimise, safe_bound
from tests.solvers.graphs.plain import random_graph


def random_program(rng, has_conflicts):
    is_conflict = random_graph(rng, 40) & has_conflicts
    n = len(is_conflict)
    rows = rng.normal(0.3, 1, (rng.integers(1, 6), n)) * (rng.random(n) < 0.8)
    objective = rng.random(n) if rng.random() < 0.5 else np.ones(n)
    return is_conflict, LinearProgram(
        graph=pack(is_conflict),
        objective=objective,
        perturbed=objective + 1e-5 * rng.random(n),
        goal=-50.0,
        rows=rows,
        limits=rng.normal(1, 2, len(rows)),
        lower=np.zeros(n),
        upper=np.ones(n),
    )


def optimum(program, is_conflict):
    """With a row for every maximal clique. Minus infinity if there is no solution."""
    items = np.arange(len(is_conflict))
    cliques = [np.isin(items, each) for each in nx.find_cliques(nx.from_numpy_array(is_conflict))]
    result = linprog(
        -program.objective,
        np.vstack([program.rows, *cliques]),
        np.append(program.limits, np.ones(len(cliques))),
        bounds=np.column_stack([program.lower, program.upper]),
    )
    return -result.fun if result.success else -np.inf


def fix_some_items(program, is_conflict, rng):
    """As at another node of a tree, which goes on from the same basis."""
    program.lower[:] = 0
    program.upper[:] = rng.random(len(is_conflict)) < 0.8
    taken = rng.integers(len(is_conflict))
    program.upper[is_conflict[taken]] = 0
    program.lower[taken] = program.upper[taken] = 1


@pytest.mark.parametrize("has_conflicts", [False, True])
def test_the_safe_bound_is_never_below_the_optimum_and_ends_near_it(has_conflicts, thorough):
    excesses = []
    infeasible = 0
    for seed in range(1500 if thorough else 30):
        rng = np.random.default_rng(seed)
        is_conflict, program = random_program(rng, has_conflicts)
        basis = empty_basis(program, len(is_conflict))
        for _ in range(3):
            truth = optimum(program, is_conflict)
            has_ended = False
            while not has_ended:  # One pivot at a time: the bound holds after each.
                has_ended, step = optimise(program, basis, 1)
                bound = safe_bound(program, basis, step)
                assert bound >= truth - 1e-9, seed
            if truth > -np.inf:
                excesses.append((bound - truth) / max(1, truth))
            elif not has_conflicts:
                assert bound < program.goal, seed
                infeasible += 1
            fix_some_items(program, is_conflict, rng)
    # Cliques that are barely broken, or that the search misses, are left out.
    assert np.mean(excesses) < (0.01 if has_conflicts else 1e-4)
    assert has_conflicts or infeasible


def test_any_multipliers_give_a_bound_and_safe_reduced_costs():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        is_conflict, program = random_program(rng, True)
        basis = empty_basis(program, len(is_conflict))
        optimise(program, basis, 10**9)
        basis.duals[:] *= rng.uniform(-0.5, 2, len(basis.duals))
        bound = safe_bound(program, basis, 0.0)
        assert bound >= optimum(program, is_conflict) - 1e-9
        item = basis.safe_reduced.argmin()
        program.lower[item] = 1
        assert bound + min(basis.safe_reduced[item], 0) >= optimum(program, is_conflict) - 1e-9
