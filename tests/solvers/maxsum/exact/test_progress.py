"""What proofs achieve within counted work, and what they record."""

import numpy as np
import pytest

import mdpkit
from mdpkit import Problem, Quota, Separation, Total
from mdpkit.mdplib import generate
from mdpkit.solvers import BranchAndBound
from mdpkit.solvers.maxsum.exact import best_first, race

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")
COLD = BranchAndBound(warm_start=False)


def sites(n, m):
    rng = np.random.default_rng(0)
    rules = [
        Quota(rng.integers(0, 3, n), at_least=2),
        Total(rng.uniform(10, 100, n), at_most=35 * m),
        Separation(0.15),
    ]
    return Problem.from_points(rng.random((n, 2)), m, constraints=rules)


@pytest.mark.parametrize("threads", [1, 2])
def test_the_two_trees_agree_past_brute_force(threads, monkeypatch):
    problem = generate("som", 44, 13, seed=threads)
    monkeypatch.setattr(race.PARAMETERS, "least_head_start", np.inf)
    cheap = mdpkit.solve(problem, COLD, 600)
    monkeypatch.undo()
    monkeypatch.setattr(race, "Passes", best_first.BestFirst)
    strong = mdpkit.solve(problem, COLD, 600, threads=threads)
    assert (cheap.status, cheap.objective) == (strong.status, strong.objective)
    assert strong.status == "optimal"
    assert strong.nodes < cheap.nodes / 10


def test_the_race_favours_the_semidefinite_bound_on_random_distances():
    result = mdpkit.solve(generate("som", 70, 21), COLD, max_iterations=100_000)
    assert result.status == "optimal"


def test_the_race_waits_for_an_estimate_from_the_search_with_the_lower_bound():
    result = mdpkit.solve(generate("som", 120, 12), "bnb", max_iterations=400_000)
    assert result.status == "optimal"


def test_a_cold_search_improves_its_incumbent():
    problem = generate("som", 150, 45)
    result = mdpkit.solve(problem, COLD, max_iterations=6000)
    assert result.objective > 0.99 * mdpkit.solve(problem, "tabu", max_iterations=5000).objective


@pytest.mark.parametrize("solver", [COLD, "bnb", "auto"])
def test_the_start_the_root_and_the_nodes_are_recorded(solver):
    result = mdpkit.solve(generate("som", 30, 9), solver, max_iterations=10**6)
    assert (result.status, result.bound_source) == ("optimal", "solver")
    assert result.root_bound > result.objective
    assert result.nodes > 0
    assert (result.start and result.start.method) == ("tabu" if solver == "bnb" else None)


@pytest.mark.parametrize("solver", ["bnb", "auto"])
def test_a_proof_at_the_root_has_no_nodes(solver):
    result = mdpkit.solve(Problem.from_points(np.arange(1000.0), 4), solver)
    assert (result.nodes, result.root_bound) == (0, result.objective)


def test_sites_under_all_rules_are_proved_in_few_nodes():
    problem = sites(500, 12)
    results = [mdpkit.solve(problem, solver, max_iterations=20_000) for solver in (COLD, "bnb")]
    assert {(result.status, *result.selected) for result in results} == {
        ("optimal", *results[0].selected)
    }


def test_rules_agree_with_highs_past_brute_force():
    problem = sites(26, 7)
    theirs = mdpkit.solve(problem, "milp-star:warm_start=false", 600)
    assert theirs.status == "optimal"
    assert mdpkit.solve(problem, COLD).selected.tolist() == theirs.selected.tolist()


def test_quotas_on_many_points_get_a_close_bound_without_a_tree():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(20_000, 10))
    radii = np.linalg.norm(points, axis=1)
    shells = np.searchsorted(np.quantile(radii, [0.25, 0.5, 0.75]), radii)
    problem = Problem.from_points(points, 40, constraints=[Quota(shells, at_least=10)])
    result = mdpkit.solve(problem, "bnb", max_iterations=1)
    assert result.gap < 0.006


def test_copies_are_branched_on_by_their_number():
    points = np.random.default_rng(0).integers(0, 2, (500, 3)) * [1, 1.3, 1.7]
    assert (
        mdpkit.solve(Problem.from_points(points, 125), COLD, max_iterations=2000).status
        == "optimal"
    )


@pytest.mark.parametrize("solver", ["bnb", "auto"])
def test_a_set_at_the_largest_possible_distance_is_proved(solver):
    bits = np.random.default_rng(0).random((700, 128)) < 0.2
    bits[:12] = np.eye(12, 128, dtype=bool)
    result = mdpkit.solve(Problem.from_points(bits, 10, "jaccard"), solver, max_iterations=5000)
    assert (result.status, result.bound) == ("optimal", 45)
    assert max(point.bound or 0 for point in result.trace[2:]) <= 45
