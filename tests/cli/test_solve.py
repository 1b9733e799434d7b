"""`solve` and `verify` with objectives, constraints, scores and rankings."""

import csv
import json
import re
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mdpkit.registry import SOLVERS
from tests.io.test_max_min_instances import GDP
from tests.io.test_rules import ROWS, TABLE, cost, nearest

ROOT = Path(__file__).parents[2]
RULES = "rules.csv -m 3 --id name --min-per region=1 --max-total cost=0.35"


class Enumerate:
    """Tries every set, so that these tests compile no search."""

    def supports(self, problem):
        return True

    def solve(self, problem, run):
        sets = (chosen for size in problem.sizes for chosen in combinations(range(problem.n), size))
        feasible = list(filter(problem.is_feasible, sets))
        if feasible:
            run.submit(max(feasible, key=problem.objective))
            run.note_start("enumeration")
        run.count_nodes(len(feasible))
        bound = max(map(problem.objective, feasible), default=-np.inf)
        run.submit_root_bound(2 * bound)
        run.submit_bound(bound)


class GiveUp(Enumerate):
    def solve(self, problem, run):
        pass


@pytest.fixture
def solve(cli):
    Path("rules.csv").write_text(TABLE)
    return lambda line, solver="Enumerate": cli(f"solve {line} --solver {__name__}.{solver}")


def fields(text):
    return dict(re.findall(r"^(\w[\w ]*?)  +(.*(?:\n .*)*)", text, re.MULTILINE))


def test_each_rule_is_shown_beside_its_limit(solve):
    code, out, _ = solve(f"{RULES} --objective max-min --min-distance 2 --verbose")
    shown = fields(out)
    assert (code, shown["selected"], shown["objective"]) == (0, "a, d, f", "4.5")
    assert shown["problem"] == "rules (n = 6, m = 3, max-min)"
    lines = [" ".join(line.split()) for line in shown["constraints"].splitlines()]
    assert lines[0] == "Region 'north' 1 (at least 1)"
    assert lines[3] == "cost 0.2 (at most 0.35)"
    assert lines[4].endswith("4.5 (at least 2)")
    assert shown["start"].startswith("4.5 from enumeration")
    assert (shown["root bound"], shown["nodes"]) == ("9 (gap 100%)", "2")


def test_the_answer_comes_first_and_the_solvers_details_on_request(solve):
    shown = fields(solve(f"{RULES} --objective max-min")[1])
    assert next(iter(shown.items())) == ("answer", "3 items with objective 4.5, proved the best")
    assert not shown.keys() & {"start", "root bound", "nodes"}


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--gap 90%", "reached the gap"),
        ("--gap 0.9", "reached the gap"),
        ("--patience 0", "to search longer, give --time-limit"),
        ("--gap 5", "could mean 5% or 500%"),
        ("--gap small", "such as 0.001 or 0.1%"),
    ],
)
def test_the_gap_and_the_patience(cli, option, words):
    _, out, errors = cli(f"solve MDG-a_21 {option}")
    assert words in out + errors


@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_auto_ranks_the_sets_that_keep_the_rules(cli, objective):
    Path("rules.csv").write_text(TABLE)
    line = f"solve rules.csv -m 3 --columns x --objective {objective} --max-total cost=0.65"
    record = json.loads(cli(f"{line} --distinct --top 4 --json --output top.json")[1])
    combine = sum if objective == "max-sum" else min
    allowed = [rows for rows in combinations(ROWS, 3) if cost(rows) <= 0.65 and nearest(rows) > 0]
    values = [combine(map(nearest, combinations(rows, 2))) for rows in allowed]
    assert [each["objective"] for each in record["top"]] == sorted(values, reverse=True)[:4]
    assert cli("verify rules.csv top.json")[0] == 0
    assert cli(f"{line} --min-distance 4.6")[0] == 3


