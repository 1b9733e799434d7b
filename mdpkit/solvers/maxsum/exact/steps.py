"""Running the steps of a proof."""

from mdpkit._support.threads import blas_threads
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.base import Outcome, Steps


def run_until_finished(steps: Steps[Outcome], run: Run) -> Outcome:
    """Take all the steps and return their outcome, or raise BudgetSpent if the run stops first."""
    try:
        with blas_threads(1):  # Threads only slow down such small factorisations.
            while not run.should_stop():
                next(steps)
    except StopIteration as end:
        return end.value
    raise BudgetSpent
