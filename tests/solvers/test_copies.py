"""Copies of an item neither block a proof nor make a false one."""

import numpy as np
import pytest

import mdpkit
from mdpkit import Distinct, Problem
from mdpkit.solvers import MILP, BranchAndBound, MILPCuts
from mdpkit.solvers.maxsum.exact import best_first, incumbents, race, screening
from tests.enumeration import Enumeration
from tests.ugly_data import KINDS, problem_with_copies

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning", "error::RuntimeWarning")
COLD = BranchAndBound(warm_start=False)


def is_proved_truly(problem, solver, from_worst):
    return Enumeration(problem).checked_solve(solver, from_worst) != "feasible"


def eight_points(n):
    rng = np.random.default_rng(0)
    return rng.normal(size=(8, 3))[rng.integers(8, size=n)]


@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_native_proofs_agree_with_brute_force(objective, thorough, monkeypatch):
    proofs = []
    for seed in range(6000 if thorough else 5 * len(KINDS)):
        variant = seed // len(KINDS) % 5
        monkeypatch.setattr(screening.PARAMETERS, "few_points", 600 if variant in (0, 1) else 2)
        solver = "auto" if variant == 4 else COLD
        proofs.append(is_proved_truly(problem_with_copies(seed, objective), solver, variant % 2))
    assert np.mean(proofs) > 0.99


def test_the_semidefinite_search_agrees_with_brute_force(thorough, monkeypatch):
    monkeypatch.setattr(race, "Passes", best_first.BestFirst)
    monkeypatch.setattr(race.PARAMETERS, "least_head_start", np.inf)
    monkeypatch.setattr(incumbents, "submit_rounded", lambda *_: None)
    monkeypatch.setattr(best_first.PARAMETERS, "few_sets", 1)
    seeds = range(3000 if thorough else 2 * len(KINDS))
    assert (
        np.mean([is_proved_truly(problem_with_copies(seed), COLD, True) for seed in seeds]) > 0.99
    )


@pytest.mark.parametrize(
    ("objective", "solver"),
    [
        ("max-sum", MILPCuts(warm_start=False)),
        ("max-sum", MILPCuts(warm_start=False, extend=lambda model: None)),
        ("max-sum", MILP("glover", warm_start=False)),
        ("max-min", MILP("kuo", warm_start=False)),
        ("max-min", MILP("threshold", warm_start=False, extend=lambda model: None)),
    ],
)
def test_the_models_agree_with_brute_force(objective, solver, thorough):
    seeds = range(400) if thorough else range(0, len(KINDS), 4)
    problems = (problem_with_copies(seed, objective) for seed in seeds)
    assert np.mean([is_proved_truly(each, solver, each.n % 2) for each in problems]) > 0.9


def test_an_added_row_tells_copies_apart():
    solver = MILP("glover", warm_start=False, extend=lambda model: model.x[3].fix(0))
    result = mdpkit.solve(Problem.from_points([0, 4, 5, 9, 9], 2), solver)
    assert (result.status, result.selected.tolist()) == ("optimal", [0, 4])


def test_included_items_tell_copies_apart_when_a_solver_hands_its_problem_on():
    class HandingOn:
        def supports(self, problem):
            return True

        def solve(self, problem, run):
            run.submit(mdpkit.solve(problem, "bnb").selected)

    matrix = 9 * (1 - np.eye(7))
    matrix[0, 1:5] = matrix[1:5, 0] = 1
    problem = Problem.from_distances(matrix, 3, include=[0], objective="max-min")
    assert mdpkit.solve(problem, HandingOn()).selected.tolist() == [0, 5, 6]


@pytest.mark.parametrize(("m", "rules"), [(5, []), (1000, []), (6, [Distinct()])])
def test_a_few_distinct_points_among_many_are_proved_at_once(m, rules):
    problem = Problem.from_points(eight_points(20_000), m, constraints=rules)
    assert mdpkit.solve(problem, max_iterations=20_000).status == "optimal"


@pytest.mark.parametrize("solver", ["milp-cuts", "milp-glover"])
def test_a_model_does_not_branch_on_each_copy(solver):
    problem = Problem.from_points(eight_points(60), 5 if solver == "milp-glover" else 25)
    assert mdpkit.solve(problem, solver, max_iterations=300).status == "optimal"


def test_max_min_takes_every_distinct_point_before_it_repeats_one():
    points = np.repeat(np.arange(8), 50)
    result = mdpkit.solve(Problem.from_points(points, 10, objective="max-min"))
    assert (result.status, len(set(points[result.selected]))) == ("optimal", 8)


def test_no_time_to_look_for_copies_still_gives_a_set():
    points = np.tile(eight_points(20_000).astype(np.float32), 300)
    assert len(mdpkit.solve(Problem.from_points(points, 5), time_limit=0).selected) == 5
