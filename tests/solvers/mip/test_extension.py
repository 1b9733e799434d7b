"""`extend=`, against brute force over the user's own positions."""

from functools import partial

import numpy as np
import pyomo.environ as pyo
import pytest

import mdpkit
from mdpkit import InfeasibleError, InputError, NoSolutionError, Problem
from mdpkit.solvers import MILP, MILPCuts, Quadratic
from tests.enumeration import Enumeration
from tests.ugly_data import ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")
SOLVERS = {
    **{name: partial(MILP, name) for name in ("glover", "star", "pairwise", "kuo", "threshold")},
    "cuts": MILPCuts,
    "quadratic": Quadratic,
}
LINE = Problem.from_points([0, 1, 4, 6, 9], 2)


def random_extension(n, best, rng):
    """A function for `extend` that often rules out `best`, and the same as a test of a set."""
    first, second, third = rng.choice(n, 3, replace=False).tolist()
    costs = rng.integers(1, 9, n)
    budget = int(costs[list(best)].sum()) - 1
    unit = rng.choice([1, 1e-9])
    groups = rng.integers(0, 4, n)

    def within_budget(model):
        total = sum(costs[i] * unit * model.x[i] for i in model.x)
        model.budget = pyo.Constraint(expr=total <= budget * unit)

    def decided(model):
        model.x[first].fix(1)
        model.x[best[-1]].setub(0)
        model.needs = pyo.Constraint(expr=model.x[second] <= model.x[third])

    def in_three_groups(model):
        model.is_open = pyo.Var(range(4), domain=pyo.Binary)
        model.opens = pyo.Constraint(
            range(n), rule=lambda _, i: model.x[i] <= model.is_open[groups[i]]
        )
        model.few = pyo.Constraint(expr=sum(model.is_open.values()) <= 3)

    return [
        (within_budget, lambda s: costs[list(s)].sum() <= budget),
        (decided, lambda s: first in s and best[-1] not in s and (second in s) <= (third in s)),
        (in_three_groups, lambda s: len(set(groups[list(s)])) <= 3),
    ][rng.integers(3)]


@pytest.mark.parametrize("name", SOLVERS)
def test_against_brute_force(name, thorough):
    objective = "max-min" if name in ("kuo", "threshold") else "max-sum"
    first = 1000 * list(SOLVERS).index(name)
    statuses = []
    loosest = [71] * (name == "glover")  # An outlier makes HiGHS's bound on it a little too low.
    for seed in [*loosest, *range(first, first + (300 if thorough else 5))]:
        problem = ugly_problem(seed, objective, constrained=seed % 3 == 0, largest=9)
        enumeration = Enumeration(problem)
        if not enumeration.sets:
            continue
        best = enumeration.sets[0]
        extend, keeps = random_extension(problem.n, best, np.random.default_rng(seed))
        kept = [k for k, selected in enumerate(enumeration.sets) if keeps(selected)]
        enumeration.sets = [enumeration.sets[k] for k in kept]
        enumeration.values = [enumeration.values[k] for k in kept]
        solver = SOLVERS[name](warm_start=seed % 2 == 0, extend=extend)
        solve = partial(mdpkit.solve, problem, solver, max_iterations=20_000, initial=best)
        if kept:
            result = solve()
            enumeration.check(result, "milp")
            statuses.append(result.status)
        else:
            with pytest.raises(InfeasibleError):
                solve()
    assert statuses.count("optimal") >= 0.9 * len(statuses) > 0


@pytest.mark.parametrize("name", ["glover", "cuts", "kuo"])
def test_positions_stay_the_users_whatever_is_included_or_excluded(name):
    def extend(model):
        model.apart = pyo.Constraint(expr=model.x[1] + model.x[6] <= 1)

    objective = "max-min" if name == "kuo" else "max-sum"
    points = [0, 1, 2, 5, 7, 12, 20]
    problem = Problem.from_points(points, 2, objective=objective, include=[1], exclude=[0, 3])
    result = mdpkit.solve(problem, SOLVERS[name](extend=extend), max_iterations=1000)
    assert (result.status, result.selected.tolist()) == ("optimal", [1, 5])


@pytest.mark.parametrize("m", [0, 1, 5])
def test_a_problem_without_pairs_to_choose_still_heeds_the_rows(m):
    problem = Problem.from_points(range(5), m, scores=[1, 2, 3, 4, 5])
    solver = MILP(extend=lambda model: model.x[4].fix(0))
    if m == 5:
        with pytest.raises(InfeasibleError, match="the rows that extend adds"):
            mdpkit.solve(problem, solver)
    else:
        result = mdpkit.solve(problem, solver)
        assert (result.status, result.selected.tolist()) == ("optimal", [3][:m])


@pytest.mark.parametrize("name", ["pairwise", "star"])
def test_y_stands_for_a_pair(name):
    def extend(model):
        model.not_these = pyo.Constraint(expr=model.y[0, 4] + model.y[1, 4] <= 0)

    result = mdpkit.solve(LINE, MILP(name, extend=extend))
    assert (result.status, result.selected.tolist()) == ("optimal", [0, 3])


def test_rows_on_y_tighten_the_root_bound():
    def star_rows(model):
        def pairs_of(_, i):
            return sum(model.y[pair] for pair in model.y if i in pair) == model.x[i]

        model.star = pyo.Constraint(range(5), rule=pairs_of)

    plain, extended, star = (
        mdpkit.solve(LINE, solver).root_bound
        for solver in (MILP("pairwise"), MILP("pairwise", extend=star_rows), MILP("star"))
    )
    assert extended == pytest.approx(star)
    assert extended < plain - 0.1


@pytest.mark.parametrize(
    ("extend", "message"),
    [
        (lambda model: model.w, "has x, and no w"),
        (lambda model: model.add_component("goal", pyo.Objective(expr=model.x[0])), "no objective"),
        (
            lambda model: model.add_component(
                "c", pyo.Constraint(expr=model.x[0] * model.x[1] <= 0)
            ),
            "only linear rows",
        ),
        (
            lambda model: model.add_component("c", pyo.Constraint(expr=np.nan * model.x[1] <= 0)),
            "missing or infinite",
        ),
        ("budget", "must be a function"),
    ],
)
def test_what_cannot_be_heeded_is_refused(extend, message):
    with pytest.raises(InputError, match=message):
        mdpkit.solve(LINE, MILP(extend=extend))


def test_a_limit_never_gives_a_set_that_breaks_the_rows():
    def extend(model):
        model.only = pyo.Constraint(expr=model.x[1] + model.x[2] == 2)

    try:
        result = mdpkit.solve(LINE, MILP(extend=extend), time_limit=0, initial=[0, 4])
    except NoSolutionError:
        return
    assert result.selected.tolist() == [1, 2]
