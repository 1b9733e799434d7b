"""A core's values, decisions and claims, against every set."""

import math
from itertools import combinations

import numpy as np
import pytest

from mdpkit import Problem, Run
from mdpkit.model.budget import Budget
from mdpkit.model.restriction import without_decided_items
from mdpkit.solvers.maxsum.bounds.sorted_rows import sorted_row_bound
from mdpkit.solvers.maxsum.exact.core import Core
from tests.enumeration import Enumeration
from tests.ugly_data import KINDS, ugly_matrix


def core_with_incumbent(problem, rank):
    truth = Enumeration(problem)
    run = Run(problem, Budget())
    run.submit(truth.sets[rank])
    return Core.of(without_decided_items(problem), run), truth


def ugly_cores(count):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        scores = rng.normal(size=9) * rng.choice([0, 1, 1e9])
        matrix = ugly_matrix(KINDS[seed % len(KINDS)], 9, rng)
        problem = Problem.from_distances(matrix, int(rng.integers(2, 7)), scores=scores)
        yield core_with_incumbent(problem, rank=int(rng.integers(8)))


def values_of_sets(core):
    """In the core's terms, by the run's positions."""
    return {
        tuple(core.lift(np.array(one, int))): core.linear[list(one)].sum()
        + sum(core.matrix[pair] for pair in combinations(one, 2))
        for one in combinations(range(core.n), core.k)
    }


def test_no_set_is_undervalued_and_the_best_is_valued_exactly(thorough):
    for core, truth in ugly_cores(3000 if thorough else 42):
        leads = {one: value - core.incumbent() for one, value in values_of_sets(core).items()}
        behind = truth.shortfall(core.run.best)
        error = core.precision.error + 1e-15 * abs(behind) / core.unit
        assert max(leads.values()) * core.unit >= behind - error * core.unit
        assert max(leads.values()) * core.unit <= behind + error * core.unit


def test_deciding_items_keeps_the_leads_of_the_sets_that_are_left(thorough):
    for core, _ in ugly_cores(3000 if thorough else 28):
        smaller, _ = core.decided(np.arange(9) == 0, np.arange(9) > 1)
        before = values_of_sets(core)
        for one, value in values_of_sets(smaller).items():
            lead = before[one] - core.incumbent()
            assert value - smaller.incumbent() == pytest.approx(lead, 1e-15, core.precision.error)


def test_fixing_loses_no_set_that_is_worth_a_search(thorough):
    shrunk = 0
    for core, _ in ugly_cores(3000 if thorough else 42):
        smaller, _ = core.fixed(sorted_row_bound(core.matrix, core.linear, core.k))
        cutoff = core.cutoff() + core.precision.error
        better = {one for one, value in values_of_sets(core).items() if value > cutoff}
        assert better <= values_of_sets(smaller).keys()
        shrunk += smaller.n < core.n
    assert shrunk > 10


@pytest.mark.parametrize("offset", [0, 1e12])
@pytest.mark.parametrize(("excess", "left"), [(0.99, 0), (1.0, 1), (2.5, 2)])
def test_on_whole_numbers_a_bound_is_rounded_down(excess, left, offset):
    pairs = np.random.default_rng(0).integers(0, 50, 36) + offset
    core, _ = core_with_incumbent(Problem.from_distances(pairs, 4), rank=0)
    assert core.submit_bound(core.incumbent() + excess / core.unit) == (left == 0)
    assert (core.run.bound - core.run.objective, core.run.proved) == (left, left == 0)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_cutoff_is_the_highest_bound_that_proves(offset):
    pairs = np.random.default_rng(0).random(36) + offset
    core, _ = core_with_incumbent(Problem.from_distances(pairs, 4), rank=0)
    assert not core.submit_bound(math.nextafter(core.cutoff(), math.inf) + 1e-15)
    assert not core.run.proved
    assert core.submit_bound(core.cutoff())
    assert core.run.tolerance == pytest.approx(1e-12 * 6 * np.ptp(pairs))
