"""Whether a problem is solved as a graph, as a matrix or as both. Its density decides, not its form."""

import math
from dataclasses import replace

import numpy as np

from mdpkit._support.memory import fits_in_memory
from mdpkit.distances.edges import Edges
from mdpkit.distances.matrix import Matrix
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.model.spread import sample_positions
from mdpkit.solvers.engine.settling import until_settled
from mdpkit.solvers.engine.work import as_long_as, finish, operations_left
from mdpkit.solvers.maxsum.exact import best_first
from mdpkit.solvers.maxsum.parts import MOST_MATRIX_POINTS
from mdpkit.solvers.maxsum.sparse.noise import NoisyGraph
from mdpkit.solvers.maxsum.start import first_set

_MOST_DENSITY = 0.05  # Past this share of the pairs, a search on the matrix is as good.
_MOST_DENSITY_AMONG_FEW = 0.3
_FEW_ITEMS = 400  # So few may be proved on their matrix, as may a few choices among more.
_FEW_CHOICES = 8
_FIRST_PART = 0.3  # Of the run, for a graph whose matrix follows. A third of it if the gap is wide.
_FIRST_PASSES = 6000  # It also lasts no longer than so many passes over the matrix.


def held_for_solving(problem: Problem, run: Run) -> Problem:
    """The run's problem, with a matrix in place of sparse distances that have many edges."""
    if problem.oracle.is_sparse and _has_cheap_matrix(problem):
        density = problem.oracle.edges().nnz / (problem.n * (problem.n - 1))
        if density > _most_density(problem):
            return _with_matrix(problem, run)
    return problem


def solve_if_graph(problem: Problem, run: Run, constructs: bool, searches: bool) -> Problem:
    """Spend the run on a problem that is a graph, or its first part where the matrix may do better.

    Returns the run's problem, for the methods of matrices and points to go on with.
    """
    graph, noisy = _as_graph(problem, run)
    if graph is None:
        return problem
    with run.off_the_clock():
        from mdpkit.solvers.maxsum.sparse.solving import GraphSolver

    if run.best is None:
        first_set(problem, run)
    solver = GraphSolver(graph, constructs, searches, is_timed=run.budget.max_iterations is None)
    work = noisy.steps(solver.steps, run) if noisy else solver.steps(run)
    if searches:
        work = until_settled(work, run, lambda: solver.is_promising or bool(noisy))
    if_narrow, if_wide = _operations_for_the_graph(problem, run, is_noisy=noisy is not None)
    finish(
        as_long_as(lambda done: done < (if_narrow if solver.is_promising else if_wide), work), run
    )
    run.check()
    if if_wide == math.inf:
        raise BudgetSpent
    return _with_matrix(problem, run)


def _operations_for_the_graph(problem: Problem, run: Run, is_noisy: bool) -> tuple[float, float]:
    """Before the matrix takes over: if the cuts leave a narrow gap, and if they leave a wide one."""
    first_part = min(_FIRST_PART * operations_left(run), _FIRST_PASSES * problem.n**2)
    is_small = problem.n <= _FEW_ITEMS or min(problem.m, problem.n - problem.m) <= _FEW_CHOICES
    if is_noisy or (is_small and _has_cheap_matrix(problem)):
        return first_part, first_part / 3
    # The semidefinite bound is far tighter than the cuts on a graph without communities.
    return math.inf, first_part / 3 if problem.n <= best_first.MOST_ITEMS else math.inf


def _as_graph(problem: Problem, run: Run) -> tuple[Problem | None, NoisyGraph | None]:
    """`problem` with sparse distances, and what else there is to know if those are not exact."""
    distances = problem.oracle
    if distances.is_sparse:
        return problem, None
    if problem.rules.has_conflicts or not distances.is_stored:
        return None, None
    sample = sample_positions(problem.n)
    pairs = distances.block(sample, sample)[np.triu_indices(len(sample), 1)]
    if np.count_nonzero(pairs) <= _most_density(problem) * len(pairs):
        return replace(problem, oracle=Edges(distances.edges(run))), None
    noisy = NoisyGraph.within(problem, pairs, run) if problem.n > len(sample) else None
    return (noisy.problem, noisy) if noisy else (None, None)


def _most_density(problem: Problem) -> float:
    return _MOST_DENSITY if problem.n > _FEW_ITEMS else _MOST_DENSITY_AMONG_FEW


def _has_cheap_matrix(problem: Problem) -> bool:
    if problem.oracle.is_stored:
        return True
    return problem.n <= MOST_MATRIX_POINTS and fits_in_memory(40 * problem.n**2)


def _with_matrix(problem: Problem, run: Run) -> Problem:
    if problem.oracle.is_sparse:
        run.problem = problem = replace(problem, oracle=Matrix(problem.oracle.matrix()))
    return problem
