"""The papers' studies run, and meet the printed figures that they should."""

import pandas as pd
import pytest

from experiments import saved_runs
from experiments.selection import chen, guided, representatives, rivals, speed, ton
from mdpkit.benchmark import load_dataset


@pytest.mark.parametrize(
    ("study", "figure_count", "row"),
    [
        (ton, 3, "| iris | accuracy | 0.9"),
        (chen, 3, "| KNN | moons | 0.9"),
        (rivals, 1, "| drop3 | 1 |"),
        (guided, 0, "| svm | iris | 9"),
        (speed, 0, "| bdis | moons | 300 |"),
        (representatives, 0, "| square | 100 |"),
    ],
    ids=["ton", "chen", "rivals", "guided", "speed", "representatives"],
)
def test_quick_mode_writes_a_page_with_its_figures(
    study, figure_count, row, tmp_path, monkeypatch, thorough
):
    if study is not rivals and not thorough:
        pytest.skip("the longer studies run under --thorough")
    if study is representatives:
        pytest.importorskip("apricot")
    monkeypatch.setattr(study, "RESULTS", tmp_path, raising=False)
    monkeypatch.setattr(saved_runs, "RUNS", tmp_path)
    monkeypatch.setattr(saved_runs, "CAMPAIGNS", tmp_path)
    monkeypatch.setattr(saved_runs, "origin", lambda: "a test")
    page = "\n".join(study.section(quick=True))
    figures = [path.name for path in tmp_path.glob("*.png")]
    assert row in page
    assert len(figures) == page.count("![") == figure_count
    assert all(f"({name})" in page for name in figures)


def test_the_comparisons_verdict_follows_its_figures():
    accuracies = {"all rows": 0.9, "good": 0.88, "bad": 0.7, "mild": 0.89}
    runs = pd.DataFrame(
        {
            "classifier": "knn",
            "method": method,
            "dataset": str(number),
            "status": "ok",
            "reduction": 0.25 if method == "mild" else 0.9,
            "accuracy": accuracy,
            "random_accuracy": accuracy if method == "mild" else 0.8 + number / 1000,
        }
        for method, accuracy in accuracies.items()
        for number in range(10)
    )
    assert rivals.verdict(rivals.overview(rivals.each_set(runs).loc["knn"])) == {
        "best": "mild (-1.0)",
        "best with 85% removed": "good (-2.0)",
        "beat random rows": "good",
        "lose to them": "bad",
    }


def test_chens_disagreements_follow_the_figures():
    ours = pd.DataFrame([[0.812, 0.9, 0.77, 0.843, 0.669]], ["texture"], list(chen.METHODS))
    rows = chen.disagreements(pd.concat({"KNN": ours}, axis=1)).splitlines()
    assert {"| EGDIS | none | none |", "| RIS | none | texture |"} < set(rows)
    assert "| BDIS | texture | none |" in rows


def test_table_2_of_ton_et_al(shared, tmp_path, monkeypatch, thorough):
    monkeypatch.setenv("MDPKIT_DATA", str(shared))
    names = list(ton.PRINTED)[: None if thorough else 2]
    ours = ton.table_2(names, tmp_path)
    for name in names:
        printed = ton.PRINTED[name].table_2
        assert ours.loc[name].tolist() == pytest.approx(printed, abs=0.003), name


def test_bdis_on_moons_and_circles(tmp_path):
    data = {name: load_dataset(name) for name in ("moons", "circles")}
    runs = chen.cross_validated(data, ["BDIS"], tmp_path, classifiers="knn", jobs=1)
    assert runs.groupby("dataset")["effectiveness"].mean().to_dict() == pytest.approx(
        {"moons": 0.935, "circles": 0.903}, abs=0.02
    )
