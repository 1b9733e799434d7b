"""The files of the max-min literature, against distances that are worked out separately."""

import contextlib
import math
import warnings

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

import mdpkit
from mdpkit import Distinct, InputError, Problem, Quota, Separation, Total
from tests.io.test_instances import DISTANCES, FROM_ONE, MATRIX, NOISE, saved

POINTS = [(0, 0), (3, 4.4), (10, 0.5), (-2.5, 7)]
NODES = "".join(f"{k} {x} {y}\n" for k, (x, y) in enumerate(POINTS, 1))
TSP_HEAD = "NAME : four\nCOMMENT : 4 towns, by road\nTYPE : TSP\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : "
TSP = f"{TSP_HEAD}EUC_2D\nNODE_COORD_SECTION\n{NODES}EOF\n"
GEO = "4\n2\n" + "".join(f"{k} {x} {y}\n" for k, (x, y) in enumerate(POINTS))
PMED = " 4 5 2\n 1 2 9\n 2 3 4\n 3 4 1\n 4 1 20\n 2 1 3\n"
CDP = "4\n\n7\n\n1 2 3 4\n\n" + MATRIX
GDP = "4\n" + FROM_ONE + "1 5 0.1 1\n2 6 0.2 2\n3 7 0.3 3\n4 9 0.4 4\n15 99 5\n"
EXACT = [math.dist(POINTS[i], POINTS[j]) for i in range(4) for j in range(i + 1, 4)]


def pairs(path, m=2, **options):
    return squareform(mdpkit.read(path, m, objective="max-min", **options).distances).tolist()


@pytest.mark.parametrize(
    "text",
    [
        TSP,
        TSP.replace(" : ", ": ").replace("\n", " \r\n"),
        TSP.lower().removesuffix("eof\n"),
        TSP.replace(NODES, "".join(reversed(NODES.splitlines(keepends=True)))),
        TSP.replace("EOF", "DEMAND_SECTION\n1 0\n2 5\n3 5\n4 1\nEOF"),
    ],
)
def test_tsplib_coordinates_are_rounded_and_stay_points(text, tmp_path):
    path = saved(tmp_path, text, "four.tsp")
    assert pairs(path) == [math.floor(distance + 0.5) for distance in EXACT]
    assert not mdpkit.read(path, 2).oracle.is_stored


@pytest.mark.parametrize("order", ["ROW", "COL"])
@pytest.mark.parametrize("diagonal", ["", "DIAG_"])
@pytest.mark.parametrize("triangle", ["UPPER", "LOWER"])
def test_tsplib_triangles(triangle, diagonal, order, tmp_path):
    matrix = squareform(DISTANCES)
    cells = [(a, b) if order == "ROW" else (b, a) for a in range(4) for b in range(4)]
    listed = [
        (i, j) for i, j in cells if ((i < j) == (triangle == "UPPER") if i != j else diagonal)
    ]
    weights = "".join(f"{matrix[cell]}" + " \n"[k % 4 == 3] for k, cell in enumerate(listed))
    text = f"{TSP_HEAD}EXPLICIT\nEDGE_WEIGHT_FORMAT: {triangle}_{diagonal}{order}\n"
    assert pairs(saved(tmp_path, f"{text}EDGE_WEIGHT_SECTION\n{weights}\nEOF")) == DISTANCES


def test_a_full_tsplib_matrix_is_not_its_display_coordinates(tmp_path):
    text = f"{TSP_HEAD}EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n{MATRIX}"
    assert pairs(saved(tmp_path, f"{text}DISPLAY_DATA_SECTION\n{NODES}")) == DISTANCES


def test_geo_is_not_rounded(tmp_path):
    assert pairs(saved(tmp_path, GEO)) == pytest.approx(EXACT, rel=1e-14)


def test_geo_with_as_many_numbers_on_a_line_as_points_is_no_cdp_file(tmp_path):
    path = saved(tmp_path, "3\n2\n0 0 0\n1 3 4\n2 0 8\n")
    assert pairs(path) == [5, 8, 5]


def test_geo_needs_no_room_for_a_matrix(tmp_path):
    text = "40000\n1\n" + "".join(f"{k} {k / 2}\n" for k in range(40_000))
    assert mdpkit.read(saved(tmp_path, text), 2).objective([0, 39_999]) == 19_999.5


def test_pmed_takes_the_last_length_of_an_edge_and_its_own_m(tmp_path):
    path = saved(tmp_path, PMED)
    assert pairs(path, None) == [3, 7, 8, 4, 5, 1]
    assert mdpkit.read(path).m == 2