def test_verify_remembers_how_the_instance_was_read(solve, cli):
    solve(f"{RULES} --objective max-min --metric sqeuclidean --exclude b --output best.json")
    code, out, _ = cli("verify rules.csv best.json")
    assert (code, fields(out)["objective"]) == (0, "20.25")
    assert "--max-total cost=0.35" in fields(out)["options"]
    assert cli("verify rules.csv best.json --metric euclidean")[0] == 1
    code, _, err = cli("verify rules.csv best.json --max-total cost=0.1")
    assert (code, "cost is 0.2 (at most 0.1)" in err) == (2, True)

    record = json.loads(Path("best.json").read_text())
    Path("edited.json").write_text(json.dumps(record | {"selected": [0, 2, 5], "labels": None}))
    assert "breaks a constraint" in cli("verify rules.csv edited.json")[2]
    Path("edited.json").write_text(json.dumps(record | {"reading": {"colour": "red"}}))
    assert "no reading option 'colour'" in cli("verify rules.csv edited.json")[2]


def test_verify_fails_where_it_cannot_check_a_limit(solve, cli):
    solve(f"{RULES} --output best.json")
    stored = json.loads(Path("best.json").read_text())
    del stored["reading"]["max_total"]
    Path("edited.json").write_text(json.dumps(stored))
    code, out, err = cli("verify rules.csv edited.json")
    assert (code, out, "a limit on cost, which cannot be checked" in err) == (2, "", True)
    assert cli("verify rules.csv edited.json --max-total cost=0.35")[0] == 0


def test_a_solution_of_format_2_keeps_the_value_of_its_included_pair(cli):
    path = ROOT / "tests" / "samples" / "solution-2-included.json"
    code, out, _ = cli(f"verify stations.csv {path}")
    assert (code, fields(out)["objective"]) == (0, "130.642688136")
    assert "included items count too" in fields(out)["format"]

    options = fields(out)["options"]
    assert cli(f"solve stations.csv -m 5 {options} --output new.json")[0] == 0
    record = json.loads(Path("new.json").read_text())
    assert (record["version"], record["objective"] > 200) == (3, True)
    code, out, _ = cli("verify stations.csv new.json")
    assert (code, "format" in fields(out)) == (0, False)


def test_a_solution_of_format_2(cli):
    code, out, _ = cli(f"verify stations.csv {ROOT}/tests/samples/solution-2.json")
    record = json.loads((ROOT / "tests" / "samples" / "solution-2.json").read_text())
    rows = list(csv.DictReader(Path("stations.csv").read_text().splitlines()))
    total = sum(int(rows[k]["cost"]) for k in record["selected"])
    assert (code, record["version"]) == (0, 2)
    assert re.search(rf"cost +{total} +\(at most 400\)", out)


def test_a_free_size_is_verified_from_a_file_or_a_list(solve, cli):
    Path("gdp.txt").write_text(GDP)
    shown = fields(solve("gdp.txt --objective max-min --output best.json")[1])
    assert (shown["selected"], shown["answer"].split()[0], shown["objective"]) == ("1, 3", "2", "5")
    assert "any size" in cli("verify gdp.txt best.json")[1]
    Path("list.txt").write_text("2 3")
    assert "cost is 16 (at most 15)" in cli("verify gdp.txt list.txt --objective max-min")[2]


def test_the_best_sets_with_diversity_and_score_apart(solve, cli):
    line = "rules.csv -m 2 --columns x --scores cost --score-weight 10 --top 3"
    record = json.loads(solve(f"{line} --json --output top.json")[1])
    pairs = sorted(combinations(ROWS, 2), key=lambda rows: -nearest(rows) - 10 * cost(rows))
    assert [(each["diversity"], each["score"]) for each in record["top"]] == [
        pytest.approx((nearest(rows), cost(rows))) for rows in pairs[:3]
    ]
    shown = fields(solve(line)[1])
    assert (shown["diversity"], shown["score"], shown["objective"]) == (
        "6",
        "1.1 (weight 10)",
        "17",
    )
    assert len(shown["best sets"].splitlines()) == 3
    assert "all 3 sets are feasible" in cli("verify rules.csv top.json")[1]
    record["top"][2]["objective"] = 99
    Path("top.json").write_text(json.dumps(record))
    assert cli("verify rules.csv top.json")[0] == 1


