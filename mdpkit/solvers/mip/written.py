"""Solving a model as it is written: the user's own, or one of ours with the user's cuts.

Its rows may use any fact about the problem, so it is built on the problem as the user gave it. And it
may be wrong, so it must first give some known sets their true values.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mdpkit._native.compilation import compilation_off_the_clock
from mdpkit._support.arrays import off_diagonal
from mdpkit._support.clock import Clock
from mdpkit._support.user_code import SentFunction
from mdpkit.errors import InputError, SolverError
from mdpkit.formulations.catalogue import Build, Cuts, check_model
from mdpkit.formulations.coefficients import Coefficients, safe_scale, typical_magnitude
from mdpkit.model import proof
from mdpkit.model.budget import Budget, BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.proof import Precision
from mdpkit.model.restriction import without_decided_items
from mdpkit.model.run import Run
from mdpkit.model.spread import deciding_spread_of
from mdpkit.solvers.backends.allowed import AllowedSets
from mdpkit.solvers.backends.extendable import Extend
from mdpkit.solvers.backends.jobs import SCALE
from mdpkit.solvers.backends.own_jobs import CheckWritten, RelaxWritten, SolveWritten, WrittenModel
from mdpkit.solvers.backends.program import Program
from mdpkit.solvers.backends.running import follow
from mdpkit.solvers.mip import maxmin, maxsum, proving, sparse

_OBJECTIVES = {"max-sum": maxsum, "max-min": maxmin}
_MOST_ITEMS = 5000  # Of a matrix, from which the tolerance and the known sets are taken.
_OFFSET_TOLERANCE = 1e-9  # Of the objective's size, as the model still holds any offset.
_ABSOLUTE_TOLERANCE = 1e-9  # For each term. HiGHS drops smaller coefficients.
_CHECKED_SWAPS = (1, 2, 4, 8, 16, 32)  # So many are tried from each known set to the next.
_CHECK_SHARE = 0.2  # Of the time limit, but at least:
_LEAST_CHECK_SECONDS = 2.0


def solve(
    problem: Problem,
    run: Run,
    build: str | Build,
    *,
    cuts: Cuts | None,
    warm_start: bool,
    extend: Extend | None,
    is_quadratic: bool = False,
    backend: str | None = None,
) -> None:
    """Solve the user's whole `problem`. The other arguments are those of the solvers."""
    if isinstance(build, str):
        check_model(build, problem)
    values = _Values.of(problem)
    allowed = AllowedSets.of(problem, run, extend, build if isinstance(build, str) else "")
    with run.off_the_clock():
        model = WrittenModel(
            problem=problem,
            build=build if isinstance(build, str) else SentFunction(build),
            cuts=None if cuts is None else SentFunction(cuts),
            is_quadratic=is_quadratic,
            backend=backend,
            magnitude=values.magnitude,
            unit=values.unit,
        )
    objective = _OBJECTIVES[problem.criterion]
    with proving.fallback_bound(objective.submit_fallback_bound, allowed, run):
        objective.submit_start(without_decided_items(problem, run), allowed, run, warm_start)
        with run.off_the_clock():
            known = _checked_best(model, allowed, run)
        if not is_quadratic:
            proving.submit_relaxation(
                RelaxWritten(model, allowed.extension, values.precision.error), run
            )
        if build in ("pairwise", "quadratic") and not problem.oracle.is_sparse:
            # These two gain by it, as they do without cuts. Otherwise any cut would seem to harm.
            model = replace(model, shift=values.lowest)
        job = SolveWritten(model, allowed.extension or Program.of_items(problem.n), run.best)
        proving.solve_model(job, _AsWritten(model, values, known, run), allowed, run)


@dataclass(frozen=True)
class _Values:
    """The sizes of a problem's values, and so the precision of a solver's bound on them.

    Attributes
    ----------
    unit, magnitude : float
        As in `WrittenModel`.
    lowest : float
        The smallest distance.
    levels : ndarray or None
        Under max-min, the values that a set can have.
    """

    unit: float
    magnitude: float
    lowest: float
    precision: Precision
    levels: np.ndarray | None

    @classmethod
    def of(cls, problem: Problem) -> "_Values":
        is_sum = problem.criterion == "max-sum"
        is_graph = is_sum and problem.oracle.is_sparse
        if problem.n > _MOST_ITEMS and not is_graph:
            raise InputError(
                f"your own model takes at most {_MOST_ITEMS:,} items, not {problem.n:,}"
            )
        if is_graph:
            distances = np.append(problem.oracle.edges().data, 0.0)
        else:
            distances = off_diagonal(Coefficients.of(problem).distances)
        scores = problem.scores
        typical = typical_magnitude(distances) or typical_magnitude(scores)
        _check_units(typical)

        pairs, items = (math.comb(problem.m, 2), problem.m) if is_sum else (1, 0)
        span = float(np.ptp(distances)) if distances.size else 0.0
        spread = span * pairs
        if is_graph:
            spread = sparse.diversity_spread(problem.oracle.edges(), span, problem.m)
        spread += float(np.ptp(scores)) * items
        largest, top_score = (float(np.abs(each).max(initial=0)) for each in (distances, scores))
        magnitude = largest * pairs + top_score * items

        rounding = _OFFSET_TOLERANCE * magnitude + _ABSOLUTE_TOLERANCE * (pairs + items)
        is_whole = is_sum and problem.objective_function.has_whole_values(
            problem.oracle, scores, problem.m
        )
        native = Precision(0.0, 0.0, deciding_spread_of(problem), float(is_whole))
        return cls(
            # A larger unit would let HiGHS neglect a variable that is itself a distance.
            unit=min(1.0, math.ldexp(1 / SCALE, math.frexp(typical)[1])),
            magnitude=magnitude,
            lowest=float(distances.min()) if distances.size else 0.0,
            precision=proof.of_model(native, max(spread, rounding / proof.MODEL_TOLERANCE)),
            levels=None if is_sum else _levels(problem, distances),
        )


