"""The max-min models. They see only the ranks of the distances, so their proofs are exact."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import off_diagonal
from mdpkit.formulations.catalogue import check_model
from mdpkit.formulations.cliques import cover_by_cliques
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS, Restriction, without_decided_items
from mdpkit.model.run import Run
from mdpkit.solvers.backends.allowed import AllowedSets
from mdpkit.solvers.backends.extendable import Extend
from mdpkit.solvers.backends.highs import WITHOUT_PRESOLVE
from mdpkit.solvers.backends.jobs import SolveModel, SolveProgram
from mdpkit.solvers.backends.messages import Status
from mdpkit.solvers.backends.program import Program
from mdpkit.solvers.backends.running import follow
from mdpkit.solvers.engine.work import Step, Work, finish
from mdpkit.solvers.maxmin.bisection import lower_the_bound
from mdpkit.solvers.maxmin.climbing import improve
from mdpkit.solvers.mip import proving

_RANK_TOLERANCE = 0.25  # By how much a solver's bound on the ranks may be too low.
_WARM_MOVES_PER_ITEM = 200
_MOST_WARM_MOVES = 50_000
_HALVINGS = 4  # After so many thresholds in a row are refuted, the incumbent is likely optimal.


@dataclass(frozen=True)
class Ranks:
    """A max-min objective with each value replaced by its position among the distinct `levels`.

    It is a `proving.Subproblem` on the `free` items.
    """

    run: Run
    free: np.ndarray
    levels: np.ndarray
    coefficients: Coefficients
    most_rounds: float = math.inf

    @classmethod
    def of(cls, values: Coefficients, free: np.ndarray, run: Run) -> "Ranks":
        """The ranks of `values`, which are those of the `free` items."""
        run.check()
        distances = np.minimum(values.distances, values.item_values.max())
        levels = np.union1d(off_diagonal(distances), values.item_values)
        if (given := values.given) is not None:
            levels = np.union1d(levels, given.value)
            given = given._replace(value=float(np.searchsorted(levels, given.value)))
        for row in distances:
            row[:] = np.searchsorted(levels, row)
            run.check()
        ceilings = np.searchsorted(levels, values.item_values).astype(np.float64)
        return cls(run, free, levels, Coefficients(distances, ceilings, values.m, given))

    def incumbent(self) -> int:
        """The rank of the incumbent's value."""
        return int(np.searchsorted(self.levels, self.run.objective))

    def lift(self, selected: np.ndarray) -> np.ndarray:
        return self.free[selected]

    def least_credible(self) -> float:
        return self.incumbent() - _RANK_TOLERANCE

    def is_closed_by(self, bound: float) -> bool:
        return bound + _RANK_TOLERANCE < self.incumbent() + 1

    def submit_bound(self, bound: float) -> None:
        rank = np.clip(bound + _RANK_TOLERANCE, self.incumbent(), len(self.levels) - 1)
        self.run.submit_bound(self.levels[int(rank)])


def solve(
    problem: Problem, run: Run, name: str, *, warm_start: bool, extend: Extend | None
) -> None:
    """Solve `problem` with the formulation `name`. The arguments are those of the solver."""
    part = without_decided_items(problem, run)
    check_model(name, part.problem)
    allowed = AllowedSets.of(problem, run, extend, name)
    with proving.fallback_bound(submit_fallback_bound, allowed, run):
        submit_start(part, allowed, run, warm_start)
        free = _modelled_items(problem)
        ranks = Ranks.of(Coefficients.of(problem, free), free, run)
        copies = allowed.copies(free, run)
        program = allowed.ordered_program(NO_ITEMS, free, copies, run)
        if name == "threshold":
            _search_thresholds(program, ranks, allowed, run)
        else:
            proving.submit_root_bound(name, allowed, run)
            start = np.flatnonzero(np.isin(ranks.free, NO_ITEMS if run.best is None else run.best))
            job = SolveModel(name, ranks.coefficients, program, copies.ordered(start))
            proving.solve_model(job, ranks, allowed, run)


def _modelled_items(problem: Problem) -> np.ndarray:
    """Included items stay in the model, so only a restricted problem has ceilings."""
    return np.setdiff1d(np.arange(problem.n), problem.exclude)


def submit_fallback_bound(problem: Problem, run: Run) -> None:
    values = Coefficients.of(problem, _modelled_items(problem))
    run.submit_bound(_degree_bound(values), source="fallback")


def _degree_bound(values: Coefficients) -> float:
    """Each of the m items of a set has m - 1 others at least as far away as the set's value."""
    m = values.m
    reach = values.distances.copy()
    np.fill_diagonal(reach, math.inf)
    reach.partition(-m, axis=1)
    return float(np.sort(np.minimum(reach[:, -m], values.item_values))[-m])


def submit_start(part: Restriction, allowed: AllowedSets, run: Run, warm_start: bool) -> None:
    """Give the run a first set, and with `warm_start` a short search's."""
    proving.submit_first_set(allowed, run)
    if not warm_start:
        return
    problem = allowed.for_search(part)
    assert run.best is not None
    if not problem.sizes or problem.sizes.start in (0, problem.n) or problem.m == 1:
        return  # The search needs pairs to choose.
    moves = min(_WARM_MOVES_PER_ITEM * problem.n, _MOST_WARM_MOVES)
    found = improve(problem, run, np.arange(problem.n), moves, start=part.project(run.best))
    if found is not None:
        proving.submit_if_allowed(part.lift(found), allowed, run, start="tabu")


def _search_thresholds(program: Program, ranks: Ranks, allowed: AllowedSets, run: Run) -> None:
    """Bisect between the incumbent and the bound, with one packing model for each rank tried."""
    levels = ranks.levels
    refuted_in_a_row = 0

    def choose(low: float, high: float) -> float | None:
        first, end = np.searchsorted(levels, [low, min(high, levels[-1])])
        middle = first if refuted_in_a_row >= _HALVINGS else (first + end - 1) // 2
        return float(levels[middle]) if first < end else None

    def decide(threshold: float) -> Work[None]:
        nonlocal refuted_in_a_row
        yield Step(0)  # The model is solved in another process, which stops at the run's limits.
        rank = int(np.searchsorted(levels, threshold)) + 1
        if _solve_packing(rank, program, ranks, allowed, run) is Status.INFEASIBLE:
            run.submit_bound(threshold)
            refuted_in_a_row += 1
        elif run.objective > threshold:
            refuted_in_a_row = 0
        else:
            raise BudgetSpent

    with suppress(BudgetSpent):
        finish(lower_the_bound(run, decide, choose), run)
    if run.objective >= levels[-1]:
        run.submit_bound(levels[-1])


def _solve_packing(
    rank: int, program: Program, ranks: Ranks, allowed: AllowedSets, run: Run
) -> Status:
    """Look for an allowed set whose value has at least this rank, and submit it."""
    cliques = cover_by_cliques(ranks.coefficients.distances < rank, run.check)
    too_low = np.flatnonzero(ranks.coefficients.item_values < rank)
    packing = program.with_counts(cliques, upper=1).with_counts([too_low], upper=0)
    if (given := ranks.coefficients.given) is not None and given.value < rank:
        packing = packing.with_counts([given.others], lower=1)
    while True:
        outcome = follow(SolveProgram(packing, WITHOUT_PRESOLVE), run)
        if outcome.selected is None:
            return outcome.status
        if allowed.holds(ranks.lift(outcome.selected)):
            run.submit(ranks.lift(outcome.selected))
            return outcome.status
        if run.should_stop():
            return Status.NODE_LIMIT
        packing = packing.without_sets([outcome.selected], allowed.problem.m is None)
