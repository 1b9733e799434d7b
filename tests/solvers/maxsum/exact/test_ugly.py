"""Proofs on ugly data and under random rules, against every set, from the worst incumbents."""

from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import mdpkit
from mdpkit import Distinct, Problem, Quota, Separation, Total
from mdpkit.model.spread import sample_positions
from mdpkit.solvers import BranchAndBound
from mdpkit.solvers.maxsum.exact import best_first, incumbents, narrowing, race, root, screening
from tests.enumeration import Enumeration
from tests.ugly_data import KINDS, ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning", "error::RuntimeWarning")
COLD = BranchAndBound(warm_start=False)


def check_against_every_set(problem, solver, stop_after):
    """Returns the status."""
    truth = Enumeration(problem)
    status = truth.checked_solve(solver, from_worst=True)
    if truth.sets:
        # With constraints and no start, the search begins without an incumbent.
        with suppress(mdpkit.NoSolutionError):
            start = None if problem.constraints else truth.sets[-1]
            truth.check(mdpkit.solve(problem, solver, max_iterations=stop_after, initial=start))
    return status


@pytest.mark.parametrize("constrained", [False, True])
def test_no_claim_is_false(constrained, thorough, monkeypatch):
    statuses = []
    for seed in range(20_000 if thorough else 12 * len(KINDS)):
        variant = seed // len(KINDS) % 6
        takes_large_paths = variant in (1, 4)
        monkeypatch.setattr(screening.PARAMETERS, "few_points", 2 if takes_large_paths else 600)
        monkeypatch.setattr(root.PARAMETERS, "most_decomposed_items", 3 if variant == 1 else 1500)
        solver = {4: BranchAndBound(), 5: "auto"}.get(variant, COLD)
        problem = ugly_problem(seed, constrained=constrained)
        statuses.append(check_against_every_set(problem, solver, 1000 if variant % 2 else 1))
    assert statuses.count("feasible") < 0.002 * len(statuses)
    assert ("infeasible" in statuses) == constrained


def test_a_penalty_among_the_candidates_for_the_last_item_does_not_lower_the_bound():
    problem = ugly_problem(3494, constrained=True)  # Its quotas force two of its three items.
    assert problem.distances.min() == -1e9
    assert check_against_every_set(problem, COLD, 1000) == "optimal"


def test_the_semidefinite_search_alone_makes_no_false_claim(thorough, monkeypatch):
    def only_semidefinite(root, search):
        searches.append(best_first.BestFirst(root, search))
        return searches[-1]

    searches = []
    monkeypatch.setattr(race, "Passes", only_semidefinite)
    monkeypatch.setattr(race.PARAMETERS, "least_head_start", np.inf)
    monkeypatch.setattr(incumbents, "submit_rounded", lambda *_: None)
    monkeypatch.setattr(best_first.PARAMETERS, "few_sets", 1)
    count = 5000 if thorough else 4 * len(KINDS)
    for seed in range(count):
        monkeypatch.setattr(best_first.PARAMETERS, "most_bytes", 1 if seed % 3 == 0 else 1e9)
        check_against_every_set(ugly_problem(seed, constrained=seed % 5 == 0), COLD, 1 + seed % 4)
    assert len(searches) > count


@pytest.mark.parametrize("solver", [COLD, "bnb", "auto"])
@pytest.mark.parametrize("huge", [-1e9, -1e12, -1e17, 1e9, 1e12])
def test_a_huge_pair_leaves_the_proof_exact(solver, huge):
    for seed in range(3):
        pairs = np.random.default_rng(seed).random(66)
        pairs[0] = huge
        problem = Problem.from_distances(squareform(pairs), 4)
        truth = Enumeration(problem)
        result = mdpkit.solve(problem, solver, max_iterations=10_000, initial=truth.sets[-1])
        assert (result.status, tuple(result.selected)) == ("optimal", truth.sets[0])