def _levels(problem: Problem, distances: np.ndarray) -> np.ndarray:
    """The included items alone have a value of their own."""
    alone = [problem.objective(problem.include)] if len(problem.include) > 1 else []
    return np.union1d(distances, alone)


def _check_units(typical: float) -> None:
    if (factor := safe_scale(typical)) != 1:
        raise InputError(
            f"a typical distance is {typical:.3g}, which a solver's absolute tolerances do not "
            f"suit, and your own model or cuts keep their units; multiply the data by {factor:g}"
        )


@dataclass(frozen=True)
class _AsWritten:
    """A `proving.Subproblem` on the whole problem. Some allowed set is worth `known`."""

    model: WrittenModel
    values: _Values
    known: float
    run: Run
    most_rounds: float = maxsum.MOST_ENUMERATED_SETS

    def lift(self, selected: np.ndarray) -> np.ndarray:
        return selected

    def least_credible(self) -> float:
        return (self.run.objective - self.values.precision.tolerance) / self.model.unit

    def is_closed_by(self, bound: float) -> bool:
        if self.values.levels is not None:
            return self._highest_level(bound) <= self.run.objective
        return proof.proved_tolerance(self._excess(bound), self.values.precision) is not None

    def submit_bound(self, bound: float) -> None:
        highest = max(bound * self.model.unit, self.run.objective)
        if highest + self.values.precision.tolerance < self.known:
            raise SolverError(
                f"by {self.model}, no set exceeds {highest:.10g}, but one is worth {self.known:.10g}"
            )
        if self.values.levels is None:
            self.run.submit_excess(self._excess(bound), self.values.precision)
        else:
            self.run.submit_bound(self._highest_level(bound))

    def _excess(self, bound: float) -> float:
        return bound * self.model.unit - self.run.objective

    def _highest_level(self, bound: float) -> float:
        levels = self.values.levels
        assert levels is not None
        possible = levels[levels <= bound * self.model.unit + self.values.precision.error]
        return float(possible.max(initial=self.run.objective))


def _checked_best(model: WrittenModel, allowed: AllowedSets, run: Run) -> float:
    """Check the model on a good set and on others, and return the good one's value.

    This has a run of its own, so that a cold solver learns nothing from it.
    """
    problem = model.problem
    seconds = max(_LEAST_CHECK_SECONDS, _CHECK_SHARE * run.budget.seconds)
    budget = Budget(max_iterations=10**9) if seconds == math.inf else Budget(seconds)
    clock = Clock()
    checking = Run(problem, budget, seed=run.seed, threads=run.threads, clock=clock)
    assert run.best is not None
    checking.submit(run.best)
    objective = _OBJECTIVES[problem.criterion]
    with suppress(BudgetSpent), compilation_off_the_clock(clock, lambda: None):
        if run.start is None or run.start.method == "initial":
            objective.submit_start(without_decided_items(problem), allowed, checking, True)
        assert checking.best is not None
        sets = [checking.best]
        for swaps in _CHECKED_SWAPS:
            sets.append(_after_random_swaps(sets[-1], swaps, problem, checking.rng))
        distinct = {each.tobytes(): each for each in (*sets, run.best)}
        follow(CheckWritten(model, list(distinct.values())), checking)
    return checking.objective


def _after_random_swaps(
    selected: np.ndarray, swaps: int, problem: Problem, rng: np.random.Generator
) -> np.ndarray:
    """Those that would break a constraint are skipped."""
    for _ in range(swaps if len(selected) else 0):
        kept = np.delete(selected, rng.integers(len(selected)))
        swapped = np.union1d(kept, rng.integers(problem.n, size=1))
        if problem.is_feasible(swapped):
            selected = swapped
    return selected
