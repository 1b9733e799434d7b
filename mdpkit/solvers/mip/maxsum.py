"""The max-sum models: each is solved on a core of the problem, in units that suit a MIP solver."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mdpkit.formulations.catalogue import FORMULATIONS, check_model
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.model import proof
from mdpkit.model.problem import Problem
from mdpkit.model.proof import Precision
from mdpkit.model.restriction import Restriction, without_decided_items
from mdpkit.model.run import Run
from mdpkit.solvers.backends.allowed import AllowedSets
from mdpkit.solvers.backends.extendable import Extend
from mdpkit.solvers.backends.jobs import SCALE, SolveModel
from mdpkit.solvers.engine.work import finish
from mdpkit.solvers.maxsum.bounds.simple import submit_first_bound
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.narrowing import narrow
from mdpkit.solvers.maxsum.tabu import spaces
from mdpkit.solvers.mip import proving, sparse

MOST_ENUMERATED_SETS = 30
_MOST_SEARCHED_VERTICES = 500  # Tabu search needs their matrix.


def model_precision(core: Core) -> Precision:
    """That of an outside solver's bound on the model of `core`."""
    return proof.of_model(core.precision, core.spread)


@dataclass(frozen=True)
class ScaledCore:
    """A core as a `proving.Subproblem`. Its model's values are SCALE times its own.

    Attributes
    ----------
    core : Core
    is_enumerating : bool
        The tolerance is too wide for a proof, so every set within it of the incumbent must be
        found, compared on the user's data and ruled out. That is given up after a few sets.
    """

    core: Core
    is_enumerating: bool = False

    @property
    def most_rounds(self) -> float:
        return MOST_ENUMERATED_SETS if self.is_enumerating else math.inf

    def cutoff(self) -> float:
        """The value in the model that a set must reach to be worth finding."""
        core = self.core
        if self.is_enumerating:
            return (core.incumbent() - 1.001 * model_precision(core).error) * SCALE
        return (core.incumbent() + 0.999 * model_precision(core).slack) * SCALE

    @property
    def coefficients(self) -> Coefficients:
        """The model's objective."""
        return Coefficients(self.core.matrix, self.core.linear, self.core.k).scaled(SCALE)

    def lift(self, selected: np.ndarray) -> np.ndarray:
        return self.core.lift(selected)

    def least_credible(self) -> float:
        return (self.core.incumbent() - model_precision(self.core).tolerance) * SCALE

    def is_closed_by(self, bound: float) -> bool:
        return bound <= self.cutoff()

    def submit_bound(self, bound: float) -> None:
        core = self.core
        precision = model_precision(core)
        if bound / SCALE + precision.error <= core.incumbent():
            core.submit_bound(-math.inf)  # Only what native fixing has left out remains.
        else:
            core.submit_bound(bound / SCALE, precision)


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

    def solve_core(scaled: ScaledCore) -> None:
        core = scaled.core
        assert run.best is not None
        start = np.flatnonzero(np.isin(core.items, run.best))
        has_incumbent = np.array_equal(core.lift(start), run.best)
        job = SolveModel(
            name,
            scaled.coefficients,
            allowed.ordered_program(core.chosen, core.items, core.copies, run),
            start=core.copies.ordered(start) if has_incumbent else None,
            backend=backend,
        )
        proving.solve_model(job, scaled, allowed, run)

    with proving.fallback_bound(submit_fallback_bound, allowed, run):
        submit_start(part, allowed, run, warm_start)
        if name != "quadratic":  # Its relaxation is not concave, and as hard as the problem.
            proving.submit_root_bound(name, allowed, run)
        if core := _edge_core(name, part, run):
            solve_until_proved(core, solve_core, narrowed=lambda core: None)
        else:
            solve_part(part, solve_core, allowed, run)


def _edge_core(name: str, part: Restriction, run: Run) -> Core | None:
    """The core of a model that stays sparse, or None if the dense one is to be solved."""
    formulation = FORMULATIONS[name]
    if not (formulation.stays_sparse(part.problem) and _has_choice(part.problem)):
        return None
    core = sparse.core_of(part, run)
    # Only a dense core can be rid of the huge values that hide a proof.
    is_better_dense = core.n <= formulation.most_items and not model_precision(core).can_prove
    return None if is_better_dense else core


def submit_fallback_bound(problem: Problem, run: Run) -> None:
    submit_first_bound(problem, run, source="fallback", with_set=False)


def submit_start(part: Restriction, allowed: AllowedSets, run: Run, warm_start: bool) -> None:
    """Give the run a first set, and with `warm_start` a short search's."""
    proving.submit_first_set(allowed, run)
    assert run.best is not None
    if not (warm_start and _has_choice(part.problem)):
        return
    problem = allowed.for_search(part)
    start = part.project(run.best)
    is_large_graph = problem.oracle.is_sparse and problem.n > _MOST_SEARCHED_VERTICES
    if is_large_graph:
        found: np.ndarray | None = sparse.peeled_start(problem, start, run)
    elif problem.rules:
        found = spaces.warm_start_under_rules(problem, start, run)
    else:
        found = spaces.warm_start(problem.oracle.matrix(run), problem.scores, start, run)
    if found is not None:
        method = "peeling" if is_large_graph else "tabu"
        proving.submit_if_allowed(part.lift(found), allowed, run, start=method)


def solve_part(
    part: Restriction, solve_core: Callable[[ScaledCore], None], allowed: AllowedSets, run: Run
) -> None:
    """Solve all of `part` as one core. The run has a set already."""

    def extended_core() -> Core:
        return replace(Core.of(part, run, exchanges=False), copies=allowed.copies(part.free, run))

    def rebuilt(core: Core) -> Core | None:
        # `narrow` would submit sets that it cannot check. A better incumbent still caps penalties.
        again = extended_core()
        return again if again.spread * again.unit < core.spread * core.unit / 2 else None

    if not _has_choice(part.problem):
        run.submit_bound(run.objective)
    elif allowed.extension is None:
        solve_until_proved(Core.of(part, run), solve_core)
    else:
        solve_until_proved(extended_core(), solve_core, narrowed=rebuilt)


def solve_until_proved(
    core: Core,
    solve_core: Callable[[ScaledCore], None],
    narrowed: Callable[[Core], Core | None] = lambda core: finish(narrow(core), core.run),
) -> None:
    """Solve `core`. Where huge values hide the proof, take them out, or else enumerate."""
    run = core.run
    while True:
        solve_core(ScaledCore(core))
        narrower = None if run.should_stop() else narrowed(core)
        if narrower is None:
            break
        core = narrower
    if not (run.should_stop() or model_precision(core).can_prove):
        solve_core(ScaledCore(core, is_enumerating=True))


def _has_choice(problem: Problem) -> bool:
    return 0 < problem.sizes.start < problem.n
