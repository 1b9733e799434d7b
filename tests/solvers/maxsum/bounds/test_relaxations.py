"""Each relaxation's linear bound must lie above every feasible set, at any stage."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mdpkit.distances.curvature import concave_shift, concave_shift_kernel
from mdpkit.solvers.engine.work import unpaused
from mdpkit.solvers.maxsum.bounds import semidefinite
from mdpkit.solvers.maxsum.bounds.base import LinearBound
from mdpkit.solvers.maxsum.bounds.concave import ConcaveRelaxation
from mdpkit.solvers.maxsum.bounds.dense_rules import DenseRules
from mdpkit.solvers.maxsum.bounds.large_shift import certified_shift
from mdpkit.solvers.maxsum.bounds.priced import PricedRelaxation
from mdpkit.solvers.maxsum.bounds.semidefinite import SemidefiniteRelaxation
from mdpkit.solvers.maxsum.bounds.sorted_rows import sorted_row_bound
from tests.ugly_data import KINDS, ugly_matrix


def outcome(work):
    return unpaused(work)[0]


def small_case(seed):
    """A matrix and scores in the units of a core, a size, and every set with its value."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(6, 13))
    k = int(rng.integers(3, n - 1))
    matrix = ugly_matrix(KINDS[seed % len(KINDS)], n, rng)
    matrix -= matrix[np.triu_indices(n, 1)].min()
    np.fill_diagonal(matrix, 0)
    matrix /= matrix.max() or 1
    linear = rng.random(n) * rng.choice([0, 1, k])
    sets = np.zeros((len(list(combinations(range(n), k))), n))
    np.put_along_axis(sets, np.array(list(combinations(range(n), k))), 1, axis=1)
    return matrix, linear, k, sets, ((sets @ matrix) * sets).sum(axis=1) / 2 + sets @ linear


def assert_above(bound, sets, values):
    assert (bound.base + sets @ bound.slopes >= values - 1e-13).all()


@given(st.integers(0, 10**6))
def test_the_cheap_bounds_lie_above_every_set(seed):
    matrix, linear, k, sets, values = small_case(seed)
    relaxation = ConcaveRelaxation(matrix, linear, k, concave_shift(matrix), sets[0].copy())
    assert_above(outcome(relaxation.tighten(values.min())), sets, values)
    assert_above(sorted_row_bound(matrix, linear, k), sets, values)


def test_the_semidefinite_bound_lies_above_every_set_at_any_round(thorough, monkeypatch):
    rounds_with_cuts = 0
    for seed in range(5000 if thorough else 112):
        matrix, linear, k, sets, values = small_case(seed)
        rng = np.random.default_rng(seed)
        monkeypatch.setattr(semidefinite.PARAMETERS, "most_rounds", int(rng.integers(1, 16)))
        relaxation = SemidefiniteRelaxation.of(matrix, linear, k)
        assert_above(outcome(relaxation.tighten(values.min())), sets, values)
        rounds_with_cuts += relaxation.multipliers.any()

        chosen, dropped = rng.choice(len(matrix), 2, replace=False)
        is_chosen = np.arange(len(matrix)) == chosen
        is_free = ~is_chosen & (np.arange(len(matrix)) != dropped)
        inside = (sets[:, chosen] == 1) & (sets[:, dropped] == 0)
        bound = outcome(relaxation.decided(is_chosen, is_free).tighten(values.min()))
        assert_above(bound, sets[inside][:, is_free], values[inside])
    assert rounds_with_cuts > 3


def test_the_semidefinite_bound_closes_most_of_the_concave_gap():
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((18, 18)), 1)
    matrix = upper + upper.T
    optimum = max(matrix[np.ix_(one, one)].sum() / 2 for one in combinations(range(18), 5))
    linear = np.zeros(18)
    concave = ConcaveRelaxation(matrix, linear, 5, concave_shift(matrix), np.full(18, 5 / 18))
    weak = outcome(concave.tighten(optimum)).value
    strong = outcome(SemidefiniteRelaxation.of(matrix, linear, 5).tighten(optimum)).value
    assert 0 <= strong - optimum < 0.2 * (weak - optimum)


@given(st.integers(0, 10**6))
def test_the_priced_bound_lies_above_every_feasible_set(seed):
    matrix, linear, k, sets, values = small_case(seed)
    rng = np.random.default_rng(seed)
    n = len(matrix)
    rows = np.array([rng.integers(0, 2, n), 1e6 + rng.normal(size=n), rng.lognormal(0, 3, n)])
    some_set = sets[rng.integers(len(sets))]
    lower = rows @ some_set - [0, np.inf, 1]
    upper = rows @ some_set + [np.inf, 0.1, 1]
    conflicts = np.triu(rng.random((n, n)) < 0.4, 1) & (np.outer(some_set, some_set) == 0)
    conflicts |= conflicts.T
    totals = sets @ rows.T
    is_feasible = ((lower <= totals) & (totals <= upper)).all(axis=1)
    is_feasible &= ((sets @ conflicts) * sets).sum(axis=1) == 0

    rules = DenseRules.of(sparse.csr_array(rows), lower, upper, k, conflicts=conflicts)
    relaxation = PricedRelaxation(matrix, linear, k, concave_shift(matrix), sets[0].copy(), rules)
    bound = outcome(relaxation.tighten(values.min()))
    assert_above(bound, sets[is_feasible], values[is_feasible] - 1e-12)


def test_a_linear_bound_decides_the_items_that_cost_all_its_room():
    bound = LinearBound(1.0, np.array([9.0, 5.0, 4.0, 0.0]), 2)
    is_required, is_open = bound.decisions(cutoff=12)
    assert bound.value == 15
    assert is_required.tolist() == [True, False, False, False]
    assert is_open.tolist() == [False, True, True, False]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("tiny", "huge")])
def test_all_shifts_match_an_eigenvalue_in_an_explicit_basis(kind):
    matrix = ugly_matrix(kind, 30, np.random.default_rng(0))
    basis = np.linalg.svd(np.ones((1, 30)))[2][1:]
    largest = np.linalg.eigvalsh(basis @ matrix @ basis.T)[-1]
    size = np.abs(matrix).max()
    assert -largest - 1e-11 * size <= concave_shift(matrix) <= -largest
    in_kernel = concave_shift_kernel(matrix, np.empty((30, 30)), np.empty(30))
    assert -largest - 1e-11 * size <= in_kernel <= -largest
    assert -largest - 0.02 * size <= outcome(certified_shift(matrix)) <= -largest


@pytest.mark.parametrize("groups", [1, 2, 3])
def test_the_kernels_shift_is_right_where_eigenvalues_repeat(groups):
    for n in range(4, 40):
        group = np.arange(n) % groups
        matrix = 0.3 * (1 - np.eye(n)) + 0.7 * (group[:, None] != group)
        shift = concave_shift_kernel(matrix, np.empty((n, n)), np.empty(n))
        assert shift == pytest.approx(concave_shift(matrix), abs=1e-11)
