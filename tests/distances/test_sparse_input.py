"""scipy's sparse matrices and networkx's edges as distances, against their dense equivalents."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from mdpkit import InputError, Problem

FORMATS = ["coo", "csr", "csc", "lil", "dok", "bsr", "dia"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(1, 9),
    format=st.sampled_from(FORMATS),
    dtype=st.sampled_from([bool, np.int8, np.uint64, np.float32, float, np.longdouble]),
    kind=st.sampled_from([sparse.coo_array, sparse.coo_matrix]),
    part=st.sampled_from([np.triu, np.tril, np.array]),
)
def test_any_format_gives_the_dense_matrix(seed, n, format, dtype, kind, part):
    rng = np.random.default_rng(seed)
    low = 0 if np.dtype(dtype).kind == "u" else -100
    upper = np.triu(rng.uniform(low, 100, (n, n)) * (rng.random((n, n)) < 0.4), 1)
    dense = (upper + upper.T).astype(dtype)
    problem = Problem.from_distances(kind(part(dense)).asformat(format), 1)
    weights = problem.oracle.edges()
    assert problem.oracle.is_sparse and weights.has_canonical_format and weights.data.all()
    assert np.array_equal(problem.distances, dense.astype(float))


def test_repeats_add_up_and_the_given_matrix_is_left_alone():
    given = sparse.csr_array(([0.0, 1, 2, 0, 0], [2, 1, 1, 0, 0], [0, 4, 5, 5]), shape=(3, 3))
    problem = Problem.from_distances(given, 2)
    assert given.data.tolist() == [0, 1, 2, 0, 0] and given.indices.tolist() == [2, 1, 1, 0, 0]
    given.data[:] = 9
    assert problem.distances.tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_mended_as_in_a_dense_matrix(dtype):
    dense = np.array([[0, 1, 0], [1, 0, 2], [0, 2, 0]], dtype)
    dense[1, 0] = np.nextafter(dense[1, 0], dtype(2))
    dense[2, 0] = dense[1, 1] = np.finfo(dtype).eps
    mended = Problem.from_distances(sparse.csr_array(dense), 2).distances
    assert np.array_equal(mended, Problem.from_distances(dense, 2).distances)


@pytest.mark.parametrize(
    ("dense", "message"),
    [
        ([[0, 0, 0], [0, 0, 2], [0, 3, 0]], "row 1, column 2 is 2.0, but row 2, column 1 is 3.0"),
        ([[0, 1, 0], [0, 0, 0], [4, 0, 0]], "asymmetric: row 0, column 1"),
        ([[0, 1], [1, -5]], "item 1 to itself is -5.0"),
        ([[0, 0], [np.nan, 0]], "row 1, column 0 is nan, not finite"),
        ([[0, np.inf], [np.inf, 0]], "row 0, column 1 is inf"),
        ([[0, 1e300], [0, 0]], "not within"),
        ([[0, 1j], [1j, 0]], "real numbers"),
        ([[0, 1, 2]], "square"),
    ],
)
def test_refusals(dense, message):
    with pytest.raises(InputError, match=message):
        Problem.from_distances(sparse.coo_array(np.array(dense)), 1)


def test_large_graphs_need_no_matrix():
    n = 40_000
    path = sparse.diags_array(np.ones(n - 1), offsets=1)
    for problem in Problem.from_distances(path, 3), Problem.from_graph(nx.path_graph(n), 3, "edge"):
        assert problem.objective([0, n - 2, n - 1]) == 1
        with pytest.raises(InputError, match="limited to 30,000 items"):
            _ = problem.distances
    with pytest.raises(InputError, match="a graph of 1,000,000,000,000 items needs"):
        Problem.from_distances(sparse.coo_array((10**12, 10**12)), 2)


def test_a_graph_by_edge_is_its_adjacency_matrix_without_loops():
    graph = nx.les_miserables_graph()
    graph["Valjean"]["Javert"]["weight"] = -3
    expected = nx.to_numpy_array(graph)
    graph.add_edge("Javert", "Javert", weight=7)
    problem = Problem.from_graph(graph, 3, "edge")
    assert problem.oracle.is_sparse and np.array_equal(problem.distances, expected)
    assert not Problem.from_graph(nx.empty_graph(3), 2, "edge").distances.any()
