"""Tables as users hold them: each format reads to the same problem, and gives its rows back."""

import datetime
import os
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import mdpkit
from mdpkit import DataWarning, InputError
from mdpkit.io.tables.labelled import read_labelled
from tests.io.test_tables import CLEAN, POINTS, saved

NAMES = ("=1+1", "007", "Cé", "#N/A x")
FRAME = pd.DataFrame(POINTS, columns=["x", "y"]).assign(name=NAMES)[["name", "x", "y"]]
VECTORS = np.random.default_rng(0).normal(size=(9, 4)).astype(np.float32)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.rows for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
    book.save(path)
    return path


def sheet_rows():
    return [list(FRAME.columns), *FRAME.to_numpy().tolist()]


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


@pytest.mark.parametrize("margin", [0, 2])
def test_a_sheet_below_a_title(margin, tmp_path):
    rows = [[None] * margin + row for row in [["Sites, 2024"], [], *sheet_rows(), []]]
    problem = mdpkit.read(
        workbook(tmp_path / "sites.xlsx", Empty=[], Notes=[["By hand"]], Sites=rows), 2, id="name"
    )
    assert (problem.points.tolist(), problem.labels) == (POINTS, NAMES)


def test_choosing_a_sheet(tmp_path):
    path = workbook(tmp_path / "two.xlsx", Old=[["x"], [1], [3]], New=[["x"], [1], [], ["?"], [8]])
    with pytest.raises(InputError, match="'Old', 'New' each hold a table; choose one with --sheet"):
        mdpkit.read(path, 2)
    for sheet in ("new", 2):
        with pytest.raises(InputError, match=r"two.xlsx: line 4 \(row 2\), column 'x'.*missing"):
            mdpkit.read(path, 2, sheet=sheet)
    with pytest.raises(InputError, match="choose from Old, New"):
        mdpkit.read(path, 2, sheet="Newer")


def test_a_sheets_rows_keep_their_types_and_text_stays_text(tmp_path):
    day = datetime.datetime(2024, 2, 29)
    rows = [["=name", "x", "day", "open"], ["=1+1", 1, day, True], ["007", 2.5, day, None]]
    mdpkit.write_rows(workbook(tmp_path / "in.xlsx", Sites=rows), [1, 0], tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Sites"]
    assert list(map(list, sheet.values)) == [rows[0], rows[2], rows[1]]
    assert [cell.data_type for cell in sheet["A"]] == ["s", "s", "s"]
    with pytest.warns(DataWarning, match="apostrophe"):
        mdpkit.write_rows(tmp_path / "in.xlsx", [0], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "'=name,x,day,open\n'=1+1,1,2024-02-29,True\n"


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


def test_packed_bits_from_an_array_or_text(tmp_path):
    bits = np.random.default_rng(0).random((5, 24)) < 0.4
    np.save(tmp_path / "bits.npy", np.packbits(bits, axis=1))
    np.savetxt(tmp_path / "bits.txt", np.packbits(bits, axis=1), "%d")
    for path in tmp_path.iterdir():
        problem = mdpkit.read(path, 2, metric="tanimoto", packed_bits=True)
        assert problem.distances == pytest.approx(cdist(bits, bits, "jaccard"))


def test_places_in_either_order(tmp_path):
    path = saved(tmp_path, "Longitude,Latitude\n0,60\n180,60\n0,0\n")
    problem = mdpkit.read(path, 2, metric="haversine")
    assert problem.distances[0] == pytest.approx([0, *[6371.0088 * np.pi / 3] * 2])
    assert (mdpkit.read(path, 2).distances == problem.distances).all()
    assert mdpkit.read(path, 2, metric="euclidean", scale="none").objective([0, 1]) == 180


MIXED = pd.DataFrame(
    {
        "size": [1.5, None, 5.5],
        "colour": ["red", "blue", "red"],
        "zip": ["01234", "01235", "99999"],
        "built": pd.to_datetime(["2020-01-31", "2020-02-01", "2020-02-04"]),
        "open": [True, True, False],
    }
)
# For each pair, the mean of the columns that both rows have.
GOWER = [(1 + 1 + 0.25 + 0) / 4, (1 + 0 + 1 + 1 + 1) / 5, (1 + 1 + 0.75 + 1) / 4]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.csv", {}),
        ("a.csv", {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "na_rep": "NA"}),
        ("a.csv", {"date_format": "%m/%d/%Y"}),
        ("a.csv", {"date_format": "%d %b %Y"}),
        ("a.xlsx", {}),
        ("a.parquet", {}),
    ],
)
def test_gower_on_each_format(name, form, tmp_path):
    save = {"a.csv": MIXED.to_csv, "a.xlsx": MIXED.to_excel, "a.parquet": MIXED.to_parquet}[name]
    save(tmp_path / name, index=False, **form)
    distances = mdpkit.read(tmp_path / name, 2, metric="gower").distances
    assert distances[np.triu_indices(3, 1)] == pytest.approx(GOWER)
    with pytest.raises(InputError, match="--metric gower"):
        mdpkit.read(tmp_path / name, 2, ignore=["size"])
    assert read_labelled(tmp_path / name, "open", mixed=True).X.shape == (3, 4)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], "line 4 .*mostly numbers"),
        (["$1", "$2", "€30"], "line 4 .*in €"),
        (["12 kg", "500 g", "3 kg"], "line 3 .*not in kg"),
        (["25/12/05", "25/12/45", "25/12/75"], "century"),
        (["24/01/15", "24/02/20", "23/12/01"], "either the day or the year"),
        (["(0.5)", "(1.5)", "2"], "line 2 .*like -1234.5"),
        (["0.5-", "1.5-", "2"], "line 2 .*like -1234.5"),
        (["01/02/2024", "03/04/2024", "05/06/2024"], "either the day or the month"),
        (["2024-01-02", "2024-02-30", "2024-03-01"], "line 3 .*not a date"),
    ],
)
def test_gower_takes_no_spoilt_column_for_categories(cells, message, tmp_path):
    path = saved(tmp_path, "kind,value\n" + "".join(f"a,{cell}\n" for cell in cells))
    with pytest.raises(InputError, match=message):
        mdpkit.read(path, 2, metric="gower")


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


