"""Jobs on the model of `formulations.cuts`. It is dense, so it is built as arrays, without Pyomo."""

import math
from dataclasses import dataclass

import numpy as np

from mdpkit._support.workers import Emit
from mdpkit.distances.curvature import concave_shift
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.formulations.tangents import tangent_planes
from mdpkit.solvers.backends import highs
from mdpkit.solvers.backends.messages import Bound, JobLimits, Outcome, Relaxation, Status
from mdpkit.solvers.backends.program import Program

# The model is small and dense, and seldom has a solution: plain branching proves that fastest.
_PROOF_ONLY = highs.WITHOUT_PRESOLVE | {
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
}
_MOST_RELAXED_CUTS = 300
_RELAXED_GAP = 1e-6  # Relative. At this, the tangents have reached the concave form's maximum.


@dataclass(frozen=True)
class SolveCuts:
    """Look for an `allowed` set that the tangents at `points` let reach the value `least`."""

    coefficients: Coefficients
    allowed: Program
    points: np.ndarray
    least: float

    def __call__(self, emit: Emit, limits: JobLimits) -> Outcome:
        program = _with_objective(self.allowed, self.coefficients)
        tangents = _Tangents(self.coefficients, program.column_count)
        rows, heights = tangents.rows(self.points)
        program = program.with_rows(rows, upper=heights)
        program = program.with_rows(program.cost[None], lower=self.least)

        def emit_for_all_sets(message: object) -> None:
            emit(Bound(max(message.value, self.least)) if isinstance(message, Bound) else message)

        outcome = highs.solve(program, limits, emit_for_all_sets, options=_PROOF_ONLY)
        return outcome._replace(bound=max(outcome.bound, self.least))


@dataclass(frozen=True)
class RelaxCuts:
    """Maximise the concave form over the continuous relaxation of the `allowed` sets.

    Each round solves a linear program, and adds the tangent at the best point between its answer
    and the best point so far. That takes far fewer rounds than the tangent at the answer itself.
    With `points`, it solves one linear program, on their tangents alone.
    """

    coefficients: Coefficients
    allowed: Program
    points: np.ndarray | None = None

    def __call__(self, emit: Emit, limits: JobLimits) -> Outcome:
        n = self.coefficients.n
        m = self.coefficients.m
        program = _with_objective(self.allowed, self.coefficients)
        tangents = _Tangents(self.coefficients, program.column_count)
        if self.points is not None:
            rows, heights = tangents.rows(self.points)
            return highs.relax(program.with_rows(rows, upper=heights), limits)
        solver = highs.load(program, limits, is_relaxed=True)
        columns = np.arange(program.column_count, dtype=np.int32)
        points = [np.full(n, m / n)]
        while True:
            (row,), (height,) = tangents.rows(points[-1][None])
            solver.addRow(-math.inf, height, len(columns), columns, row)
            status = highs.run(solver)
            if status is not Status.OPTIMAL:
                return Outcome(status, -math.inf if status is Status.INFEASIBLE else math.inf)
            bound = solver.getObjectiveValue()
            solution = solver.getSolution()
            answer = np.array(solution.col_value[:n])
            answer += (m - answer.sum()) / n  # A tangent is valid only if its point sums to m.
            # The first point may break the rows, so no step starts from it.
            best = answer if len(points) == 1 else tangents.best_between(points[-1], answer)
            is_converged = bound - tangents.value(best) <= _RELAXED_GAP * abs(bound)
            if is_converged or len(points) == _MOST_RELAXED_CUTS:
                reduced_costs = np.array(solution.col_dual[:n])
                relaxation = Relaxation(np.array([*points, best]), reduced_costs)
                return Outcome(status, bound, relaxation=relaxation)
            points.append(best)


class _Tangents:
    """The concave form of an objective, and its tangents as rows whose last column is z."""

    def __init__(self, coefficients: Coefficients, column_count: int) -> None:
        self._coefficients = coefficients
        self._column_count = column_count
        self._shift = concave_shift(coefficients.distances)

    def rows(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes, heights = self._planes(points)
        rows = np.zeros((len(points), self._column_count))
        rows[:, : self._coefficients.n] = -slopes
        rows[:, -1] = 1
        return rows, heights

    def value(self, point: np.ndarray) -> float:
        (slope,), (height,) = self._planes(point[None])
        return float(height + (slope + self._coefficients.item_values) @ point)

    def best_between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        slopes, _ = self._planes(np.array([start, end]))
        at_start, at_end = (slopes + self._coefficients.item_values) @ (end - start)
        if at_end >= 0:
            return end
        return start + (end - start) * max(at_start, 0) / (max(at_start, 0) - at_end)

    def _planes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficients = self._coefficients
        return tangent_planes(coefficients.distances, self._shift, points, coefficients.m)


def _with_objective(allowed: Program, coefficients: Coefficients) -> Program:
    """With the scores, and a last column z for the diversity."""
    program = allowed.with_item_costs(coefficients.item_values)
    return program.with_columns((len(program.row_lower), 1), -math.inf, math.inf, cost=1)
