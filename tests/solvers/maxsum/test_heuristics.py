"""The compiled loops against plain versions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mdpkit
from mdpkit import Problem, Run
from mdpkit.mdplib import generate
from mdpkit.model.budget import Budget
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.solvers import Greedy
from mdpkit.solvers.engine.work import unpaused
from mdpkit.solvers.maxsum import obma
from mdpkit.solvers.maxsum.annealing.space import FlipSpace
from mdpkit.solvers.maxsum.tabu.spaces import swap_space


@pytest.mark.parametrize("seed", range(3))
def test_greedy_forms(seed):
    problem = generate("mdg-b", 25, 8, seed=seed)
    added = set(max(combinations(range(25), 2), key=problem.objective))
    while len(added) < 8:
        added = max((added | {item} for item in set(range(25)) - added), key=problem.objective)
    left = set(range(25))
    while len(left) > 8:
        left = max((left - {item} for item in left), key=problem.objective)
    assert set(mdpkit.solve(problem, Greedy()).selected) == added
    assert set(mdpkit.solve(problem, Greedy("drop")).selected) == left

    def neighbours(chosen):
        return [chosen - {u} | {v} for u in chosen for v in set(range(25)) - chosen]

    while problem.objective(
        best := max(neighbours(added), key=problem.objective)
    ) > problem.objective(added):
        added = best
    assert set(mdpkit.solve(problem, Greedy(swaps=True)).selected) == added


def test_a_child_keeps_what_its_parents_share_and_takes_from_each_in_turn():
    problem = generate("som", 20, 6)
    space = swap_space(problem.distances, problem.scores, 6)
    child = set(obma.crossover(space, np.array([0, 1, 2, 3, 4, 5]), np.array([0, 1, 6, 7, 8, 9])))
    assert [len(child & part) for part in ({0, 1}, {2, 3, 4, 5}, {6, 7, 8, 9})] == [2, 2, 2]


@given(st.integers(0, 1000), st.integers(2, 58), st.sampled_from([1e-9, 1, 1e9]))
def test_the_annealers_integers_rank_sets_as_the_objective_does(seed, m, scale):
    rng = np.random.default_rng(seed)
    problem = Problem.from_distances(
        scale * (rng.random(1770) + 1000), m, scores=scale * rng.random(60) / 4
    )
    space = FlipSpace.of(problem.distances, problem.scores, m, lambda: None)
    sets = [np.sort(rng.choice(60, m, replace=False)) for _ in range(30)]
    assert (
        np.corrcoef([space.value(s) for s in sets], list(map(problem.objective, sets)))[0, 1]
        > 0.999
    )


@pytest.mark.parametrize("dimensions", [3, 120])
@pytest.mark.parametrize(
    "metric",
    ["euclidean", "sqeuclidean", "manhattan", "cosine", "mahalanobis", "hamming", "jaccard"],
)
def test_sums_without_a_matrix(metric, dimensions):
    rng = np.random.default_rng(0)
    points = (
        rng.integers(0, 2, (150, dimensions))
        if metric in ("hamming", "jaccard")
        else rng.normal(1e3, 1, (150, dimensions))
    )
    points[1] = points[0]
    problem, sources, weights = (
        Problem.from_points(points, 2, metric),
        np.arange(40),
        rng.normal(size=40),
    )
    run, close = Run(problem, Budget(), threads=2), {"abs": 1e-11 * problem.distances.max()}
    assert problem.oracle.weighted_sums(sources, weights, run) == pytest.approx(
        problem.distances[:, :40] @ weights, **close
    )
    assert problem.oracle.weighted_sums(sources[:1], weights[:1], run) == pytest.approx(
        problem.distances[0] * weights[0], **close
    )
    assert problem.oracle.matrix(run) == pytest.approx(problem.distances, **close)


def test_the_annealers_integers_are_exact_on_sparse_whole_numbers():
    rng = np.random.default_rng(0)
    problem = Problem.from_distances(rng.integers(1, 101, 44850) * (rng.random(44850) < 0.1), 150)
    space = FlipSpace.of(problem.distances, problem.scores, 150, lambda: None)
    sets = [np.sort(rng.choice(300, 150, replace=False)) for _ in range(10)]
    assert len({problem.objective(s) - space.value(s) for s in sets}) == 1


@pytest.mark.parametrize("seed", range(4))
def test_annealing_holds_the_size_inside_a_large_community(seed, thorough):
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=500)
    together = (groups[:, None] == groups)[np.triu_indices(500, 1)]
    problem = Problem.from_distances(together + 0.1 * rng.random(len(together)), 50)
    iterations = 200_000 if thorough else 20_000
    selected = mdpkit.solve(problem, "anneal", max_iterations=iterations).selected
    assert len(set(groups[selected])) == 1


def annealed(space, avoided=NO_ITEMS, penalty=0):
    rng = np.random.default_rng(0)
    return unpaused(space.anneal(np.arange(space.m), 1000, rng, avoided, penalty))[0]


def test_a_penalty_steers_an_annealing_away_from_a_set():
    problem = generate("mdg-a", 600, 60)
    space = FlipSpace.of(problem.distances, problem.scores, 60, lambda: None)

    first = annealed(space)
    shared = [np.isin(first, annealed(space, first, penalty)).sum() for penalty in (0, 0.3, 10)]
    assert 60 == shared[0] > shared[1] > shared[2] == 0


def test_an_annealing_alone_beats_greedy_with_swaps():
    problem = generate("mdg-a", 600, 60)
    space = FlipSpace.of(problem.distances, problem.scores, 60, lambda: None)
    selected = annealed(space)
    assert len(selected) == 60
    assert problem.objective(selected) > mdpkit.solve(problem, Greedy(swaps=True)).objective
