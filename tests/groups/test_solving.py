"""The solvers of a Grouping: limits, impossible rules, ugly data and large data."""

import numpy as np
import pandas as pd
import pytest

import mdpkit
from experiments.groups.tables import lab_groupings
from mdpkit import Apart, Grouping, InfeasibleError, InputError, Stratify, Together
from mdpkit.distances.by_group import group_sums
from mdpkit.model.budget import Budget
from mdpkit.model.groups.run import GroupRun
from mdpkit.solvers.groups.parts import local_part, whole_part
from mdpkit.solvers.groups.units import Units
from tests.groupings import KINDS, random_case, random_distances


@pytest.fixture(scope="module")
def grouping():
    pairs = np.random.default_rng(0).integers(100, size=90 * 89 // 2)
    return Grouping.from_distances(pairs, [(12, 18)] * 6, objective="max-sum")


def by_swaps(grouping, distances):
    """The simplest method: the best swap for each item in turn, until none gains."""
    groups = np.random.default_rng(0).permutation(np.arange(grouping.n) % grouping.m)
    for _ in range(20):
        for item in range(grouping.n):
            sums = np.eye(grouping.m)[groups].T @ distances
            own = sums[groups, np.arange(grouping.n)]
            gains = sums[groups, item] - own[item] + sums[groups[item]] - own - 2 * distances[item]
            other = np.where(groups == groups[item], 0, gains).argmax()
            if gains[other] > 0:
                groups[[item, other]] = groups[[other, item]]
    return grouping.objective(groups)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("solver", ["auto", "anneal"])
def test_an_iteration_limit_makes_a_run_repeatable(grouping, solver, threads):
    runs = [
        mdpkit.solve(grouping, solver, max_iterations=30_001, seed=seed, threads=threads)
        for seed in (1, 1, 2)
    ]
    assert runs[0].groups.tolist() == runs[1].groups.tolist() != runs[2].groups.tolist()
    assert runs[0].stop_reason == "iterations"
    assert 30_001 - threads * grouping.n <= runs[0].iterations <= 30_001


def test_an_annealing_that_fills_the_iteration_limit_counts():
    pairs = np.random.default_rng(0).random(400 * 399 // 2)
    grouping = Grouping.from_distances(pairs, 20)
    short, long = (mdpkit.solve(grouping, "anneal", max_iterations=400 * k) for k in (42, 1000))
    assert long.objective > 1.02 * short.objective


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"time_limit": 0}, "time"),
        ({"max_iterations": 0}, "iterations"),
        ({"gap": 1.0}, "gap"),
        ({"target": 40_000}, "target"),
        ({"patience": 0.05}, "patience"),
    ],
)
def test_each_limit_stops_auto_with_a_bound(grouping, limit, reason):
    found = mdpkit.solve(grouping, **limit)
    assert found.stop_reason == reason
    assert grouping.is_feasible(found.groups)
    assert found.bound > found.objective


def test_auto_stops_by_itself_and_at_once_on_perfect_balance():
    rng = np.random.default_rng(0)
    assert mdpkit.solve(Grouping.from_points(rng.normal(size=(60, 2)), 3)).stop_reason == "patience"
    perfect = mdpkit.solve(Grouping.from_points(np.tile(rng.normal(size=(20, 3)), (4, 1)), 4))
    assert perfect.status == "optimal"


def test_the_initial_partition_is_checked_and_never_lost(grouping):
    good = mdpkit.solve(grouping, max_iterations=200_000)
    again = mdpkit.solve(grouping, "anneal", max_iterations=500, initial=good.groups)
    assert again.objective >= good.objective == again.start.objective
    with pytest.raises(InputError, match="group 0 has 90 items, not from 12 to 18"):
        mdpkit.solve(grouping, initial=[0] * 90)


def test_ctrl_c_keeps_the_best_partition(grouping):
    def interrupt(progress):
        if progress.iterations:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        mdpkit.solve(grouping, time_limit=60, callback=interrupt, threads=2)
    assert stop.value.result.stop_reason == "interrupt"
    assert grouping.is_feasible(stop.value.result.groups)


