"""A false "optimal" is the worst bug: bounds are tested from bad incumbents, at every stop."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdpkit
from mdpkit import Problem
from mdpkit.mdplib import generate
from mdpkit.solvers import BranchAndBound
from mdpkit.solvers.maxsum.exact import root, screening
from tests.oracles import BruteForce, awkward_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")
COLD = BranchAndBound(warm_start=False)


def test_equals_brute_force_from_the_worst_set(thorough):
    for seed in range(5000 if thorough else 150):
        problem = awkward_problem(seed, largest=16)
        oracle = BruteForce(problem)
        result = mdpkit.solve(problem, COLD, initial=oracle.worst)
        assert result.status == "optimal", problem
        oracle.check(result)
        for nodes in (1, result.iterations // 2):
            oracle.check(mdpkit.solve(problem, COLD, max_iterations=nodes, initial=oracle.worst))


def test_the_paths_for_large_problems_equal_brute_force(thorough, monkeypatch):
    monkeypatch.setattr(screening.PARAMETERS, "few_points", 2)
    monkeypatch.setattr(root.PARAMETERS, "most_decomposed_items", 3)
    for seed in range(2000 if thorough else 66):
        problem = awkward_problem(seed, largest=16)
        oracle = BruteForce(problem)
        for solver in (COLD, "auto"):
            result = mdpkit.solve(problem, solver, initial=oracle.worst)
            assert result.status == "optimal", problem
            oracle.check(result)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("family", "model"), [("gkd", "milp-cuts"), ("som", "milp-star")])
def test_agrees_with_highs_past_brute_force(family, model, seed):
    problem = generate(family, *{"gkd": (90, 12), "som": (22, 6)}[family], seed=seed)
    ours = mdpkit.solve(problem, COLD)
    theirs = mdpkit.solve(problem, f"{model}:warm_start=false", time_limit=120)
    assert ours.status == theirs.status == "optimal"
    assert ours.objective == pytest.approx(theirs.objective, rel=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "mahalanobis"])
def test_points_without_a_matrix_agree_with_their_matrix(metric):
    rng = np.random.default_rng(1)
    points, scores = rng.normal(size=(1600, 3)) + 1e4, rng.random(1600)
    free = mdpkit.solve(Problem.from_points(points, 8, metric, scores=scores), "bnb", 120)
    dense = mdpkit.solve(
        Problem.from_distances(pdist(points, metric), 8, scores=scores), "bnb", 120
    )
    assert free.status == dense.status == "optimal"
    assert free.selected.tolist() == dense.selected.tolist()


def test_a_quarter_of_many_points_on_a_line_are_its_two_ends():
    line = np.random.default_rng(0).permutation(8000) * 1.0
    result = mdpkit.solve(Problem.from_points(line, 2000), time_limit=120)
    assert result.status == "optimal"
    assert sorted(line[result.selected]) == [*range(1000), *range(7000, 8000)]


def test_a_huge_penalty_hides_no_small_difference():
    distances = generate("mdg-b", 14, 5).distances / 1000
    distances[0, 1] = distances[1, 0] = -1e7
    problem = Problem.from_distances(distances, 5)
    oracle = BruteForce(problem)
    assert (
        mdpkit.solve(problem, COLD, initial=oracle.worst).selected.tolist() == oracle.best.tolist()
    )


def test_unit_vectors_get_a_tight_bound_without_a_proof():
    points = np.random.default_rng(0).normal(size=(6000, 100))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    result = mdpkit.solve(Problem.from_points(points, 30), max_iterations=20_000)
    assert (result.status, result.stop_reason) == ("feasible", "iterations")
    assert 0 < result.gap < 0.01


@pytest.mark.parametrize(
    "solver", ["tabu", "obma", "anneal", "milp-glover", "milp-star", "quadratic"]
)
def test_too_many_points_name_the_solver_that_fits(solver):
    with pytest.raises(mdpkit.InputError, match="auto"):
        mdpkit.solve(generate("gkd", 30_001, 5, dimensions=2), solver)


def test_a_core_of_whole_numbers_does_not_round_away_a_small_gain(monkeypatch):
    monkeypatch.setattr(screening.PARAMETERS, "few_points", 3)
    problem = Problem.from_points([0, 1, 1, 0.999], 2)
    assert mdpkit.solve(problem, COLD, initial=[0, 3]).objective == 1


@pytest.mark.parametrize(
    "solver",
    [COLD, "auto", "tabu", "anneal", "milp-star:warm_start=false", "milp-cuts:warm_start=false"],
)
@pytest.mark.parametrize("size", [1e12, 3e17])
def test_huge_scores_hide_no_small_difference(solver, size):
    for seed in range(8):
        distances = generate("mdg-b", 14, 6, seed=seed).distances / 1000
        oracle = BruteForce(Problem.from_distances(distances, 6, include=[1], exclude=[0]))
        problem = Problem.from_distances(distances, 6, scores=[-size, 1e9] + [0] * 12)
        result = mdpkit.solve(problem, solver, max_iterations=5000, initial=[0, 2, 3, 4, 5, 6])
        assert result.selected.tolist() == oracle.best.tolist()


def test_leaving_a_huge_penalty_behind_costs_the_screening_no_digits():
    points, scores = np.random.default_rng(1).random((2000, 5)), np.zeros(2000)
    scores[0] = -3e17
    penalised = mdpkit.solve(
        Problem.from_points(points, 10, scores=scores), COLD, initial=range(10)
    )
    assert (
        penalised.labels == mdpkit.solve(Problem.from_points(points, 10, exclude=[0]), "bnb").labels
    )