@pytest.mark.parametrize("title", ["Survey\n", "Survey,\n\n"])
def test_a_title_above_text_alone(title, tmp_path):
    path = saved(tmp_path, f"{title}colour,shape\nred,box\nred,ball\nblue,ball\n")
    assert mdpkit.read(path, 2, metric="gower").distances[0].tolist() == [0, 0.5, 1]


def test_codes_that_a_format_declares_are_categories(tmp_path):
    arff = "@relation r\n@attribute job {1,2,9}\n@attribute age real\n@data\n1,20\n2,20\n9,30\n"
    frame = pd.DataFrame({"job": pd.Categorical([1, 2, 9]), "age": [20, 20, 30]})
    frame.to_parquet(tmp_path / "a.parquet")
    for path in (saved(tmp_path, arff), tmp_path / "a.parquet"):
        assert mdpkit.read(path, 2, metric="gower").distances[0].tolist() == [0, 0.5, 1]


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


def test_a_merged_cell_counts_for_its_rows_and_a_formula_needs_its_value(tmp_path):
    rows = [["x", "region"], [0, "north"], [1, None], [5, "south"], [9, None]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "in.xlsx", Sites=rows))
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("B4:B5")
    book.save(path)
    problem = mdpkit.read(path, 2, max_per={"region": 1})
    assert [problem.is_feasible(pair) for pair in ([0, 1], [1, 3], [2, 3])] == [False, True, False]
    book.active["A3"] = "=A2+1"
    book.save(path)
    with pytest.raises(InputError, match="cell A3 has a formula but no saved value"):
        mdpkit.read(path, 2, metric="gower")


BITS = np.random.default_rng(1).random((5, 20)) < 0.4
BIT_STRINGS = ["".join(map(str, row)) for row in BITS.astype(int)]
FPS = "#FPS1\n#num_bits=20\n" + "".join(
    f"{np.packbits(row, bitorder='little').tobytes().hex()}\tm {k}\n" for k, row in enumerate(BITS)
)


@pytest.mark.parametrize(("metric", "scipys"), [(None, "jaccard"), ("hamming", "hamming")])
def test_fingerprints_as_bit_strings_and_as_fps(metric, scipys, tmp_path):
    frame = pd.DataFrame({"name": [f"m {k}" for k in range(5)], "fp": BIT_STRINGS})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.fps").write_text(FPS)
    expected = pytest.approx(cdist(BITS, BITS, scipys))
    assert mdpkit.Problem.from_points(frame, 2, metric).distances == expected
    for path in tmp_path.iterdir():
        problem = mdpkit.read(path, 2, metric=metric)
        assert (problem.distances, problem.labels[4]) == (expected, "m 4")
        assert (read_labelled(path, None).X == BITS).all()


def test_fingerprints_are_written_back_and_checked(tmp_path):
    mdpkit.write_rows(saved(tmp_path, FPS), ["m 3"], tmp_path / "out.fps")
    assert (tmp_path / "out.fps").read_text().splitlines() == [
        FPS.splitlines()[k] for k in (0, 1, 5)
    ]
    for text, message in [
        (FPS + "0f\tshort\n", "line 8 .*not 20 bits in hex"),
        ("fp\n" + "\n".join([*BIT_STRINGS, "101"]), "line 7 .*leading zeros"),
        (
            "fp,mass\n" + "".join(f"{bits},1.5\n" for bits in BIT_STRINGS),
            "--columns fp or --ignore fp",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            mdpkit.read(saved(tmp_path, text), 2)


def test_a_matrixs_edges_may_differ_in_letter_case(tmp_path):
    problem = mdpkit.read(saved(tmp_path, ",AA,BB,CC\naa,0,1,2\nbb,1,0,4\ncc,2,4,0\n"), 2)
    assert (problem.labels, problem.objective([1, 2])) == (("aa", "bb", "cc"), 4)
