"""A first set that keeps the constraints, or a proof that there is none, from HiGHS.

Among many items, it looks in a sample that grows until it holds a feasible set. The sample is
first completed by column generation, which finds the rare items that the rows need, and proves
most impossible rows so without ever solving a large model.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mdpkit._support.arrays import highest
from mdpkit._support.memory import check_memory
from mdpkit.errors import InfeasibleError, SolverError
from mdpkit.formulations.cliques import cover_by_cliques
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.constraints.base import no_set_keeps
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.model.run import Run
from mdpkit.solvers.backends import highs
from mdpkit.solvers.backends.allowed import AllowedSets
from mdpkit.solvers.backends.jobs import SolveProgram
from mdpkit.solvers.backends.messages import JobLimits, Status
from mdpkit.solvers.backends.program import Program
from mdpkit.solvers.backends.running import in_own_thread, solve_aside


@dataclass(frozen=True)
class Tuning:
    """The sizes at which the search for a first set changes its ways."""

    first_sample: int = 300  # Items, and more for each one to choose:
    sample_per_item: int = 4
    growth: int = 4  # Of the sample, each time that it holds no feasible set.
    most_covered_items: int = 2000  # Past this, rows for conflicts are added only when broken.
    most_entries_in_thread: int = 20_000  # A larger program goes to a worker process.
    fewest_nodes: int = 10_000  # Allowed even under a lower `max_iterations`.
    bytes_per_column: int = 2000  # In HiGHS.
    shortfall: float = 1e-6  # By how much rescaled rows must be missed to count as impossible.


TUNING = Tuning()


def find_feasible_set(problem: Problem, run: Run) -> np.ndarray | None:
    """Any set that keeps the constraints of `problem`, or None if a limit comes first.

    It is not submitted, and no iterations are counted. Raises InfeasibleError if there is none.
    """
    try:
        return find_allowed_set(AllowedSets(problem), run)
    except BudgetSpent:
        return None


def find_allowed_set(allowed: AllowedSets, run: Run) -> np.ndarray:
    """As `find_feasible_set`, with the user's added rows. It raises BudgetSpent at a limit."""
    problem = allowed.problem
    size = TUNING.first_sample + TUNING.sample_per_item * problem.sizes.start
    everything = np.arange(problem.n)
    if allowed.extension is None and size < problem.n:
        shuffled = run.rng.permutation(problem.n)
        sample = _completed(np.sort(shuffled[:size]), allowed, run)
        while len(sample) < problem.n:
            selected = find_among(sample, allowed, run)
            if selected is not None:
                return selected
            size *= TUNING.growth
            sample = np.union1d(sample, shuffled[:size])
    selected = find_among(everything, allowed, run)
    if selected is None:
        raise _infeasible(allowed, run)
    return selected


def find_among(items: np.ndarray, allowed: AllowedSets, run: Run) -> np.ndarray | None:
    """An allowed set of `items`, or None if they hold none. It raises BudgetSpent at a limit."""
    check_memory(TUNING.bytes_per_column * len(items), f"a model of {len(items):,} items")
    if len(items) <= TUNING.most_covered_items:
        program = allowed.program(NO_ITEMS, items, run)
    else:
        program = allowed.linear_rows(NO_ITEMS, items)
    if len(items) == 0:  # HiGHS takes no model without columns.
        program = program.with_columns((len(program.row_lower), 1), lower=0, upper=0, cost=0)
    nodes = max(run.iterations_left, TUNING.fewest_nodes)
    while nodes > 0:
        is_small = program.matrix.nnz <= TUNING.most_entries_in_thread
        outcome = solve_aside(SolveProgram(program), run, nodes, in_thread=is_small)
        if outcome.status is Status.INFEASIBLE:
            return None
        if outcome.status is Status.FAILED:
            raise SolverError("HiGHS failed while looking for a set that keeps the constraints")
        if outcome.selected is None:
            run.report_limit("time" if outcome.status is Status.TIME_LIMIT else "iterations")
            raise BudgetSpent
        if allowed.holds(items[outcome.selected]):
            return items[outcome.selected]
        run.check()
        cliques = _broken_cliques(outcome.selected, items, allowed, run)
        if cliques:
            program = program.with_counts(cliques, upper=1)
        else:  # It kept a row only within HiGHS's tolerance.
            program = program.without_sets([outcome.selected], allowed.problem.m is None)
        nodes -= 1
    run.report_limit("iterations")
    raise BudgetSpent


