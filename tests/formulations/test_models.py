"""The models, given straight to a solver and through files, have the problem's own optimum."""

import highspy
import numpy as np
import pyomo.environ as pyo
import pyscipopt
import pytest
from scipy.spatial.distance import squareform

import mdpkit
from mdpkit import InputError, Problem, formulations
from mdpkit.solvers.mip import miqp
from tests.oracles import BruteForce

RNG = np.random.default_rng(0)
PROBLEM = Problem.from_distances(
    squareform(RNG.normal(size=36)), 4, scores=RNG.normal(size=9), include=[0], exclude=[5]
)
BEST = BruteForce(PROBLEM).best
OPTIMUM = pytest.approx(PROBLEM.objective(BEST))


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("model", ["glover", "star", "pairwise"])
def test_linear_exports(model, suffix, tmp_path):
    factor = formulations.export(PROBLEM, path := tmp_path / f"model.{suffix}", model)
    highs = highspy.Highs()
    highs.readModel(str(path))
    highs.run()
    assert highs.getObjectiveValue() / factor == OPTIMUM


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_quadratic_exports(suffix, tmp_path):
    factor = formulations.export(PROBLEM, path := tmp_path / f"model.{suffix}", "quadratic")
    scip = pyscipopt.Model()
    scip.readProblem(str(path))
    scip.optimize()
    assert scip.getObjVal() / factor == OPTIMUM


def test_adding_a_tangent_at_each_answer_closes_the_bound():
    points = [np.full(9, 4 / 9)]
    while not any((points[-1] == earlier).all() for earlier in points[:-1]):
        model = formulations.cuts(PROBLEM, points)
        pyo.SolverFactory("highs").solve(model)
        assert pyo.value(model.objective) >= PROBLEM.objective(BEST) - 1e-6
        points.append(np.round([x.value for x in model.x.values()]))
    assert pyo.value(model.objective) == OPTIMUM


def test_without_an_miqp_solver_the_linear_models_are_named(monkeypatch):
    monkeypatch.setattr(miqp, "BACKENDS", ())
    with pytest.raises(InputError, match=r"HiGHS cannot.*milp-glover"):
        miqp.solve(None, None, None, 0, None)
    with pytest.raises(InputError, match="milp-glover"):
        mdpkit.solve(PROBLEM, "quadratic:backend=highs")
