"""A linear model with one extra variable for each item."""

import numpy as np
import pyomo.environ as pyo

from mdpkit.formulations.choice import build, dot, maximise_with_scores
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.model.problem import Problem


def glover(problem: Problem) -> pyo.ConcreteModel:
    """Glover's (1975) linearisation.

    `w[i]` is the sum of i's distances to the chosen items if i is chosen, and otherwise 0.

    Parameters
    ----------
    problem : Problem
        A max-sum problem of at most 2,000 items.

    Returns
    -------
    pyomo.environ.ConcreteModel

    Examples
    --------
    >>> import mdpkit
    >>> import pyomo.environ as pyo
    >>> model = glover(mdpkit.Problem.from_points([[0], [1], [5]], m=2))
    >>> results = pyo.SolverFactory("highs").solve(model)
    >>> [i for i in model.x if model.x[i].value > 0.5]
    [0, 2]
    """
    return build("glover", problem, add_glover)


def add_glover(model: pyo.ConcreteModel, coefficients: Coefficients) -> None:
    """Give a model that has `x` the variables `w`, their rows, and the objective."""
    n = coefficients.n
    m = coefficients.m
    distances = coefficients.distances
    to_others = np.sort(distances[~np.eye(n, dtype=bool)].reshape(n, n - 1), axis=1)
    # The sum of i's distances to the chosen items has m - 1 terms if i is chosen, and m if not.
    most = to_others[:, n - m :].sum(axis=1).tolist()
    least = to_others[:, :m].sum(axis=1).tolist()

    x = model.x
    model.w = w = pyo.Var(range(n))
    model.if_unchosen = pyo.Constraint(range(n), rule=lambda _, i: w[i] <= most[i] * x[i])
    model.if_chosen = pyo.Constraint(
        range(n), rule=lambda _, i: w[i] <= dot(distances[i], x.values()) - least[i] * (1 - x[i])
    )
    maximise_with_scores(model, pyo.quicksum(w.values()) / 2, coefficients.item_values)
