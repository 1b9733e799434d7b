"""Seeing to it that a search on rounded distances, or on a part, ends at a true local optimum."""

import numpy as np

from mdpkit.model.run import Run
from mdpkit.solvers.engine.scheduler import ALL
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.descent import Descent

_SHARE = 0.02
CLOSING_STRETCH = 0.1  # Of the time limit.


class Finisher:
    """Descends from the run's best set in float64, beside a search. It counts no iterations."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._followed: np.ndarray | None = None  # The best set that the descent is at.
        self._local_optimum: np.ndarray | None = None

    def share(self) -> float:
        """A little once the search has settled, and near the time limit all."""
        run = self._run
        # Under an iteration limit, the clock may decide nothing.
        if run.best is self._local_optimum or run.budget.max_iterations is not None:
            return 0.0
        left = run.seconds_expected
        if left < CLOSING_STRETCH * (run.seconds + left):
            return ALL
        has_settled = run.best is self._followed or run.seconds > 2 * run.time_to_best
        return _SHARE if has_settled else 0.0

    def steps(self) -> Work[None]:
        """It ends only if it is resumed at a local optimum."""
        run = self._run
        while run.best is not None and run.best is not self._local_optimum:
            self._followed = run.best
            for step in Descent(run.problem, run.best, run).item_by_item():
                if step.found is not None:
                    run.submit(step.found)
                    self._followed = run.best
                yield Step(step.operations)
                if run.best is not self._followed:
                    break
            else:
                self._local_optimum = run.best
                yield Step(0)
