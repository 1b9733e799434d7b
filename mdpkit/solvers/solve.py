"""`solve`: checks the arguments, runs a solver under a budget, and builds the Result."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from mdpkit import registry
from mdpkit._native.compilation import compilation_off_the_clock
from mdpkit._support import specs
from mdpkit._support.arguments import whole_number
from mdpkit._support.arrays import read_only
from mdpkit._support.clock import Clock
from mdpkit._support.memory import check_memory
from mdpkit._support.threads import blas_threads
from mdpkit.errors import InputError, SolverError
from mdpkit.model.budget import Budget, BudgetSpent
from mdpkit.model.features import BASIC_FEATURES
from mdpkit.model.problem import Problem, feasible
from mdpkit.model.restriction import Restriction, without_decided_items
from mdpkit.model.result import Progress, Result, StopReason, TracePoint
from mdpkit.model.run import Run, Solver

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
    check_supported(algorithm, problem)
    seed, threads = whole_number("the seed", seed), whole_number("threads", threads, 1)
    start = None if initial is None else feasible(problem, initial, "the initial set")
    check_memory(_WORKING_BYTES_PER_ITEM * problem.n, f"a search among {problem.n:,} items")

    with blas_threads(threads):
        clock = Clock()
        part = without_decided_items(problem)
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
                compilation_off_the_clock(clock, lambda: run.report_progress(compiling=True)),
                suppress(BudgetSpent),
            ):
                _search(algorithm, part.problem, run)
        except KeyboardInterrupt as interrupt:
            if run.best is None:
                run.submit(range(part.problem.m))
            interrupt.result = _result(problem, part, run, "interrupt")  # type: ignore[attr-defined]
            raise
        return _result(problem, part, run, run.stop_reason or "finished")


def as_solver(solver: str | Solver) -> Solver:
    built = specs.build("solver", solver, registry.SOLVERS) if isinstance(solver, str) else solver
    if isinstance(built, type) or not isinstance(built, Solver):
        raise InputError(
            f"a solver is a name, or an object with solve(problem, run); not {built!r}"
        )
    return built


def supports(solver: Solver, problem: Problem) -> bool:
    """Whether `solver` heeds all of `problem`."""
    if hasattr(solver, "supports"):
        return bool(solver.supports(problem))
    return problem.features <= BASIC_FEATURES


def check_supported(solver: Solver, problem: Problem) -> None:
    """Refuse a solver that would ignore part of `problem`, and name those that would not."""
    if supports(solver, problem):
        return
    able = [name for name in registry.SOLVERS if supports(as_solver(name), problem)]
    unusual = " and ".join(sorted(problem.features - BASIC_FEATURES))
    described = f"a problem with {unusual}" if unusual else "this problem"
    raise InputError(
        f"the solver {type(solver).__name__} cannot take {described}; use {', '.join(able)}"
    )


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
    seconds, selected = run.seconds, read_only(part.lift(run.best))
    objective, bound = problem.objective(selected), run.trace[-1].bound
    if bound is not None:
        bound = objective if run.proved else max(bound, objective)
    # Running sums drift in their last digits: end the trace on the recomputed values.
    last = run.trace[-1].objective if run.trace else objective
    trace = [
        TracePoint(at, objective if value == last else min(value, objective), upper)
        for at, value, upper in run.trace
    ]
    trace[-1:] = [point._replace(bound=bound) for point in trace[-1:]]
    labels = selected.tolist() if problem.labels is None else [problem.labels[i] for i in selected]
    status = "optimal" if run.proved else "feasible"
    return Result(
        selected=selected,
        labels=labels,
        objective=objective,
        bound=bound,
        status=status,  # type: ignore[arg-type]
        stop_reason=reason,
        seconds=seconds,
        time_to_best=run.time_to_best,
        iterations=run.iterations,
        trace=tuple(trace),
    )
