"""Tabu search with restarts."""

from dataclasses import dataclass

from mdpkit._support.arguments import whole_number
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers import dispatch
from mdpkit.solvers.choosing import check_supported


@dataclass(frozen=True)
class Tabu:
    """Tabu search with restarts, for both objectives and every constraint.

    For the plain sum it is the search of Zhou, Hao and Duval (2017). An iteration is one move.

    Parameters
    ----------
    moves : int
        The length of each search. A sparse graph of over 5,000 items gets the search of `auto`
        instead, which needs no matrix and sets its own lengths.
    """

    moves: int = 50_000
    is_heuristic = True  # Under max-min it gives a bound, but makes no attempt at a proof.
    objectives_without_bound = ("max-sum",)

    def __post_init__(self) -> None:
        whole_number("moves", self.moves, 1)

    def supports(self, problem: Problem) -> bool:
        return dispatch.supports("tabu", problem)

    def solve(self, problem: Problem, run: Run) -> None:
        check_supported(self, problem)
        dispatch.solve("tabu", problem, run, moves=self.moves)
