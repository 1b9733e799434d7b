"""A first set, or a proof that there is none."""

from dataclasses import replace

import numpy as np
import pytest

from mdpkit import InfeasibleError, Problem, Quota, Run, Separation, Total
from mdpkit.model.budget import Budget
from mdpkit.solvers.rules import feasibility
from mdpkit.solvers.rules.feasibility import find_feasible_set
from tests.enumeration import Enumeration
from tests.ugly_data import ugly_problem


def find(problem, **limits):
    return find_feasible_set(problem, Run(problem, Budget(**limits or {"max_iterations": 0})))


def assert_agrees_with_brute_force(problem):
    sets = Enumeration(problem).sets
    if sets:
        assert tuple(find(problem)) in sets, problem
    else:
        with pytest.raises(InfeasibleError):
            find(problem)


@pytest.mark.parametrize("as_if_large", [False, True])
def test_against_brute_force(as_if_large, thorough, monkeypatch):
    if as_if_large:
        small = {"first_sample": 1, "sample_per_item": 1, "growth": 2, "most_covered_items": 0}
        monkeypatch.setattr(feasibility, "TUNING", replace(feasibility.TUNING, **small))
    for seed in range(3000 if thorough else 30):
        objective = ("max-sum", "max-min")[seed // 3 % 2]
        assert_agrees_with_brute_force(ugly_problem(seed, objective, constrained=True, largest=9))


def test_totals_with_outliers_offsets_and_extreme_units(thorough):
    for seed in range(3000 if thorough else 40):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=8) + rng.choice([0, 0, 1e6])
        values[rng.integers(0, 8, 2)] *= rng.choice([1, 1e12, -1e18], 2)
        values *= rng.choice([1e-30, 1, 1e30])
        total = (
            rng.choice(values, 3, replace=False).sum() + rng.choice([0, 0.03]) * abs(values).min()
        )
        constraint = Total(values, at_least=total, at_most=total)
        assert_agrees_with_brute_force(Problem.from_points(range(8), 3, constraints=[constraint]))


def test_among_many_points_the_few_that_fit_are_found_and_impossible_rows_are_proved_so():
    rng = np.random.default_rng(0)
    n = 50_000
    costs = rng.uniform(10, 20, n)
    cheap = rng.choice(n, 12, replace=False)
    costs[cheap] = 1
    groups = np.arange(n) % 2
    groups[cheap] = 0
    points = rng.uniform(size=(n, 2))
    rules = [Total(costs, at_most=15), Separation(0.001)]
    assert set(find(Problem.from_points(points, 10, constraints=rules))) < set(cheap)
    impossible = [*rules, Quota(groups, at_least=1)]
    with pytest.raises(InfeasibleError, match="no set of 10 items keeps"):
        find(Problem.from_points(points, 10, constraints=impossible))


def test_at_the_time_limit_there_is_no_answer():
    points = np.random.default_rng(0).uniform(size=(500, 2))
    problem = Problem.from_points(points, 30, constraints=[Separation(0.19)])
    assert find(problem, time_limit=0) is None
