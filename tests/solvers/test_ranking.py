"""`best_sets` lists what brute force lists."""

from itertools import chain, repeat
from types import SimpleNamespace

import numpy as np
import pytest

import mdpkit
from mdpkit._support import clock
from mdpkit.mdplib import generate
from tests.enumeration import Enumerating, Enumeration
from tests.ugly_data import problem_with_copies, ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")


def check_list(results, oracle, count, last_digits=0):
    problem = oracle.problem
    sets = [tuple(result.selected.tolist()) for result in results]
    assert len(set(sets)) == len(sets)
    values = [oracle.values[oracle.sets.index(selected)] for selected in sets]
    assert len(values) == len(oracle.values[:count])
    for result, value, expected in zip(results, values, oracle.values, strict=False):
        assert abs(value - expected) <= result.tolerance + last_digits * np.spacing(abs(value)), (
            problem
        )
        assert result.objective == result.bound == problem.objective(result.selected), problem
        assert (result.status, result.stop_reason) == ("optimal", "proof"), problem


class Slow(Enumerating):
    """Moves the clock on by what a solve would take, or by as much of that as it may have."""

    def __init__(self, monkeypatch, seconds_needed):
        self.now = 0.0
        self.seconds_needed = iter(seconds_needed)
        monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: self.now))

    def solve(self, problem, run):
        needed = next(self.seconds_needed)
        if needed < run.seconds_left:
            super().solve(problem, run)
        else:
            run.submit(range(problem.m))
        self.now += min(needed, run.seconds_left + 1e-6)


@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_against_brute_force(objective, constrained, thorough):
    for seed in range(500 if thorough else 28):
        problem = ugly_problem(seed, objective, constrained, largest=7)
        oracle = Enumeration(problem)
        if not oracle.sets:
            continue
        results = mdpkit.best_sets(problem, 5, Enumerating(), max_iterations=1)
        check_list(results, oracle, 5)


def test_ties_in_the_last_digit_are_proved():
    for n, m in [(7, 3), (9, 4), (11, 3), (12, 5)]:
        angles = np.arange(n) * 2 * np.pi / n
        problem = mdpkit.Problem.from_points(np.c_[np.cos(angles), np.sin(angles)], m)
        results = mdpkit.best_sets(problem, n + 2, Enumerating(), max_iterations=1)
        check_list(results, Enumeration(problem), n + 2, last_digits=2)


@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_sets_that_differ_only_in_copies_are_all_listed(objective, thorough):
    for seed in range(1000 if thorough else 7):
        oracle = Enumeration(problem := problem_with_copies(seed, objective, largest=8))
        if oracle.sets:
            check_list(mdpkit.best_sets(problem, 6, "bnb", max_iterations=10**6), oracle, 6)


def test_the_default_solver_proves_each_place():
    problem = mdpkit.Problem.from_distances(
        generate("mdg-b", 12, 2).distances, 5, include=[3], exclude=[4]
    )
    results = mdpkit.best_sets(problem, 6, max_iterations=100_000)
    assert [tuple(result.selected) for result in results] == Enumeration(problem).sets[:6]
    assert {result.status for result in results} == {"optimal"}


def test_a_heuristic_claims_nothing():
    results = mdpkit.best_sets(generate("som", 30, 6), 3, "greedy")
    claims = [(result.status, result.bound, result.stop_reason) for result in results]
    assert claims == [("feasible", None, "finished")] * 3


def test_no_time_still_gives_the_sets():
    results = mdpkit.best_sets(generate("som", 60, 20), 4, time_limit=0)
    assert len({tuple(result.selected) for result in results}) == 4
    assert {result.status for result in results} == {"feasible"}


def test_a_long_list_ends_when_the_time_is_up():
    results = mdpkit.best_sets(generate("som", 60, 20), 500, time_limit=0)
    assert len(results) < 20
    assert {result.stop_reason for result in results} == {"time"}


def test_a_solve_that_its_share_cut_short_gets_the_time_that_is_left(monkeypatch):
    problem = generate("mdg-b", 9, 4)
    solver = Slow(monkeypatch, chain([0, 20, 20], repeat(0)))
    check_list(mdpkit.best_sets(problem, 6, solver, time_limit=60), Enumeration(problem), 6)
    assert 0 < solver.now < 60


def test_the_limit_that_was_met_is_named():
    results = mdpkit.best_sets(generate("som", 40, 10), 4, "tabu", max_iterations=20)
    assert {result.stop_reason for result in results} == {"iterations"}


def test_an_infeasible_problem_names_only_the_rules_in_conflict():
    rules = [mdpkit.Separation(6), mdpkit.Total(np.ones(12), at_most=9, name="weight")]
    with pytest.raises(mdpkit.InfeasibleError, match="separation") as error:
        mdpkit.best_sets(mdpkit.Problem.from_points(np.arange(12), 3, constraints=rules), 2)
    assert "weight" not in str(error.value)
