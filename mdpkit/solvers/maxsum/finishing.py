"""Seeing to it that a search on rounded distances, or on a part, ends at a true local optimum."""

import math
from collections.abc import Iterator

import numpy as np

from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.descent import Descent

_SHARE = 0.02  # Of the time so far, before the closing stretch.
_CLOSING_SHARE = 0.1  # Of the time limit.


class Finisher:
    """Descends from the run's best set in float64, in turns with a search. It counts no iterations."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._known: np.ndarray | None = None  # The best set that `_descent` started from or made.
        self._descent: Descent | None = None
        self._steps: Iterator[bool] = iter(())
        self._seconds = 0.0

    def take_turn(self) -> None:
        """Descend for a small share of the time, and near the time limit for all of it."""
        run = self._run
        if run.iterations_left < math.inf:  # The clock may then decide nothing.
            return
        while self._is_due():
            began = run.seconds
            has_stepped = self._step()
            self._seconds += run.seconds - began
            if not has_stepped:
                return
            run.check()

    def finish(self) -> None:
        """Descend to the end, where only the iteration limit has stopped the search."""
        while self._run.stop_reason == "iterations" and self._step():
            self._run.check()

    def _is_due(self) -> bool:
        run = self._run
        if run.seconds_left < _CLOSING_SHARE * run.budget.seconds:
            return True
        has_settled = run.best is self._known or run.seconds > 2 * run.time_to_best
        return has_settled and self._seconds < _SHARE * run.seconds

    def _step(self) -> bool:
        """Try to replace one item. False if the best set is known to be a local optimum."""
        run = self._run
        if run.best is not self._known and run.best is not None:
            self._known = run.best
            self._descent = Descent(run.problem, run.best, run)
            self._steps = self._descent.item_by_item()
        has_swapped = next(self._steps, None)
        if has_swapped and self._descent is not None:
            run.submit(self._descent.selected)
            self._known = run.best
        return has_swapped is not None
