"""The solvers of the models, against brute force and against linear programs written here."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import squareform

import mdpkit
from mdpkit import InfeasibleError, InputError, Problem, Total
from mdpkit.mdplib import generate
from tests.enumeration import Enumeration
from tests.ugly_data import ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")
MAX_MIN = ["milp-kuo", "milp-threshold"]
TEXTBOOK = ["milp-glover", "milp-star", "milp-pairwise"]
SOLVERS = [*TEXTBOOK, "milp-cuts", "quadratic", *MAX_MIN]


@pytest.mark.parametrize("solver", SOLVERS)
def test_ugly_data_under_random_constraints(solver, thorough):
    objective = "max-min" if solver in MAX_MIN else "max-sum"
    first = 1000 * SOLVERS.index(solver)
    statuses = []
    for seed in range(first, first + (500 if thorough else 7)):
        problem = ugly_problem(seed, objective, constrained=seed % 4 > 0, largest=9)
        enumeration = Enumeration(problem)
        spec = f"{solver}:warm_start={seed % 3 == 0}"
        if not enumeration.sets:
            with pytest.raises(InfeasibleError):
                mdpkit.solve(problem, spec, max_iterations=20_000)
            continue
        result = mdpkit.solve(problem, spec, max_iterations=20_000, seed=seed)
        enumeration.check(result, solver)
        statuses.append(result.status)
    assert statuses.count("optimal") >= (1 if solver in MAX_MIN else 0.97) * len(statuses)


@pytest.mark.parametrize("solver", ["milp-glover", "milp-star", "milp-cuts"])
def test_huge_values_buy_no_loose_proof(solver):
    rng = np.random.default_rng(0)
    pairs = rng.random(36)
    pairs[0] = -1e9
    scores = rng.random(9)
    scores[5] = 1e12
    for problem in (
        Problem.from_distances(pairs, 4),
        Problem.from_distances(np.ones(36), 4, scores=scores),
    ):
        result = mdpkit.solve(problem, f"{solver}:warm_start=false", max_iterations=20_000)
        assert (result.status, tuple(result.selected)) == ("optimal", Enumeration(problem).sets[0])


@pytest.mark.parametrize("solver", MAX_MIN)
def test_max_min_tells_neighbouring_floats_apart(solver):
    steps = np.random.default_rng(0).permutation(45)
    problem = Problem.from_distances(1 + steps * 2.0**-52, 4, objective="max-min")
    result = mdpkit.solve(problem, f"{solver}:warm_start=false", max_iterations=20_000)
    assert (result.status, result.objective) == ("optimal", Enumeration(problem).values[0])


@pytest.mark.parametrize("solver", ["milp-glover", "milp-cuts", "milp-threshold"])
def test_a_total_is_kept_beyond_the_solvers_tolerance(solver):
    costs = [1 + 1e-8, 0, 3, 0.5, 1]
    objective = "max-min" if solver in MAX_MIN else "max-sum"
    problem = Problem.from_points(
        [0, 1, 5, 6, 9], 2, objective=objective, constraints=[Total(costs, at_most=2)]
    )
    result = mdpkit.solve(problem, f"{solver}:warm_start=false", max_iterations=1000)
    assert (result.status, result.selected.tolist()) == ("optimal", [1, 4])


def relaxation(name, problem, costs, budget):
    """The model's linear program, from the formulas in models/README.md."""
    n, m, d = problem.n, problem.m, problem.distances
    pairs = list(combinations(range(n), 2))
    extra = {"glover": n, "kuo": 1}.get(name, len(pairs))
    unit = np.eye(n + extra)
    x, v = unit[:n], unit[n:]
    at_most = [(costs @ x, budget)]
    equal = [(x.sum(axis=0), m), *((x[i], 1) for i in problem.include)]
    equal += [(x[i], 0) for i in problem.exclude]
    if name == "glover":
        objective = v.sum(axis=0) / 2
        for i in range(n):
            others = sorted(np.delete(d[i], i))
            most, least = sum(others[-(m - 1) :]), sum(others[:m])
            at_most += [(v[i] - most * x[i], 0), (v[i] - d[i] @ x - least * x[i], -least)]
    elif name == "kuo":
        objective = v[0]
        top = max(d[pair] for pair in pairs)
        at_most.append((v[0], top))
        for i, j in pairs:
            big_m = top - d[i, j]
            at_most.append((v[0] + big_m * (x[i] + x[j]), d[i, j] + 2 * big_m))
    else:
        objective = np.array([d[pair] for pair in pairs]) @ v
        for y, (i, j) in zip(v, pairs, strict=True):
            at_most += [(y - x[i], 0), (y - x[j], 0), (-y, 0)]
            at_most += [(x[i] + x[j] - y, 1)] * bool(d[i, j] < 0)
        if name == "star":
            for i in range(n):
                equal.append((v[[i in pair for pair in pairs]].sum(axis=0) - (m - 1) * x[i], 0))
    bounds = [(0, 1)] * n + [(None, None)] * extra
    rows = (*zip(*at_most, strict=True), *zip(*equal, strict=True))
    return -linprog(-objective - problem.scores @ x, *rows, bounds).fun