class Shuffling:
    def solve(self, problem, run):
        while not run.should_stop():
            run.submit(run.rng.permutation(np.arange(problem.n) % problem.m))
            run.count()


def test_a_users_solver_is_checked_and_gets_only_what_it_can_take(grouping):
    found = mdpkit.solve(grouping, Shuffling(), max_iterations=5)
    assert (found.objective, found.bound) == (grouping.objective(found.groups), None)
    with pytest.raises(mdpkit.SolverError, match="group 0 has 5 items, not exactly 8"):
        mdpkit.solve(Grouping.from_points(np.arange(10), [8, 2]), Shuffling())
    with pytest.raises(InputError, match="cannot take groups with fixed items"):
        mdpkit.solve(Grouping.from_points(np.arange(10), 2, fixed={0: 1}), Shuffling())


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        *(
            (name, "use auto, greedy, anneal, milp$")
            for name in ("tabu", "obma", "bnb", "quadratic")
        ),
        ("milp-star", "cannot take groups"),
        ("anneal:sweeps=5", "takes no parameters"),
        ("greedy:swaps=true", "takes no parameters"),
        ("milp", "at most 1,000,000"),
    ],
)
def test_no_solver_ignores_what_it_cannot_do(grouping, solver, message):
    with pytest.raises(InputError, match=message):
        mdpkit.solve(grouping, solver)


def column(name, text):
    return pd.Series([None if key == "." else key for key in text], name=name)


@pytest.mark.parametrize(
    ("rules", "fixed", "message"),
    [
        (
            [Together(column("patient", "PPPP....."))],
            {},
            "patient 'P' has 4 items, but a group holds at most 3",
        ),
        (
            [Together(column("a", "xx.......")), Together(column("b", ".yyy....."))],
            {},
            "item 0, with all that",
        ),
        (
            [Apart(column("team", "TTTT....."))],
            {},
            "team 'T' has 4 items to keep apart, but there are only 3",
        ),
        (
            [Together(column("home", "HH.......")), Apart(column("team", "TT......."))],
            {},
            "home 'H' stays together, but 2 of its items have team 'T'",
        ),
        ([Together(column("home", "HH......."))], {0: 0, 1: 2}, "fixed to groups 0 and 2"),
        ([Apart(column("team", "TT......."))], {0: 1, 1: 1}, "are fixed to group 1"),
        ([], dict.fromkeys(range(4), 2), "4 items are fixed to group 2, but it holds at most 3"),
        (
            [Together(column("home", "HH.......")), Stratify(column("sex", "fffmmmmmm"))],
            {},
            "2 items with sex 'f', but a group's share of those is at most 1",
        ),
        (
            [Apart(column("team", "T.T......")), Together(column("home", "aabbccdd."))],
            {},
            r"^no split into 3 groups of 3 keeps Together\(home\)$",
        ),
    ],
)
def test_impossible_rules_are_refused_in_the_users_words(rules, fixed, message):
    with pytest.raises(InfeasibleError, match=message):
        mdpkit.solve(Grouping.from_points(np.arange(9), 3, constraints=rules, fixed=fixed))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("m", [2, 8, 40])
def test_anneal_is_no_worse_than_plain_swaps_on_ugly_data(kind, m):
    distances, points = random_distances(kind, 80, np.random.default_rng(1))
    grouping = (
        Grouping.from_points(points[0], m, points[1])
        if points
        else Grouping.from_distances(distances, m)
    )
    plain = by_swaps(grouping, distances)
    assert mdpkit.solve(
        grouping, "anneal", max_iterations=1_000_000
    ).objective >= plain - 1e-12 * abs(plain)


def test_communities_of_unknown_sizes_are_found():
    rng = np.random.default_rng(0)
    planted = rng.permutation(np.repeat(range(5), [8, 12, 20, 25, 55]))
    noise = np.triu(rng.normal(size=(120, 120)) + np.where(planted[:, None] == planted, 1, -1), 1)
    grouping = Grouping.from_distances(noise + noise.T, [(1, 100)] * 5, objective="max-sum")
    assert mdpkit.solve(grouping, max_iterations=300_000).objective >= grouping.objective(planted)


