"""Native branch and bound."""

from dataclasses import dataclass

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers import dispatch
from mdpkit.solvers.choosing import check_supported


@dataclass(frozen=True)
class BranchAndBound:
    """Native branch and bound, for both objectives and every constraint.

    An iteration is a node of the tree. Stopped early, it gives its best set and a valid bound.

    Parameters
    ----------
    warm_start : bool
        Start from a set that a short tabu search finds or, on a sparse graph, from its minimum cuts.
    """

    warm_start: bool = True
    drops_copies = True

    def supports(self, problem: Problem) -> bool:
        return dispatch.supports("bnb", problem)

    def solve(self, problem: Problem, run: Run) -> None:
        check_supported(self, problem)
        dispatch.solve("bnb", problem, run, warm_start=self.warm_start)
