"""The models, given straight to a solver, have the problem's own optimum."""

from itertools import combinations

import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

from mdpkit import Distinct, InputError, Problem, Quota, Separation, Total, formulations
from mdpkit.formulations.catalogue import FORMULATIONS, check_model
from mdpkit.formulations.cliques import cover_by_cliques
from tests.enumeration import Enumeration

RNG = np.random.default_rng(0)
PROBLEM = Problem.from_distances(
    squareform(RNG.normal(size=36)), 4, scores=RNG.normal(size=9), include=[0], exclude=[5]
)
OPTIMUM = Enumeration(PROBLEM).values[0]


def sites(objective, m=4, seed=0):
    """Ten sites, two of them in one place, under every kind of constraint."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 10, (10, 2))
    points[9] = points[8]
    constraints = [
        Quota(np.arange(10) % 3, at_least=1, at_most={0: 2}),
        Total(rng.uniform(1, 2, 10) * 1e-9, at_least=5e-9, at_most=6e-9),
        Separation(1.5),
        Distinct(),
    ]
    return Problem.from_points(
        points, m, objective=objective, constraints=constraints, include=[1], exclude=[2]
    )


def solved(model):
    """The chosen items, or None if the model has no solution."""
    results = pyo.SolverFactory("highs").solve(
        model, options={"mip_rel_gap": 0}, load_solutions=False
    )
    if results.solver.termination_condition == pyo.TerminationCondition.infeasible:
        return None
    model.solutions.load_from(results)
    return tuple(i for i in model.x if model.x[i].value > 0.5)


@pytest.mark.parametrize(
    ("name", "m"), [("glover", 4), ("star", 4), ("pairwise", 4), ("kuo", 4), ("kuo", None)]
)
def test_every_constraint_is_a_row(name, m):
    problem = sites(FORMULATIONS[name].criterion, m)
    enumeration = Enumeration(problem)
    model = getattr(formulations, name)(problem)
    assert solved(model) in enumeration.sets
    assert pyo.value(model.objective) == pytest.approx(enumeration.values[0])


@pytest.mark.parametrize("m", [4, None])
def test_the_threshold_model_has_a_solution_up_to_the_optimum_and_no_further(m):
    problem = sites("max-min", m)
    optimum = Enumeration(problem).values[0]
    assert problem.objective(solved(formulations.threshold(problem, optimum))) == optimum
    assert solved(formulations.threshold(problem, np.nextafter(optimum, np.inf))) is None


@pytest.mark.parametrize("problem", [PROBLEM, sites("max-sum")])
def test_adding_a_tangent_at_each_answer_closes_the_bound(problem):
    optimum = Enumeration(problem).values[0]
    points = [np.full(problem.n, 4 / problem.n)]
    while not any((points[-1] == earlier).all() for earlier in points[:-1]):
        model = formulations.cuts(problem, points)
        points.append(np.isin(range(problem.n), solved(model)) * 1.0)
        assert pyo.value(model.objective) >= optimum - 1e-6
    assert pyo.value(model.objective) == pytest.approx(optimum)


def test_a_model_refuses_the_other_objective():
    with pytest.raises(InputError, match=r"glover model is for max-sum.*kuo or threshold"):
        formulations.glover(sites("max-min"))
    with pytest.raises(InputError, match=r"kuo model is for max-min.*glover"):
        formulations.kuo(PROBLEM)


@pytest.mark.parametrize("name", FORMULATIONS)
def test_a_model_takes_its_stated_size_and_no_more(name, monkeypatch):
    monkeypatch.setattr("mdpkit.formulations.catalogue.check_memory", lambda *_: None)
    criterion, most, *_ = FORMULATIONS[name]
    check_model(name, Problem.from_points(np.arange(most), 2, objective=criterion))
    with pytest.raises(InputError, match=f"at most {most:,} items"):
        check_model(name, Problem.from_points(np.arange(most + 1), 2, objective=criterion))


@given(st.lists(st.booleans(), min_size=28, max_size=28))
def test_the_cliques_hold_all_conflicts_and_nothing_else(edges):
    conflicts = squareform(np.array(edges))
    covered = {
        pair for clique in cover_by_cliques(conflicts) for pair in combinations(clique.tolist(), 2)
    }
    assert covered == {pair for pair in combinations(range(8), 2) if conflicts[pair]}
