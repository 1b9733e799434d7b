"""Sparse distances under the solvers that have no method of their own for them."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import squareform

import mdpkit
from mdpkit import (
    Distinct,
    InfeasibleError,
    InputError,
    Problem,
    Quota,
    Separation,
    Total,
    formulations,
)
from mdpkit.distances.edges import Edges
from mdpkit.formulations.catalogue import check_model
from mdpkit.solvers import MILP
from mdpkit.solvers.maxsum import constructions, start
from mdpkit.solvers.mip import maxsum
from tests.enumeration import Enumerating, Enumeration
from tests.formulations.test_lpfiles import by_highs
from tests.ugly_data import MATRIX_KINDS, random_constraints, ugly_matrix

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")
seeds = st.integers(0, 10**6)
LINEAR = (Quota.feature, Total.feature)
WHOLE = ("ties", "equal")  # Their sums are the same in any order.


def twins(seed, kinds=(*MATRIX_KINDS, "tiny", "huge"), largest=9, on_pairs=False, **options):
    """A problem on a graph, which may have no edge at all, and the same on its matrix."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(5, largest + 1))
    m = int(rng.integers(2, n - 1))
    pairs = squareform(ugly_matrix(rng.choice(kinds), n, rng))
    pairs *= rng.random(len(pairs)) < rng.choice([0, 0.2, 0.4, 0.4, 0.7, 1])
    pairs *= np.where(rng.random(len(pairs)) < rng.choice([0, 0, 0.4, 1]), -1, 1)
    matrix = squareform(pairs)
    if "objective" not in options and rng.random() < 0.5:
        unit = np.quantile(np.abs(pairs), 0.8, method="lower") or 1
        options["scores"] = rng.integers(-3, 4, n) * rng.choice([1, 1, 1, 1, 1, 2**30], n) * unit
    if rng.random() < 0.3:
        decided = rng.choice(n, 3, replace=False)
        options |= {"include": decided[: rng.integers(3)], "exclude": decided[2:]}
    if rng.random() < 0.5:
        rules = random_constraints(matrix, m, rng)
        options["constraints"] = [each for each in rules if on_pairs or each.feature in LINEAR]
    forms = (sparse.csr_array(matrix), matrix)
    return [Problem.from_distances(each, m, name=str(seed), **options) for each in forms]


def ring(n, m=4, **options):
    """A cycle with four heavy edges among the items 10 to 13, which are the best set."""
    weights = sparse.lil_array(sparse.eye_array(n, k=1) + sparse.eye_array(n, k=n - 1))
    weights[10, 12] = weights[10, 13] = weights[11, 13] = 2
    return Problem.from_distances(weights, m, **options)


def outcome(problem, solver, **limits):
    try:
        result = mdpkit.solve(problem, solver, **limits)
    except InfeasibleError as error:
        return str(error)
    return result.selected.tolist(), result.objective, result.status


@pytest.fixture
def no_matrix(monkeypatch):
    """Small graphs go the way of large ones, and none may be made dense."""
    monkeypatch.setattr(constructions, "_MOST_TABULATED_POINTS", 0)
    monkeypatch.setattr(maxsum, "_MOST_SEARCHED_VERTICES", 0)
    monkeypatch.setattr(Edges, "matrix", None)


@given(seeds, st.booleans())
def test_the_pairwise_model_agrees_with_brute_force(seed, from_worst):
    graph, _ = twins(seed)
    Enumeration(graph).checked_solve(f"milp-pairwise:warm_start={seed % 3 == 0}", from_worst)


def test_huge_values_buy_no_loose_proof_without_a_matrix(no_matrix, monkeypatch, thorough):
    formulation = maxsum.FORMULATIONS["pairwise"]._replace(most_items=0)
    monkeypatch.setitem(maxsum.FORMULATIONS, "pairwise", formulation)
    statuses = [
        Enumeration(twins(seed)[0]).checked_solve(
            f"milp-pairwise:warm_start={seed % 3 == 0}", from_worst=seed % 2
        )
        for seed in range(500 if thorough else 40)
    ]
    assert statuses.count("feasible") <= 0.1 * len(statuses)


