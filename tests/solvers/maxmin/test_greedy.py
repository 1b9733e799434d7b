from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mdpkit
from mdpkit import Distinct, InfeasibleError, Problem, Quota, Separation, Total
from mdpkit._support.blocks import UNLIMITED
from mdpkit.distances.tsplib import tsplib_distances
from mdpkit.solvers.farthest import traversals
from mdpkit.solvers.farthest.buckets import BucketTraversal
from mdpkit.solvers.farthest.construction import Picks
from mdpkit.solvers.maxmin.constructions.bounds import bound_by_widest_cell
from mdpkit.solvers.maxmin.constructions.sweeps import Sweep
from mdpkit.solvers.rules.admission import Admission
from mdpkit.solvers.rules.growing import grow
from mdpkit.solvers.rules.requirements import Requirements
from tests.enumeration import Enumeration
from tests.ugly_data import POINT_KINDS, ugly_points, ugly_problem

FORMS = ["greedy", "greedy:form=drop", "greedy:swaps=true", "greedy:form=drop,swaps=true"]


def spread(points, m, metric="euclidean", **options):
    return Problem.from_points(points, m, metric, objective="max-min", **options)


def follow(traversal, distances, gaps, picks):
    """Each item offered has the largest gap, as a plain loop over rows computes it."""
    for step in range(picks):
        if step == picks // 2:
            is_closed = np.arange(len(gaps)) % 3 == 0
            traversal.close(is_closed)
            gaps[is_closed] = -np.inf
        item, gap = traversal.best()
        assert gaps[item] == pytest.approx(gaps.max(), rel=1e-9, abs=0)
        assert step == 0 or gap >= gaps.max()
        traversal.add(item)
        gaps = np.minimum(gaps, distances.block(np.array([item]), slice(None))[0])
        gaps[item] = -np.inf


@pytest.mark.parametrize("kind", POINT_KINDS)
def test_buckets_and_lazy_batches_make_the_plain_loops_picks(kind, monkeypatch):
    monkeypatch.setattr(traversals, "_LEADERS", 16)
    monkeypatch.setattr(traversals, "_SEGMENT_PICKS", 4)
    rng = np.random.default_rng(0)
    for metric, has_ceilings in product(["euclidean", "manhattan", "sqeuclidean"], [False, True]):
        distances = spread(ugly_points(kind, 2500, rng, 3), 2, metric).oracle
        ceilings = distances.block(slice(0, 1), slice(None))[0] if has_ceilings else None
        gaps = np.full(2500, np.inf) if ceilings is None else ceilings
        follow(BucketTraversal(distances.geometry(), ceilings), distances, gaps.copy(), 30)
        lazy = traversals.LazyTraversal(distances, gaps.copy(), UNLIMITED)
        follow(lazy, distances, gaps.copy(), 30)


@pytest.mark.parametrize("weight_type", ["EUC_2D", "CEIL_2D", "MAX_2D", "ATT", "GEO"])
def test_buckets_follow_rounded_distances(weight_type):
    distances = tsplib_distances(np.random.default_rng(0).uniform(-80, 80, (2500, 2)), weight_type)
    follow(BucketTraversal(distances.geometry(), None), distances, np.full(2500, np.inf), 30)


