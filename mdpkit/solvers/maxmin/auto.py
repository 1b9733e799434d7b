"""Search, and prove where that is within reach."""

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxmin import clustering
from mdpkit.solvers.maxmin.turns import Sharing, Turns, start_with_a_bound

_SHARING = Sharing(early=1, late=0.5)


def solve(problem: Problem, run: Run) -> None:
    if clustering.suits(problem):
        return clustering.solve(problem, run)
    start_with_a_bound(problem, run)
    Turns(problem, run, "moves").alternate(_SHARING)