def competing_rewards(n, m, reward):
    """Three pairs that share no item, of which a set of five can have two."""
    matrix = squareform(np.random.default_rng(0).random(n * (n - 1) // 2))
    matrix[[0, 2, 4], [1, 3, 5]] += reward
    return Problem.from_distances(np.maximum(matrix, matrix.T), m)


def test_a_few_sets_within_the_tolerance_are_compared_exactly():
    problem = competing_rewards(12, 5, 1e12)
    truth = Enumeration(problem)
    result = mdpkit.solve(problem, COLD, initial=truth.sets[1])
    assert (result.status, tuple(result.selected)) == ("optimal", truth.sets[0])


def test_the_status_is_withheld_where_many_sets_lie_within_the_tolerance(monkeypatch):
    monkeypatch.setattr(narrowing, "_MOST_SETS", 5)
    problem = competing_rewards(12, 5, 1e14)
    result = mdpkit.solve(problem, "bnb")
    assert (result.status, result.stop_reason) == ("feasible", "finished")
    assert Enumeration(problem).values[0] <= result.bound < result.objective * (1 + 1e-12)


@pytest.mark.parametrize("solver", [COLD, "auto"])
def test_scores_decide_between_equal_distances(solver):
    scores = [1e12 - 0.43, 1e12 - 0.39, -0.098, 1.767, 1e12 - 0.67]
    problem = Problem.from_distances(1 - np.eye(5), 2, scores=scores)
    result = mdpkit.solve(problem, solver, initial=[0, 4])
    assert (result.status, result.selected.tolist()) == ("optimal", [0, 1])


def test_a_total_that_misses_its_limit_by_a_hair_is_not_chosen():
    costs = [0.5, 0.5 + 1.0001e-9, 0.5, 0.1, 0.1]
    problem = Problem.from_points([0, 10, 9, 4, 5], 2, constraints=[Total(costs, at_most=1)])
    result = mdpkit.solve(problem, COLD)
    assert (result.status, result.selected.tolist()) == ("optimal", [0, 2])


@pytest.mark.parametrize("solver", [COLD, "bnb"])
def test_infeasibility_that_counting_misses_is_proved(solver):
    line = np.arange(24.0)
    for rule in (Separation(6), Total(2 * line, at_least=101, at_most=101)):
        with pytest.raises(mdpkit.InfeasibleError):
            mdpkit.solve(Problem.from_points(line, 5, constraints=[rule]), solver)


def test_copies_are_told_apart_by_their_rules():
    points = np.repeat([0.0, 1.0, 5.0], 4)
    rules = [Quota(np.arange(12) % 4, at_least={3: 3}), Distinct()]
    result = mdpkit.solve(Problem.from_points(points, 3, constraints=rules), COLD)
    assert (result.status, result.selected.tolist()) == ("optimal", [3, 7, 11])


@pytest.mark.parametrize("solver", [COLD, "bnb"])
def test_distances_lost_beside_a_penalty_do_not_pass_for_whole_numbers(solver):
    for seed in range(3):
        pairs = 1e-8 * np.random.default_rng(seed).random(66)
        pairs[0] = -1e9
        problem = Problem.from_distances(squareform(pairs), 4)
        truth = Enumeration(problem)
        result = mdpkit.solve(problem, solver, initial=truth.sets[-1])
        assert (result.status, tuple(result.selected)) == ("optimal", truth.sets[0])


@pytest.mark.parametrize("penalty", [-1e9, -1e18])
def test_scores_lost_beside_a_penalty_still_decide(penalty):
    scores = np.append(penalty, 1e-8 * np.array([9, 8, 7, 6, 5, 1, 2, 4, 3]))
    rules = [Quota(np.arange(10) // 5, at_least=1)]
    problem = Problem.from_distances(np.zeros((10, 10)), 3, scores=scores, constraints=rules)
    truth = Enumeration(problem)
    for start in (None, truth.sets[-1]):
        result = mdpkit.solve(problem, COLD, initial=start)
        assert (result.status, tuple(result.selected)) == ("optimal", truth.sets[0])


def test_rare_values_that_a_sample_misses_still_decide():
    unsampled = np.setdiff1d(np.arange(200), sample_positions(200))[:8]
    few = squareform(np.random.default_rng(0).random(28))
    few[0, 1] = few[1, 0] = 1e12
    matrix = np.zeros((200, 200))
    matrix[np.ix_(unsampled, unsampled)] = few
    best = unsampled[list(Enumeration(Problem.from_distances(few, 4)).sets[0])]
    result = mdpkit.solve(Problem.from_distances(matrix, 4), COLD, initial=[*unsampled[:2], 0, 199])
    assert (result.status, result.selected.tolist()) == ("optimal", best.tolist())


def test_rare_points_that_a_sample_misses_still_decide():
    points = np.zeros((700, 2))
    points[1:5] = [[1e12, 0], [-1, 0], [-2, 0], [-3, 0]]
    result = mdpkit.solve(Problem.from_points(points, 2), COLD, initial=[1, 2])
    assert result.selected.tolist() == [1, 4]


def problem_of_another_metric(seed):
    """The metrics and storage types that claim to be of negative type, on close and equal rows."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(7, 12))
    centres = rng.normal(size=(int(rng.integers(1, n)), 20))
    rows = centres[rng.integers(len(centres), size=n)]
    rows += 10.0 ** -rng.integers(0, 8) * rng.normal(size=rows.shape)
    counts = rng.integers(0, 3, (n, 6))
    data, metric = [
        (rows, "cosine"),
        (rows.astype(np.float32), "cosine"),
        (rows.astype(np.float32) + 100, "euclidean"),
        (rows.astype(np.float16), "sqeuclidean"),
        (sparse.csr_array(rows * (rows > -1)), "cosine"),
        (sparse.csr_array(rows * (rows > -1)), "euclidean"),
        (np.tanh(rows[:, :2]) * [89, 179], "haversine"),
        (rows[:, :3], "gower"),
        (counts > 0, "jaccard"),
        (counts, "hamming"),
        (counts, "tanimoto"),
    ][seed % 11]
    return Problem.from_points(data, int(rng.integers(2, n - 1)), metric, name=f"{metric}-{seed}")


def test_no_claim_is_false_under_other_metrics(thorough, monkeypatch):
    for seed in range(2200 if thorough else 22):
        monkeypatch.setattr(screening.PARAMETERS, "few_points", 600 if seed % 2 else 2)
        check_against_every_set(problem_of_another_metric(seed), COLD, 1)


@pytest.mark.parametrize("solver", [COLD, "auto", "milp-star:warm_start=false"])
def test_scores_decide_between_huge_pairs_that_hide_their_digits(solver):
    for seed in range(8):  # In many orders, as a solver may break the tie by position.
        order = np.random.default_rng(seed).permutation(6)
        matrix = np.zeros((6, 6))
        matrix[order[[0, 2]], order[[1, 3]]] = 1e20
        problem = Problem.from_distances(matrix + matrix.T, 2, scores=np.argsort(order) + 1)
        result = mdpkit.solve(problem, solver, max_iterations=1000, initial=order[:2])
        assert (result.status, set(result.selected)) == ("optimal", set(order[2:4]))
