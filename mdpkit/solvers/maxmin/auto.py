"""Search, and prove where that is within reach."""

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxmin import clustering, greedy
from mdpkit.solvers.maxmin.turns import Sharing, Turns

_SHARING = Sharing(early=1, late=0.5)


def solve(problem: Problem, run: Run) -> None:
    if clustering.suits(problem):
        return clustering.solve(problem, run)
    greedy.start(problem, run)
    Turns(problem, run, "moves").alternate(_SHARING)
