"""`solve` holds any solver to the contract."""

import signal
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import mdpkit
from mdpkit import InputError, Problem, SolverError
from mdpkit.solvers import preparing

PROBLEM = Problem.from_points([0, 1, 2, 4, 8, 16], 3, include=[2], exclude=[5])


class Scripted:
    def __init__(self, script):
        self.solve = script


def test_a_solver_sees_only_what_is_left_to_decide():
    def script(problem, run):
        assert (problem.n, problem.m) == (4, 2)
        assert run.submit([1, 2])
        assert run.submit([0, 3])
        assert not run.submit([0, 1])
        run.submit_bound(run.objective + 4)
        run.count(7)

    result = mdpkit.solve(PROBLEM, Scripted(script))
    assert (result.selected.tolist(), result.objective, result.bound, result.gap) == (
        [0, 2, 4],
        16,
        20,
        0.25,
    )
    assert (result.status, result.stop_reason, result.iterations) == ("feasible", "finished", 7)
    assert [point[1:] for point in result.trace] == [(6, None), (16, None), (16, 20)]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (lambda problem, run: None, "gave no set"),
        (lambda problem, run: run.submit([0]), "has 1 items"),
        (lambda problem, run: run.submit([1, 1]), "twice"),
        (lambda problem, run: (run.submit([0, 3]), run.submit_bound(run.objective - 1)), "below"),
    ],
)
def test_a_broken_solver_is_caught(script, message):
    with pytest.raises(SolverError, match=message):
        mdpkit.solve(PROBLEM, Scripted(script))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"solver": "obama"}, "choose from auto"),
        ({"solver": "obma:size=3"}, "it takes population"),
        ({"solver": "obma:population=1"}, "at least 2"),
        ({"solver": "nowhere.Solver"}, "cannot import"),
        ({"solver": object()}, r"solve\(problem, run\)"),
        ({"time_limit": -1}, "time limit"),
        ({"time_limit": float("nan")}, "time limit"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
        ({"initial": [0, 1, 3]}, "lacks item 2"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        mdpkit.solve(PROBLEM, **arguments)


def test_a_solver_finds_the_users_positions_and_labels():
    frame = pd.DataFrame({"x": [0.0, 1, 2, 4, 8]}, index=list("abcde"))

    def script(problem, run):
        assert problem.positions.tolist() == [1, 3, 4]
        assert problem.labels == ("b", "d", "e")
        assert problem.points.tolist() == [[1], [4], [8]]
        run.submit([0, 2])

    problem = Problem.from_points(frame, 3, include=["c"], exclude=["a"])
    assert mdpkit.solve(problem, Scripted(script)).labels == ["b", "c", "e"]


def test_what_a_solver_records_is_in_the_users_values():
    def script(problem, run):
        run.submit([1, 2])
        run.note_start("guess")
        run.submit_root_bound(run.objective + 30)
        run.submit([0, 3])
        run.count_nodes(5)
        run.submit_bound(run.objective, source="fallback")

    result = mdpkit.solve(PROBLEM, Scripted(script))
    assert result.start[:2] == ("guess", 6)
    assert (result.root_bound, result.nodes, result.bound_source) == (36, 5, "fallback")
    assert result.start.seconds <= result.time_to_best <= result.time_to_proof <= result.seconds


@pytest.mark.parametrize("interrupted", [False, True])
def test_applying_include_obeys_the_limit_and_ctrl_c(interrupted, monkeypatch):
    problem = Problem.from_points(np.random.default_rng(0).random((9000, 2)), 12, include=range(9))
    checks = []
    real_check = preparing.SetUpLimit.check

    def check(deadline):
        checks.append(deadline)
        if interrupted:
            raise KeyboardInterrupt
        real_check(deadline)

    monkeypatch.setattr("mdpkit.distances.points.STEPS_PER_BLOCK", 4000)  # Hundreds of blocks.
    monkeypatch.setattr(preparing.SetUpLimit, "check", check)
    try:
        result = mdpkit.solve(problem, time_limit=0)
    except KeyboardInterrupt as interrupt:
        result = interrupt.result
    assert len(checks) <= 5
    assert result.stop_reason == ("interrupt" if interrupted else "time")
    assert problem.is_feasible(result.selected)
    assert result.objective == problem.objective(result.selected)


def test_the_final_scoring_is_on_the_clock(monkeypatch):
    now = [0.0]
    real_objective = Problem.objective

    def slow_objective(problem, selected):
        now[0] += problem is PROBLEM
        return real_objective(problem, selected)

    monkeypatch.setattr("mdpkit._support.clock.time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr(Problem, "objective", slow_objective)
    assert mdpkit.solve(PROBLEM, Scripted(lambda problem, run: run.submit([0, 1]))).seconds == 1


def test_a_limit_before_any_feasible_set_is_not_infeasibility():
    solver = Scripted(lambda problem, run: run.check())
    solver.supports = lambda problem: True
    problem = Problem.from_points([0, 9, 9.5, 10], 2, constraints=[mdpkit.Separation(5)])
    with pytest.raises(mdpkit.NoSolutionError, match="a separation of 5"):
        mdpkit.solve(problem, solver, time_limit=0)


def test_a_solver_without_supports_is_refused_what_it_would_ignore():
    problem = Problem.from_points([0, 1, 2], 2, objective="max-min")
    with pytest.raises(InputError, match=r"Scripted cannot take .* max-min objective; use auto"):
        mdpkit.solve(problem, Scripted(lambda problem, run: None))


def test_repeated_rows_get_a_warning():
    points = [0, 0, 5, 9, 9]
    matrix = Problem.from_points(points, 4).distances
    for problem in (Problem.from_points(points, 4), Problem.from_distances(matrix, 4)):
        with pytest.warns(mdpkit.DataWarning, match="2 of the 4 chosen items repeat.*Distinct"):
            mdpkit.solve(problem, Scripted(lambda problem, run: run.submit([0, 1, 3, 4])))


def swallow_ctrl_c():
    """As Python does in a finaliser."""
    with suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def search_on(run):
    while not run.should_stop():
        run.count()


def fail_as_numba_does(run):
    raise SystemError


@pytest.mark.parametrize("afterwards", [search_on, fail_as_numba_does, lambda run: None])
def test_a_swallowed_ctrl_c_still_ends_the_solve(afterwards):
    def script(problem, run):
        run.submit([0, 1])
        swallow_ctrl_c()
        afterwards(run)

    with pytest.raises(KeyboardInterrupt) as caught:
        mdpkit.solve(PROBLEM, Scripted(script), max_iterations=1000)
    assert (caught.value.result.selected.tolist(), caught.value.result.iterations) == ([0, 1, 2], 0)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert mdpkit.solve(PROBLEM).status == "optimal"


def test_another_system_error_is_not_taken_for_ctrl_c():
    with pytest.raises(SystemError):
        mdpkit.solve(PROBLEM, Scripted(lambda problem, run: fail_as_numba_does(run)))


def test_a_programs_own_handler_of_ctrl_c_decides():
    def script(problem, run):
        signal.raise_signal(signal.SIGINT)
        run.submit([0, 1])

    calls = []
    default = signal.signal(signal.SIGINT, lambda *_: calls.append("handled"))
    try:
        assert mdpkit.solve(PROBLEM, Scripted(script)).stop_reason == "finished"
    finally:
        signal.signal(signal.SIGINT, default)
    assert calls == ["handled"]
