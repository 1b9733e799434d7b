"""`mdpkit split`, and groups in files, in `verify` and in campaigns."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdpkit
from mdpkit.benchmark import Command, compare, report
from mdpkit.mdplib import reference

STUDENTS = Path(__file__).parents[2] / "instances" / "students.csv"
RULES = (
    "--groups 8 --stratify gender --together household --apart former_team --max-iterations 9000"
)
MDGP = "4 2 ds 1 2 2 3\n0 1 1\n0 2 2\n0 3 3\n1 2 4\n1 3 5\n2 3 9\n"


@pytest.fixture
def students(cli):
    table = pd.read_csv(STUDENTS)
    table.to_csv("students.csv", index=False)
    return table


def test_the_table_gains_a_column_that_keeps_the_rules(cli, students):
    code, out, _ = cli(f"split students.csv {RULES} --output teams.csv --plot teams.png")
    teams = pd.read_csv("teams.csv")
    assert code == 0 and Path("teams.png").stat().st_size
    pd.testing.assert_frame_equal(teams.drop(columns="group"), students)
    assert teams["group"].value_counts().to_dict() == dict.fromkeys(range(1, 9), 6)
    assert teams.groupby("household")["group"].nunique().max() == 1
    assert not teams.duplicated(["former_team", "group"]).any()
    assert np.ptp(pd.crosstab(teams["group"], teams["gender"])["f"]) <= 1
    means = next(line for line in out.splitlines() if "gpa mean" in line).split()[2:]
    expected = [*teams.groupby("group")["gpa"].mean(), teams["gpa"].mean()]
    assert list(map(float, means)) == pytest.approx(expected, abs=6e-4)


@pytest.mark.parametrize(
    ("name", "save", "load"),
    [
        ("s.xlsx", lambda t, p: t.to_excel(p, index=False, startrow=2, startcol=1), pd.read_excel),
        (
            "s.parquet",
            lambda t, p: t.set_index("student").to_parquet(p),
            lambda p: pd.read_parquet(p).reset_index(),
        ),
        (
            "s.csv",
            lambda t, p: t.to_csv(p, index=False, sep=";", decimal=","),
            lambda p: pd.read_csv(p, sep=";", decimal=","),
        ),
        (
            "s.csv",
            lambda t, p: Path(p).write_text(
                "Teams\n\n" + t.to_csv(index=False).replace("\n", ",,\r\n")
            ),
            pd.read_csv,
        ),
    ],
)
def test_other_formats_give_the_same_groups_in_their_own_form(cli, students, name, save, load):
    cli(f"split students.csv {RULES} --output expected.csv")
    save(students, name)
    assert cli(f"split {name} {RULES} --output out_{name}")[0] == 0
    pd.testing.assert_frame_equal(
        load(f"out_{name}"), pd.read_csv("expected.csv"), check_dtype=False
    )


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (["2", "3"], {1, 2, 3}),
        (["0", "2"], {0, 1, 2}),
        (["101", "102"], {101, 102, 3}),
        (["red, dark", "=A1"], {"red, dark", "=A1", "3"}),
    ],
)
def test_fixed_groups_keep_their_names(cli, students, given, names):
    students.assign(group=given + [""] * 46).to_csv("s.csv", index=False)
    assert cli("split s.csv --groups 3 --fixed group --solver greedy --output out.csv")[0] == 0
    written = pd.read_csv("out.csv")["group_2"]
    assert written[:2].astype(str).tolist() == given
    assert set(written) == names


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("split students.csv", 2, "say which groups to make"),
        ("split students.csv --groups 7x6", 2, "hold 42 items in all, but there are 48"),
        ("split students.csv --groups 4 --together house", 2, "no column 'house'"),
        ("split students.csv --groups 3 --apart former_team", 3, "has 4 items to keep apart"),
        ("split students.csv --groups 80%,20% --fixed household", 2, "names 3 groups"),
        ("split students.csv --groups 50%,25%,25% --fixed household", 2, "number them from 1"),
        ("split students.csv --groups 20 --fixed age", 2, "but the groups run from 1 to 20"),
        ("split students.csv --groups 2 --output students.csv", 2, "students.csv"),
        ("split small.txt --groups 2 --stratify a", 2, "--attributes|columns"),
        ("verify students.csv list.txt --groups 2 --include s01", 2, "is for choosing a subset"),
        ("solve mdgp.txt", 2, "mdpkit split"),
    ],
)
def test_refusals_name_their_cause(cli, students, line, code, message):
    Path("mdgp.txt").write_text(MDGP)
    Path("list.txt").write_text("0 1")
    outcome = cli(line)
    assert outcome[0] == code
    assert any(words in outcome[2] for words in message.split("|"))


def test_a_matrix_takes_its_rules_from_attributes(cli):
    pd.DataFrame({"pair": np.arange(12) // 2}).to_csv("pairs.csv", index=False)
    assert (
        cli("split small.txt --groups 3 --attributes pairs.csv --together pair --output o.csv")[0]
        == 0
    )
    written = pd.read_csv("o.csv")
    assert written.columns.tolist() == ["pair", "group"]
    assert written["group"][::2].tolist() == written["group"][1::2].tolist()


def test_verify_reads_as_the_solution_says_and_finds_what_is_wrong(cli, students):
    cli(f"split students.csv {RULES} --output teams.json")
    record = json.loads(Path("teams.json").read_text())
    code, out, _ = cli("verify students.csv teams.json")
    assert code == 0
    assert float(out.split()[-1]) == pytest.approx(record["objective"])
    Path("false.json").write_text(json.dumps(record | {"objective": 1e6}))
    assert cli("verify students.csv false.json")[0] == 1
    Path("broken.json").write_text(json.dumps(record | {"groups": sorted(record["groups"])}))
    assert "breaks a rule" in cli("verify students.csv broken.json")[2]


def test_verify_checks_a_table_that_was_changed_by_hand(cli, students):
    value = cli(f"split students.csv {RULES} --output teams.csv")[1].split()[-1]
    rules = RULES.partition(" --max")[0]
    teams = pd.read_csv("teams.csv")
    teams.sort_values("group").to_excel("sorted.xlsx", index=False)
    assert cli(f"verify students.csv sorted.xlsx {rules}")[1].split()[-1] == value
    teams.assign(group=np.arange(48) % 8 + 1).to_csv("changed.csv", index=False)
    assert "breaks a rule" in cli(f"verify students.csv changed.csv {rules}")[2]
    assert "give the --groups" in cli("verify students.csv teams.csv")[2]


def test_verify_matches_rows_without_ids_by_their_contents(cli, students):
    students[["gpa", "age", "major", "household"]].to_csv("plain.csv", index=False)
    rules = "--groups 8 --together household"
    value = cli(f"split plain.csv {rules} --solver greedy --output teams.csv")[1].split()[-1]
    teams = pd.read_csv("teams.csv")
    teams.sort_values("group").astype({"age": float}).to_csv("sorted.csv", sep=";", index=False)
    assert cli(f"verify plain.csv sorted.csv {rules}")[1].split()[-1] == value

    # Two people change places, and the column of groups stays as it is.
    bound = teams[teams.duplicated("household") & teams["household"].notna()].index[0]
    other = teams[teams["group"] != teams["group"][bound]].index[0]
    exchanged = teams.rename({bound: other, other: bound}).sort_index()
    exchanged.assign(group=teams["group"]).to_csv("exchanged.csv", index=False)
    assert "breaks a rule" in cli(f"verify plain.csv exchanged.csv {rules}")[2]
    teams.assign(age=teams["age"] + 100).to_csv("edited.csv", index=False)
    assert "no row like line 2 " in cli(f"verify plain.csv edited.csv {rules}")[2]


def test_a_dash_is_no_key_and_earlier_groups_are_no_quantity(cli, students):
    students.fillna({"household": "-"}).assign(group=np.arange(48) % 4).to_csv("s.csv", index=False)
    code, out, _ = cli("split s.csv --groups 4 --together household --solver greedy")
    assert code == 0
    assert "group: 3" in out and "group mean" not in out


@pytest.mark.parametrize(
    "text", [MDGP, "A title\n\n" + MDGP.upper().replace("\n", "\r\n"), MDGP.replace(" ", ";")]
)
def test_an_mdgplib_file_brings_its_groups_under_max_sum(cli, text):
    Path("mdgp.txt").write_bytes(text.encode())
    record = json.loads(cli("split mdgp.txt --json")[1])
    assert (record["groups"], record["objective"], record["status"]) == (
        [0, 1, 1, 1],
        18,
        "optimal",
    )
    Path("list.txt").write_text("1 1 2 2")
    assert cli("verify mdgp.txt list.txt --one-based")[1].split()[-1] == "10"
    mdpkit.write(mdpkit.read("mdgp.txt"), "again.txt")
    assert Path("again.txt").read_text().split() == MDGP.split()


def test_a_published_value_goes_by_the_distances_and_the_sizes():
    grouping = mdpkit.load("MDG-a_21_n2000_m10_173_227")
    assert (reference(grouping).value, reference(grouping).status) == (1135772, "published")
    distances = mdpkit.load("MDG-a_21").distances
    assert (
        reference(mdpkit.Grouping.from_distances(distances, 10, objective="max-sum")).value
        == 1117031
    )
    assert reference(mdpkit.Grouping.from_distances(distances, 10)) is None
    assert reference(mdpkit.Grouping.from_distances(distances, 8, objective="max-sum")) is None


def test_a_campaign_takes_groupings_and_programs_and_resumes(cli, students):
    Path("mdgp.txt").write_text(MDGP)
    Path("program.py").write_text(
        "import sys; print('0 0 1 1' if 'ds' in open(sys.argv[1]).read() else '')"
    )
    solvers = {"auto": "auto", "program": Command(f"{sys.executable} program.py {{instance}}")}
    instances = ["mdgp.txt", mdpkit.read("students.csv", groups=4, stratify="gender")]
    runs = compare(instances, solvers, "out", time_limit=0.2)
    assert runs["status"].tolist() == ["optimal", "feasible", "feasible", "refused"]
    assert runs["objective"][:2].tolist() == [18, 10]
    assert instances[1].objective(runs["groups"][2]) == runs["objective"][2]
    assert compare(instances, solvers, "out", time_limit=0.2)["seconds"].equals(runs["seconds"])
    report("out")
    assert "balanced groups" in Path("out/report/report.html").read_text(encoding="utf-8")
    with pytest.raises(mdpkit.InputError, match="students"):
        compare(mdpkit.read("students.csv", groups=4), solvers, "out", time_limit=0.2)
