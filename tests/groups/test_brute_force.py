"""Groupings against every partition there is."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mdpkit
from experiments.catalogues.groups import mdgplib
from mdpkit import InfeasibleError
from mdpkit.mdplib import reference
from mdpkit.model.budget import Budget
from mdpkit.model.groups.run import GroupRun
from mdpkit.solvers.groups import bounds
from tests.groupings import random_case

PARTS = 10


def rounding(case):
    return 1e-12 * (1 + np.abs(case.distances).sum())


@given(st.integers(0, 10**6))
def test_values_and_feasibility_are_the_plain_ones(seed):
    case = random_case(seed)
    grouping, partitions = case.grouping(), case.partitions()
    is_feasible = case.are_feasible(partitions)
    rng = np.random.default_rng(seed)
    rows = [
        *rng.integers(len(partitions), size=20),
        *rng.permutation(np.flatnonzero(is_feasible))[:5],
    ]
    assert [grouping.is_feasible(each) for each in partitions[rows]] == is_feasible[rows].tolist()
    values = [grouping.objective(each) for each in partitions[rows]]
    assert values == pytest.approx(case.values(partitions[rows]), abs=rounding(case))


@pytest.mark.parametrize("part", range(PARTS))
def test_auto_proves_the_optimum_or_that_there_is_none(part, thorough):
    seeds = range(part, 10_000 if thorough else 200, PARTS)
    refuted = unproved = 0
    for seed in seeds:
        case = random_case(seed)
        if (optimum := case.optimum()) is None:
            refuted += 1
            with pytest.raises(InfeasibleError):
                mdpkit.solve(case.grouping())
            continue
        found = mdpkit.solve(case.grouping(), max_iterations=100_000)
        assert case.are_feasible(found.groups[None])[0], seed
        assert found.objective == pytest.approx(optimum, abs=rounding(case)), seed
        assert found.bound + (found.tolerance or 0) >= optimum - rounding(case) / 100, seed
        unproved += found.status != "optimal"
    assert refuted < 0.5 * len(seeds)
    assert refuted or not thorough
    assert unproved <= 0.1 * len(seeds)  # Beside a huge outlier or offset, rounding may forbid it.


@pytest.mark.parametrize("solver", ["milp:warm_start=false", "anneal", "greedy"])
def test_the_other_solvers_keep_the_rules(solver, thorough):
    missed = 0
    for seed in range(20_000, 21_500 if thorough else 20_045):
        case = random_case(seed)
        if (optimum := case.optimum()) is None:
            with pytest.raises(InfeasibleError):
                mdpkit.solve(case.grouping(), solver)
            continue
        found = mdpkit.solve(case.grouping(), solver, max_iterations=10_000)
        assert case.are_feasible(found.groups[None])[0], seed
        shortfall = optimum - found.objective
        assert shortfall <= rounding(case) + found.tolerance if found.status == "optimal" else True
        assert found.bound is None or found.bound >= found.objective
        missed += shortfall > rounding(case)
    assert solver == "greedy" or missed <= (45 if thorough else 2)


def test_every_bound_holds(thorough, monkeypatch):
    submitted = []
    monkeypatch.setattr(
        GroupRun, "submit_rounded_bound", lambda _, *both: submitted.append(sum(both))
    )
    for seed in range(5000 if thorough else 300):
        case = random_case(seed)
        case.rules, case.fixed = [], {}
        submitted.clear()
        bounds.submit_bounds(GroupRun(case.grouping(), Budget()))
        assert min(submitted) >= case.optimum() - rounding(case) / 100, seed


def test_the_small_cases_of_mdgplib_are_proved(shared, thorough):
    with mdgplib() as folder:
        paths = sorted(folder.rglob("*_n01[02]_*.txt"))
        assert len(paths) == 120
        for path in paths[:: 1 if thorough else 11]:
            grouping = mdpkit.read(path)
            found = mdpkit.solve(grouping)
            assert found.status == "optimal"
            assert found.objective == pytest.approx(reference(grouping).value, rel=1e-12)