@pytest.mark.parametrize(
    ("line", "solver", "code", "message"),
    [
        (f"{RULES} --min-per region:north=2", "Enumerate", 3, "needs 4 items, but m is 3"),
        (f"{RULES} --min-distance 4.6", "Enumerate", 3, "no set of 3 items keeps"),
        (f"{RULES} --min-distance 4.6", "GiveUp", 4, "none is ruled out"),
        (f"{RULES} --min-per region", "GiveUp", 2, "--min-per takes COLUMN=N"),
        (f"{RULES} --max-per region=1.5", "GiveUp", 2, "whole N"),
        (f"{RULES} --max-total cost=9", "GiveUp", 2, "given twice"),
        (f"{RULES} --min-total cost=nan", "GiveUp", 2, "not nan"),
        (f"{RULES} --objective minimax", "GiveUp", 2, "max-sum, max-min"),
        (f"{RULES} --top 0", "GiveUp", 2, "at least 1"),
        (f"{RULES} --sheet 1", "GiveUp", 2, "only an .xlsx workbook"),
        ("MDG-a_1 --min-per region=1", "GiveUp", 2, "takes no --min-per"),
    ],
)
def test_failures_are_one_line_with_their_exit_code(solve, line, solver, code, message):
    found, out, err = solve(f"{line} --output rows.csv", solver)
    assert (found, out, err.count("\n")) == (code, "", 1)
    assert message in err
    assert not Path("rows.csv").exists()


def test_a_warning_is_one_line(solve):
    Path("places.csv").write_text("age,pay\n50,7000\n51,9500\n53,800\n")
    err = solve("places.csv -m 2")[2]
    assert re.fullmatch(r"warning: column 'pay' [^\n]*--scale standard[^\n]*\n", err)


def test_rows_come_back_in_the_inputs_format(solve):
    frame = pd.read_csv("rules.csv")
    frame.to_excel("rules.xlsx", sheet_name="Sites", index=False)
    frame.to_parquet("rules.parquet")
    np.save("x.npy", frame[["x", "cost"]].to_numpy(np.float32))
    for name in ("rules.xlsx --sheet sites", "rules.parquet", "x.npy"):
        suffix = Path(name.split()[0]).suffix
        columns = "1" if suffix == ".npy" else "x"
        assert solve(f"{name} -m 2 --columns {columns} --output rows{suffix}")[0] == 0
    assert list(openpyxl.load_workbook("rows.xlsx").active.values)[1:] == [ROWS[0], ROWS[5]]
    assert pd.read_parquet("rows.parquet").to_numpy().tolist() == frame.to_numpy()[[0, 5]].tolist()
    assert np.load("rows.npy").tobytes() == np.load("x.npy")[[0, 5]].tobytes()


def test_the_help_gives_each_solvers_parameters(cli):
    text = cli("solve --help")[1].partition("Solvers, as in")[2]
    assert re.findall(r"^  (\S+)", text, re.MULTILINE) == list(SOLVERS)
    assert re.search(r"population=10: \w", text)


def test_solving_an_instance_loads_no_package_that_it_does_not_need(tmp_path):
    (tmp_path / "first.py").write_text(
        "import atexit, sys\n"
        "atexit.register(lambda: print(*sys.modules))\n"
        "class Solver:\n"
        "    def solve(self, problem, run):\n"
        "        run.submit(range(problem.m))\n"
    )
    line = ["-m", "3", "--solver", "first.Solver"]
    command = [
        sys.executable,
        "-m",
        "mdpkit",
        "solve",
        ROOT / "instances" / "som-like_n30_m8.txt",
        *line,
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    heavy = {"pandas", "sklearn", "matplotlib", "pyomo", "networkx", "openpyxl", "pyarrow", "faiss"}
    assert heavy.isdisjoint(done.stdout.split())
