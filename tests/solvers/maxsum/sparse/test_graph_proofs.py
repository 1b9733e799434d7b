"""The cuts and their tree, against every set of small graphs and against HiGHS on larger ones."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, sparse

import mdpkit
from mdpkit import Problem, Quota, Total
from mdpkit.solvers import BranchAndBound
from mdpkit.solvers.maxsum.sparse import proof, routing
from tests.enumeration import Enumeration
from tests.graphs import WEIGHTS, communities, random_graph, rows_for, small_graph_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning", "error::RuntimeWarning")
COLD = BranchAndBound(warm_start=False)


@pytest.fixture
def without_matrix(monkeypatch):
    """Small problems would otherwise be proved on their matrix too."""
    monkeypatch.setattr(routing, "MOST_MATRIX_POINTS", 0)
    monkeypatch.setattr(routing, "_FIRST_PART", math.inf)
    monkeypatch.setattr(routing, "_FIRST_PASSES", math.inf)


def pairwise_optimum(problem, is_relaxed=False):
    edges = sparse.triu(problem.oracle.edges()).tocoo()
    x = sparse.eye_array(problem.n, problem.n + edges.nnz, format="csr")
    y = sparse.eye_array(edges.nnz, problem.n + edges.nnz, k=problem.n, format="csr")
    rows = [
        optimize.LinearConstraint(x.sum(axis=0), problem.m, problem.m),
        optimize.LinearConstraint(y - x[edges.row], ub=0),
        optimize.LinearConstraint(y - x[edges.col], ub=0),
        optimize.LinearConstraint(x[edges.row] + x[edges.col] - y, ub=1),
    ]
    if rules := problem.rules:
        rows.append(optimize.LinearConstraint(rules.matrix @ x, rules.lower, rules.upper))
    return -optimize.milp(
        -np.append(problem.scores, edges.data),
        constraints=rows,
        bounds=optimize.Bounds(0, 1),
        integrality=x.sum(axis=0) * (not is_relaxed),
        options={"mip_rel_gap": 0},
    ).fun


@pytest.mark.parametrize("constrained", [False, True])
def test_no_claim_is_false(constrained, thorough, without_matrix, monkeypatch):
    statuses = []
    for seed in range(10_000 if thorough else 15 * len(WEIGHTS)):
        variant = seed // len(WEIGHTS) % 5
        # Short steps pause the tree inside its nodes.
        monkeypatch.setattr(proof, "OPERATIONS_PER_STEP", 300 if variant == 1 else 10**6)
        solver = {3: BranchAndBound(), 4: "auto"}.get(variant, COLD)
        problem = small_graph_problem(seed, constrained)
        truth = Enumeration(problem)
        statuses.append(truth.checked_solve(solver, from_worst=True))
        if truth.sets:
            with suppress(mdpkit.NoSolutionError):
                truth.check(mdpkit.solve(problem, solver, max_iterations=2, initial=truth.sets[-1]))
    assert statuses.count("feasible") <= 0.005 * len(statuses)
    assert ("infeasible" in statuses) == constrained


@pytest.mark.parametrize("noise", [1e-9, 1e-3, 0.05])
def test_no_claim_is_false_under_noise(noise):
    rng = np.random.default_rng(0)
    for sign in (1, -1):
        on_pairs = np.triu(sign * noise * rng.random((70, 70)), 1)
        matrix = random_graph(70, 2, "signed", rng).toarray() + on_pairs + on_pairs.T
        problem = Problem.from_distances(matrix, 3)
        Enumeration(problem).check(mdpkit.solve(problem, "bnb"))


@pytest.mark.parametrize("seed", range(8))
def test_the_optimum_is_that_of_highs(seed, without_matrix):
    rng = np.random.default_rng(seed)
    graph = communities(150, rng)
    if seed % 2:
        graph = graph - 0.3 * random_graph(150, 1, "uniform", rng)
    constraints = rows_for(150, 30, rng)[: seed // 2]
    problem = Problem.from_distances(graph, 30, scores=rng.random(150), constraints=constraints)
    result = mdpkit.solve(problem, COLD, max_iterations=10**6)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(pairwise_optimum(problem), rel=1e-7)


@pytest.mark.parametrize(("weights", "factor"), [("uniform", 1.01), ("whole", 1.05)])
@pytest.mark.parametrize("m", [20, 200, 450])
def test_the_root_bound_is_near_the_pairwise_relaxation(m, weights, factor, without_matrix):
    problem = Problem.from_distances(random_graph(500, 6, weights, np.random.default_rng(0)), m)
    relaxed = pairwise_optimum(problem, is_relaxed=True)
    result = mdpkit.solve(problem, "bnb", max_iterations=1)
    # Fixing may take the root below the relaxation.
    assert result.objective <= result.root_bound <= factor * relaxed


def test_leaving_out_one_item_of_a_signed_graph_is_proved():
    graph = random_graph(20_000, 8, "signed", np.random.default_rng(0))
    result = mdpkit.solve(Problem.from_distances(graph, 19_999), max_iterations=10**5)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(graph.sum() / 2 - graph.sum(axis=1).min())


@pytest.mark.parametrize("weight", [1, 1 / 3])
def test_ties_between_many_communities_are_proved(weight):
    triangles = sparse.kron(sparse.eye_array(2000), weight * (1 - np.eye(3)))
    result = mdpkit.solve(Problem.from_distances(triangles, 99), max_iterations=10_000)
    assert (result.status, result.objective) == ("optimal", pytest.approx(99 * weight))


@pytest.mark.parametrize("penalty", [-1e15, -1e250])
def test_huge_penalties_hide_no_small_weight(penalty):
    rng = np.random.default_rng(0)
    graph = communities(420, rng)
    forbidden = random_graph(420, 1, "ones", rng)
    huge, ample = (Problem.from_distances(graph + each * forbidden, 40) for each in (penalty, -1e3))
    optimum = pytest.approx(pairwise_optimum(ample), rel=1e-7)
    for solver in ("auto", COLD):
        result = mdpkit.solve(huge, solver, max_iterations=10**5, initial=range(40))
        assert (result.status, result.objective) == ("optimal", optimum)


def test_decided_items_and_rules_on_a_large_graph():
    rng = np.random.default_rng(1)
    rules = [Quota(np.arange(420) % 3, at_most=21), Total(rng.random(420), at_most=27)]
    problem = Problem.from_distances(communities(420, rng), 60, constraints=rules)
    best = mdpkit.solve(problem, max_iterations=10**6)
    assert (best.status, best.objective) == ("optimal", pytest.approx(pairwise_optimum(problem)))

    left_out = np.setdiff1d(np.arange(420), best.selected)[:100]
    decided = replace(problem, include=best.selected[:9], exclude=left_out)
    assert mdpkit.solve(decided, max_iterations=10**6).objective == pytest.approx(best.objective)


def test_a_total_whose_values_span_all_of_floating_point(without_matrix):
    values = np.append(1e-250 * np.arange(8), [1e250, 2e250, 3e250])
    graph = random_graph(11, 5, "uniform", np.random.default_rng(0))
    problem = Problem.from_distances(graph, 5, constraints=[Total(values, at_most=2.5e250)])
    assert Enumeration(problem).checked_solve(COLD, from_worst=True) == "optimal"


def test_a_huge_score_that_cancels_a_huge_edge_hides_no_gain(without_matrix):
    problem = small_graph_problem(824, constrained=False)
    assert problem.scores.min() == problem.distances.min() == -1e18
    assert Enumeration(problem).checked_solve("bnb", from_worst=True) == "optimal"


@pytest.mark.parametrize("weight", [1e20, -1e20, 1e15])
def test_small_scores_decide_among_sets_whose_huge_edges_tie(weight, thorough, without_matrix):
    for seed in range(500 if thorough else 20):
        rng = np.random.default_rng(seed)
        graph = weight * random_graph(10, rng.uniform(0.5, 4), "ones", rng)
        problem = Problem.from_distances(graph, int(rng.integers(2, 9)), scores=rng.normal(size=10))
        truth = Enumeration(problem)
        result = mdpkit.solve(problem, COLD, max_iterations=10**6, initial=truth.sets[-1])
        assert result.status == "optimal"
        assert truth.shortfall(tuple(result.selected)) < 1e-9
