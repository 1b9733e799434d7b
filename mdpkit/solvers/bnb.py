"""Native branch and bound."""

from dataclasses import dataclass

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact import proving as maxsum_exact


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
        maxsum_exact.solve(problem, run, self.warm_start)
