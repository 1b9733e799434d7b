"""The contract between a solver and `solve`: the budget going in, and sets and bounds coming out."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from mdpkit.clock import Clock
from mdpkit.distances import read_only
from mdpkit.errors import InputError, SolverError, number, whole_number
from mdpkit.problem import Problem, feasible, improvement
from mdpkit.result import Progress, StopReason, TracePoint

DEFAULT_SECONDS = 10.0
VALUE_TOLERANCE = 1e-9  # Relative. Published values are rounded, and so are sums of floats.
_CALLBACK_SECONDS = 0.2


@runtime_checkable
class Solver(Protocol):
    """Any object with this method is a solver."""

    def solve(self, problem: Problem, run: "Run") -> None:
        """Give `run.submit` sets of `problem.m` positions, until `run.should_stop()`.

        The problem has no included or excluded items, and 1 < m < n.
        """


@dataclass(frozen=True)
class Budget:
    """When to stop. With neither limit, the time limit is ten seconds."""

    time_limit: float | None = None
    max_iterations: int | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        if self.time_limit is not None:
            number("the time limit", self.time_limit, 0)
        if self.max_iterations is not None:
            whole_number("the iteration limit", self.max_iterations)
        if self.target is not None:
            number("the target", self.target)

    @property
    def seconds(self) -> float:
        if self.time_limit is not None:
            return self.time_limit
        return DEFAULT_SECONDS if self.max_iterations is None else math.inf


def reaches(objective: float, target: float) -> bool:
    return objective >= target - VALUE_TOLERANCE * abs(target)


class BudgetSpent(Exception):
    """Unwinds a solver from deep inside a computation. `solve` catches it."""


class Run:
    """A solver's link to one call of `solve`, which creates it. Use it from one thread.

    Attributes
    ----------
    rng : the only source of randomness that a solver should use.
    seed : the seed of `rng`, for passing to an outside library.
    threads : how many threads the solver may use.
    initial : the set that the user asked to start from, or None.
    best : the best set so far, or None.
    objective : its objective on the problem that the solver was given.
    iterations : the count so far.
    """

    def __init__(
        self,
        problem: Problem,
        budget: Budget,
        *,
        seed: int = 0,
        threads: int = 1,
        initial: np.ndarray | None = None,
        callback: Callable[[Progress], object] | None = None,
        constant: float = 0.0,
        clock: Clock | None = None,
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self.seed, self.threads, self.initial = seed, threads, initial
        self.best: np.ndarray | None = None
        self.objective = -math.inf
        self.iterations = 0
        self._problem, self._budget, self._callback = problem, budget, callback
        self._constant = constant  # What the included items add to every objective.
        self._clock = clock or Clock()
        self._bound = math.inf
        self._proved = False
        self._limit_reached: StopReason | None = None  # As an outside solver reports it.
        self._magnitude = self._summed_size = 0.0
        self._time_to_best = 0.0
        self._trace: list[TracePoint] = []
        self._next_callback = 0.0

    @property
    def seconds_left(self) -> float:
        """Until the time limit, or infinity."""
        return max(0.0, self._budget.seconds - self._clock())

    @property
    def iterations_left(self) -> float:
        """Until the iteration limit, or infinity."""
        limit = self._budget.max_iterations
        return math.inf if limit is None else max(0, limit - self.iterations)

    def submit(self, selected: Iterable[int]) -> bool:
        """Score a set of m positions, keep it if it is the best so far, and say whether it is."""
        try:
            chosen = read_only(feasible(self._problem, selected, "the solver's set"))
        except InputError as error:
            raise SolverError(str(error)) from None
        if self.best is None:
            objective = self._problem.objective(chosen)
        elif (gain := improvement(self._problem, self.best, chosen)) > 0:
            objective = self.objective + gain
        else:
            return False
        self._summed_size = max(self._summed_size, abs(objective))
        if abs(objective) < 1e-3 * self._summed_size:  # Cancellation has cost the sum its digits.
            objective = self._problem.objective(chosen)
            self._summed_size = abs(objective)
        self.best, self.objective = chosen, objective
        self._magnitude = max(self._magnitude, abs(objective))
        self._time_to_best = self._clock()
        self._record()
        return True

    def submit_bound(self, bound: float) -> None:
        """Claim that no set's objective exceeds `bound`. Once it meets `objective`, that is a proof."""
        if bound < self._bound:
            self._bound = float(bound)
            self._record()

    def count(self, iterations: int = 1) -> None:
        """Add to the iterations done."""
        self.iterations += int(iterations)

    def should_stop(self) -> bool:
        """Whether a limit, the target or a proof is reached. Ask often: it also reports progress."""
        if self._callback is not None and self._clock() >= self._next_callback:
            self._report()
        return self._stop_reason() is not None

    def _check(self) -> None:
        """Stop by raising. Iteration limits are left to the loops that count iterations."""
        if self.should_stop() and self.best is not None and self._stop_reason() != "iterations":
            raise BudgetSpent

    def _stop_reason(self) -> StopReason | None:
        target = self._budget.target
        if self._proved:
            return "proof"
        if target is not None and reaches(self.objective + self._constant, target):
            return "target"
        if self.seconds_left == 0:
            return "time"
        return "iterations" if self.iterations_left == 0 else self._limit_reached

    def _record(self) -> None:
        if self.best is None:
            return
        if self._bound < self.objective - VALUE_TOLERANCE * self._magnitude:
            raise SolverError(
                f"the solver's bound {self._bound!r} is below its objective {self.objective!r}"
            )
        self._proved = self._bound <= self.objective
        self._trace.append(
            TracePoint(self._clock(), self.objective + self._constant, self._upper())
        )

    def _upper(self) -> float | None:
        return None if self._bound == math.inf else self._bound + self._constant

    def _report(self, compiling: bool = False) -> None:
        if self._callback is not None:
            self._next_callback = self._clock() + _CALLBACK_SECONDS
            objective = None if self.best is None else self.objective + self._constant
            self._callback(
                Progress(self._clock(), self.iterations, objective, self._upper(), compiling)
            )
