"""Solvers by name."""

from collections.abc import Callable
from functools import partial

from mdpkit import specs
from mdpkit.errors import InputError
from mdpkit.run import Solver
from mdpkit.solvers.anneal import Anneal
from mdpkit.solvers.auto import Auto
from mdpkit.solvers.bnb import BranchAndBound
from mdpkit.solvers.greedy import Greedy
from mdpkit.solvers.milp import MILP
from mdpkit.solvers.milp_cuts import MILPCuts
from mdpkit.solvers.obma import OBMA
from mdpkit.solvers.quadratic import Quadratic
from mdpkit.solvers.tabu import Tabu

SOLVERS: dict[str, Callable[..., Solver]] = {
    "auto": Auto,
    "greedy": Greedy,
    "tabu": Tabu,
    "obma": OBMA,
    "anneal": Anneal,
    "bnb": BranchAndBound,
    "milp-cuts": MILPCuts,
    "milp-glover": partial(MILP, "glover"),
    "milp-star": partial(MILP, "star"),
    "milp-pairwise": partial(MILP, "pairwise"),
    "quadratic": Quadratic,
}


def as_solver(solver: str | Solver) -> Solver:
    built = specs.build("solver", solver, SOLVERS) if isinstance(solver, str) else solver
    if isinstance(built, type) or not isinstance(built, Solver):
        raise InputError(
            f"a solver is a name, or an object with solve(problem, run); not {built!r}"
        )
    return built
