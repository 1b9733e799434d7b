"""A linear model with one extra variable for each item."""

import numpy as np
import pyomo.environ as pyo

from mdpkit.formulations.base import choice_model, dot, maximise
from mdpkit.model.problem import Problem


def glover(problem: Problem) -> pyo.ConcreteModel:
    """`w[i]` is the sum of i's distances to the chosen items if i is chosen, else 0 (Glover, 1975)."""
    model = choice_model("glover", problem)
    n, m, d, x = problem.n, problem.m, problem.distances, model.x
    others = np.sort(d[~np.eye(n, dtype=bool)].reshape(n, n - 1), axis=1)
    # That sum has m - 1 terms when i is chosen, and m when it is not.
    most = others[:, n - m :].sum(axis=1).tolist()
    least = others[:, :m].sum(axis=1).tolist()

    model.w = w = pyo.Var(range(n))
    model.if_unchosen = pyo.Constraint(range(n), rule=lambda _, i: w[i] <= most[i] * x[i])
    model.if_chosen = pyo.Constraint(
        range(n), rule=lambda _, i: w[i] <= dot(d[i], x.values()) - least[i] * (1 - x[i])
    )
    return maximise(model, problem, pyo.quicksum(w.values()) / 2)
