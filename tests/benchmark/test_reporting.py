"""Reports on stored samples, whose figures were worked out by hand."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mdpkit import InputError
from mdpkit.benchmark import compare, friedman, load_runs, nemenyi, report, wilcoxon
from mdpkit.benchmark.reporting.tables import Table
from mdpkit.mdplib import generate
from tests.benchmark.contestants import FirstItems

SAMPLES = Path(__file__).parents[1] / "samples"
HOSTILE = "=<script>_a&b|$x^$"


def test_a_solver_report_of_format_1(tmp_path):
    page = report(SAMPLES / "solvers-1", tmp_path).read_text()
    summary = pd.read_csv(tmp_path / "summary.csv", index_col="solver")
    columns = [
        "matched",
        "proved",
        "improved",
        "successes",
        "failed",
        "mean gap %",
        "time to target s",
    ]
    assert summary.loc["exact", columns].tolist() == pytest.approx([2, 1, 1, 2, 0, -1, 1.5])

    assert summary.loc["rough", columns].tolist() == pytest.approx([0, 0, 0, 0, 1, 10, np.inf])
    assert "New best known value: exact reached 102 on a" in page
    best = pd.read_csv(tmp_path / "best.csv", index_col="instance")
    assert best.loc["a", ["reference", "best of exact"]].tolist() == [100, 102]
    assert 'src="http' not in page


def test_a_selector_report_of_format_1(tmp_path):
    report(SAMPLES / "selectors-1", tmp_path, scoring="f1")
    summary = pd.read_csv(tmp_path / "summary.csv", index_col="method")
    expected = load_runs(SAMPLES / "selectors-1").groupby("method")["effectiveness"].mean()
    assert summary["effectiveness"].to_dict() == pytest.approx(expected.to_dict())
    assert summary["reduction"]["all rows"] == 0


def test_unequal_terms_are_flagged(tmp_path):
    small, other = (generate("som", 12, 4, seed=seed) for seed in range(2))
    compare([small], {"late": FirstItems(pause=0.3), "greedy": "greedy"}, tmp_path, time_limit=0.1)
    compare([other], "tabu", tmp_path, time_limit=0.1)
    page = report(tmp_path).read_text()
    assert "late gave its best set after the time limit" in page
    assert "Not every solver has run on every instance" in page
    pairs = pd.read_csv(tmp_path / "report" / "wilcoxon-gap.csv")
    assert pairs[["first", "second"]].to_numpy().tolist() == [["late", "greedy"]]


def test_names_stay_text(tmp_path):
    folder = shutil.copytree(SAMPLES / "solvers-1", tmp_path / "campaign")
    for path in folder.iterdir():
        path.write_text(path.read_text().replace('"rough"', json.dumps(HOSTILE)))
    assert "<script>" not in report(folder).read_text()
    table = Table("", "", pd.DataFrame({"name": [HOSTILE], "lead": [-1]}))
    assert table.csv().splitlines()[1] == f"'{HOSTILE},-1"
    assert (
        r"=\textless{}script\textgreater{}\_a\&b\textbar{}\$x\textasciicircum{}\$ & -1"
        in table.latex()
    )
    assert r"| =\<script\>\_a\&b\|\$x^\$ | -1 |" in table.markdown()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "newer mdpkit"),
        ('{"instance"', "{oops", "line 1 is damaged"),
    ],
)
def test_unreadable_stores_say_why(old, new, message, tmp_path):
    folder = shutil.copytree(SAMPLES / "solvers-1", tmp_path / "campaign")
    for path in folder.iterdir():
        path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_runs(folder)


def test_statistics_against_closed_forms():
    base = np.arange(1.0, 9)
    scores = pd.DataFrame({"a": 3 * base, "b": 2 * base, "c": base})
    pairs = wilcoxon(scores)
    assert pairs["p"].tolist() == pytest.approx([2 / 2**8] * 3)
    assert pairs["p_holm"].tolist() == pytest.approx([6 / 2**8] * 3)
    assert friedman(scores) == pytest.approx(
        np.exp(-8)
    )  # Chi-squared is 16, with 2 degrees of freedom.
    # Demšar (2006): with 3 methods, mean ranks 2.343 * sqrt(2 / N) apart differ at the 5% level.
    assert nemenyi(pd.concat([scores, scores[:3]])).loc["a", "b"] == pytest.approx(0.05, abs=0.001)
