"""The scripts in models/ show what they say."""

import runpy
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import pytest

MODELS = Path(__file__).parents[2] / "models"


def names_of(script):
    return SimpleNamespace(**runpy.run_path(str(MODELS / script)))


def test_the_side_constraint_binds():
    example = names_of("side_constraint.py")
    problem = example.problem
    sets = combinations(range(problem.n), problem.m)
    best = max(
        (each for each in sets if example.cost(each) <= example.BUDGET), key=problem.objective
    )
    assert (example.affordable.status, tuple(example.affordable.labels)) == ("optimal", best)
    assert example.cost(example.unlimited.labels) > example.BUDGET


def test_the_inequalities_lower_the_root_bound_and_keep_the_optimum():
    example = names_of("valid_inequalities.py")
    assert example.tightened.objective == pytest.approx(example.plain.objective)
    assert example.tightened.root_bound < 0.9 * example.plain.root_bound
