"""A whole native proof, as a sequence of short steps."""

import math
from collections.abc import Generator
from typing import TypeVar

import numpy as np

from mdpkit._support.threads import blas_threads
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact import branching, quick
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.root import shrink

MOST_CORE_ITEMS = 10_000
_Outcome = TypeVar("_Outcome")


class Proof:
    """Proves the incumbent optimal on `part`, improving it on the way."""

    def __init__(self, part: Restriction, run: Run) -> None:
        self._part, self._run = part, run
        self._branching: branching.Branching | None = None

    @property
    def seconds_to_go(self) -> float:
        return math.inf if self._branching is None else self._branching.seconds_to_go

    def root(self, search: bool) -> Generator[float, None, tuple[Core, np.ndarray, float] | None]:
        problem = self._part.problem
        if problem.m in (0, problem.n):
            self._run.submit(self._part.lift(np.arange(problem.m)))
            self._run.submit_bound(self._run.objective)
            return None
        yield 8e-9 * problem.n**2
        return (yield from shrink(Core.of(self._part, self._run), search))

    def steps(self, search: bool, counting: bool) -> quick.Steps:
        """With `counting`, each node of the tree is one of the run's iterations."""
        if (outcome := (yield from self.root(search))) is None:
            return
        core, x, bound = outcome
        if core.n <= branching.MOST_ITEMS:
            yield 2e-8 * core.n**2
            self._branching = branching.Branching(core, x)
            yield from self._branching.prove(bound, counting)


def run_until_finished(steps: Generator[float, None, _Outcome], run: Run) -> _Outcome:
    """Take all the steps, unless the run stops first."""
    try:
        with blas_threads(1):  # Threads only slow down such small factorisations.
            while not run.should_stop():
                next(steps)
    except StopIteration as end:
        return end.value
    raise BudgetSpent
