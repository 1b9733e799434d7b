"""`solve` holds any solver to the contract."""

import pytest

import mdpkit
from mdpkit import InputError, Problem, SolverError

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
