"""Search, and prove where that is within reach."""

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.anneal import Anneal
from mdpkit.solvers.maxsum.bounds.simple import submit_first_bound
from mdpkit.solvers.maxsum.exact.screening import screen_points
from mdpkit.solvers.maxsum.exact.steps import run_until_finished
from mdpkit.solvers.maxsum.exact.turns import Prover
from mdpkit.solvers.maxsum.parts import search_by_parts
from mdpkit.solvers.scheduling import SearchPool

_MOST_SURVIVING_POINTS = 5000


def solve(problem: Problem, run: Run) -> None:
    submit_first_bound(problem, run)
    survivors = run_until_finished(screen_points(problem, run, search=True), run)
    is_matrix = problem.oracle.is_stored
    if not is_matrix and len(survivors.free) > _MOST_SURVIVING_POINTS:
        return search_by_parts(problem, run)

    part = survivors.restriction(problem)
    prover = Prover(part, run)
    prover.take_turn()
    if 0 < part.problem.m < part.problem.n:
        start = None if run.initial is None or part.problem.n < problem.n else run.initial
        with SearchPool(run, part.lift, prover.take_turn) as pool:
            Anneal()._search(part.problem, start, pool)
