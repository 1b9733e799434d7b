"""The rule for "optimal", at its edges."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mdpkit
from mdpkit import Problem, SolverError
from mdpkit.mdplib import generate
from mdpkit.model.proof import Precision, bound_above, proved_tolerance

TIGHT = Precision(error=1.0, tolerance=3.0, spread=3e6)
WHOLE = Precision(error=0.25, tolerance=0.5, spread=1.0, step=1.0)


def scripted(script):
    return SimpleNamespace(solve=script)


@pytest.mark.parametrize(
    ("excess", "precision", "tolerance"),
    [
        (-1.0, TIGHT, 0.0),
        (0.0, TIGHT, 1.0),
        (2.0, TIGHT, 3.0),
        (math.nextafter(2.0, 3), TIGHT, None),
        (0.0, TIGHT._replace(spread=2.9e6), None),
        (-1.0, TIGHT._replace(spread=0.0), 0.0),
        (-0.9, TIGHT._replace(spread=0.0), None),
        (0.74, WHOLE, 0.0),
        (0.75, WHOLE, None),
        (0.0, WHOLE._replace(step=0.0), None),
        (math.inf, TIGHT, None),
        (math.nan, WHOLE, None),
        (-math.inf, TIGHT._replace(spread=0.0), 0.0),
    ],
)
def test_the_rule(excess, precision, tolerance):
    assert proved_tolerance(excess, precision) == tolerance


@given(st.floats(0, 1e3), st.floats(0, 1e9), st.sampled_from([0.0, 1.0]), st.integers(-900, 900))
def test_a_search_that_leaves_out_its_slack_has_a_proof_just_if_it_was_promised_one(
    tolerance, spread, step, exponent
):
    precision = Precision(round(tolerance, 9) / 2, round(tolerance, 9), round(spread, 9), step)
    precision = precision.scaled(2.0**exponent)
    proved = proved_tolerance(precision.slack, precision)
    assert proved is not None or not precision.can_prove
    assert proved is None or proved <= precision.tolerance


@given(st.floats(-1e300, 1e300), st.floats(0, 1e300))
def test_a_bound_is_never_rounded_down(objective, room):
    assert math.fsum([bound_above(objective, room), -objective, -room]) >= 0


@pytest.mark.parametrize("is_whole", [False, True])
@pytest.mark.parametrize("offset", [0, 1e6, 1e12, 1e15])
def test_a_bound_that_is_too_low_is_an_error_at_any_offset(offset, is_whole):
    def script(problem, run):
        run.submit([0, 1, 2])
        run.submit_bound(run.objective - 500)

    pairs = np.random.default_rng(0).uniform(0, 1000, 28)
    problem = Problem.from_distances((pairs.round() if is_whole else pairs) + offset, 3)
    with pytest.raises(SolverError, match="below its objective"):
        mdpkit.solve(problem, scripted(script))


@pytest.mark.parametrize(
    ("offset", "shortfall", "status"), [(0, 1e-10, "optimal"), (1e12, 0.01, "feasible")]
)
def test_a_bound_that_is_a_little_low_is_a_proof_only_if_that_is_far_below_the_spread(
    offset, shortfall, status
):
    def script(problem, run):
        run.submit([0, 1, 2])
        run.submit_bound(run.objective - shortfall)

    problem = Problem.from_distances(np.random.default_rng(0).random(28) + offset, 3)
    result = mdpkit.solve(problem, scripted(script))
    assert result.status == status
    assert result.bound == (result.objective if status == "optimal" else None)
    assert result.tolerance == (pytest.approx(shortfall, rel=1e-4) if offset == 0 else None)


@pytest.mark.parametrize(
    ("offset", "excess", "status"),
    [(0, 3e-15, "optimal"), (0, 1e-12, "feasible"), (1e13, 3e-15, "feasible")],
)
def test_a_bound_in_the_last_digits_is_a_proof_unless_those_decide(offset, excess, status):
    def script(problem, run):
        run.submit([0, 1, 2])
        run.submit_bound(run.objective * (1 + excess))

    problem = Problem.from_distances(np.random.default_rng(0).random(28) + offset, 3)
    assert mdpkit.solve(problem, scripted(script)).status == status


@pytest.mark.parametrize(
    ("last_distance", "last_score", "excess", "status"),
    [
        (1, 0, 5e-12, "optimal"),
        (1, 2, 0.9, "optimal"),
        (1, 0, 1 - 1e-9, "feasible"),
        (1.5, 0, 0.9, "feasible"),
        (1, 0.5, 0.9, "feasible"),
    ],
)
def test_a_bound_below_the_next_whole_number_is_a_proof_where_all_values_are_whole(
    last_distance, last_score, excess, status
):
    def script(problem, run):
        run.submit([0, 1, 2])
        run.submit_bound(run.objective + excess)

    matrix = 1 - np.eye(5)
    matrix[3, 4] = matrix[4, 3] = last_distance
    matrix[0, 1] = matrix[1, 0] = 7
    problem = Problem.from_distances(matrix, 3, scores=[0, 0, 2, 0, last_score])
    assert mdpkit.solve(problem, scripted(script)).status == status


@pytest.mark.parametrize(("solver", "share"), [("bnb", 1e-12), ("milp-star", 1e-7)])
def test_a_result_gives_its_tolerance(solver, share):
    whole = generate("som", 12, 4)
    assert mdpkit.solve(whole, solver).tolerance == 0
    assert mdpkit.solve(whole, "greedy").tolerance is None
    pairs = np.random.default_rng(0).random(66)
    tolerance = mdpkit.solve(Problem.from_distances(pairs, 4), solver).tolerance
    assert 0 < tolerance <= share * 6 * np.ptp(pairs) * (1 + 1e-9)
    assert mdpkit.solve(Problem.from_distances(pairs, 4, objective="max-min")).tolerance == 0
