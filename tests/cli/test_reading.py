"""Reading options on the command line, plots of a plan, and solutions under earlier defaults."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mdpkit.cli import main
from mdpkit.plots import style
from tests.cli.conftest import ROOT
from tests.cli.test_solve import fields

SOLVER = ["--solver", "tests.cli.test_solve.Enumerate"]
TOWNS = 'name,x,y\n"Saint Louis, MO",0,0\nB,1,1\nC,5,2\nD,7,3\nE,10,9\n'
PLAN = "travel_times.csv -m 3 --symmetrise mean --attributes depots.csv --max-total cost=2500"


@pytest.fixture
def solve(cli, capsys):
    """Takes words, which may hold blanks."""
    Path("towns.csv").write_text(TOWNS)
    for name in ("travel_times.csv", "depots.csv"):
        shutil.copy(ROOT / "instances" / name, name)

    def run(line, *words):
        with pytest.raises(SystemExit) as stop:
            main(["solve", *line.split(), *words, *SOLVER])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        (["--exclude", "Saint Louis, MO", "--exclude", "E"], ["B", "D"]),
        (["--exclude", "E,Saint Louis, MO"], ["B", "D"]),
        (["--exclude", 'E, "Saint Louis, MO"'], ["B", "D"]),
        (["--include", "C", "--include", "B, C"], ["B", "C"]),
    ],
)
def test_lists_add_up_and_an_id_keeps_its_comma(solve, cli, words, labels):
    assert solve("towns.csv -m 2 --output set.json", *words)[0] == 0
    assert json.loads(Path("set.json").read_text())["labels"] == labels
    assert cli("verify towns.csv set.json")[0] == 0


def test_verify_notices_that_the_items_changed_places(solve, cli):
    solve("towns.csv -m 2 --output set.json")
    Path("towns.csv").write_text(TOWNS.replace("D,7,3\nE,10,9", "E,10,9\nD,7,3"))
    assert "'E' at position 4, and the instance at 3" in cli("verify towns.csv set.json")[2]


def test_the_summary_names_what_is_left_out(solve):
    shown = fields(solve("towns.csv -m 2")[1])
    assert (shown["left out"], shown["selected"]) == (
        "'name' (ids or names)",
        '"Saint Louis, MO", E',
    )


def test_a_plan_has_the_attributes_rows_and_never_overwrites_them(solve, cli):
    labels = json.loads(solve(f"{PLAN} --json --output plan.csv")[1])["labels"]
    assert pd.read_csv("plan.csv")["depot"].tolist() == labels
    assert "is the input" in solve(f"{PLAN} --output depots.csv")[2]
    solve(f"{PLAN} --output plan.json")
    assert "cost" in fields(cli("verify travel_times.csv plan.json")[1])["constraints"]


@pytest.fixture
def drawn(monkeypatch):
    axes = {}
    monkeypatch.setattr(style, "save", lambda figure, path: axes.update({path.stem: figure.axes}))
    return axes


def test_a_matrix_is_drawn_at_its_attributes_places(solve, drawn):
    out = solve(f"{PLAN} --include Birchley --json --plot plan.png --convergence search.png")[1]
    (ax,), (search,) = drawn["plan"], drawn["search"]
    depots = pd.read_csv("depots.csv", index_col="depot")
    named = {text.get_text(): text.xy for text in ax.texts if text.get_text() in depots.index}
    assert named == {
        name: tuple(depots.loc[name, ["lon", "lat"]]) for name in json.loads(out)["labels"]
    }
    assert "included" in ax.get_legend_handles_labels()[1]
    assert (ax.get_xlabel(), search.get_xlabel()) == ("lon (degrees east)", "seconds")
    assert ax.get_aspect() == pytest.approx(1 / np.cos(np.radians(51)), rel=0.01)


def test_distances_alone_are_laid_out_to_scale(solve, drawn):
    Path("km.csv").write_text("from,to,km\na,b,3\na,c,4\nb,c,5\n")
    solve("km.csv -m 3 --plot plan.png")
    (ax,) = drawn["plan"]
    a, b, c = (np.array(text.xy) for text in ax.texts if text.get_text())
    assert np.linalg.norm([a - b, a - c, b - c], axis=1) == pytest.approx([3, 4, 5])
    assert (ax.get_aspect(), ax.get_xlabel()[-4:]) == (1, "(km)")


@pytest.mark.parametrize("name", ["shops.csv", "pairs.csv", "years.csv", "cdp.txt"])
def test_a_solution_of_format_2_is_read_with_the_defaults_of_its_release(cli, name):
    source = ROOT / "tests" / "samples" / "solutions-2-defaults" / name
    stored = json.loads(source.with_suffix(".json").read_text())
    code, out, _ = cli(f"verify {source} {source.with_suffix('.json')}")
    assert (code, float(fields(out)["objective"])) == (0, pytest.approx(stored["objective"]))
    Path("edited.json").write_text(json.dumps(stored | {"objective": 1.0}))
    assert cli(f"verify {source} edited.json")[0] != 0


def test_an_old_solution_keeps_the_decimal_point_that_its_release_took(cli):
    Path("in.csv").write_text("x;y\n1.125;2.500\n4.125;6.500\n2.375;3.250\n")
    old = {"version": 2, "n": 3, "m": 2, "selected": [0, 1], "objective": 5.0, "reading": {}}
    Path("old.json").write_text(json.dumps(old))
    code, out, _ = cli("verify in.csv old.json")
    assert (code, fields(out)["objective"]) == (0, "5")


def test_select_leaves_out_ids_and_heeds_places(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"lon": rng.uniform(0, 30, 40), "lat": rng.uniform(58, 72, 40)})
    table["shop_id"] = rng.permutation(40)
    kept = []
    for columns, options in (
        (["lat", "lon"], "--metric haversine"),
        (["shop_id", "lon", "lat"], ""),
    ):
        table[columns].to_csv("in.csv", index=False)
        err = cli(f"select in.csv --size 4 --output out.csv {options}")[2]
        kept.append(pd.read_csv("out.csv")["lon"].tolist())
    assert (kept[0], "left out 'shop_id'" in err) == (kept[1], True)


def test_select_takes_a_quantity_for_classes_only_if_told(cli):
    pd.DataFrame({"x": np.arange(60) / 7, "age": np.arange(60) // 2}).to_csv("in.csv", index=False)
    line = "select in.csv --label age --method random --output out.csv"
    assert "--as-classes" in cli(line)[2]
    assert cli(f"{line} --as-classes")[0] == 0


def test_select_takes_no_matrix_for_features(cli):
    Path("in.csv").write_text(",A,B,C\nA,0,1,9\nB,1,0,8\nC,9,8,0\n")
    assert "--metric precomputed" in cli("select in.csv --size 1 --output out.csv")[2]
    assert cli("select in.csv --size 1 --output out.csv --metric precomputed")[0] == 0
    assert pd.read_csv("out.csv").iloc[:, 0].tolist() == ["B"]


def test_numbers_beside_an_empty_corner_may_be_a_header(cli):
    rows = "".join(f'"{71 - k}",{k % 3},{k * k % 7},{20 - k}\n' for k in range(9))
    Path("r.csv").write_text('"","16.5","16.75","18.25"\n' + rows)
    assert "--header" in cli("solve r.csv -m 3 --metric gower")[2]
    assert "n = 9," in cli("solve r.csv -m 3 --metric gower --header")[1]


@pytest.mark.parametrize(("heading", "shown"), [("", "1"), ("rownames", "rownames"), ("no", "no")])
def test_a_row_number_is_not_taken_for_a_position(cli, heading, shown):
    Path("r.csv").write_text(f"{heading},x,y\n" + "".join(f"{k},{k * k},1\n" for k in range(1, 9)))
    assert f"add --id {shown};" in cli("solve r.csv -m 2 --columns x,y --include 3")[2]
    assert "3, 8\n" in cli(f"solve r.csv -m 2 --columns x,y --include 3 --id {shown}")[1]


def test_the_items_of_a_matrix_are_written_to_a_csv_name_as_a_table(cli):
    Path("d.csv").write_text(",a,b,c\na,0,1,5\nb,1,0,2\nc,5,2,0\n")
    cli("solve d.csv -m 2 --output chosen.csv")
    assert Path("chosen.csv").read_text() == "item\na\nc\n"


def test_json_is_refused_by_name_and_quotes_around_a_heading_are_optional(cli):
    Path("cars.json").write_text('[\n{"x": 1},\n{"x": 2}\n]')
    assert "this format is not read" in cli("solve cars.json -m 2")[2]
    Path("q.csv").write_text("'x','y'\n0,0\n1,50\n3,0\n")
    assert cli("solve q.csv -m 2 --columns x")[1].split()[-1] == "3"


@pytest.mark.parametrize(
    ("options", "warns"),
    [
        ("enn", True),
        ("representatives", True),
        ("enn --scale none", False),
        ("enn --scale standard", False),
        ("maxdiv", False),
        ("random", False),
    ],
)
def test_select_warns_of_a_column_that_decides_the_distances(cli, options, warns):
    rows = "".join(f"{k * 7919 % 1000},{k % 2 + k / 100},{'ab'[k % 2]}\n" for k in range(40))
    Path("t.csv").write_text("mass,length,class\n" + rows)
    code, _, errors = cli(f"select t.csv --label class --output kept.csv --method {options}")
    assert (code, "column 'mass' all but decides" in errors) == (0, warns)
    assert "mass, length" in errors


def test_a_bound_below_the_best_known_value_is_doubted(cli):
    Path("liar.py").write_text(
        "class Solver:\n"
        "    def solve(self, problem, run):\n"
        "        run.submit(range(problem.m))\n"
        "        run.submit_bound(run.objective)\n"
    )
    assert "that bound is wrong" in " ".join(cli("solve MDG-a_1 --solver liar.Solver")[1].split())
    assert "doubt" not in cli("solve MDG-a_1 --time-limit 0.1")[1]
