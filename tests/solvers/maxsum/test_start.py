"""Before any search, `auto` and `bnb` hold the best set that a cheap construction gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mdpkit
from mdpkit import Problem, Quota, Run, Separation, Total
from mdpkit.mdplib import generate
from mdpkit.model.budget import Budget
from mdpkit.solvers.maxsum import compiled_constructions
from mdpkit.solvers.maxsum.constructions import farthest_pair
from mdpkit.solvers.maxsum.start import first_set, submit_constructions
from tests.ugly_data import ugly_matrix

POINTS = np.random.default_rng(0).random((6000, 2))


def constructed(problem):
    run = Run(problem, Budget(max_iterations=1))
    submit_constructions(problem, run)
    return run


@pytest.mark.parametrize(
    "rule",
    [
        Quota(np.arange(6000) % 300, at_least=1),
        Quota((POINTS * 25).astype(int) @ [25, 1], at_most=1),
        Total(np.linalg.norm(POINTS - 0.5, axis=1) ** 4, at_most=1),
    ],
    ids=["one from each group", "one to a cell", "a budget against outliers"],
)
def test_under_rules_it_is_no_worse_than_greedy(rule):
    problem = Problem.from_points(POINTS, 300, constraints=rule)
    assert constructed(problem).objective >= mdpkit.solve(problem, "greedy").objective * (1 - 1e-12)


def test_a_separation_that_farthest_first_keeps_is_kept():
    spread = mdpkit.solve(Problem.from_points(POINTS, 300, objective="max-min"), "greedy")
    problem = Problem.from_points(POINTS, 300, constraints=Separation(spread.objective))
    assert constructed(problem).objective >= problem.objective(spread.selected) * (1 - 1e-12)


@pytest.mark.parametrize("solver", ["auto", "bnb"])
@pytest.mark.parametrize("rules", [[], [Quota(np.arange(600) % 2, at_most=12)]])
def test_peeling_finds_the_community_that_heavy_pairs_hide(solver, rules):
    weights = np.zeros((600, 600))
    weights[np.arange(0, 580, 2), np.arange(1, 580, 2)] = 5
    weights[580:, 580:] = np.triu(np.ones((20, 20)), 1)
    problem = Problem.from_distances(weights + weights.T, 20, constraints=rules)
    assert mdpkit.solve(problem, "greedy").objective == 50
    assert mdpkit.solve(problem, solver, max_iterations=1).objective == 190


@pytest.mark.parametrize("seed", range(4))
def test_on_a_large_geometric_matrix_no_swap_improves_it(seed):
    problem = Problem.from_distances(generate("gkd", 1000, 2, seed=seed).distances, 100)
    run = constructed(problem)
    swapped = mdpkit.solve(problem, "greedy:swaps=true", initial=run.best)
    assert swapped.selected.tolist() == sorted(run.best)


def test_where_every_construction_fails_a_set_is_still_found():
    rng = np.random.default_rng(0)
    values = rng.integers(1, 30, (2, 6000))
    totals = values[:, :12].sum(axis=1)
    rules = [Total(row, total, total) for row, total in zip(values, totals, strict=True)]
    problem = Problem.from_points(POINTS, 12, constraints=rules)
    assert constructed(problem).best is None
    assert problem.is_feasible(first_set(problem, Run(problem, Budget(max_iterations=1))))


@pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")
@given(st.sampled_from(["grid", "duplicates", "heavy-tails"]), st.integers(3, 68), st.booleans())
def test_the_compiled_constructions_give_the_sets_of_greedy(kind, m, has_scores):
    rng = np.random.default_rng(m)
    scores = rng.integers(-9, 9, 70) * has_scores
    problem = Problem.from_distances(np.rint(9 * ugly_matrix(kind, 70, rng)), m, scores=scores)
    added = compiled_constructions.by_adding(problem, farthest_pair(problem), lambda: False)
    assert added.tolist() == mdpkit.solve(problem, "greedy").selected.tolist()
    peeled = compiled_constructions.by_dropping(problem, lambda: False)
    assert peeled.tolist() == mdpkit.solve(problem, "greedy:form=drop").selected.tolist()
    assert len(compiled_constructions.by_dropping(problem, lambda: True)) == m
    assert len(compiled_constructions.by_adding(problem, added[:2], lambda: True)) == m
