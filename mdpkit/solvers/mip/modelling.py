"""What the solvers that use a Pyomo model share."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import numpy as np

from mdpkit._support import workers
from mdpkit.distances.matrix import Matrix
from mdpkit.errors import SolverError
from mdpkit.model.problem import Problem, assemble
from mdpkit.model.restriction import without_decided_items
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.simple import submit_first_bound
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.tabu.search import warm_start
from mdpkit.solvers.scheduling import first_set

TOLERANCE = 1e-7  # Of the spread. MIP solvers accept slightly fractional and infeasible points.
SCALE = 1024.0  # Their tolerances are absolute, so models get distances of about this size.


def scaled(core: Core) -> Problem:
    return assemble(Matrix(core.matrix * SCALE), core.k, core.linear * SCALE)


def settings(run: Run) -> dict[str, Any]:
    return {"threads": run.threads, "seed": run.seed, "nodes": run.iterations_left}


@contextmanager
def whole_core(problem: Problem, run: Run, search: bool) -> Iterator[Core]:
    """The whole problem as a core. The bound is the model's own, unless it gives none in time."""
    start = first_set(problem, run)
    try:
        core = Core.of(without_decided_items(problem), run)
        if search:
            core.submit(warm_start(core.matrix, core.linear, start, run))
        yield core
    finally:
        if run.bound == np.inf:
            submit_first_bound(problem, run)


def follow(
    job: str, arguments: tuple, core: Core, least: float = -np.inf
) -> list[np.ndarray] | None:
    """Run a job and submit what it finds. Returns the sets, or None if the model is infeasible.

    The model's bound covers only the sets that are worth at least `least`.
    """
    run, found, counted, bound, infeasible = core.run, [], 0, np.inf, False
    with closing(_messages(job, arguments, run)) as messages:
        for kind, content in messages:
            if kind == "found" and len(content) == core.k:
                found.append(content)
                core.submit(content)
            elif kind == "nodes":
                run.count(max(0, content - counted))
                counted = max(counted, content)
            elif kind == "bound":
                bound = max(content / SCALE, least)
                # A proof waits for the job's end, which is near, so that its process can be kept.
                if bound > core.incumbent() + core.slack(TOLERANCE):
                    core.submit_bound(bound, TOLERANCE)
            elif kind == "limit":
                run.report_limit(content)
            infeasible |= kind == "infeasible"
    # A bound below a set that the model allows is a numerical failure, and proves nothing.
    credible = least > -np.inf or bound >= core.incumbent() - TOLERANCE * core.spread
    if credible and bound < np.inf:
        core.submit_bound(bound, TOLERANCE)
    return None if infeasible else found


def _messages(job: str, arguments: tuple, run: Run) -> Generator[tuple[str, Any], None, None]:
    with ExitStack() as stack:
        with run.off_the_clock():  # Starting Python and importing Pyomo is one-off work.
            from mdpkit.solvers.mip import jobs

            worker = stack.enter_context(workers.borrowed(jobs.warm_up, run.threads))
        seconds = run.seconds_left
        try:
            for kind, content in worker.run(
                lambda emit: jobs.attempt(emit, job, *arguments, seconds), run.check
            ):
                if kind == "error":
                    raise content
                yield kind, content
        except workers.WorkerDied as error:
            raise SolverError(f"the outside solver failed: {error}") from None
