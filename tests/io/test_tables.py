"""A table as people really save it gives the clean table's result, or says why not."""

from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest

import mdpkit
from mdpkit import InputError
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.labelled import read_labelled

CLEAN = "name,x,y\nÅs,1.5,2\nBø,3,4.25\nCé,5,6\nDu,7,8\n"
POINTS = [[1.5, 2], [3, 4.25], [5, 6], [7, 8]]
FORMS = {
    "clean": CLEAN,
    "decomposed accents": normalize("NFD", CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "blanks": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("4.25", '"4,25"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Sites, by position\n\n" + CLEAN,
    "padded title": "Sites,,\n,,\n" + CLEAN + ",,\n",
    "comment": "# made by a script, version 2, today\n" + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "numpy's header": "# " + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("name,x", "NAME,X"),
    "empty edge columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "arff": "% note\n@RELATION r\n@attribute name string\n@attribute 'x' real\n@attribute y real\n@data\n"
    + CLEAN[9:],
}


def saved(folder, text):
    (folder / "table.csv").write_bytes(text.encode())
    return folder / "table.csv"


@pytest.mark.parametrize("form", FORMS)
def test_forms(form, tmp_path):
    problem = mdpkit.read(saved(tmp_path, FORMS[form]), 2, id="name")
    assert (problem.points.tolist(), problem.labels) == (POINTS, ("Ås", "Bø", "Cé", "Du"))


def test_a_number_names_an_id_and_never_a_position(tmp_path):
    path = saved(tmp_path, "id,x\n1,5\n2,7\n03,6\n")
    assert mdpkit.read(path, 2, id="id", include=[1]).include.tolist() == [0]
    with pytest.raises(InputError, match="include names '3'"):
        mdpkit.read(path, 2, id="id", include=[3])
    with pytest.raises(InputError, match="columns must be a list"):
        mdpkit.read(path, 2, columns="id,x")


def test_scaling_changes_the_distances_and_not_the_points(tmp_path):
    problem = mdpkit.read(saved(tmp_path, CLEAN), 2, ignore=["name"], scale="standard")
    scaled = POINTS / np.std(POINTS, axis=0)
    assert problem.points.tolist() == POINTS
    assert problem.objective([0, 3]) == pytest.approx(np.linalg.norm(scaled[0] - scaled[3]))


def test_columns_scores_and_ids(tmp_path):
    problem = mdpkit.read(
        saved(tmp_path, CLEAN), 2, id="1", columns=["X"], scores="y", include=["Cé"]
    )
    assert problem.objective([0, 2]) == 3.5 + 2 + 6
    assert problem.include.tolist() == [2]


def test_arrays_as_numpy_and_pandas_save_them(tmp_path):
    np.save(tmp_path / "points.npy", POINTS)
    np.savetxt(tmp_path / "points.txt", POINTS)
    pd.DataFrame(POINTS).to_csv(tmp_path / "points.csv", index=False)
    assert [mdpkit.read(path, 2).points.tolist() for path in tmp_path.iterdir()] == [POINTS] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind,x\na,1\na,2\nb,4\n", r"line 2 \(row 1\), column 'kind'.*--ignore.*gower"),
        ("x,y\n1,2\n3,\n5,6\n", r"line 3 \(row 2\), column 'y': the value is missing"),
        ("1,,2\n3,4,5\n5,6,7\n", "line 1"),
        ("x,y\n1,2\n3\n5,6\n", "line 3 has only '3', for 2 columns"),
        ("x;y\n1,200;2\n3;4\n5;6\n", "decimals or thousands"),
        ('x,y\n1,"2\n3,4\n5,6\n', "never closed"),
        ("0,1\n3,4\n5,6\n", "--header or --no-header"),
        ("x,y\n", "no rows"),
        ('x,y\n1,"2,5"\n3,"4\n5,6\n', "line 3: a quotation mark is never closed"),
        ("x,y\n1.5,2\n3,4,5\n5,6\n", "line 3 has 3 cells"),
        ("x,y\n1,2\n3,inf\n5,6\n", "line 3 .*not a finite number"),
        ("x,y\n1,2\n3,4\0\n5,6\n", "--encoding"),
        ("height\n1,5\n2,25\n3,75\n", "decimal comma"),
        ("x,y\n" + "1,2\n" * 5 + "5,10\n", "line 7 holds totals"),
    ],
)
def test_bad_tables_name_their_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mdpkit.read(saved(tmp_path, text), 2)


