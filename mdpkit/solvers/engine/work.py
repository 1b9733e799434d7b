"""Pausable work: a generator that yields a Step every few milliseconds, and returns its outcome.

A step reports what it has done, in operations on single numbers. That count comes from sizes and
from the kernels' counters, so whatever is decided by it is the same in every run.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from mdpkit._support.threads import blas_threads
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.run import Run

OPERATIONS_PER_SECOND = 1e9  # Roughly. It only sets work beside a time limit.
OPERATIONS_PER_MOVE = 1000  # For the searches that count only their moves.
OPERATIONS_PER_STEP = 4_000_000


class Step(NamedTuple):
    """Work that does not know the run also reports its moves, and any feasible set worth scoring."""

    operations: float
    moves: int = 0
    found: np.ndarray | None = None

    @classmethod
    def of_moves(cls, moves: int, found: np.ndarray | None = None) -> "Step":
        return cls(OPERATIONS_PER_MOVE * moves, moves, found)

    def lifted(self, lift: Callable[[np.ndarray], np.ndarray]) -> "Step":
        """With its set mapped from a part of a problem to the whole."""
        return self if self.found is None else self._replace(found=lift(self.found))


Outcome = TypeVar("Outcome")
Work: TypeAlias = Generator[Step, None, Outcome]


def record(step: Step, run: Run) -> Step:
    """Give `run` the moves and the set of `step`, and return the step without them."""
    run.count_moves(step.moves)
    if step.found is not None:
        run.submit(step.found)
    return Step(step.operations)


def finish(work: Work[Outcome], run: Run, product_threads: int = 1) -> Outcome:
    """Do all of `work` for `run`, and return its outcome. Raises BudgetSpent if the run stops first.

    BLAS gets one thread by default, as more only slow down small factorisations.
    """
    with closing(work), blas_threads(product_threads):
        try:
            while not run.should_stop():
                record(next(work), run)
        except StopIteration as end:
            return end.value
    raise BudgetSpent


def unpaused(work: Work[Outcome]) -> tuple[Outcome, float]:
    """The outcome of short `work`, and its operations. No limit stops it, and nothing is recorded."""
    operations = 0.0
    try:
        while True:
            operations += next(work).operations
    except StopIteration as end:
        return end.value, operations


def as_long_as(goes_on: Callable[[float], bool], work: Work[Outcome]) -> Work[Outcome | None]:
    """`work`, given up with None unless `goes_on` holds for its operations so far."""
    operations = 0.0
    with closing(work):
        while goes_on(operations):
            try:
                step = next(work)
            except StopIteration as end:
                return end.value
            operations += step.operations
            yield step
    return None


def with_steps(change: Callable[[Step], Step], work: Work[Outcome]) -> Work[Outcome]:
    """`work`, with `change` applied to each of its steps."""
    with closing(work):
        while True:
            try:
                step = next(work)
            except StopIteration as end:
                return end.value
            yield change(step)


def operations_left(run: Run) -> float:
    """About how much work the run's limit allows. An iteration limit takes the clock's place."""
    if run.budget.max_iterations is None:
        return OPERATIONS_PER_SECOND * run.seconds_expected
    return max(OPERATIONS_PER_MOVE * run.iterations_left, OPERATIONS_PER_SECOND)
