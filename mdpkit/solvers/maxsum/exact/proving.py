"""Native branch and bound, from the first set to the proof."""

from mdpkit.errors import InputError
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact import quick
from mdpkit.solvers.maxsum.exact.proof import MOST_CORE_ITEMS, Proof, run_until_finished
from mdpkit.solvers.maxsum.exact.sieve import sieve


def solve(problem: Problem, run: Run, warm_start: bool) -> None:
    proof = prepared_proof(problem, run, warm_start)
    run_until_finished(proof.steps(warm_start, counting=True), run)


def prepared_proof(problem: Problem, run: Run, search: bool) -> Proof:
    """A proof on the items that the quick bounds and the sieve leave open."""
    is_matrix = problem.oracle.is_stored
    if is_matrix and problem.n > MOST_CORE_ITEMS:
        raise InputError(
            f"a proof takes a matrix of at most {MOST_CORE_ITEMS:,} items, not {problem.n:,}; "
            "use the solver auto, or give the points"
        )
    quick.start(problem, run)
    if is_matrix:
        run_until_finished(quick.sorted_rows(problem, run), run)
    survivors = run_until_finished(sieve(problem, run, search), run)
    if len(survivors.free) > MOST_CORE_ITEMS:
        raise BudgetSpent
    return Proof(survivors.restriction(problem), run)
