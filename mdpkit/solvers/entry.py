"""`solve`: checks the arguments, runs a solver under a budget, and builds the Result."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from mdpkit import registry, specs
from mdpkit.clock import Clock
from mdpkit.distances import read_only
from mdpkit.errors import InputError, SolverError, whole_number
from mdpkit.limits import check_memory
from mdpkit.problem import Problem, feasible
from mdpkit.restriction import Restriction, without_constraints
from mdpkit.result import Progress, Result, StopReason, TracePoint
from mdpkit.run import Budget, BudgetSpent, Run, Solver
from mdpkit.solvers.runtime import blas_threads, compilation_off_the_clock

_WORKING_BYTES_PER_ITEM = 112  # The sieve's peak. A matrix is checked where it is made.


def solve(
    problem: Problem,
    solver: str | Solver = "auto",
    time_limit: float | None = None,
    max_iterations: int | None = None,
    target: float | None = None,
    seed: int = 0,
    threads: int = 1,
    initial: Iterable[int] | None = None,
    callback: Callable[[Progress], object] | None = None,
) -> Result:
    """Solve `problem`. With neither limit, a solver stops after 10 seconds.

    Parameters
    ----------
    solver : a name such as "obma" or "obma:population=20", or any object with `solve(problem, run)`.
    time_limit : seconds, not counting one-off compilation.
    max_iterations : in the solver's own unit. With it, the seed and `threads` fix the selection.
    target : stop on reaching this objective, to a relative 1e-9.
    initial : the positions of a feasible set to start from.
    callback : called with a `Progress` a few times a second.

    On Ctrl-C, the KeyboardInterrupt's `.result` holds the best set so far.
    """
    if not isinstance(problem, Problem):
        raise InputError("expected a Problem; build one with load, read or Problem.from_...")
    algorithm, budget = as_solver(solver), Budget(time_limit, max_iterations, target)
    seed, threads = whole_number("the seed", seed), whole_number("threads", threads, 1)
    start = None if initial is None else feasible(problem, initial, "the initial set")
    check_memory(_WORKING_BYTES_PER_ITEM * problem.n, f"a search among {problem.n:,} items")

    with blas_threads(threads):
        clock = Clock()
        part = without_constraints(problem)
        run = Run(
            part.problem,
            budget,
            seed=seed,
            threads=threads,
            initial=None if start is None else part.project(start),
            callback=callback,
            constant=_constant(problem, part),
            clock=clock,
        )
        try:
            with (
                compilation_off_the_clock(clock, lambda: run._report(compiling=True)),
                suppress(BudgetSpent),
            ):
                _search(algorithm, part.problem, run)
        except KeyboardInterrupt as interrupt:
            if run.best is None:
                run.submit(range(part.problem.m))
            interrupt.result = _result(problem, part, run, "interrupt")  # type: ignore[attr-defined]
            raise
        return _result(problem, part, run, run._stop_reason() or "finished")


def as_solver(solver: str | Solver) -> Solver:
    built = specs.build("solver", solver, registry.SOLVERS) if isinstance(solver, str) else solver
    if isinstance(built, type) or not isinstance(built, Solver):
        raise InputError(
            f"a solver is a name, or an object with solve(problem, run); not {built!r}"
        )
    return built


def _search(solver: Solver, problem: Problem, run: Run) -> None:
    if problem.m in (0, 1, problem.n):  # No pair is left to choose.
        run.submit(np.argsort(-problem.scores, kind="stable")[: problem.m])
        run.submit_bound(run.objective)
        return
    if run.initial is not None:
        run.submit(run.initial)
    solver.solve(problem, run)


def _constant(problem: Problem, part: Restriction) -> float:
    if problem.include.size == 0:
        return 0.0
    any_set = np.arange(part.problem.m)
    return problem.objective(part.lift(any_set)) - part.problem.objective(any_set)


def _result(problem: Problem, part: Restriction, run: Run, reason: StopReason) -> Result:
    if run.best is None:
        raise SolverError("the solver gave no set; it must call run.submit(selected)")
    seconds, selected = run._clock(), read_only(part.lift(run.best))
    objective, bound = problem.objective(selected), run._upper()
    if bound is not None:
        bound = objective if run._proved else max(bound, objective)
    # Running sums drift in their last digits: end the trace on the recomputed values.
    last = run._trace[-1].objective if run._trace else objective
    trace = [
        TracePoint(at, objective if value == last else min(value, objective), upper)
        for at, value, upper in run._trace
    ]
    trace[-1:] = [point._replace(bound=bound) for point in trace[-1:]]
    labels = selected.tolist() if problem.labels is None else [problem.labels[i] for i in selected]
    status = "optimal" if run._proved else "feasible"
    return Result(
        selected=selected,
        labels=labels,
        objective=objective,
        bound=bound,
        status=status,  # type: ignore[arg-type]
        stop_reason=reason,
        seconds=seconds,
        time_to_best=run._time_to_best,
        iterations=run.iterations,
        trace=tuple(trace),
    )
