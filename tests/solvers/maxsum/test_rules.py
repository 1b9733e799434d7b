"""The heuristics under constraints, against brute force and at sizes beyond a matrix."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdpkit
from mdpkit import Distinct, InfeasibleError, Problem, Quota, Run, Separation, Total
from mdpkit.model.budget import Budget
from mdpkit.solvers.engine.work import unpaused
from mdpkit.solvers.maxsum import parts, start
from mdpkit.solvers.maxsum.tabu.spaces import space_of
from tests.enumeration import Enumeration
from tests.ugly_data import ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")


def feasible_problems(count):
    for seed in range(count):
        try:
            problem = ugly_problem(seed, constrained=True, largest=10)
        except InfeasibleError:
            continue
        if (truth := Enumeration(problem)).sets:
            yield problem, truth


def sites(n, m, seed=0, separation=0.05):
    rng = np.random.default_rng(seed)
    points = rng.random((n, 2))
    region = np.minimum((8 * np.abs(points - 0.5).max(axis=1)).astype(int), 3)  # Rings.
    constraints = [
        Quota(region, at_least=m // 6),
        Quota(rng.integers(0, 3, n), at_most={0: m // 4}),
        Total(1 + 9 * rng.random(n), at_most=3 * m),
        Separation(separation),
    ]
    return Problem.from_points(points, m, constraints=constraints)


def has_better_swap(problem, selected):
    value = problem.objective(selected)
    outside = np.setdiff1d(np.arange(problem.n), selected)
    swaps = (np.where(selected == u, v, selected) for u in selected for v in outside)
    return any(
        problem.objective(swap) > value + 1e-9 * abs(value) and problem.is_feasible(swap)
        for swap in swaps
    )


def test_tabu_reaches_the_optimum_of_small_ugly_problems(thorough):
    for problem, truth in feasible_problems(3000 if thorough else 60):
        result = mdpkit.solve(problem, "tabu:moves=500", max_iterations=3000)
        truth.check(result)
        assert truth.shortfall(result.selected) <= 1e-6 * truth._ordinary_spread(), problem


@pytest.mark.parametrize("form", ["add", "drop"])
def test_greedy_ends_where_no_feasible_swap_is_better(form, thorough):
    for problem, truth in feasible_problems(1000 if thorough else 40):
        result = mdpkit.solve(problem, f"greedy:form={form},swaps=true")
        truth.check(result)
        assert not has_better_swap(problem, result.selected), problem


@pytest.mark.parametrize("form", ["add", "drop"])
def test_greedy_meets_one_quota_or_total_without_a_repair(form, monkeypatch):
    monkeypatch.delattr(parts.PartWalk, "repaired")
    rng = np.random.default_rng(0)
    points = rng.normal(size=(60, 2))
    radii = np.hypot(*points.T)
    for constraint in (
        Quota(radii.argsort().argsort() // 12, at_least=2, at_most=3),
        Total(radii, at_most=np.sort(radii)[:11].sum() + 1),
        Total(-radii, at_least=-np.sort(radii)[:11].sum() - 1),
    ):
        problem = Problem.from_points(points, 11, constraints=[constraint])
        assert problem.is_feasible(mdpkit.solve(problem, f"greedy:form={form}").selected)


def test_prices_cross_between_sets_that_no_single_swap_joins():
    rng = np.random.default_rng(1)
    rows = [Quota(groups, at_least=1, at_most=1) for groups in np.divmod(np.arange(16), 4)]
    problem = Problem.from_distances(rng.random(120), 4, constraints=rows)
    truth = Enumeration(problem)
    space = space_of(problem, Run(problem, Budget()))
    found, _ = unpaused(space.tabu_search(np.array(truth.sets[-1]), 500, seed=0))
    assert tuple(found) == truth.sets[0]


def test_a_repair_packs_points_where_greedy_is_stuck():
    grid = np.indices((9, 9)).reshape(2, -1).T
    problem = Problem.from_points(grid, 25, constraints=[Separation(2)])
    run = Run(problem, Budget())
    start.submit_first_set(problem, run)
    assert (grid[run.best] % 2 == 0).all()


@pytest.mark.parametrize("solver", ["tabu", "auto"])
def test_many_points_need_no_matrix(solver, monkeypatch):
    monkeypatch.setattr(parts, "_PARTS", parts.PartParameters(8, 200, 100, 300, 4))
    problem = sites(31_000, 12)
    baseline = mdpkit.solve(problem, "greedy:swaps=true")
    result = mdpkit.solve(problem, solver, max_iterations=6000)
    assert pdist(problem.points[result.selected]).min() >= 0.05
    assert result.objective >= 0.995 * baseline.objective


@pytest.mark.parametrize("threads", [1, 2])
def test_a_seed_fixes_the_search(threads):
    rng = np.random.default_rng(0)
    constraints = [Quota(rng.integers(0, 5, 200), at_most=6), Distinct()]
    problem = Problem.from_distances(rng.integers(0, 50, 19900), 30, constraints=constraints)
    first, second = (mdpkit.solve(problem, max_iterations=5000, threads=threads) for _ in "ab")
    assert first.selected.tolist() == second.selected.tolist()
    assert first.iterations == 5000
