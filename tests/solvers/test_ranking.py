"""`best_sets` lists what brute force lists."""

import pytest

import mdpkit
from mdpkit.mdplib import generate
from tests.enumeration import Enumerating, Enumeration
from tests.ugly_data import ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")


@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_against_brute_force(objective, constrained, thorough):
    for seed in range(500 if thorough else 28):
        problem = ugly_problem(seed, objective, constrained, largest=7)
        oracle = Enumeration(problem)
        if not oracle.sets:
            continue
        results = mdpkit.best_sets(problem, 5, Enumerating(), max_iterations=1)
        sets = {tuple(result.selected.tolist()) for result in results}
        assert len(sets) == len(results)
        assert sets <= set(oracle.sets)
        rounding = 1e-14 * abs(problem.distances).max()  # A set's huge terms may cancel.
        expected = pytest.approx(oracle.values[:5], rel=1e-12, abs=rounding)
        assert [result.objective for result in results] == expected, problem
        assert {result.status for result in results} == {"optimal"}, problem


def test_the_default_solver_proves_each_place():
    problem = mdpkit.Problem.from_distances(
        generate("mdg-b", 12, 2).distances, 5, include=[3], exclude=[4]
    )
    results = mdpkit.best_sets(problem, 6, max_iterations=100_000)
    assert [tuple(result.selected) for result in results] == Enumeration(problem).sets[:6]
    assert {result.status for result in results} == {"optimal"}


def test_a_heuristic_claims_nothing():
    results = mdpkit.best_sets(generate("som", 30, 6), 3, "greedy")
    assert [(result.status, result.bound) for result in results] == [("feasible", None)] * 3


def test_no_time_still_gives_the_sets():
    results = mdpkit.best_sets(generate("som", 60, 20), 4, time_limit=0)
    assert len({tuple(result.selected) for result in results}) == 4
    assert {result.status for result in results} == {"feasible"}
