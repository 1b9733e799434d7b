"""tabu, bnb and auto under max-min, against enumeration."""

import numpy as np
import pytest

import mdpkit
from mdpkit import InfeasibleError
from tests.enumeration import Enumeration
from tests.ugly_data import ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")

PROVERS = ["bnb:warm_start=False", "bnb", "auto"]


@pytest.mark.parametrize("constrained", [False, True])
def test_ugly_problems_agree_with_enumeration_from_the_worst_start(
    constrained, thorough, monkeypatch
):
    # Farthest-first would solve most of them before the code under test is reached.
    monkeypatch.setattr("mdpkit.solvers.maxmin.solving.start", lambda problem, run: None)
    for seed in range(20_000 if thorough else 90):
        problem = ugly_problem(seed, "max-min", constrained)
        truth = Enumeration(problem)
        solver = PROVERS[seed % 3]
        if not truth.sets:
            with pytest.raises(InfeasibleError):
                mdpkit.solve(problem, solver, max_iterations=10**7)
            continue
        initial = truth.sets[-1] if seed % 5 else None
        result = mdpkit.solve(problem, solver, max_iterations=10**7, seed=seed, initial=initial)
        truth.check(result)
        assert result.status == "optimal", problem
        result = mdpkit.solve(
            problem, "tabu", max_iterations=10**6, target=truth.values[0], initial=initial
        )
        truth.check(result)
        assert result.objective == pytest.approx(truth.values[0], rel=1e-9, abs=0), problem


@pytest.mark.parametrize("solver", ["auto", "bnb"])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("n", [200, 6000])
def test_no_time_still_gives_a_bound(solver, metric, n):
    points = np.random.default_rng(0).normal(size=(n, 6))
    problem = mdpkit.Problem.from_points(points, 3, metric, objective="max-min")
    bound = mdpkit.solve(problem, solver, time_limit=0).bound
    assert mdpkit.solve(problem, "greedy").objective <= bound < np.inf
