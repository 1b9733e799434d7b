"""Tabu search with restarts."""

from dataclasses import dataclass

from mdpkit._support.arguments import whole_number
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.constrained import search as maxsum_constrained
from mdpkit.solvers.maxsum.tabu import search as maxsum_tabu


@dataclass(frozen=True)
class Tabu:
    """The tabu search of Zhou, Hao and Duval (2017), restarted from random sets.

    An iteration is one swap.

    Parameters
    ----------
    moves : the length of each search.
    """

    moves: int = 50_000

    def __post_init__(self) -> None:
        whole_number("moves", self.moves, 1)

    def supports(self, problem: Problem) -> bool:
        return problem.criterion == "max-sum"

    def solve(self, problem: Problem, run: Run) -> None:
        search = maxsum_constrained if problem.rules else maxsum_tabu
        search.solve(problem, run, self.moves)
