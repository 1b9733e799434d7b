"""The problem as it is defined: a binary quadratic program."""

import pyomo.environ as pyo

from mdpkit.formulations.base import choice_model, dot, maximise
from mdpkit.model.problem import Problem


def quadratic(problem: Problem) -> pyo.ConcreteModel:
    """Maximise the sum of d(i, j) x[i] x[j]. It needs an MIQP solver, which HiGHS is not."""
    model = choice_model("quadratic", problem)
    x, d = list(model.x.values()), problem.distances
    rows = (x[i] * dot(d[i, i + 1 :], x[i + 1 :]) for i in range(problem.n - 1))
    return maximise(model, problem, pyo.quicksum(rows))
