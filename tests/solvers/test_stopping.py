"""`gap`, `patience`, and when `auto` stops by itself. The clock here is a count of the steps."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import mdpkit
from mdpkit import InputError, Problem, Run
from mdpkit.benchmark import compare
from mdpkit.mdplib import generate
from mdpkit.model.budget import Budget, BudgetSpent
from mdpkit.solvers.engine import settling
from mdpkit.solvers.engine.work import Step, finish

LINE = Problem.from_points([0, 1, 2, 4, 8, 16], 2)


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    fake = SimpleNamespace(perf_counter=lambda: now.seconds)
    monkeypatch.setattr("mdpkit._support.clock.time", fake)
    return now


def improving_at(seconds, clock, moves=100):
    """Steps of a quarter of a second. At each of `seconds`, it finds a better set."""
    better = iter(range(1, LINE.n))
    while True:
        clock.seconds += 0.25
        yield Step(1, moves, np.array([0, next(better)]) if clock.seconds in seconds else None)


@pytest.mark.parametrize(
    ("seconds", "options", "ending"),
    [
        ([0.25], {}, ("patience", 2.25)),
        ([0.25, 1], {}, ("patience", 6)),
        ([0.25, 2], {}, ("time", 10)),
        ([0.25], {"in_reach": True}, ("time", 10)),
        ([0.25], {"moves": 1}, ("time", 10)),
        ([0.25], {"budget": Budget(time_limit=10)}, ("time", 10)),
        ([0.25], {"budget": Budget(target=99)}, ("time", 10)),
        ([0.25], {"budget": Budget(gap=0.1)}, ("time", 10)),
        ([0.25, 9, 17], {"budget": Budget(patience=12)}, ("patience", 29)),
        ([0.25, 9], {"budget": Budget(15, patience=12)}, ("time", 15)),
    ],
)
def test_when_a_search_stops(seconds, options, ending, clock):
    run = Run(LINE, options.get("budget", Budget()))
    work = improving_at(seconds, clock, options.get("moves", 100))
    with pytest.raises(BudgetSpent):
        finish(settling.until_settled(work, run, lambda: options.get("in_reach", False)), run)
    assert (run.stop_reason, run.seconds) == (ending[0], pytest.approx(ending[1], abs=0.25))


@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_auto_gives_up_a_hopeless_proof_and_waits_for_a_near_one(objective, monkeypatch):
    monkeypatch.setattr(settling, "PARAMETERS", settling.SettlingParameters(0, 0, 50))
    distances = generate("mdg-b", 600, 2).distances
    result = mdpkit.solve(Problem.from_distances(distances, 60, objective=objective))
    assert (result.status, result.stop_reason) == ("feasible", "patience")
    assert "give time_limit" in str(result)
    points = np.random.default_rng(0).random((2000, 2))
    assert mdpkit.solve(Problem.from_points(points, 6, objective=objective)).status == "optimal"


@pytest.mark.parametrize(
    ("solver", "objective"),
    [("auto", "max-sum"), ("auto", "max-min"), ("bnb", "max-sum"), ("bnb", "max-min")],
)
def test_the_gap_is_that_of_the_whole_problem(solver, objective):
    points = np.random.default_rng(0).random((400, 30))
    problem = Problem.from_points(points, 60, objective=objective, include=range(20))
    result = mdpkit.solve(problem, solver, time_limit=60, gap=0.3)
    assert (result.stop_reason, result.status) == ("gap", "feasible")
    assert 0 < result.gap <= 0.3


@pytest.mark.parametrize("solver", ["auto", "tabu", "obma", "anneal", "bnb", "milp-glover"])
def test_every_solver_heeds_the_patience(solver):
    result = mdpkit.solve(generate("som", 300, 60), solver, patience=0.1)
    assert result.stop_reason == "patience"
    assert result.seconds >= 0.1


def test_a_campaign_without_a_limit_gives_every_solver_ten_seconds(tmp_path):
    class LimitAsIterations:
        def solve(self, problem, run):
            run.submit([0, 1])
            run.count(run.budget.time_limit)

    runs = compare(LINE, LimitAsIterations(), tmp_path)
    assert runs["iterations"].tolist() == [10]


@pytest.mark.parametrize("name", ["gap", "patience"])
@pytest.mark.parametrize("value", [-1, float("nan"), "1%", True])
def test_bad_values_are_refused(name, value):
    with pytest.raises(InputError, match=name):
        mdpkit.solve(LINE, **{name: value})


def test_a_list_stops_once_all_its_sets_are_within_the_gap():
    results = mdpkit.best_sets(generate("mdg-b", 200, 20), 3, gap=0.5, time_limit=60)
    assert [(each.stop_reason, 0 < each.gap <= 0.5) for each in results] == [("gap", True)] * 3


@pytest.mark.parametrize("solver", ["greedy", "tabu", "obma", "anneal"])
def test_a_gap_is_refused_where_no_bound_will_come(solver):
    problem = generate("som", 30, 8)
    assert mdpkit.solve(problem, solver, max_iterations=10).bound is None
    with pytest.raises(mdpkit.InputError, match="gives no bound"):
        mdpkit.solve(problem, solver, gap=0.5)
    with pytest.raises(mdpkit.InputError, match="gives no bound"):
        mdpkit.best_sets(problem, 2, solver, gap=0.5)


def test_a_gap_stops_tabu_search_under_max_min():
    problem = mdpkit.Problem.from_points(generate("gkd", 200, 8).points, 8, objective="max-min")
    assert mdpkit.solve(problem, "tabu", gap=5).stop_reason == "gap"


class WithoutBound:
    def solve(self, problem, run):
        run.submit(range(problem.m))


@pytest.mark.parametrize("call", [mdpkit.solve, partial(mdpkit.best_sets, count=2)])
def test_a_gap_that_a_users_solver_cannot_heed_is_reported(call):
    with pytest.warns(UserWarning, match="the gap could not stop this solver") as caught:
        call(LINE, solver=WithoutBound(), gap=0.01)
    assert [warning.filename for warning in caught] == [__file__]
