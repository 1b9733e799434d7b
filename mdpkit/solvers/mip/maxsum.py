"""The max-sum models: each is solved on a core of the problem, in units that suit a MIP solver."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from mdpkit.formulations.catalogue import check_model
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import Restriction, without_decided_items
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.simple import submit_first_bound
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.narrowing import narrowed
from mdpkit.solvers.maxsum.tabu.search import warm_start as tabu_search
from mdpkit.solvers.mip import proving
from mdpkit.solvers.mip.allowed import AllowedSets
from mdpkit.solvers.mip.extendable import Extend
from mdpkit.solvers.mip.jobs import SCALE, SolveModel

TOLERANCE = 1e-8  # Of the spread. MIP solvers accept slightly fractional and infeasible points.


@dataclass(frozen=True)
class ScaledCore:
    """A core as a `proving.Subproblem`. Its model's values are SCALE times its own."""

    core: Core

    @property
    def coefficients(self) -> Coefficients:
        """The model's objective."""
        return Coefficients(self.core.matrix, self.core.linear, self.core.k).scaled(SCALE)

    def lift(self, selected: np.ndarray) -> np.ndarray:
        return self.core.lift(selected)

    def least_credible(self) -> float:
        return (self.core.incumbent() - self.core.margin(TOLERANCE)) * SCALE

    def is_closed_by(self, bound: float) -> bool:
        return bound / SCALE - self.core.incumbent() <= self.core.slack(TOLERANCE)

    def submit_bound(self, bound: float) -> None:
        self.core.submit_bound(bound / SCALE, TOLERANCE)


def solve(
    problem: Problem,
    run: Run,
    name: str,
    *,
    warm_start: bool,
    extend: Extend | None,
    backend: str | None = None,
) -> None:
    """Solve `problem` with the formulation `name`. The arguments are those of the solvers."""
    part = without_decided_items(problem, run)
    check_model(name, part.problem)
    allowed = AllowedSets.of(problem, run, extend, name)

    def solve_core(core: Core) -> None:
        assert run.best is not None
        start = np.flatnonzero(np.isin(core.items, run.best))
        has_incumbent = np.array_equal(core.lift(start), run.best)
        job = SolveModel(
            name,
            ScaledCore(core).coefficients,
            allowed.program(core.chosen, core.items, run),
            start=start if has_incumbent else None,
            backend=backend,
        )
        proving.solve_model(job, ScaledCore(core), allowed, run)

    with fallback_bound(allowed, run):
        submit_start(part, allowed, run, warm_start)
        if name != "quadratic":  # Its relaxation is not concave, and as hard as the problem.
            proving.submit_root_bound(name, allowed, run)
        solve_part(part, solve_core, allowed, run)


@contextmanager
def fallback_bound(allowed: AllowedSets, run: Run) -> Iterator[None]:
    """However the block ends, give the run a crude bound if the model has given none."""
    try:
        yield
    finally:
        if run.bound == math.inf and run.best is not None:
            submit_first_bound(allowed.problem, run, source="fallback", with_set=False)


def submit_start(part: Restriction, allowed: AllowedSets, run: Run, warm_start: bool) -> None:
    """Give the run a first set, and with `warm_start` a short tabu search's."""
    proving.submit_first_set(allowed, run)
    assert run.best is not None
    if not (warm_start and _has_choice(part.problem)):
        return
    problem = part.problem
    start = part.project(run.best)
    found = None
    if not problem.rules:
        found = tabu_search(problem.oracle.matrix(run), problem.scores, start, run)
    if found is not None:
        proving.submit_if_allowed(part.lift(found), allowed, run, start="tabu")


def solve_part(
    part: Restriction, solve_core: Callable[[Core], None], allowed: AllowedSets, run: Run
) -> None:
    """Solve all of `part` as one core. The run has a set already."""
    if not _has_choice(part.problem):
        run.submit_bound(run.objective)
    elif allowed.extension is None:
        solve_narrowing(Core.of(part, run), solve_core)
    else:
        # `narrowed` submits sets that it cannot check. A better incumbent still caps penalties.
        spread = math.inf
        while not run.should_stop():
            core = Core.of(part, run, exchanges=False)
            if core.spread * core.unit >= spread:
                return
            spread = core.spread * core.unit / 2
            solve_core(core)


def solve_narrowing(core: Core | None, solve_core: Callable[[Core], None]) -> None:
    """Solve `core`. Where huge values have hidden the proof, take them out and solve again."""
    while core is not None and not core.run.should_stop():
        solve_core(core)
        core = None if core.run.should_stop() else narrowed(core)


def _has_choice(problem: Problem) -> bool:
    return 0 < problem.sizes.start < problem.n
