"""Data is taken as users hold it: shared only where safe, and never silently misread."""

import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cosine, pdist, squareform
from sklearn.metrics import pairwise_distances

import mdpkit
from mdpkit import InputError, Problem
from mdpkit.distances import widened
from mdpkit.distances.metrics import METRICS

RNG = np.random.default_rng(0)
CITIES = pd.DataFrame({"Lat": [59.9139, 48.8566], "lng": [10.7522, 2.3522]})


def test_a_mapped_file_is_never_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(widened, "LARGE_BYTES", 1_000_000)
    np.save(tmp_path / "rows.npy", RNG.standard_normal((20_000, 256), np.float32))
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    mdpkit.solve(Problem.from_points(rows[:6000], 5, "cosine"), "greedy")  # Loads the kernels.
    tracemalloc.start()
    problem = Problem.from_points(rows, 5, "cosine", include=[3], exclude=[0])
    mdpkit.solve(problem, "greedy", max_iterations=9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(problem.points, rows)
    assert peak < rows.nbytes / 2


def test_only_what_cannot_change_is_shared():
    points = RNG.random((5, 3), np.float32)
    view = points.view()
    view.flags.writeable = False
    for changeable in (points, view):
        assert not np.shares_memory(Problem.from_points(changeable, 2).points, points)
    points.flags.writeable = False
    assert np.shares_memory(Problem.from_points(points, 2).points, points)


def test_sparse_rows_of_any_width_stay_sparse():
    rows = sparse.csr_array(([3.0, 4, 1], ([0, 1, 2], [0, 2**40, 7])), (3, 2**41))
    assert Problem.from_points(rows, 2).objective([0, 1]) == 5


def test_sparse_rows_that_are_nearly_equal_keep_their_digits():
    rows = np.array([[1e9, 1, 0], [1e9, 0, 2], [1e9, 3, 0], [1e9, 0, 0]])
    distances = Problem.from_points(sparse.csr_array(rows), 2, "sqeuclidean").oracle
    expected = squareform(pdist(rows, "sqeuclidean"))
    assert distances.weighted_sums(np.arange(4)).tolist() == expected.sum(axis=0).tolist()


def test_named_columns_tell_latitude_from_longitude():
    for frame in (CITIES, CITIES.iloc[:, ::-1]):
        assert Problem.from_points(frame, 2, "haversine").objective([0, 1]) == pytest.approx(
            1342, 1e-3
        )


@pytest.mark.filterwarnings("error")
def test_ordinary_data_gets_no_warning():
    Problem.from_points(pd.DataFrame({"latency": [1, 2], "longest": [3, 5]}), 2)
    Problem.from_points(np.array([[1, 5], [2, 5]], np.uint8), 2, "hamming")


def test_bytes_that_look_packed_are_refused_until_told():
    packed = np.array([[255, 0], [254, 0]], np.uint8)
    with pytest.raises(InputError, match="packed_bits=True or False"):
        Problem.from_points(packed, 2, "hamming")
    for is_packed, distance in ((True, 1 / 16), (False, 1 / 2)):
        problem = Problem.from_points(packed, 2, "hamming", packed_bits=is_packed)
        assert problem.objective([0, 1]) == distance


def test_a_weight_that_no_edge_has_is_refused():
    roads = nx.path_graph(3)
    assert Problem.from_graph(roads, 2).objective([0, 2]) == 2
    nx.set_edge_attributes(roads, 500, "length")
    for options in ({}, {"weight": "Length"}):
        with pytest.raises(InputError, match="choose from 'length', or count hops"):
            Problem.from_graph(roads, 2, **options)
    for weight, distance in (("length", 1000), (None, 2)):
        assert Problem.from_graph(roads, 2, weight=weight).objective([0, 2]) == distance


def test_columns_of_different_number_types_and_any_byte_order():
    frame = pd.DataFrame({"a": [True, False], "b": pd.array([0, 2], "Int64"), "c": [0.0, 2.0]})
    assert Problem.from_points(frame, 2).objective([0, 1]) == 3
    matrix = squareform([1, 2, 3, 4, 5, 6]).astype(">i4")
    assert mdpkit.solve(Problem.from_distances(matrix, 2), "tabu", max_iterations=9).objective == 6


def test_round_off_in_a_computed_matrix_is_mended():
    spread = RNG.normal(size=(60, 384))
    close = RNG.normal(size=384) + 0.1 * spread
    for matrix in (1 - np.corrcoef(close), pairwise_distances(spread, spread.copy())):
        distances = Problem.from_distances(matrix, 2).distances
        assert np.array_equal(distances, distances.T)
        assert not distances.diagonal().any()


@pytest.mark.parametrize(("place", "message"), [((2, 3), "row 2, column 3"), ((4, 4), "to itself")])
def test_one_huge_entry_hides_no_fault(place, message):
    matrix = squareform(RNG.random(45)).astype(np.float32)
    matrix[0, 1] = matrix[1, 0] = 1e9
    matrix[place] += 0.8
    with pytest.raises(InputError, match=message):
        Problem.from_distances(matrix, 2)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[120, 30], [0, 0]], {"metric": "haversine"}, "latitude in row 0 is 120"),
        ([[0, 0], [0, 500]], {"metric": "haversine"}, "longitude in row 1"),
        ([[0, 0, 0], [1, 1, 1]], {"metric": "haversine"}, "two columns"),
        (pd.DataFrame({"city": ["a", "b"]}), {}, "--metric gower"),
        (pd.DataFrame({"x": [1, None]}), {}, "row 1, column 0 is nan.*--metric gower"),
        (pd.DataFrame({"x": [1, None], "y": [None, "a"]}), {"metric": "gower"}, "rows 0 and 1"),
        (
            pd.DataFrame({"x": [1, None], "y": ["a", ""]}),
            {"metric": "gower"},
            "row 1 has only gaps",
        ),
        (pd.DataFrame({"x": [1, np.inf]}), {"metric": "gower"}, "infinite"),
        ([[2, 0], [1, -1]], {"metric": "tanimoto"}, "row 1"),
        ([[2, 0], [1, 300]], {"metric": "hamming", "packed_bits": True}, "0 to 255"),
        ([[2, 0], [1, 3]], {"packed_bits": True}, "hamming, jaccard, tanimoto"),
        (sparse.csr_array([[1, 0], [0, 0]]), {"metric": "cosine"}, "row 1 is all zeros"),
        (sparse.csr_array([[1, 0], [0, 2]]), {"metric": "jaccard"}, "row 1"),
        (sparse.csr_array([[1, 0], [0, np.nan]]), {}, "row 1, column 1 is nan"),
    ],
)
def test_bad_data_names_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        Problem.from_points(data, 2, **options)


@pytest.mark.parametrize(
    ("metric", "form"),
    [
        *((name, np.array) for name in METRICS if name not in ("jaccard", "haversine")),
        *((name, np.array) for name in ("correlation", "seuclidean", "jensenshannon", cosine)),
        *((name, np.float32) for name in ("euclidean", "cosine", "mahalanobis")),
        *((name, sparse.csr_array) for name in ("euclidean", "cosine", "manhattan", "tanimoto")),
    ],
)
def test_equal_rows_are_at_distance_zero(metric, form):
    rng = np.random.default_rng(0)
    for count, columns in [(13, 3), (29, 11), (23, 19), (17, 101)]:
        original = np.append(np.arange(count), rng.integers(count, size=count))
        points = form(rng.lognormal(size=(count, columns))[original])
        distances = Problem.from_points(points, 2, metric).oracle
        everything = slice(None)
        for matrix in (distances.block(everything, everything), distances.matrix()):
            assert np.array_equal(matrix == 0, original[:, None] == original)


def test_a_function_may_keep_equal_rows_apart():
    assert Problem.from_points([3, 3, 4], 2, lambda a, b: 1 + abs(a - b)[0]).distances[0, 1] == 1
