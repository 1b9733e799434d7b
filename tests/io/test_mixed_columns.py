"""Numbers, dates, units and categories side by side, under gower."""

import numpy as np
import pandas as pd
import pytest

import mdpkit
from mdpkit import InputError
from mdpkit.io.tables.labelled import read_labelled
from tests.io.test_tables import saved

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
        (["10 m", "20 ms", "3 m"], "line 3 .*not in m,"),
        (["10 s", "20", "3 s"], "line 3 .*not in s,"),
        (["10 MW", "20 mW", "3 MW"], "line 3 .*not in MW"),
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
    ("cells", "expected"),
    [
        (["1 day", "3 Days", "5 days"], [0, 0.5, 1]),
        (["1 KG", "3 kg", "5kg"], [0, 0.5, 1]),
        ([1.125, "1.625", 2.125], [0, 0.5, 1]),
    ],
)
def test_a_frames_quantities_in_several_spellings(cells, expected):
    problem = mdpkit.Problem.from_points(pd.DataFrame({"size": cells}), 2, "gower")
    assert problem.distances[0].tolist() == expected


def test_text_beside_a_frames_number_does_not_make_it_thousands():
    with pytest.raises(InputError, match="'0,5' is not a number with a decimal point"):
        mdpkit.Problem.from_points(pd.DataFrame({"size": [1.125, "0,5", 2]}), 2, "gower")