@pytest.mark.parametrize("huge", [1e4, 1e8, -1e8, 1e12, -1e12])
def test_one_huge_edge_hides_no_light_ones_of_a_large_graph(huge, no_matrix):
    weights = sparse.lil_array(ring(600).oracle.edges() / 7)
    weights[300, 400] = weights[400, 300] = huge
    graph = Problem.from_distances(weights, 6)
    best = graph.objective([10, 11, 12, 13, *([300, 400] if huge > 0 else [14, 15])])
    result = mdpkit.solve(graph, "milp-pairwise:warm_start=false", max_iterations=3)
    assert result.bound >= best - 1e-15 * best
    assert result.status == "feasible" or result.objective == pytest.approx(best, rel=1e-15)


@pytest.mark.parametrize("solver", ["milp-glover", "milp-star", "milp-cuts", "quadratic"])
@settings(max_examples=10)
@given(seed=seeds)
def test_the_other_models_agree_with_brute_force(solver, seed):
    Enumeration(twins(seed)[0]).checked_solve(solver, from_worst=False)


@settings(max_examples=15)
@given(seeds)
def test_the_root_bound_is_that_of_the_matrix(seed):
    with suppress(InfeasibleError):
        graph, dense = (mdpkit.solve(each, "milp-pairwise") for each in twins(seed, WHOLE))
        assert dense.root_bound in (None, pytest.approx(graph.root_bound))


@settings(max_examples=25)
@given(seeds)
def test_added_rows_may_name_any_pair(seed):
    graph, dense = twins(seed, WHOLE)
    pairs = np.random.default_rng(seed).permutation(list(combinations(range(graph.n), 2)))
    wanted, barred, other = map(tuple, pairs[:3].tolist())

    def extend(model):
        model.some = pyo.Constraint(expr=model.y[wanted] + model.y[other] >= 1)
        model.y[barred].fix(0)

    def keeps(selected):
        held = set(combinations(selected, 2))
        return barred not in held and bool(held & {wanted, other})

    truth = Enumeration(dense)
    truth.sets = list(filter(keeps, truth.sets))
    truth.values = list(map(dense.objective, truth.sets))
    truth.problem = graph
    truth.checked_solve(MILP("pairwise", extend=extend), from_worst=False)


def test_y_is_on_the_edges_of_a_graph_and_on_all_pairs_of_a_matrix():
    graph = ring(20)
    edges = set(zip(*sparse.triu(graph.oracle.edges()).nonzero(), strict=True))
    assert set(formulations.pairwise(graph).y) == edges
    assert len(formulations.star(graph).y) == 190
    assert len(formulations.pairwise(Problem.from_distances(graph.distances, 4)).y) == 190

    seen = []
    mdpkit.solve(graph, MILP("pairwise", extend=lambda model: seen.extend(model.y)))
    assert set(seen) == edges
    with pytest.raises(InputError, match=r"y\[3, 2\] needs 0 <= i < j < 20"):
        mdpkit.solve(graph, MILP("pairwise", extend=lambda model: model.y[3, 2]))


@settings(max_examples=25)
@given(seed=seeds, suffix=st.sampled_from(["lp", "mps"]))
def test_an_export_has_the_optimum(tmp_path_factory, seed, suffix):
    graph, dense = twins(seed, WHOLE)
    if values := Enumeration(dense).values:
        path = tmp_path_factory.mktemp("graph") / f"model.{suffix}"
        factor = formulations.export(graph, path, "pairwise")
        assert by_highs(path) / factor == pytest.approx(values[0], rel=1e-4, abs=1e-5)