@pytest.mark.parametrize("unit", [1e-9, 1])
@pytest.mark.parametrize("name", ["glover", "star", "pairwise", "kuo"])
def test_the_root_bound_is_the_models_own_relaxation(name, unit):
    rng = np.random.default_rng(1)
    matrix = squareform(rng.normal(size=45) + (20 if unit == 1 else 0.5))
    costs = rng.integers(1, 9, 10)
    scores = rng.normal(size=10)

    def problem(unit):
        options = {"objective": "max-min"} if name == "kuo" else {"scores": scores * unit}
        constraints = [Total(costs, at_most=16)]
        return Problem.from_distances(
            matrix * unit, 4, include=[0], exclude=[7], constraints=constraints, **options
        )

    result = mdpkit.solve(problem(unit), f"milp-{name}", max_iterations=1)
    expected = relaxation(name, problem(1), costs, 16)
    assert result.root_bound / unit == pytest.approx(expected, rel=1e-6)
    assert result.objective <= result.bound <= result.root_bound


@pytest.mark.parametrize("solver", ["milp-glover", "milp-cuts", "milp-kuo"])
def test_the_start_the_nodes_and_whose_bound_it_is_are_recorded(solver):
    objective, m = ("max-min", 6) if solver in MAX_MIN else ("max-sum", 14)
    problem = Problem.from_distances(generate("mdg-b", 36, 8).distances, m, objective=objective)
    warm = mdpkit.solve(problem, solver, max_iterations=2)
    assert warm.start.method == "tabu"
    assert warm.start.objective <= warm.objective
    assert warm.nodes == warm.iterations == 2
    assert (warm.bound_source, warm.time_to_proof) == ("solver", None)

    cold = mdpkit.solve(problem, f"{solver}:warm_start=false", time_limit=0)
    assert (cold.start, cold.root_bound, cold.bound_source) == (None, None, "fallback")
    assert cold.bound >= warm.objective


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_model_refuses_the_other_objective_and_names_those_that_take_it(solver):
    objective = "max-sum" if solver in MAX_MIN else "max-min"
    with pytest.raises(InputError, match="milp-glover" if solver in MAX_MIN else "milp-kuo"):
        mdpkit.solve(Problem.from_points(range(5), 2, objective=objective), solver)


def test_a_relaxation_that_neglects_small_distances_gives_no_false_bound():
    problem = ugly_problem(85, largest=9)
    assert problem.distances.max() > 1e12
    truth = Enumeration(problem)
    truth.check(
        mdpkit.solve(problem, "milp-glover:warm_start=false", initial=truth.sets[-1]), "milp"
    )
