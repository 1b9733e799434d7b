"""Native branch and bound, from the first set to the proof."""

from mdpkit._native.helpers import compile_ahead
from mdpkit.errors import InputError
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import finish
from mdpkit.solvers.maxsum.bounds.simple import submit_first_bound, submit_row_bound
from mdpkit.solvers.maxsum.exact import depth_first, screening
from mdpkit.solvers.maxsum.exact.best_first import product_threads
from mdpkit.solvers.maxsum.exact.proof import MOST_CORE_ITEMS, Proof, record_root
from mdpkit.solvers.maxsum.sparse import routing
from mdpkit.solvers.maxsum.start import first_set, submit_any_set, submit_first_set

_MOST_ITEMS_UNAIDED = 24  # Among so few, the tree soon finds a set or shows that there is none.


def solve(problem: Problem, run: Run, warm_start: bool) -> None:
    """Spend the whole run on a proof. With `warm_start`, tabu searches help at the root."""
    problem = routing.held_for_solving(problem, run)
    if not problem.oracle.is_sparse:
        compile_ahead(depth_first.rehearsal_for(problem))
    run.counted = {"nodes"}
    given = run.best
    submit_first_bound(problem, run)
    if warm_start and problem.oracle.is_sparse:
        submit_first_set(problem, run)
    problem = routing.solve_if_graph(problem, run, constructs=warm_start, searches=False)
    try:
        proof = prepared_proof(problem, run, warm_start)
        root = finish(proof.root(), run)
    finally:
        if warm_start and run.best is not given:
            run.note_start("tabu")
        record_root(run)
    threads = 1 if root is None else product_threads(root.core)
    finish(proof.branch(root), run, threads)


def prepared_proof(problem: Problem, run: Run, search: bool) -> Proof:
    """A proof on the items that the simple bounds and the screening leave open.

    It follows `submit_first_bound`.
    """
    is_matrix = problem.oracle.is_stored
    if is_matrix and problem.n > MOST_CORE_ITEMS:
        raise InputError(
            f"a proof takes a matrix of at most {MOST_CORE_ITEMS:,} items, not {problem.n:,}; "
            "use the solver auto, or give the points"
        )
    if search:
        submit_first_set(problem, run)
    if run.best is None and problem.n > (
        _MOST_ITEMS_UNAIDED if search else screening.PARAMETERS.few_points
    ):
        # HiGHS is better than the tree at finding any set at all, or showing that there is none.
        (submit_any_set if search else first_set)(problem, run)
        run.note_start("first set")
    if is_matrix:
        finish(submit_row_bound(problem, run), run)
    survivors = finish(screening.screen_points(problem, run, search), run)
    if len(survivors.free) > MOST_CORE_ITEMS:
        raise BudgetSpent
    return Proof(survivors.restriction(problem, run), run, search)