@pytest.mark.parametrize(
    ("row", "message"), [("Total,16.5,0", "line 6 holds totals"), (",1,1", "id is missing")]
)
def test_rows_that_are_not_items(row, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mdpkit.read(saved(tmp_path, CLEAN + row), 2, id="name")


def test_first_rows_are_not_mistaken_for_titles_or_data(tmp_path):
    colours = saved(tmp_path, "#ff0000,255,0\n#00ff00,0,255\nblack,0,0\n")
    assert mdpkit.read(colours, 2, id="1").n == 3
    with pytest.raises(InputError, match=r"line 1.*missing"):
        mdpkit.read(saved(tmp_path, "A,,\nB,1,2\nC,3,4\nD,5,7\n"), 2, id="1", header=False)
    with pytest.raises(InputError, match="--header or --no-header"):
        read_labelled(saved(tmp_path, "400,410,class\n1,2,a\n3,4,b\n"), "last")


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "old.csv").write_bytes(CLEAN.encode("latin-1"))
    with pytest.raises(InputError, match="UTF-8"):
        mdpkit.read(tmp_path / "old.csv", 2, id="name")


def test_a_typographic_minus_is_a_minus(tmp_path):
    problem = mdpkit.read(saved(tmp_path, "\N{MINUS SIGN}1,2\n3,4\n5,6\n"), 2)
    assert problem.points.tolist() == [[-1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize("spelling", ["yes", "Yes."])
def test_a_class_spelled_two_ways_is_refused_until_told(spelling, tmp_path):
    path = saved(tmp_path, f"x,c\n1,Yes\n2,{spelling}\n")
    with pytest.raises(InputError, match=f"'{spelling}' and 'Yes' may be one class or two"):
        read_labelled(path, "c")
    assert read_labelled(path, "c", ReadOptions(letter_case="fold")).y.tolist() == ["Yes", "Yes"]
    assert read_labelled(path, "c", ReadOptions(letter_case="keep")).y.tolist() == ["Yes", spelling]


def test_the_class_na_is_not_dropped_until_told(tmp_path):
    path = saved(tmp_path, "x,c\n1,EU\n2,NA\n3,EU\n?,EU\n")
    with pytest.raises(InputError, match="--na name or --na missing"):
        read_labelled(path, "c", drop_missing=True)
    for na, classes in (("name", ["EU", "NA", "EU"]), ("missing", ["EU", "EU"])):
        assert read_labelled(path, "c", ReadOptions(na=na), drop_missing=True).y.tolist() == classes


@pytest.mark.parametrize(
    ("raw", "clean", "ignore"),
    [
        ("abalone.data", "abalone", ["1"]),
        ("breast-cancer-wisconsin.data", "breast_cancer_wisconsin", ["1"]),
        ("breast.w.arff", "breast_cancer_wisconsin", []),
        ("dermatology.arff", "dermatology", []),
        ("dermatology.dat", "dermatology", []),
        ("ionosphere.arff", "ionosphere", []),
        ("mammographic.dat", "mammographic", []),
        ("seeds_dataset.txt", "seeds", []),
    ],
)
def test_raw_files_equal_their_clean_copies(raw, clean, ignore, shared):
    path = shared / "datasets" / "raw" / raw
    data = read_labelled(path, "last", ReadOptions(ignore=ignore), drop_missing=True)
    expected = pd.read_csv(shared / "datasets" / f"{clean}.csv").drop(
        columns="sex", errors="ignore"
    )
    assert sorted(data.X.tolist()) == sorted(expected.iloc[:, :-1].to_numpy(float).tolist())
    assert sorted(np.unique(data.y, return_counts=True)[1]) == sorted(
        expected["class"].value_counts()
    )
