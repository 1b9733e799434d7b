"""The campaigns that each release has stored still open, report and resume."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mdpkit import Distinct, Grouping, Problem, Quota, Separation, Stratify, Total
from mdpkit.benchmark import compare, evaluate, load_runs, report
from mdpkit.benchmark.campaign import store
from tests.benchmark.contestants import FirstItems

SAMPLES = Path(__file__).parents[1] / "samples"
RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(12, 3)).astype(np.float32)
BITS = RNG.integers(0, 2, (12, 9)).astype(np.uint8)
BITS[:, 0] = 1
SOLVERS_OF_FORMAT_2 = ["bnb", "cold=bnb:warm_start=false", "obma"]


def problems_of_format_1():
    """Those of the sample solvers-1-kinds."""
    metrics = ("euclidean", "sqeuclidean", "manhattan", "cosine", "mahalanobis", "chebyshev")
    problems = {metric: Problem.from_points(POINTS, 4, metric) for metric in metrics}
    problems |= {metric: Problem.from_points(BITS, 4, metric) for metric in ("hamming", "jaccard")}
    steps = np.abs(np.subtract.outer(np.arange(12), np.arange(12))) % 5
    scores = np.arange(12) / 4
    return problems | {
        "float16": Problem.from_points(POINTS.astype(np.float16), 4, "cosine"),
        "float64": Problem.from_points(POINTS.astype(np.float64), 5),
        "matrix": Problem.from_distances(steps, 4),
        "scored": Problem.from_points(POINTS, 4, scores=scores, include=[1], exclude=[2, 3]),
    }


def test_a_solver_campaign_of_format_1_resumes(tmp_path):
    folder = shutil.copytree(SAMPLES / "solvers-1-kinds", tmp_path / "campaign")
    before = (folder / "runs.jsonl").read_text()
    np.save(file := tmp_path / "embeddings.npy", POINTS)
    compare(problems_of_format_1(), "greedy", folder, max_iterations=50)
    options = {"m": 4, "max_iterations": 50, "read_options": {"metric": "cosine"}}
    compare(file, "greedy", folder, **options)
    assert (folder / "runs.jsonl").read_text() == before
    assert len(compare(file, ["greedy", FirstItems()], folder, **options)) == 14
    assert (folder / "runs.jsonl").read_text().startswith(before)


def test_heuristics_are_known_as_such_in_every_format(tmp_path):
    def heuristics():
        solvers = store.read_description(folder).members["solvers"]
        return [name for name, about in solvers.items() if about.get("heuristic")]

    folder = shutil.copytree(SAMPLES / "solvers-1-kinds", tmp_path / "campaign")
    assert heuristics() == ["greedy"]
    problem = {"matrix": problems_of_format_1()["matrix"]}
    compare(problem, ["tabu", FirstItems()], folder, max_iterations=50)
    assert '"version": 3' in (folder / "campaign.json").read_text()
    assert heuristics() == ["greedy", "tabu"]


def test_a_selector_campaign_of_format_1_resumes(tmp_path):
    folder = shutil.copytree(SAMPLES / "selectors-1", tmp_path / "campaign")
    before = load_runs(folder)
    runs = evaluate("iris", ["random", "again=random"], folder, folds=2).set_index("method")
    assert runs["accuracy"].tolist()[:4] == before["accuracy"].tolist()
    assert runs["random_accuracy"].notna().tolist() == [False] * 4 + [True] * 2


def problems_of_format_2():
    """Those of the sample solvers-2."""
    costs = np.arange(12.0)
    rules = [Quota(list("aabbcc" * 2), at_least=1), Total(costs, at_most=20), Distinct()]
    capacity = [Total(costs, at_least=25)]
    table = pd.DataFrame({"group": list("abc" * 4), "cost": costs})
    return {
        "plain": Problem.from_points(POINTS, 4),
        "weighted": Problem.from_points(POINTS, 4, scores=costs, score_weight=0.5),
        "rules": Problem.from_points(POINTS, 4, constraints=rules),
        "max-min": Problem.from_points(POINTS, 4, objective="max-min"),
        "free size": Problem.from_points(POINTS, None, objective="max-min", constraints=capacity),
        "infeasible": Problem.from_points(POINTS, 4, constraints=[Separation(3)]),
        "haversine": Problem.from_points(10 * POINTS[:, :2], 4, "haversine"),
        "tanimoto": Problem.from_points(3 * BITS, 4, "tanimoto"),
        "gower": Problem.from_points(table, 4, "gower"),
    }


@pytest.mark.usefixtures("unsaved_figures")
def test_a_solver_campaign_of_format_2_reports_and_resumes(tmp_path):
    folder = shutil.copytree(SAMPLES / "solvers-2", tmp_path / "campaign")
    before = (folder / "runs.jsonl").read_text()
    page = report(folder)
    assert "bnb (tabu/greedy start)" in page.read_text(encoding="utf-8")
    assert pd.read_csv(page.with_name("proving.csv"))["proved"].tolist() == [9, 9]

    problems = problems_of_format_2()
    runs = compare(problems, SOLVERS_OF_FORMAT_2, folder, max_iterations=2000)
    assert (folder / "runs.jsonl").read_text() == before
    assert set(runs["status"]) == {"optimal", "feasible", "infeasible", "refused"}
    for run in runs.dropna(subset="objective").itertuples():
        assert problems[run.instance].objective(run.selected) == pytest.approx(run.objective)
    assert len(compare(problems, FirstItems(), folder, max_iterations=2000)) == len(runs) + 9
    assert (folder / "runs.jsonl").read_text().startswith(before)


@pytest.mark.usefixtures("unsaved_figures")
def test_a_selector_campaign_of_format_2_reports_and_resumes(tmp_path):
    folder = shutil.copytree(SAMPLES / "selectors-2", tmp_path / "campaign")
    before = (folder / "runs.jsonl").read_text()
    assert "With knn: half (" in report(folder).read_text(encoding="utf-8")
    runs = evaluate("iris", "half=random:alpha=0.5", folder, folds=2, repeats=2)
    assert runs["status"].tolist() == ["ok"] * 8
    assert (folder / "runs.jsonl").read_text().startswith(before)


@pytest.mark.usefixtures("unsaved_figures")
def test_campaigns_of_format_3_report_and_resume(tmp_path):
    solvers = shutil.copytree(SAMPLES / "solvers-3", tmp_path / "solvers")
    before = load_runs(solvers)
    problems = {name: problems_of_format_2()[name] for name in ("plain", "max-min")}
    assert compare(problems, ["bnb", "greedy"], solvers, time_limit=1).equals(before)
    assert pd.read_csv(report(solvers).with_name("proving.csv"))["solver"].tolist() == ["bnb"]

    methods = shutil.copytree(SAMPLES / "selectors-3", tmp_path / "methods")
    before = load_runs(methods)
    assert evaluate("iris", "maxdiv", methods, folds=2).equals(before)
    assert "optimal for every class in 2 of 2 folds" in report(methods).read_text(encoding="utf-8")


def problems_of_release_3():
    """Those of the sample solvers-3-kinds."""
    return {
        "included": Problem.from_points(POINTS, 4, objective="max-min", include=[0, 1]),
        "graph": Problem.from_distances(sparse.csr_array(np.diag(np.arange(1.0, 12), 1)), 4),
        "groups": Grouping.from_points(POINTS, 3, constraints=[Stratify(list("ab" * 6))]),
    }


@pytest.mark.usefixtures("unsaved_figures")
def test_groups_graphs_given_values_and_noise_of_format_3_report_and_resume(tmp_path):
    solvers = shutil.copytree(SAMPLES / "solvers-3-kinds", tmp_path / "solvers")
    before = load_runs(solvers)
    assert compare(problems_of_release_3(), ["auto", "greedy"], solvers, time_limit=1).equals(
        before
    )
    best = pd.read_csv(report(solvers).with_name("best.csv"), index_col="instance")
    assert best.loc["graph", ["reference", "GRASP (published)"]].tolist() == [30, 29]

    methods = shutil.copytree(SAMPLES / "selectors-3-noise", tmp_path / "methods")
    before = load_runs(methods)
    assert evaluate("iris", "enn", methods, folds=2, label_noise=[0, 0.2]).equals(before)
    assert report(methods).with_name("flipped.csv").exists()
