"""Running the steps of a proof, and recording them."""

import math

from mdpkit._support.threads import blas_threads
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.base import Outcome, Steps


def run_until_finished(steps: Steps[Outcome], run: Run, product_threads: int = 1) -> Outcome:
    """Take all the steps and return their outcome, or raise BudgetSpent if the run stops first.

    BLAS gets one thread by default, as more only slow down small factorisations.
    """
    try:
        with blas_threads(product_threads):
            while not run.should_stop():
                next(steps)
    except StopIteration as end:
        return end.value
    raise BudgetSpent


def record_root(run: Run) -> None:
    """Record the present bound as the root's, unless the run has branched or has no bound."""
    if not run.nodes and math.isfinite(run.bound):
        run.submit_root_bound(run.bound)
        run.count_nodes(0)
