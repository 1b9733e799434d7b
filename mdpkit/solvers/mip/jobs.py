"""Jobs for a worker process: build a model, give it to an outside solver, and report as it goes.

A job emits ("found", positions), ("bound", value), ("nodes", count), ("infeasible", None),
("limit", reason) or ("error", exception).
"""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

import highspy
import numpy as np
import pyomo.environ as pyo
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

from mdpkit import formulations
from mdpkit._support.workers import Emit
from mdpkit.errors import InputError, SolverError
from mdpkit.model.problem import Problem

# For each MIQP solver, in the order tried: its options for the gap, nodes, threads and seconds.
_SCIP_OPTIONS = ("limits/gap", "limits/totalnodes", "lp/threads", "limits/time")
_MIQP_SOLVERS = {
    "gurobi_direct": ("MIPGap", "NodeLimit", "Threads", "TimeLimit"),
    "cplex_direct": ("mip_tolerances_mipgap", "mip_limits_nodes", "threads", "timelimit"),
    "scip_direct": _SCIP_OPTIONS,
    "scip": _SCIP_OPTIONS,
}
# The cut model is small and dense, and seldom has a solution: plain branching proves that fastest.
_PROOF_ONLY = {
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
}


def linear(
    emit: Emit, name: str, problem: Problem, start: np.ndarray, settings: dict, seconds: float
) -> None:
    deadline = time.perf_counter() + seconds
    _run_highs(emit, getattr(formulations, name)(problem), start, settings, deadline, {})


def cuts(
    emit: Emit, problem: Problem, points: np.ndarray, least: float, settings: dict, seconds: float
) -> None:
    """Look for a set that the tangents allow to reach `least`, other than those among `points`."""
    deadline = time.perf_counter() + seconds
    model = formulations.cuts(problem, points)
    model.worthwhile = pyo.Constraint(expr=model.objective.expr >= least)
    model.known = pyo.ConstraintList()
    for point in points[(points % 1 == 0).all(axis=1)]:
        model.known.add(sum(model.x[i] for i in np.flatnonzero(point).tolist()) <= problem.m - 1)
    _run_highs(emit, model, None, settings, deadline, _PROOF_ONLY)


def quadratic(
    emit: Emit, name: str | None, problem: Problem, settings: dict, seconds: float
) -> None:
    deadline = time.perf_counter() + seconds
    name, solver = _miqp_solver(name)
    model = formulations.quadratic(problem)
    # End a little early: these solvers report nothing until they do.
    limit = max(0.01, 0.9 * (deadline - time.perf_counter()) - 0.1)
    values = (0, settings["nodes"], settings["threads"], limit)
    named = zip(_MIQP_SOLVERS.get(name, ()), values, strict=False)
    options = {option: value for option, value in named if value < math.inf}
    results = solver.solve(model, options=options, load_solutions=False)
    if len(results.solution) > 0:
        model.solutions.load_from(results)
        emit(("found", np.flatnonzero([(x.value or 0) > 0.5 for x in model.x.values()])))
    bound = results.problem.upper_bound
    if isinstance(bound, float) and abs(bound) < 1e19:
        emit(("bound", bound))
    if results.solver.termination_condition == pyo.TerminationCondition.maxTimeLimit:
        emit(("limit", "time"))


def _miqp_solver(wanted: str | None) -> tuple[str, Any]:
    for name in [wanted] if wanted else _MIQP_SOLVERS:
        solver = pyo.SolverFactory(name)
        if "highs" not in name and solver.available(exception_flag=False):
            return name, solver
    raise InputError(
        f"the quadratic model needs an MIQP solver, and Pyomo finds {wanted or 'none'}"
        f"{' unusable' if wanted else ''}; HiGHS cannot solve it. Run `pip install pyscipopt`, or "
        "use a linear model: milp-glover, milp-star, milp-pairwise or milp-cuts"
    )


