"""Search, and prove where that is within reach."""

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.anneal import Anneal
from mdpkit.solvers.maxsum.exact import quick
from mdpkit.solvers.maxsum.exact.proof import run_until_finished
from mdpkit.solvers.maxsum.exact.sieve import sieve
from mdpkit.solvers.maxsum.exact.turns import Prover
from mdpkit.solvers.maxsum.parts import search_by_parts
from mdpkit.solvers.scheduling import SearchPool

_MOST_SURVIVING_POINTS = 5000


def solve(problem: Problem, run: Run) -> None:
    quick.start(problem, run)
    survivors = run_until_finished(sieve(problem, run, search=True), run)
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
