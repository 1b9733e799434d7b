"""The solver `greedy`: one construction, and swaps if they are asked for."""

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import finish
from mdpkit.solvers.maxsum import constructions
from mdpkit.solvers.maxsum.descent import Descent

_MOST_EXACT_PAIR_POINTS = 5000


def solve(problem: Problem, run: Run, form: str, swaps: bool) -> None:
    """Each item added or dropped, and each swap, is an iteration."""
    problem = constructions.tabulated(problem)
    if run.initial is None or not swaps:
        selected = _constructed(problem, run, form)
        if not run.offer(selected) and run.best is None:
            from mdpkit.solvers.maxsum.start import first_set

            first_set(problem, run)
    if swaps and not run.should_stop():
        assert run.best is not None
        descent = Descent(problem, run.best, run)
        finish(descent.item_by_item() if problem.rules else descent.steepest(), run)


def _constructed(problem: Problem, run: Run, form: str) -> np.ndarray:
    def pace() -> bool:
        if run.should_stop():
            return False
        run.count()
        return True

    if form == "drop":
        return constructions.by_dropping(problem, run, pace, run.should_stop)
    is_computed = not (problem.oracle.is_stored or problem.oracle.is_sparse)
    if not (problem.rules or (is_computed and problem.n > _MOST_EXACT_PAIR_POINTS)):
        pair = constructions.farthest_pair(problem, run.should_stop)
    else:
        pair = constructions.far_pair(problem, run)
    return constructions.by_adding(problem, pair, run, pace)
