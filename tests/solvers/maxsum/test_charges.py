"""A budget goes to the items that give most for their cost."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import mdpkit
from mdpkit import Problem, Total
from mdpkit._support.blocks import UNLIMITED
from mdpkit.solvers.maxsum.charges import charged_gains
from mdpkit.solvers.maxsum.exact import screening
from tests.enumeration import Enumeration


@given(st.integers(0, 10**6), st.sampled_from([1, -1]))
def test_the_price_is_the_linear_programs_dual(seed, sign):
    rng = np.random.default_rng(seed)
    costs = rng.lognormal(size=200)
    limit = 20 * np.quantile(costs, rng.uniform(0.2, 0.8))
    total = Total(costs, at_most=limit) if sign > 0 else Total(costs, at_least=limit)
    problem = Problem.from_points(rng.normal(size=(200, 2)), 20, constraints=total)
    gains = problem.distances[:20].sum(axis=0)
    program = linprog(-gains, [sign * costs], [sign * limit], [np.ones(200)], [20], bounds=(0, 1))
    net_gains, charges = charged_gains(problem, np.arange(20), UNLIMITED)
    assert charges == pytest.approx(-program.ineqlin.marginals[0] * sign * costs, rel=1e-6)
    assert net_gains == pytest.approx(gains - charges)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_costly_outliers_spoil_neither_the_first_set_nor_the_bound(offset):
    points = np.random.default_rng(0).standard_t(3, (8000, 2))
    budget = Total(offset + (points**4).sum(axis=1), at_most=200 * (offset + 1))
    problem = Problem.from_points(points, 200, constraints=budget)
    result = mdpkit.solve(problem, max_iterations=1)
    assert result.objective > 1.2 * mdpkit.solve(problem, "greedy").objective
    assert result.gap < 0.05


def test_forgetting_unaffordable_points_keeps_the_optimum(thorough, monkeypatch):
    monkeypatch.setattr(screening.PARAMETERS, "few_points", 2)
    for seed in range(3000 if thorough else 40):
        rng = np.random.default_rng(seed)
        m, sign = int(rng.integers(2, 6)), rng.choice([1, -1])
        costs = rng.choice([1, 0.1]) * rng.integers(1, 4, 11) ** 4
        limit = costs[rng.permutation(costs.argsort()[: m + 3])[:m]].sum()  # Some set just fits.
        total = Total(costs, at_most=limit) if sign > 0 else Total(-costs, at_least=-limit)
        problem = Problem.from_points(rng.normal(size=(11, 2)), m, constraints=total)
        truth = Enumeration(problem)
        result = mdpkit.solve(problem, "bnb:warm_start=false", initial=truth.sets[-1])
        assert result.status == "optimal"
        truth.check(result)
