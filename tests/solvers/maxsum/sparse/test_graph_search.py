"""The search on graphs, and which problems are taken for one."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import typeof
from scipy import sparse

import mdpkit
from mdpkit import Problem, Run
from mdpkit.mdplib import generate
from mdpkit.model.budget import Budget
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.solvers.engine.work import unpaused
from mdpkit.solvers.maxsum.sparse import exchanges, routing, search, solving
from mdpkit.solvers.maxsum.sparse.subgraph import Subgraph
from mdpkit.solvers.maxsum.sparse.walk import INSIDE
from tests.enumeration import Enumeration
from tests.graphs import WEIGHTS, communities, random_graph, rows_for, small_graph_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning", "error::RuntimeWarning")


def landscape_of(problem):
    first = np.arange(problem.m)
    graph = Subgraph.of(problem, NO_ITEMS, np.arange(problem.n), first)
    return search.Landscape.around(first, graph, np.zeros(len(graph.network.limits)))


@given(seed=st.integers(0, 10**6), weights=st.sampled_from(list(WEIGHTS)), m=st.integers(1, 60))
def test_a_walk_keeps_its_keys_its_heaps_and_its_slacks(seed, weights, m):
    rng = np.random.default_rng(seed)
    rows = rows_for(60, m, rng)[: seed % 4]
    problem = Problem.from_distances(random_graph(60, 5, weights, rng), m, constraints=rows)
    landscape = landscape_of(problem)
    walks = []
    with pytest.MonkeyPatch.context() as patch:
        kernel = exchanges.search
        patch.setattr(exchanges, "search", lambda *given: walks.append(given[0]) or kernel(*given))
        unpaused(search.exchange(landscape, np.arange(seed % 61), 200, 1.0, seed))

    walk, graph = walks[0], landscape.graph
    is_inside = (walk.sides == INSIDE).astype(np.int64)
    assert walk.sizes.tolist() == [60 - m, m] == np.bincount(is_inside).tolist()
    assert (walk.keys + walk.charges == graph.scores + graph.weights @ is_inside).all()
    assert walk.slacks == pytest.approx(graph.network.limits - graph.rows.T @ is_inside, abs=1e-8)
    for side, sign in enumerate((1, -1)):
        heap = walk.heaps[side, : walk.sizes[side]]
        keys = sign * walk.keys[heap]
        assert (keys[1:] <= keys[np.arange(len(heap) - 1) // 2]).all()
        assert (walk.places[heap] == np.arange(len(heap))).all()


@pytest.mark.parametrize("constrained", [False, True])
def test_the_search_alone_finds_small_optima(constrained, monkeypatch):
    monkeypatch.setattr("mdpkit.solvers.maxsum.searches.MOST_MATRIX_POINTS", 0)
    misses = []
    for seed in range(60):
        problem = small_graph_problem(seed, constrained)
        if (truth := Enumeration(problem)).sets:
            result = mdpkit.solve(problem, "tabu", max_iterations=30_000)
            truth.check(result)
            misses.append(truth.shortfall(result.selected) > 1e-8 * abs(truth.values[0]))
    assert np.mean(misses) <= 0.05


def test_it_exchanges_a_community_that_no_swap_leads_away_from():
    matrix = np.zeros((40, 40))
    matrix[:12, :12], matrix[20:32, 20:32] = 1, 1.01
    np.fill_diagonal(matrix, 0)
    problem = Problem.from_distances(sparse.csr_array(matrix), 12)
    found, _ = unpaused(search.exchange(landscape_of(problem), np.arange(12), 20_000, 0.01, 0))
    assert found.tolist() == list(range(20, 32))


@pytest.mark.parametrize("threads", [1, 2])
def test_it_matches_the_search_on_the_matrix_and_repeats_itself(threads):
    graph = random_graph(1500, 8, "uniform", np.random.default_rng(0))
    problem = Problem.from_distances(graph, 60)
    first, second = (mdpkit.solve(problem, max_iterations=90_000, threads=threads) for _ in "12")
    assert (first.selected.tolist(), first.iterations) == (second.selected.tolist(), 90_000)
    assert first.objective >= 0.995 * mdpkit.solve(problem, "anneal").objective


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_dense_matrix_of_communities_gets_the_cuts_set(noise):
    rng = np.random.default_rng(0)
    graph = communities(1500, rng)
    best = mdpkit.solve(Problem.from_distances(graph, 80), max_iterations=10**5)
    on_pairs = np.triu(noise * rng.random(graph.shape), 1)
    problem = Problem.from_distances(graph.toarray() + on_pairs + on_pairs.T, 80)
    result = mdpkit.solve(problem, max_iterations=1000)
    assert best.status == "optimal" and (result.status == "optimal") == (noise == 0)
    assert 0.999 * problem.objective(best.selected) <= result.objective
    assert problem.objective(best.selected) <= result.bound * (1 + 1e-12) <= 1.05 * result.objective


@pytest.mark.parametrize("family", ["som", "gkd", "mdg-a", "mdg-b"])
def test_an_ordinary_matrix_is_not_taken_for_a_graph(family):
    problem = Problem.from_distances(generate(family, 300, 30).distances, 30)
    assert routing._as_graph(problem, Run(problem, Budget())) == (None, None)


@pytest.mark.parametrize("solver", ["auto", "bnb", "tabu"])
def test_a_large_graph_is_never_made_dense(solver):
    rng = np.random.default_rng(0)
    rows = rows_for(50_000, 90, rng)[:2]
    problem = Problem.from_distances(communities(50_000, rng), 90, include=[7], constraints=rows)
    mdpkit.solve(problem, solver, max_iterations=10)
    tracemalloc.start()
    result = mdpkit.solve(problem, solver, max_iterations=10)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2e8
    assert result.objective > 0 and (solver == "tabu" or result.gap < 0.2)


def test_the_rehearsal_calls_the_search_as_a_solve_does(monkeypatch):
    kernel, calls = exchanges.search, []

    def watched(*arguments):
        calls.append(tuple(map(typeof, arguments)))
        return kernel(*arguments)

    monkeypatch.setattr(exchanges, "search", watched)
    solving._rehearse_search()
    graph = random_graph(1500, 8, "ones", np.random.default_rng(0))
    mdpkit.solve(Problem.from_distances(graph, 60), max_iterations=20_000)
    assert len(calls) > 2 and len(set(calls)) == 1


def test_without_any_time_auto_still_matches_the_highest_degrees():
    graph = random_graph(20_000, 8, "uniform", np.random.default_rng(0))
    problem = Problem.from_distances(graph, 10_000)
    by_degree = problem.objective(np.argsort(graph.sum(axis=1))[10_000:])
    assert mdpkit.solve(problem, time_limit=0).objective >= by_degree
