"""Exported files, read by other solvers, have the problem's own optimum."""

import re
import shutil
import subprocess

import highspy
import pyscipopt
import pytest

from mdpkit import InputError, Problem, formulations
from tests.enumeration import Enumeration
from tests.formulations.test_models import OPTIMUM, PROBLEM, sites

both_formats = pytest.mark.parametrize("suffix", ["lp", "mps"])


def by_highs(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(str(path))
    highs.run()
    return highs.getObjectiveValue()


def by_scip(path):
    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(path))
    scip.optimize()
    return scip.getObjVal()


def by_cbc(path):
    output = subprocess.check_output(["cbc", path, "solve"], text=True)
    return float(re.search(r"Objective value:\s+(\S+)", output)[1])


def by_glpsol(path):
    report = path.with_suffix(".txt")
    flag = "--lp" if path.suffix == ".lp" else "--freemps"
    subprocess.check_output(["glpsol", flag, path, "--output", report])
    return float(re.search(r"Objective:.*= (\S+)", report.read_text())[1])


@both_formats
@pytest.mark.parametrize("model", ["glover", "star", "pairwise", "quadratic"])
def test_each_model_keeps_its_optimum_and_is_written_quietly(model, suffix, tmp_path, caplog):
    factor = formulations.export(PROBLEM, path := tmp_path / f"model.{suffix}", model)
    assert factor == {"lp": 1, "mps": -1}[suffix]
    solve = by_scip if model == "quadratic" else by_highs
    assert solve(path) / factor == pytest.approx(OPTIMUM)
    assert not caplog.records


@both_formats
@pytest.mark.parametrize("solve", [by_highs, by_scip, by_cbc, by_glpsol])
@pytest.mark.parametrize(("objective", "m"), [("max-sum", 4), ("max-min", None)])
def test_constraints_and_sense_reach_other_solvers(objective, m, solve, suffix, tmp_path):
    program = solve.__name__.removeprefix("by_")
    if program in ("cbc", "glpsol") and shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    problem = sites(objective, m)
    factor = formulations.export(problem, path := tmp_path / f"model.{suffix}")
    assert solve(path) / factor == pytest.approx(Enumeration(problem).values[0])


def test_an_mps_file_needs_no_sense_and_says_why_its_objective_differs(tmp_path):
    formulations.export(PROBLEM, path := tmp_path / "model.mps")
    assert "OBJSENSE" not in path.read_text()
    assert path.read_text().startswith("* The objective here is -1 times")


@pytest.mark.parametrize("unit", [1e-7, 1e-100, 1e25])
@pytest.mark.parametrize("model", ["glover", "quadratic"])
def test_extreme_units_are_rescaled(model, unit, tmp_path):
    problem = Problem.from_distances(
        PROBLEM.distances * unit, 4, scores=PROBLEM.scores * unit, include=[0], exclude=[5]
    )
    factor = formulations.export(problem, path := tmp_path / "model.lp", model)
    assert by_scip(path) / factor / unit == pytest.approx(OPTIMUM)


def test_the_threshold_model_takes_a_distance_and_no_other_does(tmp_path):
    problem = sites("max-min")
    path = tmp_path / "model.lp"
    formulations.export(problem, path, "threshold", threshold=Enumeration(problem).values[0])
    assert by_highs(path) == 4
    for options in ({"model": "threshold"}, {"threshold": 1}):
        with pytest.raises(InputError, match="--threshold"):
            formulations.export(problem, path, **options)
