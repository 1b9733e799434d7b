"""What a release has pickled or written still opens, and still works."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import mdpkit
from mdpkit import solvers
from mdpkit.cli import main

SAMPLES = Path(__file__).parent / "samples"
SELECTORS = sorted(
    f"{path.parent.name}/{path.stem}"
    for path in SAMPLES.glob("pickles-*/*.pickle")
    if path.stem not in ("solvers", "others")
)
# The table that the selectors were fitted on.
Y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 3)) + 2 * Y[:, None]


def unpickled(name):
    return pickle.loads((SAMPLES / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", SELECTORS)
def test_a_fitted_selector_opens_and_fits_again(name):
    selector = unpickled(name)
    kept = selector.sample_indices_.tolist()
    assert 0 < len(kept) < len(X)
    assert selector.fit(X, Y).sample_indices_.tolist() == kept


def test_a_selectors_results_and_solver_open_whole():
    selector = unpickled("pickles-1/maxdiv-with-solver")
    assert selector.solver == solvers.Greedy(swaps=True)
    assert len(selector.results_) == 2
    for result in selector.results_.values():
        assert isinstance(result, mdpkit.Result)
        assert result.trace[-1].objective == result.objective == result.to_dict()["objective"]


def test_every_solver_opens_with_its_parameters():
    assert unpickled("pickles-1/solvers") == [
        solvers.Anneal(population=3),
        solvers.Auto(),
        solvers.BranchAndBound(warm_start=False),
        solvers.Greedy("drop"),
        solvers.MILP("star"),
        solvers.MILPCuts(warm_start=False),
        solvers.OBMA(population=4),
        solvers.Quadratic("scip_direct"),
        solvers.Tabu(moves=100),
    ]


def test_a_classifier_and_a_splitter_open_whole():
    classifier, folds = unpickled("pickles-3/others")
    assert classifier.score(X, Y) > 0.9
    assert sorted(row for _, test in folds.split(X, Y) for row in test) == list(range(60))


@pytest.mark.parametrize(
    ("instance", "name"),
    [("travel_times.csv", "solution-3"), ("students.csv", "solution-3-groups")],
)
def test_a_solution_of_format_3_verifies(instance, name, monkeypatch, capsys):
    monkeypatch.chdir(SAMPLES.parents[1])
    path = SAMPLES / f"{name}.json"
    with pytest.raises(SystemExit) as stop:
        main(["verify", f"instances/{instance}", str(path)])
    record = json.loads(path.read_text(encoding="utf-8"))
    assert (stop.value.code, record["version"]) == (0, 3)
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(record["objective"])
