"""From a solver's name to the solver, and whether it can take a problem."""

from mdpkit import registry
from mdpkit._support import specs
from mdpkit.errors import InputError
from mdpkit.model.features import BASIC_FEATURES
from mdpkit.model.groups.grouping import GROUP_CRITERIA
from mdpkit.model.problem import Problem
from mdpkit.model.run import Solver


def as_solver(solver: str | Solver) -> Solver:
    """The solver that a name such as "obma:population=20" stands for. An object stays as it is."""
    built = specs.build("solver", solver, registry.SOLVERS) if isinstance(solver, str) else solver
    if isinstance(built, type) or not isinstance(built, Solver):
        raise InputError(
            f"a solver is a name, or an object with solve(problem, run); not {built!r}"
        )
    return built


def adds_constraints(solver: Solver) -> bool:
    """Whether `solver` has constraints of its own, so that only it can tell what is feasible."""
    return bool(getattr(solver, "adds_constraints", False))


def is_as_written(solver: Solver) -> bool:
    """Whether `solver` runs a model or cuts of the user's, which need the whole problem."""
    return bool(getattr(solver, "is_as_written", False))


def drops_copies(solver: Solver) -> bool:
    """Whether `solver` should be spared the copies of an item that no optimal set needs."""
    return bool(getattr(solver, "drops_copies", False))


def lacks_bound(solver: Solver, problem: Problem) -> bool:
    """Whether `solver` says that it gives no bound on the objective of `problem`."""
    return problem.criterion in getattr(solver, "objectives_without_bound", ())


def is_plain_sum(problem: Problem) -> bool:
    """Whether `problem` is the sum with a count, once included and excluded items are taken out."""
    return problem.criterion == "max-sum" and problem.features <= BASIC_FEATURES


def supports(solver: Solver, problem: Problem) -> bool:
    """Whether `solver` heeds all of `problem`."""
    if hasattr(solver, "supports"):
        return bool(solver.supports(problem))
    return problem.features <= BASIC_FEATURES


def check_supported(solver: str | Solver, problem: Problem) -> None:
    """Refuse a solver that would ignore part of `problem`, and name those that would not."""
    if supports(built := as_solver(solver), problem):
        return
    name = solver if isinstance(solver, str) else type(solver).__name__
    able = [other for other in registry.SOLVERS if supports(as_solver(other), problem)]
    unusual = " and ".join(sorted(problem.features - BASIC_FEATURES))
    described = f"a problem with {unusual}" if unusual else "this problem"
    if problem.criterion in GROUP_CRITERIA:
        described = f"groups with {unusual}" if unusual else "groups"
        able = [other for other in able if "-" not in other]  # `milp-glover` is `milp`.
    remedy = f"use {', '.join(able)}" if able else "no other can either"
    if not hasattr(built, "supports"):
        remedy += "; if it can, give it a method supports(problem)"
    elif hasattr(built, "to_support_more") and problem.criterion not in GROUP_CRITERIA:
        remedy += f"; if it can, {built.to_support_more}"
    raise InputError(f"the solver {name} cannot take {described}; {remedy}")
