"""`auto` as an anytime solver: greedy's quality at once, and a float64 local optimum at the end."""

import numpy as np
import pytest

import mdpkit
from mdpkit import Problem, Run
from mdpkit._support.clock import Clock
from mdpkit.model.budget import Budget
from mdpkit.solvers.engine.scheduler import ALL
from mdpkit.solvers.engine.work import finish
from mdpkit.solvers.maxsum import start
from mdpkit.solvers.maxsum.finishing import Finisher
from tests.ugly_data import KINDS, ugly_matrix

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")


def best_swap_gain(problem, selected):
    d = problem.distances
    gains = d[selected].sum(axis=0) + problem.scores
    outside = np.setdiff1d(np.arange(problem.n), selected)
    return (gains[outside] - gains[selected, None] - d[np.ix_(selected, outside)]).max()


@pytest.mark.parametrize("kind", KINDS)
def test_without_any_search_it_matches_greedy_and_is_a_local_optimum(kind):
    problem = Problem.from_distances(ugly_matrix(kind, 120, np.random.default_rng(0)), 15)
    baseline = mdpkit.solve(problem, "greedy:swaps=true").objective
    result = mdpkit.solve(problem, max_iterations=0)
    assert result.objective >= baseline - 1e-6 * abs(baseline)
    assert best_swap_gain(problem, result.selected) <= 1e-13 * np.abs(problem.distances).max()


def test_a_shortlist_covers_tight_clusters(monkeypatch):
    monkeypatch.setattr(start, "_MOST_DISTANCES", 30 * 600)
    rng = np.random.default_rng(0)
    points = 100 * rng.normal(size=(20, 8))[rng.integers(0, 20, 6000)] + rng.normal(size=(6000, 8))
    problem = Problem.from_points(points, 30)
    run = Run(problem, Budget())
    start.submit_constructions(problem, run)
    assert run.objective >= 0.99 * mdpkit.solve(problem, "greedy").objective


class StoppedClock(Clock):
    now = 0.0

    def __call__(self):
        return self.now


def test_the_closing_stretch_of_a_time_limit_goes_to_swaps():
    problem = Problem.from_distances(np.random.default_rng(0).random(4950), 10)
    clock = StoppedClock()
    run = Run(problem, Budget(time_limit=10), clock=clock)
    finisher = Finisher(run)
    clock.now = 8.0
    run.submit(range(10))
    assert finisher.share() == 0
    clock.now = 9.5
    assert finisher.share() == ALL
    finish(finisher.steps(), run)
    assert best_swap_gain(problem, run.best) <= 0
    assert finisher.share() == 0
