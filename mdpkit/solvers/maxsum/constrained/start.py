"""A first set that keeps the constraints: greedy, then repaired, and as a last resort from HiGHS."""

import numpy as np

from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.parts import PartWalk
from mdpkit.solvers.maxsum.quick_start import quick_greedy

_REPAIR_ROUNDS = 8
_MOST_REPAIR_MOVES = 20_000  # In a round.


def first_set(problem: Problem, run: Run, attempt: np.ndarray | None = None) -> np.ndarray:
    """Submit a feasible set, at or near `attempt` or a greedy one, and return the run's best.

    Raises InfeasibleError if there is none, and BudgetSpent if the limit comes first.
    """
    submit_first_set(problem, run, attempt)
    if run.best is None:
        from mdpkit.solvers.mip.feasibility import find_feasible_set

        found = find_feasible_set(problem, run)
        if found is None:
            raise BudgetSpent
        run.submit(found)
    assert run.best is not None
    return run.best


def submit_first_set(problem: Problem, run: Run, attempt: np.ndarray | None = None) -> None:
    """As `first_set`, but without HiGHS, so it may find nothing. It counts no iterations."""
    attempt = quick_greedy(problem, run) if attempt is None else attempt
    if problem.rules.allow(problem.oracle, attempt):
        run.submit(attempt)
    elif run.best is None:
        walk = PartWalk(problem, attempt, run)
        moves = min(problem.n * problem.m, _MOST_REPAIR_MOVES)
        for _ in range(_REPAIR_ROUNDS):
            if (found := walk.repaired(moves)) is not None:
                run.submit(found)
                return
