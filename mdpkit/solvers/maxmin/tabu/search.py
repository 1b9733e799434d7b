"""Tabu search from the farthest-first set, with restarts."""

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxmin import clustering, greedy
from mdpkit.solvers.maxmin.turns import Sharing, Turns


def solve(problem: Problem, run: Run, moves: int) -> None:
    """Search until the run should stop, afresh after each `moves` without an improvement."""
    if clustering.suits(problem):
        return clustering.search(problem, run, moves)
    greedy.start(problem, run)
    Turns(problem, run, "moves", patience=moves).alternate(Sharing(early=0, late=0))


def warm_start(problem: Problem, run: Run) -> None:
    """Submit the best set of a short search, for another solver. It counts no iterations."""
    greedy.start(problem, run)
    run.note_start("greedy")
    Turns(problem, run, None).search_until_stalled()