def test_the_pairwise_model_counts_edges_and_not_items(no_matrix, tmp_path):
    graph = ring(2100, exclude=[5], constraints=Quota(np.arange(2100) % 2, at_least=2))
    result = mdpkit.solve(graph, "milp-pairwise")
    assert (result.status, result.selected.tolist()) == ("optimal", [10, 11, 12, 13])
    assert result.start[:2] == ("peeling", 9)
    assert result.root_bound == pytest.approx(9, rel=1e-3)

    formulations.export(graph, path := tmp_path / "model.lp")
    assert by_highs(path) == pytest.approx(9)
    with pytest.raises(InputError, match=r"at most 125,000 edges, not 125,003; .*auto"):
        check_model("pairwise", ring(125_000))


@pytest.mark.parametrize("form", ["add", "drop"])
@pytest.mark.parametrize("swaps", [False, True])
def test_greedy_picks_what_it_picks_in_the_matrix(form, swaps, monkeypatch, thorough):
    monkeypatch.setattr(constructions, "_MOST_TABULATED_POINTS", 0)
    # After a dead end, a matrix has more constructions to fall back on.
    monkeypatch.setattr(start, "_constructions_under_rules", lambda problem: [start._added])
    monkeypatch.setattr(start, "_MOST_PRICINGS", 0)
    solver = f"greedy:form={form},swaps={swaps}"
    for seed in range(1000 if thorough else 80):
        graph, dense = twins(seed, WHOLE, largest=30)
        assert outcome(graph, solver) == outcome(dense, solver), seed


@given(seeds)
def test_the_first_pair_is_the_best(seed):
    graph, dense = twins(seed, largest=14)
    found, expected = map(constructions.farthest_pair, (graph, dense))
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("solver", ["greedy:swaps=true", "greedy:form=drop"])
def test_greedy_needs_no_matrix(solver, no_matrix):
    assert mdpkit.solve(ring(31_000), solver, time_limit=600).objective == 9


@pytest.mark.parametrize("solver", ["obma:moves=20", "anneal:sweeps=20"])
@settings(max_examples=15)
@given(seed=seeds)
def test_a_search_goes_as_it_does_on_the_matrix(solver, seed):
    graph, dense = twins(seed, WHOLE, largest=30)
    if not graph.constraints:
        limits = {"max_iterations": 200}
        assert outcome(graph, solver, **limits) == outcome(dense, solver, **limits)


@settings(max_examples=25)
@given(seeds)
def test_the_best_sets_are_those_of_brute_force(seed):
    graph, dense = twins(seed, WHOLE, largest=7)
    if values := Enumeration(dense).values:
        results = mdpkit.best_sets(graph, 4, Enumerating())
        assert [result.objective for result in results] == values[:4]


@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
@given(seed=seeds)
def test_what_turns_on_absent_pairs_gets_the_matrix(objective, seed):
    graph, dense = twins(seed, on_pairs=True, objective=objective)
    assert graph.oracle.is_sparse == (objective == "max-sum" and not graph.rules.has_conflicts)
    if not graph.oracle.is_sparse:
        assert graph.rules.separation == dense.rules.separation
        assert outcome(graph, "bnb") == outcome(dense, "bnb")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objective": "max-min"}, "the max-min objective"),
        ({"constraints": Separation(1)}, "a separation"),
        ({"constraints": [Distinct()]}, "distinct items"),
    ],
)
def test_what_turns_on_absent_pairs_is_refused_without_room_for_the_matrix(options, cause):
    with pytest.raises(InputError, match=f"30,001; a graph needs one for {cause}, since"):
        ring(30_001, **options)


class OnTheMatrix:
    def solve(self, problem, run):
        run.submit(np.argsort(problem.distances.sum(axis=0))[-problem.m :])


@pytest.mark.parametrize(
    "solver",
    ["obma", "anneal", "milp-glover", "milp-star", "milp-cuts", "quadratic", OnTheMatrix()],
)
def test_a_solver_that_needs_too_large_a_matrix_names_auto(solver):
    with pytest.raises(InputError, match="auto") as refusal:
        mdpkit.solve(ring(30_001), solver)
    assert "points" not in str(refusal.value)