@pytest.mark.filterwarnings("ignore:.*repeat another chosen item")
@pytest.mark.parametrize("constrained", [False, True])
def test_sets_and_bounds_agree_with_brute_force(constrained, thorough):
    for seed in range(3000 if thorough else 40):
        problem = ugly_problem(seed, "max-min", constrained)
        truth = Enumeration(problem)
        solver = FORMS[seed // 3 % len(FORMS)]
        if not truth.sets:
            with pytest.raises(InfeasibleError):
                mdpkit.solve(problem, solver)
            continue
        result = mdpkit.solve(problem, solver)
        truth.check(result)
        assert result.bound is not None
        if "swaps" in solver:
            for other, value in zip(truth.sets, truth.values, strict=True):
                is_one_swap = len(other) == len(result.selected) and (
                    len(set(other) - set(result.selected)) == 1
                )
                assert not (is_one_swap and value > result.objective), problem


@pytest.mark.parametrize(("metric", "factor"), [("euclidean", 2), ("cosine", 4)])
@pytest.mark.parametrize("dimensions", [3, 20])
def test_the_bound_on_many_points_is_the_triangle_inequalitys(metric, factor, dimensions):
    points = np.random.default_rng(0).normal(size=(3000, dimensions))
    result = mdpkit.solve(spread(points, 40, metric), "greedy")
    ceiling = 2 if metric == "cosine" else np.inf
    assert result.bound == pytest.approx(factor * result.objective) or result.bound == ceiling
    assert cdist(points, points[result.selected], metric).min(axis=1).max() <= result.objective


def test_drop_removes_the_more_crowded_end_of_the_closest_pair():
    points = np.random.default_rng(0).random((60, 2))
    matrix = cdist(points, points) + np.diag(np.full(60, np.inf))
    kept = list(range(60))
    while len(kept) > 7:
        two_nearest = np.sort(matrix[np.ix_(kept, kept)], axis=1)[:, :2]
        kept.pop(min(range(len(kept)), key=lambda item: tuple(two_nearest[item])))
    assert mdpkit.solve(spread(points, 7), "greedy:form=drop").selected.tolist() == kept


@pytest.mark.parametrize("solver", FORMS)
@pytest.mark.parametrize("dimensions", [2, 20])
def test_a_limit_during_the_construction_still_gives_a_whole_set(solver, dimensions):
    points = np.random.default_rng(0).random((2100, dimensions))
    for rules in [], [Quota(np.arange(2100) % 5, at_least=6)]:
        result = mdpkit.solve(spread(points, 30, constraints=rules), solver, max_iterations=5)
        assert (len(result.selected), result.iterations) == (30, 5)


def test_a_budget_is_not_spent_on_the_first_picks():
    rng = np.random.default_rng(0)
    points = rng.random((3000, 2))
    costs = rng.uniform(1, 9, 3000)
    free = mdpkit.solve(spread(points, 20), "greedy")
    limited = mdpkit.solve(spread(points, 20, constraints=[Total(costs, at_most=60)]), "greedy")
    assert limited.objective > 0.75 * free.objective


def test_a_free_size_stops_once_the_rules_are_kept():
    points = np.random.default_rng(0).random((3000, 2))
    rare = Quota(np.arange(3000) < 30, at_least={True: 4})
    capacity = Total(np.full(3000, 10), at_least=95)
    for rules, size in ([rare], 4), ([capacity, Distinct()], 10):
        assert len(mdpkit.solve(spread(points, None, constraints=rules), "greedy").selected) == size


def test_where_most_items_stay_auto_starts_no_worse_than_dropping():
    points = np.random.default_rng(0).normal(size=(2000, 3))
    problem = Problem.from_points(points, 1500, objective="max-min")
    added, dropped = (mdpkit.solve(problem, f"greedy:form={form}") for form in ("add", "drop"))
    assert mdpkit.solve(problem, max_iterations=1).objective >= dropped.objective > added.objective


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "sqeuclidean"])
def test_a_sweep_takes_what_a_plain_loop_takes(metric):
    rng = np.random.default_rng(0)
    problem = Problem.from_points(rng.standard_t(3, (400, 3)), 2, metric)
    geometry = problem.oracle.geometry()
    ceilings = rng.uniform(0, 4, 400)
    sweep = Sweep(geometry, geometry.to_length(ceilings))
    sweep.restart(geometry.to_length(np.array([0.7]))[0])
    expected = []
    for item in np.argsort(-sweep.known_priorities(), kind="stable"):
        if ceilings[item] >= 0.7 and (problem.distances[item, expected] >= 0.7).all():
            expected.append(item)
    admission = Admission(Requirements.of_size(400, 400))
    grow(sweep, admission, lambda: True)
    assert admission.chosen == expected


@pytest.mark.parametrize("with_rules", [False, True])
def test_auto_keeps_a_separation_that_farthest_first_misses_by_far(with_rules):
    rng = np.random.default_rng(0)
    points = rng.random((20_000, 2))
    rules = [Quota(rng.integers(4, size=len(points)), at_least=200)] if with_rules else []
    options = {"objective": "max-min", "include": range(5 * with_rules)}
    greedy = mdpkit.solve(Problem.from_points(points, 1000, constraints=rules, **options), "greedy")
    rules.append(Separation(1.1 * greedy.objective))
    problem = Problem.from_points(points, 1000, constraints=rules, **options)
    assert mdpkit.solve(problem, max_iterations=1).objective >= 1.1 * greedy.objective


@pytest.mark.parametrize("m", [2, 5, 60])
def test_the_widest_cell_is_the_best_pair_that_shares_its_nearest_pick(m):
    rng = np.random.default_rng(m)
    problem = Problem.from_points(rng.random((200, 2)), m)
    matrix, ceilings = problem.distances, rng.uniform(0, 2, 200)
    cells = matrix[:, : m - 1].argmin(axis=1)
    expected = max(
        min(matrix[i, j], ceilings[i], ceilings[j])
        for i in range(200)
        for j in range(i)
        if cells[i] == cells[j]
    )
    found = bound_by_widest_cell(problem.oracle, ceilings, Picks(np.arange(m), 0.0), UNLIMITED)
    assert found == pytest.approx(expected, rel=1e-14)
