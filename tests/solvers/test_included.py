"""Included items are given: their own pairs count neither under max-min nor under a rule on pairs."""

from collections import Counter

import highspy
import numpy as np
import pytest

import mdpkit
from mdpkit import Distinct, InfeasibleError, NoSolutionError, Problem, Separation, formulations
from tests.enumeration import Enumeration
from tests.ugly_data import ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")
MODELS = {
    "max-sum": ["milp-glover", "milp-star", "milp-pairwise", "milp-cuts", "quadratic"],
    "max-min": ["milp-kuo", "milp-threshold"],
}


def problems(count, first=0):
    """Half under max-min with rules, a quarter without, and a quarter under the sum with rules."""
    for seed in range(first, first + count):
        kind = np.random.default_rng([seed, 1]).integers(4)
        objective = "max-min" if kind else "max-sum"
        yield ugly_problem(seed, objective, kind != 1, largest=9, includes_pairs=True)


def checked_status(problem, solver, oracle, is_exact=True):
    if not oracle.sets:
        with pytest.raises(InfeasibleError if is_exact else (InfeasibleError, NoSolutionError)):
            mdpkit.solve(problem, solver, max_iterations=500)
        return "infeasible"
    result = mdpkit.solve(problem, solver, max_iterations=20_000 if is_exact else 500)
    oracle.check(result, solver)
    return result.status


def test_searches_and_proofs_against_brute_force(thorough):
    statuses = Counter()
    for number, problem in enumerate(problems(20_000 if thorough else 100)):
        oracle = Enumeration(problem)
        exact = ["auto", "bnb", "bnb:warm_start=false"][number % 3]
        statuses[checked_status(problem, exact, oracle)] += 1
        heuristic = ["greedy", "greedy:form=drop,swaps=true", "tabu"][number // 3 % 3]
        checked_status(problem, heuristic, oracle, is_exact=False)
    assert set(statuses) == {"optimal", "infeasible"}


def test_models_against_brute_force(thorough):
    statuses = Counter()
    for number, problem in enumerate(problems(2000 if thorough else 16, first=20_000)):
        models = MODELS[problem.criterion]
        statuses[checked_status(problem, models[number % len(models)], Enumeration(problem))] += 1
    assert statuses["optimal"] > 5 * statuses["feasible"]


def test_best_sets_against_brute_force(thorough):
    for problem in problems(1000 if thorough else 16, first=30_000):
        if values := Enumeration(problem).values[:4]:
            results = mdpkit.best_sets(problem, 4, max_iterations=20_000)
            rounding = 1e-9 * np.abs(problem.distances).max() * (problem.criterion == "max-sum")
            expected = pytest.approx(values, rel=1e-12, abs=rounding)
            assert [result.objective for result in results] == expected, problem


@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_an_export_has_the_same_optimum(objective, tmp_path):
    points = np.random.default_rng(0).random((9, 2))
    points[1] = points[0]
    rules = [Separation(0.2), Distinct()]
    problem = Problem.from_points(points, 4, objective=objective, include=[0, 1], constraints=rules)
    formulations.export(problem, path := tmp_path / "model.lp")
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(Enumeration(problem).values[0])


@pytest.mark.parametrize("solver", ["auto", "greedy:swaps=true", "bnb", "milp-threshold"])
def test_new_sites_spread_out_beside_two_neighbours(solver):
    problem = Problem.from_points(np.arange(42.0), 4, objective="max-min", include=[0, 1])
    result = mdpkit.solve(problem, solver, max_iterations=2000)
    assert (result.selected.tolist(), result.objective) == ([0, 1, 21, 41], 20)


def test_with_nothing_left_to_choose_the_objective_is_their_own_distance():
    rule = Separation(5)
    problem = Problem.from_points(
        [0, 2, 9], 2, objective="max-min", include=[0, 1], constraints=rule
    )
    result = mdpkit.solve(problem)
    assert (result.objective, result.status) == (2, "optimal")


def test_only_repeats_that_were_chosen_are_warned_of(recwarn):
    mdpkit.solve(Problem.from_points([0, 0, 4, 9], 3, include=[0, 1], constraints=[Distinct()]))
    assert not recwarn.list
    with pytest.warns(mdpkit.DataWarning, match="1 of the 5 chosen"):
        mdpkit.solve(Problem.from_points([0, 0, 4, 9, 9], 5, include=[0, 1]))
