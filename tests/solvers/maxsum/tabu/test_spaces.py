"""Both tabu kernels against plain versions, and the choice between them."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mdpkit
from mdpkit import Problem, Quota, Run, Separation, Total
from mdpkit.mdplib import generate
from mdpkit.model.budget import Budget
from mdpkit.solvers.maxsum.tabu import float_kernel, integer_kernel
from mdpkit.solvers.maxsum.tabu.float_space import FloatSpace
from mdpkit.solvers.maxsum.tabu.spaces import space_of, swap_space


@pytest.mark.parametrize(
    ("family", "distinct", "scale"),
    [("som", 330, 1.0), ("mdg-c", 330, 1.0), ("mdg-c", 330, 0.4), ("som", 12, 1.0)],
)
def test_each_move_is_the_best_allowed_under_the_published_tenures(
    family, distinct, scale, monkeypatch
):
    problem = generate(family, 330, 165)
    originals = np.arange(330) % distinct
    d = problem.distances[np.ix_(originals, originals)]
    search = integer_kernel.search
    seen = []

    def one_move_at_a_time(matrix, m, window, walk, scale, last_move, effort):
        search(matrix, m, window, walk, scale, last_move, 1)
        seen.append(np.isin(np.arange(330), integer_kernel.chosen_items(walk.keys[:330])))

    monkeypatch.setattr(integer_kernel, "search", one_move_at_a_time)
    list(swap_space(d, problem.scores, 165).tabu_search(np.arange(165), 900, 0, tenure_scale=scale))

    chosen = np.arange(330) < 165
    barred_until = np.full(330, -1)
    value = best = 0
    for move, after in enumerate(seen):
        gains = d @ chosen
        free = barred_until < move
        change = np.where(np.outer(chosen, ~chosen), gains - gains[:, None] - d, -np.inf)
        allowed = np.outer(free, free) | (value + change > best)
        (u,) = np.flatnonzero(chosen & ~after)
        (v,) = np.flatnonzero(after & ~chosen)
        assert allowed[u, v]
        assert change[u, v] == change[allowed].max()
        tenure = 15 * [1, 2, 1, 4, 1, 2, 1, 8, 1][move // 100]
        barred_until[[u, v]] = move + int(tenure * scale), move + int(0.7 * tenure * scale)
        chosen = after
        value += change[u, v]
        best = max(best, value)
    assert len(seen) == 900


def test_each_float_move_is_the_best_allowed_at_the_current_prices(monkeypatch):
    rng = np.random.default_rng(0)
    d = squareform(rng.normal(5, 1, 435))
    constraints = [
        Quota(np.arange(30) % 3, at_least=2, at_most=2),
        Total(rng.random(30), at_most=2),
        Separation(4),
    ]
    problem = Problem.from_distances(d, 6, scores=rng.normal(size=30), constraints=constraints)
    search = float_kernel.search
    checked = []

    def check_each_move(landscape, limits, walk, pricing, scale, first, last, lead, tolerance):
        rows = np.zeros((len(limits.bounds), 30))
        starts, indices, values = limits.by_item
        rows[indices, np.repeat(np.arange(30), np.diff(starts.astype(int)))] = values

        def priced(selected):
            excess = rows[:, selected].sum(axis=1) - limits.bounds
            conflicts = np.triu(d[np.ix_(selected, selected)] < 4, 1).sum()
            broken = np.append(np.where(excess > 0, excess + limits.surcharges, 0), conflicts)
            return problem.objective(selected) - walk.prices @ broken

        for move in range(first, last):
            swaps = [
                np.where(walk.chosen == leaving, entering, walk.chosen)
                for leaving in walk.chosen[walk.leaves_at <= move]
                for entering in np.flatnonzero(walk.enters_at <= move)
            ]
            lead, _ = search(
                landscape, limits, walk, pricing, scale, move, move + 1, lead, tolerance
            )
            checked.append(priced(walk.chosen) == pytest.approx(max(map(priced, swaps))))
        return lead, False

    monkeypatch.setattr(float_kernel, "search", check_each_move)
    list(space_of(problem, Run(problem, Budget())).tabu_search(np.arange(6), 60, 0))
    assert checked == [True] * 60


def test_distances_that_differ_only_by_rounding_need_no_floats():
    corners = np.random.default_rng(0).integers(0, 2, (200, 3))
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    d = squareform(pdist(corners @ rotation))
    assert len(np.unique(d)) > 4
    assert not isinstance(swap_space(d, np.zeros(200), 50), FloatSpace)


def wide_range(kind, n, rng):
    pairs = rng.random(n * (n - 1) // 2)
    if kind == "one penalty":
        pairs[0] = -1e6
    elif kind == "forbidden pairs":
        pairs[rng.random(len(pairs)) < 0.05] = -1e18
    elif kind == "repulsion":
        pairs = -1 / pdist(rng.random((n, 2))) ** 2
    elif kind == "similarity":
        pairs = -np.exp(-60 * pdist(rng.random((n, 2))))
    else:
        pairs *= {"tiny": 1e-310, "huge": 1e279}[kind]
    return squareform(pairs)


@pytest.mark.parametrize("solver", ["tabu", "obma", "anneal", "auto"])
@pytest.mark.parametrize(
    "kind", ["one penalty", "forbidden pairs", "repulsion", "similarity", "tiny", "huge"]
)
def test_no_range_of_distances_blinds_a_search(solver, kind):
    problem = Problem.from_distances(wide_range(kind, 150, np.random.default_rng(0)), 12)
    baseline = mdpkit.solve(problem, "greedy:swaps=true").objective
    found = mdpkit.solve(problem, solver, max_iterations=6000).objective
    assert found >= baseline - 1e-9 * abs(baseline)


def test_a_huge_reward_leaves_the_other_items_well_chosen():
    d = squareform(np.random.default_rng(0).random(4950))
    without = Problem.from_distances(d.copy(), 10, include=[0, 1])
    d[0, 1] = d[1, 0] = 1e12
    result = mdpkit.solve(Problem.from_distances(d, 10), "tabu", max_iterations=20_000)
    expected = mdpkit.solve(without, "tabu", max_iterations=20_000)
    assert result.selected.tolist() == expected.selected.tolist()


def test_rows_are_as_narrow_as_the_data_allows():
    rng = np.random.default_rng(0)
    n = 1001
    uniform = squareform(rng.random(n * (n - 1) // 2))
    clusters = squareform(pdist(rng.integers(0, 5, (n, 1)) + 1e-9 * rng.random((n, 1))))

    def entry_type(distances, scores=0.0):
        space = swap_space(distances, np.zeros(n) + scores, 20)
        return float if isinstance(space, FloatSpace) else space.matrix.dtype

    assert entry_type(np.rint(10 * uniform)) == np.uint8
    assert entry_type(uniform) == np.uint16
    assert entry_type(squareform(rng.lognormal(0, 2, n * (n - 1) // 2))) == np.int32
    assert entry_type(clusters) is float
    assert entry_type(np.rint(10 * uniform), scores=1e-9 * rng.random(n)) is float
