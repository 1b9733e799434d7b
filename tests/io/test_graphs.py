"""Files of edges stay sparse, and give what a plain reading of their lines gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import mmwrite

import mdpkit
from mdpkit import InputError, Problem
from mdpkit.io.matrices import pair_lists
from tests.io.test_tables import saved

PATH = np.array([[0, 2, 0], [2, 0, 3], [0, 3, 0]])
MTX = "%%MatrixMarket matrix coordinate real "
COMBINE = {None: min, "min": min, "max": max, "mean": np.mean}
ROWS = st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0, 1, 1, 1, -2, 0.5]))


def edges(folder, text, **options):
    problem = mdpkit.read(saved(folder, text), 1, format="edges", **options)
    assert problem.oracle.is_sparse
    return problem


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    rows=st.lists(ROWS, min_size=1, max_size=9),
    prefix=st.sampled_from(["", "né", "x" * 300]),
    separator=st.sampled_from([",", " ", "\t", " ; "]),
    symmetrise=st.sampled_from(list(COMBINE)),
)
def test_an_edge_list_against_a_dictionary(rows, prefix, separator, symmetrise, tmp_path_factory):
    rows = [(f"{prefix}{i}", f"{prefix}{j}", weight) for i, j, weight in rows]
    text = "".join(separator.join(map(str, row)) + "\n" for row in [("from", "to", "w"), *rows])
    directed, undirected = {}, {}
    for i, j, weight in (row for row in rows if row[0] != row[1]):
        directed.setdefault((i, j), set()).add(weight)
        undirected.setdefault(frozenset([i, j]), set()).add(weight)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pair_lists, "_ROWS_AT_ONCE", 4)
        folder = tmp_path_factory.mktemp("edges")
        if any(len(each) > 1 for each in (directed if symmetrise else undirected).values()):
            with pytest.raises(InputError, match=r"line \d+ .* in line \d+"):
                edges(folder, text, symmetrise=symmetrise)
            return
        problem = edges(folder, text, symmetrise=symmetrise)
    ids = list(dict.fromkeys(end for row in rows for end in row[:2]))
    assert list(problem.labels) == (ids if prefix else sorted(ids))
    for (i, j), distance in np.ndenumerate(problem.distances):
        weights = undirected.get(frozenset([problem.labels[i], problem.labels[j]]), [0])
        assert distance == COMBINE[symmetrise](list(weights))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("# Directed graph: x.txt\n# Nodes: 3 Edges: 2\n# From\tTo\n1\t2\n2\t1\n2\t3\n", "123"),
        ("% sym unweighted\n% 2 3 3\n1 2\n#1 3\n2 3\n# the end\n", "123"),
        ("# a friendly graph\na b\nb c\n", "abc"),
        ("a,b\nc,b\nc,b\n", "abc"),
        ("source,target\na,b\nb,c\n", "abc"),
        ("from,to,\na,b,\nb,c,\n", "abc"),
        ("from,to,note,w\na,b,seen,1\nb,c,,1\n", "abc"),
        ("u1 u2\nu3 u2\n", ["u1", "u2", "u3"]),
        ("#python,#c\n#c,#go\n", ["#python", "#c", "#go"]),
        ("07 7\n7 8\n", ["07", "7", "8"]),
    ],
)
def test_comments_and_headers_are_told_from_edges(text, labels, tmp_path):
    problem = edges(tmp_path, text)
    assert problem.labels == tuple(labels) and np.array_equal(problem.distances, PATH > 0)


def test_a_comment_may_name_the_columns(tmp_path):
    text = "# made by hand\n# weight source target\n2 0 1\n3 1 2\n"
    assert np.array_equal(edges(tmp_path, text).distances, PATH)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("# top\n0 1 2\n# note\n1 0 3\n", {}, "line 4 .* in line 2; choose --symmetrise"),
        ("0 1 0\n1 0 3\n", {}, "asymmetric"),
        ("0 1 2\n0 1 3\n", {"symmetrise": "max"}, "line 2 .*listed again"),
        ("a,b,2\nb,,3\nc,a,1\n", {}, "line 2 .*the id is missing"),
        ("0 1 2\n1 2\n2 3 1\n", {}, "line 2 has 2 cells"),
        ("ann,bob\ncy,di\ncy,ed\n", {}, "--header or --no-header"),
        ("0 1 0.5\n1 2 0.5\n", {"similarity": True}, "absent pair at distance 1"),
        (MTX + "symmetric\n3 3 2\n2 1 5\n\n1 2 5\n", {}, "line 5: the entry 1 2 is listed again"),
        (MTX + "general\n3 3 3\n2 1 5\n2 1 5\n1 2 5\n", {}, "line 4: the entry 2 1"),
        (MTX + "general\n3 3 2\n2 1 5\n2 3 1\n", {}, "row 1, column 2 is 0.0.*--symmetrise"),
        (MTX + "general\n3 3 2\n2 1 5\n3 2 nan\n", {}, "line 4: '3 2 nan'"),
        (MTX + "general\n% a, b\n3 3 1\n2 1 2,5\n", {}, "line 4: .* not a plain real entry"),
        (MTX.replace("real", "integer") + "general\n3 3 2\n2 1 2.0\n3 1 2.5\n", {}, "line 4"),
        (MTX.replace("real", "pattern") + "general\n3 3 1\n2 1 7\n", {}, "line 3"),
        (MTX + f"general\n{10**12} {10**12} 1\n2 1 5\n", {}, "GB"),
    ],
)
def test_refusals(text, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        edges(tmp_path, text, **options)


def test_attributes_add_items_without_edges_and_name_the_line_of_an_unknown_id(tmp_path):
    people = tmp_path / "people.csv"
    people.write_text("name,team,skill\nzed,x,9\ncy,x,0\nbob,y,0\nann,y,1\n")
    path = saved(tmp_path, "from,to,w\nann,bob,2\nbob,cy,3\n")
    options = {"format": "edges", "attributes": people, "scores": "skill"}
    problem = mdpkit.read(path, 2, **options, max_per={"team": 1}, exclude=["cy"])
    assert problem.oracle.is_sparse and np.array_equal(problem.distances, np.pad(PATH, (0, 1)))
    assert mdpkit.solve(problem, "bnb").labels == ["ann", "zed"]
    people.write_text(people.read_text().replace("cy", "cyd"))
    with pytest.raises(InputError, match="no row for 'cy'; the edges have 'cy' in line 3"):
        mdpkit.read(path, 2, **options)


def test_edges_in_other_tables(tmp_path):
    frame = pd.DataFrame({"from": [0, 2], "to": [1, 1], "weight": [2.0, 3.0]})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    np.save(tmp_path / "a.npy", frame.to_numpy())
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(PATH + np.eye(3)))
    for path in tmp_path.iterdir():
        problem = mdpkit.read(path, 2, format="edges")
        assert problem.oracle.is_sparse and np.array_equal(problem.distances, PATH)


@pytest.mark.parametrize("field", ["real", "integer", "pattern"])
@pytest.mark.parametrize(
    ("symmetry", "matrix"), [("symmetric", PATH), ("general", PATH), ("general", np.tril(PATH))]
)
def test_matrix_market(field, symmetry, matrix, tmp_path):
    mmwrite(path := tmp_path / "a.mtx", sparse.coo_array(matrix), field=field, symmetry=symmetry)
    for symmetrise in COMBINE:
        problem = mdpkit.read(path, 2, symmetrise=symmetrise)
        assert problem.oracle.is_sparse
        assert np.array_equal(problem.distances, PATH > 0 if field == "pattern" else PATH)


@pytest.mark.parametrize("symmetrise", ["mean", "min", "max"])
def test_directed_coordinates_are_combined_as_the_array_is(symmetrise, tmp_path):
    matrix = np.array([[0, 2, -1], [4, 0, 0], [0, 3, 0]])
    mmwrite(tmp_path / "array.mtx", matrix)
    mmwrite(path := tmp_path / "loops.mtx", sparse.coo_array(matrix + np.eye(3)))
    with pytest.raises(InputError, match=r"item 1 to itself.*--format edges"):
        mdpkit.read(path, 2, symmetrise=symmetrise)
    graph = mdpkit.read(path, 2, symmetrise=symmetrise, format="edges")
    dense = mdpkit.read(tmp_path / "array.mtx", 2, symmetrise=symmetrise)
    assert not dense.oracle.is_sparse and np.array_equal(graph.distances, dense.distances)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("40000\n200000 3\n0 199999 6\n199999 0 6\n5 5 1\n", None),
        ("200000 2\n1 200000 3\n5 5 1\n", "orlib"),
        (MTX + "symmetric\n200000 200000 1\n200000 1 6\n", None),
    ],
)
def test_no_limit_on_the_items(text, format, tmp_path):
    problem = mdpkit.read(saved(tmp_path, text), 2, format=format)
    assert (problem.n, problem.objective([0, 199_999])) == (200_000, 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"2\n{10**12} 1\n0 1 1\n", "a graph of 1,000,000,000,000 items needs"),
        (f"2\n9 {10**12}\n0 1 1\n", "a graph of 1,000,000,000,000 edges needs"),
        ("2\n4 3\n0 1 1\n2 3 1\n1 0 2\n", "line 5: the pair 1 0 is given twice, as 2 and as 1"),
        ("2\n4 2\n0 1 1\n2 4 1\n", "line 4: the pair 2 4 is out of range"),
    ],
)
def test_bad_qsc_files(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mdpkit.read(saved(tmp_path, text))


def test_a_qsc_file_takes_no_similarities(tmp_path):
    (path := tmp_path / "a.qsc").write_text("2\n4 2\n0 1 1\n2 3 1\n")
    with pytest.raises(InputError, match=r"instance file .*--similarity"):
        mdpkit.read(path, similarity=True)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(seed=st.integers(0, 10**6), n=st.integers(1, 7), density=st.sampled_from([0, 0.3, 1]))
def test_a_written_graph_is_read_again(seed, n, density, tmp_path_factory):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, n)) * 10.0 ** rng.integers(-20, 20, (n, n))
    values *= rng.random((n, n)) < density
    upper = sparse.csr_array(np.triu(values, 1))
    problem = Problem.from_distances(upper, int(rng.integers(1, n + 1)), scores=values.diagonal())
    mdpkit.write(problem, path := tmp_path_factory.mktemp("written") / "graph.qsc")
    again = mdpkit.read(path)
    assert again.oracle.is_sparse and again.m == problem.m
    assert np.array_equal(again.distances, problem.distances)
    assert np.array_equal(again.scores, problem.scores)


def test_an_id_is_no_weight(tmp_path):
    problem = edges(tmp_path, "id,source,target\n1,5,6\n2,6,7\n3,7,8\n")
    assert problem.oracle.edges().data.tolist() == [1] * 6


@pytest.mark.parametrize(
    ("text", "doubt", "columns", "total"),
    [
        ("source,target,timestamp\na,b,1600\nb,c,1700\n", "may say when", "source,target", 2),
        ("5 4\n0 1\n1 2\n2 3\n3 4\n", "line 1 may count the vertices", "1,2", 5),
        ("1 pp 2\n2 pp 3\n3 pd 4\n1 pp 4\n", "as in SIF", "1,3", 4),
    ],
)
def test_a_doubtful_list_waits_for_its_columns(text, doubt, columns, total, tmp_path):
    with pytest.raises(InputError, match=doubt):
        edges(tmp_path, text)
    assert edges(tmp_path, text, columns=columns.split(",")).oracle.edges().sum() == 2 * total
