"""Native branch and bound."""

from dataclasses import dataclass

from mdpkit.distances import Matrix
from mdpkit.errors import InputError
from mdpkit.problem import Problem
from mdpkit.run import BudgetSpent, Run
from mdpkit.solvers.exact import quick
from mdpkit.solvers.exact.proof import MOST_CORE_ITEMS, Proof, to_the_end
from mdpkit.solvers.exact.sieve import sieve


@dataclass(frozen=True)
class BranchAndBound:
    """Branch and bound with a concave bound, a sorted-row bound and variable fixing.

    An iteration is a node of the tree. Stopped early, it gives its incumbent and a valid bound.
    It takes a matrix of up to 10,000 items, or any number of points. It branches only if fixing
    leaves at most 3,000 items, and otherwise finishes with the root's bound.

    Parameters
    ----------
    warm_start : improve the incumbent by short tabu searches at the root.
    """

    warm_start: bool = True

    def solve(self, problem: Problem, run: Run) -> None:
        proof = prepared_proof(problem, run, self.warm_start)
        to_the_end(proof.steps(self.warm_start, counting=True), run)


def prepared_proof(problem: Problem, run: Run, search: bool) -> Proof:
    """A proof on the items that the quick bounds and the sieve leave open."""
    is_matrix = isinstance(problem._distances, Matrix)
    if is_matrix and problem.n > MOST_CORE_ITEMS:
        raise InputError(
            f"a proof takes a matrix of at most {MOST_CORE_ITEMS:,} items, not {problem.n:,}; "
            "use the solver auto, or give the points"
        )
    quick.start(problem, run)
    if is_matrix:
        to_the_end(quick.sorted_rows(problem, run), run)
    survivors = to_the_end(sieve(problem, run, search), run)
    if len(survivors.free) > MOST_CORE_ITEMS:
        raise BudgetSpent
    return Proof(survivors.restriction(problem), run)
