"""The cut loop: solve the tangent model, add the tangent at each answer, and solve it again."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from mdpkit.distances.matrix import Matrix
from mdpkit.formulations.catalogue import FORMULATIONS, check_model
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import without_decided_items
from mdpkit.model.run import Run
from mdpkit.solvers.backends.allowed import AllowedSets
from mdpkit.solvers.backends.extendable import Extend
from mdpkit.solvers.backends.jobs import SCALE
from mdpkit.solvers.backends.messages import Outcome, Relaxation, Status
from mdpkit.solvers.backends.program import Program, indicator
from mdpkit.solvers.backends.running import follow
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.proof import MOST_CORE_ITEMS
from mdpkit.solvers.mip import maxsum, proving
from mdpkit.solvers.mip.cut_models import RelaxCuts, SolveCuts
from mdpkit.solvers.mip.maxsum import ScaledCore, model_precision
from mdpkit.solvers.mip.tangents import tangent_points

_SAME_BOUND = 1e-6  # Of the spread. The native root reaches the relaxation's bound too.
_WORTHWHILE_SHRINKING = 0.9  # Of a core's items. With more left, it is not relaxed again.


def solve(problem: Problem, run: Run, *, warm_start: bool, extend: Extend | None) -> None:
    """Solve `problem` by tangent cuts. The arguments are those of the solver."""
    if extend is None:
        _solve_from_native_root(_not_sparse(problem, run), run, warm_start)
        return
    part = without_decided_items(problem, run)
    check_model("cuts", part.problem)
    allowed = AllowedSets.of(problem, run, extend, "cuts")
    with proving.fallback_bound(maxsum.submit_fallback_bound, allowed, run):
        maxsum.submit_start(part, allowed, run, warm_start)
        maxsum.solve_part(part, partial(_solve_from_relaxation, allowed=allowed), allowed, run)


def _not_sparse(problem: Problem, run: Run) -> Problem:
    """Fixing needs a graph's matrix. Past the size that it takes, the model's own limit decides."""
    if not problem.oracle.is_sparse:
        return problem
    if problem.n > MOST_CORE_ITEMS:
        check_model("cuts", problem)
    return replace(problem, oracle=Matrix(problem.oracle.matrix(run)))


def _solve_from_native_root(problem: Problem, run: Run, warm_start: bool) -> None:
    """Let the native code fix items and choose the first tangents."""
    allowed = AllowedSets(problem)
    if problem.rules:
        proving.submit_first_set(allowed, run)
    try:
        root = tangent_points(problem, run, warm_start, FORMULATIONS["cuts"].most_items)
    finally:
        if warm_start:
            run.note_start("tabu")
        if run.proved:  # Fixing has left no core, so the root is closed.
            run.submit_root_bound(run.bound)
        elif run.bound < math.inf:  # Until the model gives a better one.
            run.bound_source = "fallback"
    if root is None:
        return
    first_core, points = root

    def solve_core(part: ScaledCore) -> None:
        core = part.core
        if core is not first_core or part.is_enumerating:
            _solve_from_relaxation(part, allowed)
            return
        program = allowed.ordered_program(core.chosen, core.items, core.copies, run)
        outcome = follow(RelaxCuts(part.coefficients, program, np.array(points)), run)
        _submit_relaxed_bound(core, outcome)
        submitted = [np.flatnonzero(point) for point in points if (point % 1 == 0).all()]
        _add_cuts(part, program.without_sets(submitted), points, allowed)

    maxsum.solve_until_proved(first_core, solve_core)


def _submit_relaxed_bound(core: Core, outcome: Outcome) -> None:
    """Submit the bound of a relaxation. The first one is the root bound."""
    run = core.run
    if outcome.bound == math.inf:
        return
    if run.root_bound is None:
        excess = outcome.bound / SCALE + model_precision(core).error - core.incumbent()
        run.submit_root_bound(run.objective + max(excess, 0) * core.unit)
        assert run.root_bound is not None
        if run.root_bound <= run.bound + run.constant + _SAME_BOUND * core.spread * core.unit:
            run.bound_source = "solver"
    ScaledCore(core).submit_bound(outcome.bound)


def _solve_from_relaxation(part: ScaledCore, allowed: AllowedSets) -> None:
    """Fix items and choose the first tangents by linear programs, which heed any added rows."""
    core = part.core
    run = core.run
    while core.has_choice:
        core = core.with_copies_apart()
        part = replace(part, core=core)
        program = allowed.ordered_program(core.chosen, core.items, core.copies, run)
        outcome = follow(RelaxCuts(part.coefficients, program), run)
        relaxation = outcome.relaxation
        _submit_relaxed_bound(core, outcome)
        if relaxation is None or part.is_closed_by(outcome.bound):
            return
        points = list(relaxation.points)
        # One round usually gives a set that is good enough to fix by.
        if not _add_cuts(part, program, points, allowed, rounds=1):
            return
        smaller = _fixed(core, outcome.bound, relaxation)
        if smaller.n > _WORTHWHILE_SHRINKING * core.n:
            _add_cuts(part, program, points, allowed)
            return
        core = smaller
    if core.k in (0, core.n):
        proving.submit_if_allowed(core.lift(np.arange(core.k)), allowed, run)
    ScaledCore(core).submit_bound(-math.inf)


def _fixed(core: Core, bound: float, relaxation: Relaxation) -> Core:
    """Without the items whose other choice lowers the relaxation's bound below the incumbent."""
    room = bound - ScaledCore(core).least_credible()
    costs = relaxation.reduced_costs
    return core.decided(is_chosen=costs > room, is_free=np.abs(costs) <= room)[0]


def _add_cuts(
    part: ScaledCore,
    program: Program,
    points: list[np.ndarray],
    allowed: AllowedSets,
    rounds: float = math.inf,
) -> bool:
    """Solve the model round after round, and say whether there is more to do after `rounds`.

    `program` holds the sets to search. Each answer joins `points`, and is ruled out.
    """
    run = part.core.run
    rounds = min(rounds, part.most_rounds)
    coefficients = part.coefficients
    while not run.should_stop():
        if rounds == 0:
            return True
        rounds -= 1
        found: list[np.ndarray] = []
        job = SolveCuts(coefficients, program, np.array(points), part.cutoff())
        outcome = proving.follow_model(job, part, allowed, run, on_set=found.append)
        if outcome.bound < math.inf:
            part.submit_bound(outcome.bound)
        if outcome.status is not Status.OPTIMAL or part.is_closed_by(outcome.bound):
            break
        answers = list(np.unique(found, axis=0))
        points += [indicator(selected, program.n) for selected in answers]
        program = program.without_sets(answers)
    return False