def _broken_cliques(
    selected: np.ndarray, items: np.ndarray, allowed: AllowedSets, run: Run
) -> list[np.ndarray]:
    """Cliques of conflicts that hold several of `selected`. Both are positions in `items`."""
    problem = allowed.problem
    if not problem.rules.has_conflicts:
        return []
    conflicts = allowed.conflicts(items[selected], items[selected])
    cliques = [selected[clique] for clique in cover_by_cliques(conflicts, run.check)]
    if problem.oracle.is_metric:
        # The items within half the separation of one item all conflict with each other.
        for centre in selected[conflicts.any(axis=1)]:
            run.check()
            distances = problem.oracle.block(items[[centre]], items)[0]
            is_near = problem.rules.conflicts(2.000001 * distances)
            cliques.append(np.flatnonzero(is_near & ~np.isin(items, problem.pairs.exempt)))
    return cliques


def _completed(sample: np.ndarray, allowed: AllowedSets, run: Run) -> np.ndarray:
    """`sample` and enough other items to keep the linear rows, if fractions of items could do."""
    problem = allowed.problem
    rows = allowed.linear_rows(NO_ITEMS, np.arange(problem.n))
    for row in np.flatnonzero(rows.row_lower > 0):  # These rows count items; totals are negated.
        members = rows.matrix.indices[rows.matrix.indptr[row] : rows.matrix.indptr[row + 1]]
        needed = min(len(members), 2 * math.ceil(rows.row_lower[row]))
        sample = np.append(sample, run.rng.choice(members, needed, replace=False))
    sample = np.unique(sample)

    while True:
        run.check()
        multipliers = _shortfall_multipliers(rows.restricted(NO_ITEMS, sample), run)
        if multipliers is None:
            return sample
        # Every solution has multipliers @ matrix @ x >= required. Can all the items reach that?
        binding = np.flatnonzero(multipliers)
        limits = np.where(multipliers > 0, rows.row_lower, rows.row_upper)
        required = multipliers[binding] @ limits[binding]
        worth = rows.matrix.T @ multipliers
        if np.maximum(worth, 0).sum() < required - TUNING.shortfall:
            raise _infeasible(allowed, run)
        worth[sample] = 0
        entering = highest(worth, TUNING.first_sample + problem.sizes.start)
        entering = entering[worth[entering] > 0]
        if entering.size == 0:
            return sample
        sample = np.union1d(sample, entering)


def _shortfall_multipliers(program: Program, run: Run) -> np.ndarray | None:
    """The duals of the least total by which the relaxation misses its rows, if it misses them."""
    identity = sparse.identity(len(program.row_lower))
    elastic = program.with_columns(sparse.hstack([identity, -identity]), 0, math.inf, cost=-1)
    solver = highs.load(elastic, JobLimits.of(run)._replace(threads=1), is_relaxed=True)
    is_solved = in_own_thread(lambda: highs.run(solver), run) is Status.OPTIMAL
    if not is_solved or solver.getObjectiveValue() > -TUNING.shortfall:
        return None
    multipliers = -np.array(solver.getSolution().row_dual)
    limits = np.where(multipliers > 0, program.row_lower, program.row_upper)
    return np.where(np.isfinite(limits), multipliers, 0)


def _infeasible(allowed: AllowedSets, run: Run) -> InfeasibleError:
    whole = run.whole_problem
    names = [str(constraint) for constraint in whole.constraints]
    if allowed.extension is not None:
        names.append("the rows that extend adds")
    return InfeasibleError(no_set_keeps(names, whole.m))
