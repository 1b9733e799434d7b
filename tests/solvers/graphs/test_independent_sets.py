"""The search and the trees on single graphs, large enough to reach every reduction."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import pdist, squareform

from mdpkit.model.budget import Budget
from mdpkit.model.limits import Limits
from mdpkit.solvers.engine.work import unpaused
from mdpkit.solvers.graphs.conflicts import pack
from mdpkit.solvers.graphs.tabu.search import IndependentSetSearch
from mdpkit.solvers.graphs.trees import tree
from mdpkit.solvers.rules.requirements import Requirements
from tests.solvers.graphs.plain import independence_number, random_graph


def most_capacity(is_conflict, requirements, capacity):
    """By HiGHS. None if no set meets the requirements."""
    n = len(capacity)
    edges = np.eye(n)[np.argwhere(np.triu(is_conflict))].sum(axis=1)
    groups = np.arange(len(requirements.group_most))
    members = (requirements.groups == groups[:, None, None]).any(axis=1)
    rows = [
        LinearConstraint(edges, ub=1),
        LinearConstraint(np.ones(n), requirements.fewest, requirements.most),
        LinearConstraint(members, requirements.group_fewest, requirements.group_most),
        LinearConstraint(requirements.costs, ub=requirements.budgets),
    ]
    options = {"mip_rel_gap": 0}
    result = milp(-capacity, constraints=rows, integrality=1, bounds=Bounds(0, 1), options=options)
    return round(-result.fun) if result.success else None


def decided(is_conflict, requirements, threads=1, work=10**7):
    search = tree.IndependentSetTree(
        pack(is_conflict), requirements, Limits(Budget(), threads=threads)
    )
    with patch.multiple(tree, OPERATIONS_PER_STEP=work, _OPERATIONS_BEFORE_TRIAL=work):
        return unpaused(search.steps())[0].items


def searched(is_conflict, requirements, seed):
    search = IndependentSetSearch(pack(is_conflict), requirements, np.arange(seed % 10), seed)
    return search.advance(500_000)


def assert_meets(found, is_conflict, requirements):
    assert found is not None
    assert len(set(found)) == len(found)
    assert not is_conflict[np.ix_(found, found)].any()
    assert requirements.allow(found)


def test_the_largest_independent_set_is_found_and_one_more_is_refuted(thorough):
    for seed in range(1500 if thorough else 40):
        is_conflict = random_graph(np.random.default_rng(seed), 40)
        n = len(is_conflict)
        size = independence_number(is_conflict)
        reachable = Requirements.of_size(n, size)
        options = {"threads": 1 + seed % 2, "work": 10**7 if seed % 3 else 500}
        assert_meets(decided(is_conflict, reachable, **options), is_conflict, reachable)
        assert_meets(searched(is_conflict, reachable, seed), is_conflict, reachable)
        assert decided(is_conflict, Requirements.of_size(n, size + 1), **options) is None


@pytest.mark.parametrize("threads", [1, 3])
def test_a_tree_of_several_words_finds_the_largest_set_that_the_search_does(threads, thorough):
    for seed in range(300 if thorough else 8):
        is_conflict = random_graph(np.random.default_rng(seed), 170)
        graph = pack(is_conflict)
        found = np.arange(1)
        while found is not None:
            reachable = Requirements.of_size(len(graph), len(found))
            larger = Requirements.of_size(len(graph), len(found) + 1)
            found = IndependentSetSearch(graph, larger, found, seed).advance(20_000)
        assert_meets(decided(is_conflict, reachable, threads), is_conflict, reachable)


def test_the_most_capacity_under_rows_is_found_and_one_more_is_refuted(thorough):
    for seed in range(600 if thorough else 12):
        rng = np.random.default_rng(seed)
        is_conflict = random_graph(rng, 90 if thorough else 45)
        n = len(is_conflict)
        capacity, cost = rng.integers(1, 30, (2, n)).astype(float)
        m = max(3, n // 7)
        rules = Requirements(
            fewest=m if seed % 2 else 2,
            most=m if seed % 2 else n,
            groups=(rng.integers(0, 3, (2, n)) + np.array([[0], [3]])).astype(np.int32),
            group_fewest=rng.integers(0, 2, 6) * rng.integers(1, 1 + m // 3, 6),
            group_most=rng.integers(1 + m // 3, m + 1, 6),
            costs=cost[None],
            budgets=np.array([float(rng.integers(8 * m, 18 * m))]),
        )
        best = most_capacity(is_conflict, rules, capacity)
        if best is None:
            assert decided(is_conflict, rules) is None
            continue
        assert_meets(decided(is_conflict, rules), is_conflict, rules)
        assert_meets(searched(is_conflict, rules, seed), is_conflict, rules)
        rules = rules._replace(costs=np.array([cost, -capacity]))
        reachable = rules._replace(budgets=np.append(rules.budgets, -best))
        options = {"threads": 1 + seed % 2, "work": 10**7 if seed % 3 else 5000}
        assert_meets(decided(is_conflict, reachable, **options), is_conflict, reachable)
        beyond = rules._replace(budgets=np.append(rules.budgets, -best - 0.5))
        assert decided(is_conflict, beyond, **options) is None


@pytest.mark.parametrize(("dimensions", "is_tight"), [(2, True), (30, False)])
def test_without_rows_the_relaxation_stays_only_where_it_is_tight(dimensions, is_tight):
    pairs = pdist(np.random.default_rng(0).random((600, dimensions)))
    graph = pack(squareform(pairs < np.quantile(pairs, 0.04)))
    too_many = next(
        requirements
        for requirements in (Requirements.of_size(600, size) for size in range(2, 600))
        if IndependentSetSearch(graph, requirements, np.arange(1), 0).advance(20_000) is None
    )
    search = tree.IndependentSetTree(graph, too_many, Limits(Budget()))
    unpaused(search._round(search._with_row_tree(), 10**9, most_nodes=0))
    assert search._row_share(spent_on_covers=0) == 0
    assert (search._row_share(spent_on_covers=1e10) > 0) == is_tight
