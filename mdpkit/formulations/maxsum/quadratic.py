"""The problem as it is defined: a binary quadratic program."""

import pyomo.environ as pyo

from mdpkit.formulations.choice import build, dot, maximise_with_scores
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.model.problem import Problem


def quadratic(problem: Problem) -> pyo.ConcreteModel:
    """Maximise the sum of d(i, j) x[i] x[j]. It needs an MIQP solver, which HiGHS is not.

    Parameters
    ----------
    problem : Problem
        A max-sum problem of at most 2,000 items.

    Returns
    -------
    pyomo.environ.ConcreteModel
    """
    return build("quadratic", problem, add_quadratic)


def add_quadratic(model: pyo.ConcreteModel, coefficients: Coefficients) -> None:
    """Give a model that has `x` the objective."""
    x = list(model.x.values())
    distances = coefficients.distances
    rows = (x[i] * dot(distances[i, i + 1 :], x[i + 1 :]) for i in range(coefficients.n - 1))
    maximise_with_scores(model, pyo.quicksum(rows), coefficients.item_values)
