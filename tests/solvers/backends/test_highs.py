"""HiGHS is not taken at its word."""

import math
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest

from mdpkit.solvers.backends import highs
from mdpkit.solvers.backends.messages import JobLimits, Status
from mdpkit.solvers.backends.program import Program

LIMITS = JobLimits(seconds=math.inf, nodes=math.inf, threads=1, seed=0)


def solved(count, **options):
    program = Program.of_items(3).with_counts([np.arange(3)], lower=count, upper=count)
    with ThreadPoolExecutor(1) as pool:  # HiGHS holds a thread to the first `threads` that it got.
        return pool.submit(highs.solve, program, LIMITS, lambda _: None, options=options).result()


@pytest.mark.parametrize("options", [{"no_such_option": 1}, {"mip_rel_gap": -1.0}])
def test_an_option_that_is_refused_is_an_error(options):
    with pytest.raises(ValueError, match="refuses the option"):
        solved(2, **options)


def test_infeasibility_that_only_presolve_claims_is_not_believed(monkeypatch):
    real_status = highspy.Highs.getModelStatus

    def with_a_faulty_presolve(solver):
        is_presolved = solver.getOptions().presolve != "off"
        return highspy.HighsModelStatus.kInfeasible if is_presolved else real_status(solver)

    monkeypatch.setattr(highspy.Highs, "getModelStatus", with_a_faulty_presolve)
    outcome = solved(2)
    assert (outcome.status, len(outcome.selected)) == (Status.OPTIMAL, 2)
    assert solved(4).status is Status.INFEASIBLE
