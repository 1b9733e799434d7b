"""The default solver: search, and prove where that is within reach."""

from dataclasses import dataclass

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum import auto as maxsum_auto


@dataclass(frozen=True)
class Auto:
    """Rule out what a relaxation can, then anneal while branch and bound takes turns.

    It always gives a bound. The proof gets under a tenth of the time, unless its progress shows
    that it can finish. An iteration is one of `Anneal`'s; with `max_iterations`, turns go by
    estimated work instead of by the clock.
    """

    def supports(self, problem: Problem) -> bool:
        return problem.criterion == "max-sum"

    def solve(self, problem: Problem, run: Run) -> None:
        maxsum_auto.solve(problem, run)