def _run_highs(
    emit: Emit,
    model: pyo.ConcreteModel,
    start: np.ndarray | None,
    settings: dict,
    deadline: float,
    tuning: dict,
) -> None:
    highs, x_columns = _loaded(model)
    options = {
        "mip_rel_gap": 0.0,
        "mip_abs_gap": 0.0,
        "threads": settings["threads"],
        "random_seed": settings["seed"] % 2**31,
        "mip_max_nodes": int(min(settings["nodes"], 2**31 - 1)),
        "time_limit": max(0.0, deadline - time.perf_counter()) + 1,  # The parent ends it sooner.
    }
    for option, value in (options | tuning).items():
        highs.setOptionValue(option, value)
    if start is not None:
        highs.setSolution(
            len(x_columns), x_columns, np.isin(range(len(x_columns)), start).astype(float)
        )

    latest = {"bound": math.inf, "nodes": 0}

    def report(state: Any) -> None:
        for kind, value in (("bound", state.mip_dual_bound), ("nodes", state.mip_node_count)):
            if value != latest[kind] and math.isfinite(value):
                latest[kind] = value
                emit((kind, value))

    def found(values: Any) -> None:
        emit(("found", np.flatnonzero(np.asarray(values)[x_columns] > 0.5)))

    highs.cbMipInterrupt.subscribe(lambda event: report(event.data_out))
    highs.cbMipImprovingSolution.subscribe(lambda event: found(event.data_out.mip_solution))
    highs.run()
    status, statuses = highs.getModelStatus(), highspy.HighsModelStatus
    if status == statuses.kInfeasible:
        emit(("infeasible", None))
    elif status in (statuses.kOptimal, statuses.kSolutionLimit, statuses.kTimeLimit):
        if highs.getSolution().value_valid:
            found(highs.getSolution().col_value)
        report(highs.getInfo())


def _loaded(model: pyo.ConcreteModel) -> tuple[highspy.Highs, np.ndarray]:
    """HiGHS holding the model, and the columns of x. Pyomo's own interface has no callbacks."""
    form = LinearStandardFormCompiler().write(
        model, format=StandardFormFormat.MIXED_STANDARD_FORM, set_sense=None
    )
    senses = np.array([row.bound_type for row in form.rows])
    bounds = np.array([variable.bounds for variable in form.columns], np.float64)
    lp, matrix = highspy.HighsLp(), form.A.tocsc()
    lp.num_row_, lp.num_col_ = matrix.shape
    lp.sense_, lp.offset_ = highspy.ObjSense.kMaximize, float(form.c_offset[0])
    lp.col_cost_ = form.c.toarray()[0]
    lp.col_lower_ = np.nan_to_num(bounds[:, 0], nan=-math.inf)
    lp.col_upper_ = np.nan_to_num(bounds[:, 1], nan=math.inf)
    lp.row_lower_ = np.where(senses <= 0, form.rhs, -math.inf)
    lp.row_upper_ = np.where(senses >= 0, form.rhs, math.inf)
    lp.a_matrix_.start_, lp.a_matrix_.index_ = matrix.indptr, matrix.indices
    lp.a_matrix_.value_ = matrix.data
    lp.integrality_ = [highspy.HighsVarType(int(v.is_binary())) for v in form.columns]
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.passModel(lp)
    column = {id(variable): k for k, variable in enumerate(form.columns)}
    return highs, np.array([column[id(x)] for x in model.x.values()], np.int32)


def attempt(emit: Emit, job: str, *arguments: Any) -> None:
    logging.disable()  # Pyomo warns of every time limit.
    jobs: dict[str, Callable] = {"linear": linear, "cuts": cuts, "quadratic": quadratic}
    try:
        jobs[job](emit, *arguments)
    except InputError as error:
        emit(("error", error))
    except Exception as error:  # Outside solvers raise errors of their own kinds.
        emit(("error", SolverError(f"the outside solver failed: {error}")))


def warm_up() -> None:
    """Pyomo imports much of what it needs on first use."""
    _loaded(formulations.glover(Problem.from_distances([1, 2, 3], 2)))
