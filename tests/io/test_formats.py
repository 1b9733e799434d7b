"""Tables as users hold them: each format reads to the same problem, and gives its rows back."""

import os
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import mdpkit
from mdpkit import InputError
from mdpkit.io.tables.labelled import read_labelled
from tests.io.test_tables import CLEAN, POINTS, saved

NAMES = ("=1+1", "007", "Cé", "#N/A x")
FRAME = pd.DataFrame(POINTS, columns=["x", "y"]).assign(name=NAMES)[["name", "x", "y"]]
VECTORS = np.random.default_rng(0).normal(size=(9, 4)).astype(np.float32)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "UTF8", "utf-8-sig"])
def test_text_keeps_its_encoding(encoding, tmp_path):
    (tmp_path / "old.csv").write_bytes(CLEAN.encode(encoding))
    assert mdpkit.read(tmp_path / "old.csv", 2, id="name", encoding=encoding).labels[0] == "Ås"
    mdpkit.write_rows(tmp_path / "old.csv", [1], tmp_path / "rows.csv", encoding=encoding)
    assert (tmp_path / "rows.csv").read_bytes() == "name,x,y\nBø,3,4.25\n".encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "message"), [(None, "--encoding"), ("ascii", "not ascii"), ("hex", "unknown")]
)
def test_a_wrong_encoding_is_named(encoding, message, tmp_path):
    (tmp_path / "old.csv").write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(InputError, match=message):
        mdpkit.read(tmp_path / "old.csv", 2, id="name", encoding=encoding)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_text(tmp_path):
    path = saved(tmp_path, CLEAN).rename(tmp_path / os.fsdecode(b"caf\xe9.csv"))
    assert mdpkit.read(path, 2, id="name").name.encode() == rb"caf\udce9"


@pytest.mark.parametrize("columns", [["2-4"], ["a-1:c"], ["A-1..b", "last"], ["a-1", "b-c"]])
def test_ranges_of_columns(columns, tmp_path):
    path = saved(tmp_path, "n,a-1,b,c\nx,1,2,3\ny,4,5,6\n")
    assert mdpkit.read(path, 2, columns=columns).points.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert mdpkit.read(path, 2, ignore=["n-b"]).points.tolist() == [[3], [6]]
    with pytest.raises(InputError, match="runs backwards"):
        mdpkit.read(path, 2, columns=["4-2"])


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (FRAME, {"id": "name"}),
        (FRAME.set_index("name"), {}),
        (FRAME.set_index("name").rename_axis(None), {}),
        (FRAME.set_axis([7, 3, 90, 4]), {"id": "name"}),
    ],
)
def test_parquet_and_its_index(frame, options, tmp_path):
    frame.to_parquet(tmp_path / "sites.parquet")
    problem = mdpkit.read(tmp_path / "sites.parquet", 2, **options)
    assert (problem.points.tolist(), problem.labels) == (POINTS, NAMES)


def test_parquet_vectors_and_types(tmp_path):
    table = pa.table({"vector": list(VECTORS), "year": pa.array([None, *range(8)], pa.int16())})
    pq.write_table(table, tmp_path / "in.parquet")
    problem = mdpkit.read(tmp_path / "in.parquet", 2, columns=["vector"])
    assert problem.distances == pytest.approx(cdist(VECTORS, VECTORS))
    with pytest.raises(InputError, match="row 1, column 'year': the value is missing"):
        mdpkit.read(tmp_path / "in.parquet", 2)
    mdpkit.write_rows(tmp_path / "in.parquet", [0, 5], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").equals(table.take([0, 5]))


@pytest.mark.parametrize(("name", "package"), [("a.xlsx", "openpyxl"), ("a.parquet", "pyarrow")])
def test_a_missing_package_names_the_extra(name, package, tmp_path, monkeypatch):
    (tmp_path / name).touch()
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=rf"need {package}.*mdpkit\[tables\]"):
        mdpkit.read(tmp_path / name, 2)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npz", "a.npy"])
