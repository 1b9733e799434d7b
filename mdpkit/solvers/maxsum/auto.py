"""`auto` for the sum: the constructions, a first bound, and then search and proof share the time."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from mdpkit._native.helpers import compile_ahead
from mdpkit._support.memory import fits_in_memory
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.engine.scheduler import ALL, Activity, take_turns
from mdpkit.solvers.engine.settling import until_settled
from mdpkit.solvers.engine.work import Step, Work, finish, operations_left, with_steps
from mdpkit.solvers.maxsum.annealing import bifurcation
from mdpkit.solvers.maxsum.bounds.simple import submit_ceiling, submit_first_bound, submit_row_bound
from mdpkit.solvers.maxsum.exact import depth_first
from mdpkit.solvers.maxsum.exact.core import CORE_PASSES
from mdpkit.solvers.maxsum.exact.proof import MOST_CORE_ITEMS, Proof, record_root
from mdpkit.solvers.maxsum.exact.screening import Survivors, screen_points
from mdpkit.solvers.maxsum.finishing import CLOSING_STRETCH, Finisher
from mdpkit.solvers.maxsum.parts import MOST_MATRIX_POINTS, search_by_parts
from mdpkit.solvers.maxsum.searches import population_search
from mdpkit.solvers.maxsum.sparse import routing
from mdpkit.solvers.maxsum.start import first_set, looks_geometric, submit_constructions


@dataclass(frozen=True)
class SharingParameters:
    """How the work is shared. A proof is *promising* on small problems and geometric ones.

    Attributes
    ----------
    search_head_start, proof_head_start : float
        The search goes alone for so many operations, unless the proof is promising. Then that does.
    late : float
        After this share of the run, any proof gets as much as the search.
    least_share : float
        The proof's share against the search's 1, while it can only improve the bound.
    out_of_reach : float
        That is so once it is estimated to take so many times the whole run.
    in_reach : float
        Without a limit, the run waits for a proof that is estimated at so many times the rest of it.
    few_items, few_choices : int
        A small problem has so few items, or so few to choose or to leave out.
    """

    proof_head_start: float = 1e8
    search_head_start: float = 1e9
    late: float = 0.4
    least_share: float = 0.1
    out_of_reach: float = 100
    in_reach: float = 3
    few_items: int = 200
    few_choices: int = 8


PARAMETERS = SharingParameters()


def solve(problem: Problem, run: Run) -> None:
    """Run until a limit or a proof. The run gets a bound, however short the limit."""
    problem = routing.held_for_solving(problem, run)
    if not problem.oracle.is_sparse:
        _compile_ahead(problem)
    with suppress(BudgetSpent):
        if problem.rules:  # Without any, the first bound brings a set if the constructions do not.
            first_set(problem, run)
        else:
            submit_constructions(problem, run)
    submit_first_bound(problem, run)
    if run.best is None:
        return
    finisher = Finisher(run)
    with suppress(BudgetSpent):
        problem = routing.solve_if_graph(problem, run, constructs=True, searches=True)
        survivors = finish(screen_points(problem, run, search=True), run)
        activities, is_proof_in_reach = _search_and_proof(survivors, run)
        clock = (lambda: run.seconds) if run.budget.max_iterations is None else None
        work = take_turns(Activity(finisher.steps(), finisher.share), *activities, clock=clock)
        finish(until_settled(_watching_the_ceiling(work, run), run, is_proof_in_reach), run)
    record_root(run)
    if run.stop_reason == "iterations":
        for _ in finisher.steps():
            run.check()


def _compile_ahead(problem: Problem) -> None:
    if _is_small(problem) or problem.oracle.is_negative_type:
        compile_ahead(depth_first.rehearsal_for(problem))
    elif not problem.rules:
        compile_ahead(bifurcation.rehearse)


def _search_and_proof(survivors: Survivors, run: Run) -> tuple[list[Activity], Callable[[], bool]]:
    """Those two, and a test of whether the proof is in reach."""
    problem = run.problem
    points_left = 0 if problem.oracle.is_stored else len(survivors.free)
    if points_left > MOST_CORE_ITEMS:
        return [Activity(search_by_parts(problem, run))], lambda: False
    part = survivors.restriction(problem)
    by_parts = points_left > MOST_MATRIX_POINTS
    search = Activity(search_by_parts(problem, run) if by_parts else _search(part, run))
    is_promising = _is_small(part.problem) or looks_geometric(part.problem)
    proof = Proof(part, run, search=is_promising)
    proving = Activity(_bounds(part, proof, run), head_start=PARAMETERS.proof_head_start)
    proving.share = partial(_proof_share, proof, is_promising, [search, proving], run)
    if not is_promising:
        search.head_start = min(
            PARAMETERS.search_head_start, PARAMETERS.late * operations_left(run)
        )
    return [search, proving], partial(_is_in_reach, proof, is_promising, run)


def _is_in_reach(proof: Proof, is_promising: bool, run: Run) -> bool:
    """Estimates are rough, and a promising proof may have none until it is nearly done."""
    if proof.work_to_go == math.inf:
        return is_promising
    return proof.work_to_go < PARAMETERS.in_reach * operations_left(run)


def _proof_share(proof: Proof, is_promising: bool, activities: list[Activity], run: Run) -> float:
    """All for a proof in reach, about half for one that may be, and a little for any other."""
    left = operations_left(run)
    whole = left + sum(activity.spent for activity in activities)
    to_go = proof.work_to_go
    if to_go < left / 2:
        return ALL
    if left < CLOSING_STRETCH * whole:  # One of its steps could outlast the limit.
        return 0.0
    # Whoever limits the iterations wants the search's moves, and no long wait beside them.
    if PARAMETERS.out_of_reach * whole < to_go < ALL or run.budget.max_iterations is not None:
        return PARAMETERS.least_share
    is_late = left < (1 - PARAMETERS.late) * whole
    return 1.0 if is_promising or is_late else PARAMETERS.least_share


def _search(part: Restriction, run: Run) -> Work[None]:
    problem = part.problem
    if 0 < problem.m < problem.n:
        assert run.best is not None
        start = part.project(run.best)
        is_within = len(start) == problem.m
        yield from population_search(problem, start if is_within else None, run, part.lift)


def _bounds(part: Restriction, proof: Proof, run: Run) -> Work[None]:
    n = part.problem.n
    if run.problem.oracle.is_stored and n > PARAMETERS.few_items:
        yield from submit_row_bound(run.problem, run)
    has_time = CORE_PASSES * n**2 < operations_left(run)  # Building a core cannot be paused.
    if has_time and n <= MOST_CORE_ITEMS and fits_in_memory(32 * n**2):
        root = yield from proof.root()
        record_root(run)
        yield from proof.branch(root)


def _watching_the_ceiling(work: Work[None], run: Run) -> Work[None]:
    """Among points, a new best set may have every pair at the largest possible distance."""
    checked = None

    def check(step: Step) -> Step:
        nonlocal checked
        if run.best is not checked:
            checked = run.best
            submit_ceiling(run.problem, run)
        return step

    return work if run.problem.oracle.is_stored else with_steps(check, work)


def _is_small(problem: Problem) -> bool:
    choices = min(problem.m, problem.n - problem.m)
    return problem.n <= PARAMETERS.few_items or choices <= PARAMETERS.few_choices