def test_pmed_is_shortest_paths_in_any_order_of_edges(tmp_path):
    graph = nx.connected_watts_strogatz_graph(30, 4, 0.5, seed=1)
    for k, edge in enumerate(graph.edges):
        graph.edges[edge]["weight"] = k * 7 % 11  # Some are 0.
    edges = "".join(f"{v + 1} {u + 1} {w}\n" for u, v, w in graph.edges(data="weight"))
    problem = mdpkit.read(saved(tmp_path, f"30 60 5\n{edges}"))
    lengths = dict(nx.all_pairs_dijkstra_path_length(graph))
    assert problem.distances.tolist() == [[lengths[u][v] for v in graph] for u in graph]


def test_whole_points_in_three_dimensions_are_no_graph(tmp_path):
    assert mdpkit.read(saved(tmp_path, "9 9 2\n1 2 3\n4 5 6\n7 8 1\n"), 2).points.shape == (4, 3)


@pytest.mark.parametrize(
    ("text", "limits"),
    [
        (CDP, [("capacity", [1, 2, 3, 4], 7, None)]),
        (GDP, [("capacity", [1, 2, 3, 4], 5, None), ("cost", [5, 6, 7, 9], None, 15)]),
    ],
)
def test_cdp_and_gdp_bring_their_limits_in_place_of_m(text, limits, tmp_path):
    path = saved(tmp_path, text)
    problem = mdpkit.read(path, objective="max-min")
    assert problem.m is None
    assert [
        (c.name, c.values.tolist(), c.at_least, c.at_most) for c in problem.constraints
    ] == limits
    assert [each.name for each in mdpkit.read(path, 2).constraints] == [row[0] for row in limits]
    assert not mdpkit.read(path, 2, ignore=["Capacity", "cost"]).constraints
    with pytest.raises(InputError, match="give --objective max-min"):
        mdpkit.read(path)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TSP.replace("EUC_2D", "XRAY1"), {}, "XRAY1 is not supported"),
        (TSP.replace(": TSP", ": ATSP"), {}, "asymmetric"),
        (TSP.replace("4 -2.5 7\n", ""), {}, "truncated: the header announces 4 nodes, not 3"),
        (TSP.replace("-2.5 7", "-2.5"), {}, "line 10: expected a node's number"),
        (TSP.replace("DIMENSION : 4\n", ""), {}, "no DIMENSION"),
        (TSP, {"metric": "manhattan"}, "takes no metric"),
        (GEO.removesuffix("3 -2.5 7\n"), {}, "truncated"),
        (GEO.removesuffix(" 7\n"), {}, "line 6: expected an index and 2 coordinates"),
        (PMED.removesuffix(" 2 1 3\n"), {}, "truncated"),
        (PMED.replace("4 5 2", "5 5 2"), {}, "no path joins 1 and 5"),
        (PMED.replace("20", "-20"), {}, "line 5: an edge's length is negative"),
        (GEO, {"format": "pmed"}, "starts with `n edges m`"),
    ],
)
def test_bad_files_name_their_cause(text, options, message, tmp_path):
    with pytest.raises(InputError, match=f"instance.txt: .*{message}"):
        mdpkit.read(saved(tmp_path, text), 2, **options)


@settings(max_examples=300)
@given(
    st.sampled_from([TSP, GEO, PMED, CDP, GDP]),
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 6), NOISE), min_size=1, max_size=3),
    st.sampled_from([None, None, "tsplib", "pmed"]),
)
def test_only_input_errors_escape_the_parsers(tmp_path_factory, text, edits, format):
    for start, length, insert in edits:
        start %= len(text) + 1
        text = text[:start] + insert + text[start + length :]
    with contextlib.suppress(InputError), warnings.catch_warnings(action="ignore"):
        distances = mdpkit.read(
            saved(tmp_path_factory.getbasetemp(), text), 1, format=format
        ).distances
        assert np.isfinite(distances).all()
        assert (distances == distances.T).all()


@pytest.mark.parametrize(
    "feature",
    [
        {"objective": "max-min"},
        {"scores": [1, 0, 0, 0]},
        {"include": [0]},
        {"exclude": [0]},
        {"constraints": [Quota(list("aabb"), at_most=1)]},
        {"constraints": [Total([1, 2, 3, 4], at_most=5)]},
        {"constraints": [Separation(1)]},
        {"constraints": [Distinct()]},
    ],
)
def test_the_writer_drops_no_feature(feature, tmp_path):
    with pytest.raises(InputError, match="cannot hold"):
        mdpkit.write(Problem.from_points(POINTS, 2, **feature), tmp_path / "four.txt")
    assert not list(tmp_path.iterdir())