@pytest.mark.parametrize("content", [b"", CLEAN.encode(), b"PK\x03\x04 cut short", None])
def test_a_damaged_or_absent_binary_file(name, content, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*(not a|No such file)"):
        mdpkit.read(tmp_path / name, 2)


def test_an_arrays_columns_go_by_number(tmp_path):
    np.save(tmp_path / "in.npy", np.column_stack([VECTORS, np.arange(9) % 3]))
    problem = mdpkit.read(tmp_path / "in.npy", 3, scores="1", max_per={"last": 1})
    assert problem.points.tolist() == VECTORS[:, 1:].tolist()
    assert problem.scores.tolist() == VECTORS[:, 0].tolist()
    assert [problem.is_feasible(chosen) for chosen in ([0, 1, 2], [0, 1, 3])] == [True, False]


def test_a_training_set_as_arrays(tmp_path):
    np.save(tmp_path / "X.npy", VECTORS)
    np.save(tmp_path / "y.npy", list("abcabcabc"))
    data = read_labelled(tmp_path / "X.npy", str(tmp_path / "y.npy"))
    assert (data.X.dtype, data.X.tolist()) == (np.float32, VECTORS.tolist())
    assert "".join(data.y) == "abcabcabc"
    assert read_labelled(tmp_path / "X.npy", None).y is None
    np.save(tmp_path / "y.npy", np.arange(8))
    with pytest.raises(InputError, match="9 rows"):
        read_labelled(tmp_path / "X.npy", str(tmp_path / "y.npy"))


def test_arrays_rows_keep_their_type(tmp_path):
    np.save(tmp_path / "in.npy", VECTORS.astype(np.float16))
    mdpkit.write_rows(tmp_path / "in.npy", [4, 2], tmp_path / "out.npy")
    assert np.load(tmp_path / "out.npy").tobytes() == VECTORS[[4, 2]].astype(np.float16).tobytes()
    sparse.save_npz(tmp_path / "in.npz", sparse.coo_array(VECTORS * (VECTORS > 0)))
    mdpkit.write_rows(tmp_path / "in.npz", [4, 2], tmp_path / "out.npz")
    rows = sparse.load_npz(tmp_path / "out.npz")
    assert (rows.dtype, rows.toarray().tolist()) == (np.float32, VECTORS.clip(0)[[4, 2]].tolist())


@pytest.mark.parametrize(
    ("rows", "name", "message"),
    [([4], "out.csv", "from 0 to 3"), ([0], "table.csv", "is the input"), ([0], "a.xlsx", ".csv")],
)
def test_write_rows_loses_nothing_on_bad_input(rows, name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mdpkit.write_rows(saved(tmp_path, CLEAN), rows, tmp_path / name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CLEAN.encode()]


def test_an_array_stays_mapped_in_its_own_type(tmp_path):
    np.save(tmp_path / "in.npy", VECTORS)
    problem = mdpkit.read(tmp_path / "in.npy", 2, metric="cosine")
    owner = problem.points
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert (problem.points.dtype, type(owner).__name__) == (np.float32, "mmap")
    assert problem.distances == pytest.approx(cdist(VECTORS, VECTORS, "cosine"), abs=1e-12)


def test_sparse_rows_stay_sparse_even_when_square(tmp_path):
    dense = (VECTORS * (VECTORS > 0))[:4]
    sparse.save_npz(tmp_path / "in.npz", sparse.csc_matrix(dense))
    problem = mdpkit.read(tmp_path / "in.npz", 2)
    assert sparse.issparse(problem.points)
    assert problem.distances == pytest.approx(cdist(dense, dense))
    with pytest.raises(InputError, match="cannot be scaled"):
        mdpkit.read(tmp_path / "in.npz", 2, scale="standard")


def test_places_in_either_order(tmp_path):
    path = saved(tmp_path, "Longitude,Latitude\n0,60\n180,60\n0,0\n")
    problem = mdpkit.read(path, 2, metric="haversine")
    assert problem.distances[0] == pytest.approx([0, *[6371.0088 * np.pi / 3] * 2])
    assert (mdpkit.read(path, 2).distances == problem.distances).all()
    assert mdpkit.read(path, 2, metric="euclidean", scale="none").objective([0, 1]) == 180


def test_write_rows_does_not_guess_at_a_header_that_read_may_have_known(tmp_path):
    path = saved(tmp_path, "team,4,2\nA,1,2\nB,3,5\nC,4,4\n")
    assert mdpkit.read(path, 2, id="team").labels == ("A", "B", "C")
    with pytest.raises(InputError, match="header=True or False"):
        mdpkit.write_rows(path, [1], tmp_path / "rows.csv")
    for selected, options in (
        ([1], {"header": True}),
        ([1], {"id": "team"}),
        (["B"], {"id": "team"}),
    ):
        mdpkit.write_rows(path, selected, tmp_path / "rows.csv", **options)
        assert (tmp_path / "rows.csv").read_text() == "team,4,2\nB,3,5\n"


@pytest.mark.parametrize(
    ("index", "labels"),
    [
        (pd.RangeIndex(1, 5, name="station"), ("1", "2", "3", "4")),
        (pd.RangeIndex(10, 18, 2), None),
        (pd.MultiIndex.from_product([["a", "b"], [7, 9]]), ("a / 7", "a / 9", "b / 7", "b / 9")),
    ],
)
def test_parquets_index_follows_its_rows(index, labels, tmp_path):
    frame = pd.DataFrame(POINTS, index, ["x", "y"])
    frame.to_parquet(tmp_path / "in.parquet")
    problem = mdpkit.read(tmp_path / "in.parquet", 2)
    assert (problem.points.tolist(), problem.labels) == (POINTS, labels)
    mdpkit.write_rows(tmp_path / "in.parquet", [3, 1], tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").equals(frame.iloc[[3, 1]])


def test_a_matrixs_edges_may_differ_in_letter_case(tmp_path):
    problem = mdpkit.read(saved(tmp_path, ",AA,BB,CC\naa,0,1,2\nbb,1,0,4\ncc,2,4,0\n"), 2)
    assert (problem.labels, problem.objective([1, 2])) == (("aa", "bb", "cc"), 4)
