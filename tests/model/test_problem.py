"""A Problem is validated once, and its objective matches the definition."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import mdpkit
from mdpkit import InputError, Problem
from mdpkit.model.problem import improvement
from mdpkit.model.restriction import without_decided_items
from tests.oracles import awkward_problem, exact_objective

RNG = np.random.default_rng(0)
SQUARE = squareform([1.0, 2, 3, 4, 5, 6])


def test_the_objective_counts_each_pair_once_and_adds_scores():
    problem = Problem.from_distances(SQUARE, 3, scores=[10, 20, 30, 40])
    assert problem.objective([3, 0, 1]) == (1 + 3 + 5) + (10 + 20 + 40)


@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "sqeuclidean",
        "manhattan",
        "cosine",
        "mahalanobis",
        "hamming",
        "jaccard",
        "chebyshev",
    ],
)
def test_metrics_equal_scipys(metric):
    points = RNG.integers(0, 2 if metric == "jaccard" else 4, (40, 6)) + 0.5 * (metric != "jaccard")
    expected = squareform(pdist(points, metric.replace("manhattan", "cityblock")))
    assert Problem.from_points(points, 3, metric).distances == pytest.approx(expected, abs=1e-12)


def test_mahalanobis_takes_a_pseudo_inverse():
    free = RNG.normal(size=(20, 2))
    padded = np.column_stack([free, free @ [1e6, 2e6], np.full(20, 0.1)])
    assert Problem.from_points(padded, 3, "mahalanobis").distances == pytest.approx(
        squareform(pdist(free, "mahalanobis"))
    )


def test_a_problem_is_cut_off_from_the_callers_arrays():
    matrix, scores = SQUARE.copy(), np.ones(4)
    problem = Problem.from_distances(matrix, 2, scores=scores)
    matrix[:], scores[:] = 0, 0
    assert problem.objective([2, 3]) == 8
    with pytest.raises(ValueError, match="read-only"):
        problem.distances[0, 1] = 9
    with pytest.raises(AttributeError):
        problem.m = 3


def test_asymmetry_from_rounding_is_accepted():
    matrix = SQUARE.copy()
    matrix[1, 0] += 2e-16
    assert (Problem.from_distances(matrix, 2).distances == SQUARE).all()


def test_a_dataframe_names_its_items_and_aligns_their_scores():
    frame = pd.DataFrame({"x": [0.0, 1, 5, 9]}, index=list("abcd"))
    scores = pd.Series({"c": 100, "a": 0, "b": 0, "d": 0})
    assert mdpkit.solve(Problem.from_points(frame, 2, include=["b"], scores=scores)).labels == [
        "b",
        "c",
    ]


def test_graphs_give_paths_or_edges():
    graph = nx.Graph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 0}), ("c", "d")])
    assert squareform(Problem.from_graph(graph, 2).distances).tolist() == [2, 2, 3, 0, 1, 1]
    assert squareform(Problem.from_graph(graph, 2, "edge").distances).tolist() == [2, 0, 0, 0, 0, 1]
    assert mdpkit.solve(Problem.from_graph(graph, 2)).labels == ["a", "d"]


@given(st.integers(0, 10_000), st.randoms(use_true_random=False))
def test_restricting_keeps_the_differences_between_sets(seed, random):
    problem = awkward_problem(seed)
    part = without_decided_items(problem)
    old, new = (np.sort(random.sample(range(part.problem.n), part.problem.m)) for _ in "ab")
    expected = exact_objective(problem, part.lift(new)) - exact_objective(problem, part.lift(old))
    size = np.abs(problem.distances).max() + np.abs(problem.scores).max()
    assert improvement(part.problem, old, new) == pytest.approx(expected, abs=1e-12 * size)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Problem.from_distances([[0, 1], [2, 0]], 1), "asymmetric: row 0, column 1"),
        (lambda: Problem.from_distances([[1, 0], [0, 1]], 1), "to itself"),
        (lambda: Problem.from_distances([1, np.nan, 2], 1), "row 0, column 2 is nan"),
        (lambda: Problem.from_distances([1, 2], 1), "pairs of any n"),
        (lambda: Problem.from_distances(np.zeros((3, 2)), 1), "from_points"),
        (lambda: Problem.from_distances(np.broadcast_to(0.0, (30_001, 30_001)), 1), "30,000"),
        (lambda: Problem.from_distances(SQUARE, 5), "only 4 items"),
        (lambda: Problem.from_distances(SQUARE, 2.5), "whole number"),
        (lambda: Problem.from_distances(SQUARE, 2, scores=[1]), "each of 4"),
        (lambda: Problem.from_distances(SQUARE, 2, include=[4]), "0 to 3"),
        (lambda: Problem.from_distances(SQUARE, 2, include=[True, False]), "positions"),
        (lambda: Problem.from_distances(SQUARE, 2, include=[1], exclude=[1]), "both"),
        (lambda: Problem.from_distances(SQUARE, 1, include=[0, 1]), "2 items are included"),
        (lambda: Problem.from_distances(SQUARE, 4, exclude=[0]), "not excluded"),
        (lambda: Problem.from_points([[0, 1], [np.inf, 1]], 1), "row 1, column 0"),
        (lambda: Problem.from_points([[1, 1], [0, 0]], 1, "cosine"), "row 1 is all zeros"),
        (lambda: Problem.from_points([[1, 1], [0, 2]], 1, "jaccard"), "row 1"),
        (lambda: Problem.from_points([[1], [2]], 1, "nearness"), "choose from euclidean"),
        (
            lambda: Problem.from_points(pd.DataFrame({"x": [1], "kind": ["red"]}), 1),
            "'kind' is 'red'",
        ),
        (lambda: Problem.from_points(sparse.eye(3), 1, "mahalanobis"), "sparse"),
        (lambda: Problem.from_graph(nx.empty_graph(2), 1), "disconnected"),
        (lambda: Problem.from_graph(nx.DiGraph([(0, 1)]), 1), "directed"),
        (lambda: Problem.from_graph(nx.Graph([(0, 1, {"weight": -1})]), 1), r"edge \(0, 1\)"),
        (lambda: Problem.from_distances(SQUARE, 2).objective([1, 1]), "twice"),
    ],
)
def test_bad_input_names_its_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_importing_loads_nothing_heavy():
    code = "import sys, mdpkit.cli; mdpkit.Problem; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "pyomo", "sklearn", "faiss", "pandas", "matplotlib", "scipy"} & set(loaded)
