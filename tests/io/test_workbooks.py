"""Excel workbooks."""

import datetime

import openpyxl
import pytest

import mdpkit
from mdpkit import DataWarning, InputError
from tests.io.test_formats import FRAME, NAMES
from tests.io.test_tables import POINTS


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


@pytest.mark.parametrize(
    ("shares", "costs", "options", "expected"),
    [
        (["0,5", "1,5", "2"], ["1.200", "950", "2.400"], {}, [1200, 950, 2400]),
        (["0.5", "1.5", "2"], ["1,200", 950, "2,400"], {}, [1200, 950, 2400]),
        ([0.5, 1.5, 2], ["1.200", "950", "2.400"], {"decimal": ","}, [1200, 950, 2400]),
        (["0,5", "1,5", "2"], [1.125, 950, 2.375], {}, [1.125, 950, 2.375]),
        ([0.5, 1.5, 2], [1.125, 950, 2.375], {}, [1.125, 950, 2.375]),
        ([0.5, 1.5, 2], [1.125, "0,5", 3], {"decimal": ","}, [1.125, 0.5, 3]),
    ],
)
def test_numbers_typed_as_text_beside_stored_ones(shares, costs, options, expected, tmp_path):
    path = workbook(tmp_path / "in.xlsx", A=[("share", "cost"), *zip(shares, costs, strict=True)])
    problem = mdpkit.read(path, 2, scale="none", **options)
    assert problem.points.T.tolist() == [[0.5, 1.5, 2], expected]


@pytest.mark.parametrize("costs", [["1.200", "950", "2.400"], ["1.200", 950, 7], [1.125, "0,5", 3]])
def test_stored_numbers_do_not_settle_the_mark_of_text(costs, tmp_path):
    rows = [("share", "cost"), *zip([0.5, 1.5, 2], costs, strict=True)]
    with pytest.raises(InputError, match="--decimal"):
        mdpkit.read(workbook(tmp_path / "in.xlsx", A=rows), 2)


def test_a_stored_triangle_has_no_thousands(tmp_path):
    rows = [[0], [1.125, 0], [2.375, 950, 0], [3, 4, 5, 0]]
    problem = mdpkit.read(workbook(tmp_path / "in.xlsx", A=rows), 2)
    assert problem.distances[0].tolist() == [0, 1.125, 2.375, 3]


def test_a_code_keeps_the_zeros_that_its_format_shows(tmp_path):
    rows = [["zip", "x"], *([2042 + 911 * k, k % 5] for k in range(12))]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "in.xlsx", Sites=rows))
    for cell in book.active["A"]:
        cell.number_format = "00000"
    book.save(path)
    problem = mdpkit.read(path, 2)
    assert (problem.labels[0], problem.points.shape) == ("02042", (12, 1))
