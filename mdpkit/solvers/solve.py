"""`solve`: checks the arguments, runs a solver under a budget, and builds the Result."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, overload

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.warning import warn
from mdpkit.errors import InfeasibleError, InputError, NoSolutionError, SolverError
from mdpkit.model.budget import Budget, BudgetSpent
from mdpkit.model.constraints.base import no_set_keeps
from mdpkit.model.groups.grouping import Grouping
from mdpkit.model.groups.partition import Partition
from mdpkit.model.problem import Problem, feasible
from mdpkit.model.proof import OBJECTIVE_ROUNDING
from mdpkit.model.restriction import Restriction
from mdpkit.model.result import Answer, Progress, Result, StopReason, listing
from mdpkit.model.run import Run, Solver
from mdpkit.solvers import infeasibility, preparing
from mdpkit.solvers.choosing import (
    adds_constraints,
    drops_copies,
    is_as_written,
)
from mdpkit.solvers.running import Running
from mdpkit.solvers.spare_copies import without_spare_copies
from mdpkit.solvers.splitting import Splitting

_LEAST_TEST_SECONDS = 2.0  # For a test of a proof by the user's own model.


@overload
def solve(problem: Problem, *arguments: Any, **options: Any) -> Result: ...
@overload
def solve(problem: Grouping, *arguments: Any, **options: Any) -> Partition: ...
def solve(
    problem: Problem | Grouping,
    solver: str | Solver = "auto",
    time_limit: float | None = None,
    max_iterations: int | None = None,
    target: float | None = None,
    seed: int = 0,
    threads: int = 1,
    initial: Iterable[int] | None = None,
    callback: Callable[[Progress], object] | None = None,
    *,
    gap: float | None = None,
    patience: float | None = None,
) -> Any:
    """Find a good set or partition, and prove it the best where that is within reach.

    Parameters
    ----------
    problem : Problem or Grouping
    solver : str or Solver
        A name such as "obma" or "obma:population=20", or any object with `solve(problem, run)`.
    time_limit : float, optional
        Seconds, not counting one-off compilation. Without it, `max_iterations` or `patience`, it is
        10. Given no limit or goal at all, `auto` stops sooner once it has long found nothing better.
    max_iterations : int, optional
        In the solver's own unit. With it, the seed and `threads` fix the selection.
    target : float, optional
        Stop on reaching this objective, to a relative 1e-9.
    seed : int
    threads : int
    initial : iterable of int, optional
        The positions of a feasible set to start from. For a Grouping, each item's group.
    callback : callable, optional
        Called with a `Progress` a few times a second.
    gap : float, optional
        Stop once no set can be better by more than this share of the objective: 0.001 is 0.1%.
    patience : float, optional
        Stop after so many seconds without a better set.

    Returns
    -------
    Result
        For a Grouping, a `Partition`.

    Raises
    ------
    InfeasibleError
        No set keeps the constraints.
    NoSolutionError
        The solver stopped before it found a set that keeps them.
    KeyboardInterrupt
        On Ctrl-C. Its `result` holds the best set so far, or None if constraints left none yet.

    Examples
    --------
    >>> result = solve(Problem.from_points([0, 1, 4, 9], 3, objective="max-min"))
    >>> result.selected.tolist(), result.objective, result.status
    ([0, 2, 3], 4.0, 'optimal')
    """
    budget = Budget(time_limit, max_iterations, target, gap, patience)
    solving = running(problem, solver, budget, seed, threads, initial, callback)
    with solving.naming_conflicts():
        result = solving.result()
    if isinstance(problem, Problem):
        warn_of_repeats(problem, result)
    warn_of_idle_gap(budget, result)
    return result


def warn_of_idle_gap(budget: Budget, result: Answer) -> None:
    """Only our own solvers say beforehand that they give no bound."""
    if budget.gap is not None and result.bound is None:
        warn("the gap could not stop this solver, which gave no bound", UserWarning)


def warn_of_repeats(problem: Problem, result: Result) -> None:
    """The sum often gains by taking both copies of a far point, which is rarely what is wanted."""
    count = problem.oracle.count_repeats
    if (repeats := count(result.selected)) and problem.pairs.has_exempt_pair:
        repeats -= count(problem.pairs.exempt)  # No rule parts those.
    if repeats:
        warn(
            f"{repeats} of the {len(result.selected)} chosen items repeat another chosen item; "
            "to forbid that, use --distinct (or constraints=[Distinct()])"
        )


def running(problem: Problem | Grouping, *arguments: Any) -> Running:
    """The solve that suits `problem`. The other arguments are those of `Running`."""
    if isinstance(problem, Grouping):
        return Splitting(problem, *arguments)
    if not isinstance(problem, Problem):
        raise InputError(
            "expected a Problem or a Grouping; build one with load, read or Problem.from_..."
        )
    return Solving(problem, *arguments)


class Solving(Running[Result]):
    """One solve of a Problem, from the checked arguments to the Result."""

    _problem: Problem

    @contextmanager
    def naming_conflicts(self) -> Iterator[None]:
        try:
            yield
        except InfeasibleError as error:
            problem = self._problem
            left = self._run.seconds_left
            if adds_constraints(self._solver) and not _refutes(problem, min(left, 1.0)):
                raise  # Only the solver knows its own constraints.
            raise infeasibility.explained(error, problem, _refutes, left) from None

    def _checked_initial(self, initial: Iterable[int]) -> np.ndarray:
        return feasible(self._problem, initial, "the initial set")

    def _begin(self) -> None:
        self._begin_run(preparing.whole(self._problem))

    def _begin_run(self, part: Restriction) -> None:
        initial = None if self._initial is None else part.project(self._initial)
        if initial is not None and len(initial) not in part.problem.sizes:
            initial = None  # It is the included items alone.
        run = Run(
            part.problem,
            self._budget,
            initial=initial,
            whole_problem=self._problem,
            constant=part.constant,
            **self._run_options(),
        )
        self._part = part
        self._run = run

    def _search(self) -> None:
        deadline = preparing.SetUpLimit(self._clock, self._budget.seconds, self._threads)
        part = preparing.left_to_decide(self._problem, deadline)
        if adds_constraints(self._solver):
            self._solver.solve(self._problem, self._run)
            return
        if is_as_written(self._solver):
            with suppress(BudgetSpent):
                self._solver.solve(self._problem, self._run)
            self._test_proof()
            return
        if drops_copies(self._solver):
            part = without_spare_copies(self._problem, part, self._initial, deadline)
        if part.problem is not self._problem:
            self._begin_run(part)
        if preparing.solve_if_trivial(part.problem, self._run):
            return
        if self._run.initial is not None:
            self._run.submit(self._run.initial)
            self._run.note_start("initial")
        try:
            self._solver.solve(part.problem, self._run)
        except InfeasibleError:
            if not preparing.included_suffice(self._problem):
                raise
            self._run.submit_bound(-math.inf)

    def _test_proof(self) -> None:
        """A user's model may be wrong on just the best sets. bnb is far quicker, and would find them."""
        run, problem = self._run, self._problem
        if run.best is None or run.tolerance is None:
            return
        with run.off_the_clock():
            budget = Budget(max(_LEAST_TEST_SECONDS, run.seconds))
            other = Solving(problem, "bnb", budget, self._seed, self._threads, run.best).result()
        proved = problem.objective(run.best)
        if other.objective - proved > run.tolerance + OBJECTIVE_ROUNDING * abs(proved):
            raise SolverError(
                f"your model or cuts prove {proved:.10g} optimal, but the set "
                f"[{listing(other.selected.tolist(), 'bnb')}] is worth {other.objective:.10g}; "
                "they remove it, or give it too low a value"
            )

    def _weigh_included_alone(self) -> None:
        """Take the included items alone, unless the solver has bettered them by adding some."""
        problem = self._problem
        searched = self._run
        value = problem.objective(problem.include)
        if searched.objective <= value:
            self._begin_run(preparing.whole(problem))
            self._run.count(searched.iterations)
            self._run.submit(problem.include)
            self._run.submit_bound(max(searched.bound, value))

    def _finish(self, reason: StopReason) -> Result:
        problem = self._problem
        if preparing.included_suffice(problem) and not adds_constraints(self._solver):
            self._weigh_included_alone()
            reason = "proof" if self._run.proved else reason
        run = self._run
        if run.best is None:
            self._submit_any_set(reason)
        assert run.best is not None
        try:
            selected = read_only(feasible(problem, self._part.lift(run.best), "the solver's set"))
        except InputError as error:
            raise SolverError(str(error)) from None
        labels = problem.labels
        return Result(
            selected=selected,
            labels=selected.tolist() if labels is None else [labels[item] for item in selected],
            **self._record(problem.objective(selected), reason),
        )

    def _submit_any_set(self, reason: StopReason) -> None:
        """Stand in for a solver that was stopped before its first set, or say why there is none."""
        run = self._run
        constraints = [str(constraint) for constraint in self._problem.constraints]
        if adds_constraints(self._solver):
            constraints.append("the solver's own constraints")
        if run.bound == -math.inf and constraints:
            raise InfeasibleError(no_set_keeps(constraints, self._problem.m))
        is_in_set_up = run.problem.include.size or run.problem.exclude.size
        if not (constraints or is_in_set_up or reason == "interrupt"):
            raise SolverError("the solver gave no set; it must call run.submit(selected)")
        selected: np.ndarray | None = None
        if not adds_constraints(self._solver):
            selected = preparing.any_set(run.problem) if run.initial is None else run.initial
        if selected is None:
            raise self._no_solution("set", " and ".join(constraints), reason)
        run.submit(selected)


class _AnySet:
    """Stops at the first set that keeps the rules."""

    def supports(self, problem: Problem) -> bool:
        return True

    def solve(self, problem: Problem, run: Run) -> None:
        with run.off_the_clock():
            from mdpkit.solvers.farthest.construction import spread_set
            from mdpkit.solvers.rules.feasibility import find_feasible_set

        if not run.offer(spread_set(problem, run)):
            run.offer(find_feasible_set(problem, run))


def _refutes(problem: Problem, seconds: float) -> bool:
    try:
        Solving(problem, _AnySet(), Budget(seconds)).result()
    except (InfeasibleError, NoSolutionError, InputError) as error:  # The last is lack of memory.
        return isinstance(error, InfeasibleError)
    return False
