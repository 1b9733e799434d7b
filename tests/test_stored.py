"""Selectors and solvers that an earlier release pickled still open, and still work."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import mdpkit
from mdpkit import solvers

SAMPLES = Path(__file__).parent / "samples"
SELECTORS = sorted(
    f"{path.parent.name}/{path.stem}"
    for path in SAMPLES.glob("pickles-*/*.pickle")
    if path.stem != "solvers"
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
