"""What the solvers of both objectives share: a first set, the root bound, and solving a model."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

import numpy as np

from mdpkit.formulations.catalogue import FORMULATIONS
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.backends.allowed import AllowedSets
from mdpkit.solvers.backends.jobs import RelaxModel, SolveModel
from mdpkit.solvers.backends.messages import Outcome, Status
from mdpkit.solvers.backends.own_jobs import SolveWritten
from mdpkit.solvers.backends.running import Job, follow
from mdpkit.solvers.engine.population import submit_random_set
from mdpkit.solvers.rules.feasibility import find_allowed_set, find_among

_LOOSEST_ROOT_BOUND = 1e-3  # Relative. With more error than this, it is not worth reporting.


class Subproblem(Protocol):
    """What a model stands for. It converts between the model's items and units, and the run's."""

    @property
    def most_rounds(self) -> float:
        """How often the model may be solved, each time without its last answer."""

    def lift(self, selected: np.ndarray) -> np.ndarray:
        """The run's set for a set of the model."""

    def least_credible(self) -> float:
        """A bound under this, on a model that allows the incumbent, is a numerical failure."""

    def is_closed_by(self, bound: float) -> bool:
        """Whether a bound on the model leaves no better set to look for."""

    def submit_bound(self, bound: float) -> None:
        """Give the run a bound on the model."""


@contextmanager
def fallback_bound(
    submit: Callable[[Problem, Run], None], allowed: AllowedSets, run: Run
) -> Iterator[None]:
    """However the block ends, `submit` a crude bound if the model has given none."""
    try:
        yield
    finally:
        if run.bound == math.inf and run.best is not None:
            submit(allowed.problem, run)


def submit_first_set(allowed: AllowedSets, run: Run) -> None:
    """Give the run an allowed set, without regard to its value, unless it has one."""
    problem = allowed.problem
    if run.best is None and run.initial is not None:
        submit_if_allowed(run.initial, allowed, run, start="initial")
    if run.best is not None:
        return
    if allowed.extension is None and not problem.rules and len(problem.undecided) == problem.n:
        submit_random_set(run)
    else:
        run.submit(find_allowed_set(allowed, run))


def submit_if_allowed(
    selected: np.ndarray, allowed: AllowedSets, run: Run, start: str | None = None
) -> None:
    """Submit a set that was found without the user's added rows, if it keeps them.

    `start` names the method that found it, if it is a warm start.
    """
    checked = selected if allowed.extension is None else find_among(selected, allowed, run)
    if checked is not None:
        run.submit(checked)
        if start is not None:
            run.note_start(start)


def submit_root_bound(name: str, allowed: AllowedSets, run: Run) -> None:
    """Solve the continuous relaxation of the formulation `name` for the user's whole problem.

    This takes a model of its own, because the one that is solved is shifted and has fewer items.
    """
    whole = run.whole_problem
    if FORMULATIONS[name].fits(whole):
        submit_relaxation(RelaxModel(name, whole, allowed.extension), run)


def submit_relaxation(job: Job, run: Run) -> None:
    """Run a job that relaxes the user's whole problem, and submit its bound as the root's."""
    if run.should_stop():
        return
    outcome = follow(job, run)
    if outcome.status is not Status.OPTIMAL:
        return
    bound = outcome.bound + outcome.error - run.constant
    if bound > run.objective:  # A proof is left to the model that is solved.
        run.submit_bound(bound)
    if bound >= run.objective and outcome.error <= _LOOSEST_ROOT_BOUND * abs(outcome.bound):
        run.submit_root_bound(bound)


def solve_model(
    job: SolveModel | SolveWritten, part: Subproblem, allowed: AllowedSets, run: Run
) -> None:
    """Solve the model of `job` until its bound closes on the incumbent, or a limit comes.

    An answer may owe its value, or its feasibility, to the solver's tolerances. Then it is ruled
    out, and the model is solved again.
    """
    rounds = 0
    while rounds < part.most_rounds and not run.should_stop():
        rounds += 1
        outcome = follow_model(job, part, allowed, run)
        if job.start is not None and outcome.bound < part.least_credible():
            return
        if outcome.bound < math.inf:
            part.submit_bound(outcome.bound)
        if outcome.status is not Status.OPTIMAL or part.is_closed_by(outcome.bound):
            return
        if outcome.selected is None or outcome.bound == math.inf:
            return
        without_answer = job.allowed.without_sets([outcome.selected], allowed.problem.m is None)
        job = replace(job, allowed=without_answer, start=None)


def follow_model(
    job: Job,
    part: Subproblem,
    allowed: AllowedSets,
    run: Run,
    on_set: Callable[[np.ndarray], object] = lambda selected: None,
) -> Outcome:
    """Run `job`, and submit the allowed sets and the bounds that it finds on its way."""

    def submit(selected: np.ndarray) -> None:
        on_set(selected)
        if allowed.holds(part.lift(selected)):
            run.submit(part.lift(selected))

    def submit_bound(bound: float) -> None:
        # A proof waits for the job's end, which is near, so that its process can be kept.
        if not part.is_closed_by(bound):
            part.submit_bound(bound)

    return follow(job, run, submit, submit_bound)