def test_small_groups_far_from_each_other_keep_their_digits():
    points = np.array([[0.0], [0.1], [1e8], [1e8 + 0.5], [2e8], [2e8 + 0.25]])
    grouping = Grouping.from_points(points, 3, "sqeuclidean", objective="max-sum")
    assert grouping.objective([0, 0, 1, 1, 2, 2]) == pytest.approx(0.1**2 + 0.5**2 + 0.25**2)


@pytest.mark.parametrize("seed", range(18))
def test_a_part_knows_the_sums_of_its_groups_wherever_its_units_go(seed, monkeypatch):
    monkeypatch.setattr("mdpkit.distances.by_group._MOST_ITEMS_BY_PAIRS", 0)
    case = random_case(seed, 30, 3)
    grouping = case.grouping()
    run, all_units = GroupRun(grouping, Budget()), Units.of(grouping)
    rng = np.random.default_rng(seed)
    groups = np.where(all_units.fixed >= 0, all_units.fixed, np.arange(len(all_units)) % 3)
    by_group = group_sums(grouping.oracle, groups[all_units.of_item], 3)
    local = local_part(all_units, all_units.free[::2], groups, by_group, by_group.within(), run)
    for part in (local, whole_part(all_units, run)):
        places = rng.integers(len(part.groups), size=len(part.units))
        groups[part.units] = part.groups[places]
        is_in = groups[all_units.of_item] == part.groups[:, None]
        expected = (is_in @ case.distances * is_in).sum(axis=1) / 2
        error = 1e-6 if part.scale == 1 else 100 * part.scale  # Of distances in int16.
        assert part.scale * part.sums(places)[1] == pytest.approx(expected, abs=error)


@pytest.mark.parametrize(
    ("metric", "groups"), [("moments", 10), ("moments", 600), ("euclidean", [0.8, 0.2])]
)
@pytest.mark.parametrize("has_rules", [False, True])
def test_large_problems_need_no_matrix(metric, groups, has_rules, monkeypatch):
    monkeypatch.setattr("mdpkit._support.memory.MAX_DENSE_ITEMS", 2000)
    rng = np.random.default_rng(0)
    n = 7200
    pairs = np.where(np.arange(n) < 600, np.arange(n) // 2, np.nan)
    rules = [Stratify(rng.integers(3, size=n)), Together(pairs), Apart(np.roll(pairs, 600))]
    points = rng.normal(size=(n, 3))
    grouping = Grouping.from_points(
        points, groups, metric, constraints=rules * has_rules, fixed={7000: 1}
    )
    greedy, found = (
        mdpkit.solve(grouping, name, max_iterations=400_000) for name in ("greedy", "auto")
    )
    by_chance = np.mean([grouping.objective(rng.permutation(found.groups)) for _ in range(3)])
    assert by_chance < greedy.objective < found.objective < found.bound
    assert found.bound - found.objective < 0.25 * (found.bound - by_chance)


@pytest.mark.parametrize("has_strata", [False, True])
def test_rules_on_many_small_groups_leave_the_construction_its_balance(has_strata, monkeypatch):
    monkeypatch.setattr(
        "mdpkit._support.memory._available", lambda: 0
    )  # No table of keys by groups.
    rng = np.random.default_rng(0)
    n = 30_000
    rules = [Stratify(rng.integers(count, size=n)) for count in (2, 3) if has_strata]
    x = rng.normal(size=n)
    grouping = Grouping.from_points(x, n // 6, constraints=[*rules, Apart(np.arange(n) // 4)])
    means = np.bincount(mdpkit.solve(grouping, "greedy").groups, x) / 6
    assert means.std() < 0.4 / np.sqrt(6)


def test_anticlusts_values_on_the_lab_samples(shared):
    for grouping, value in lab_groupings().values():
        assert (
            mdpkit.solve(grouping, max_iterations=3_000_000, target=value).stop_reason == "target"
        )
