"""Linear models with a variable for each pair."""

from itertools import combinations

import numpy as np
import pyomo.environ as pyo

from mdpkit.formulations.base import choice_model, dot, maximise
from mdpkit.model.problem import Problem


def pairwise(problem: Problem) -> pyo.ConcreteModel:
    """`y[i, j]`, for i < j, stands for x[i] x[j] (Kuo, Glover and Dhir, 1993)."""
    return _with_pairs("pairwise", problem)


def star(problem: Problem) -> pyo.ConcreteModel:
    """The pairwise model, tightened: a chosen item is in exactly m - 1 chosen pairs."""
    model = _with_pairs("star", problem)

    def partners(_: object, i: int) -> object:
        pairs = (model.y[min(i, j), max(i, j)] for j in range(problem.n) if j != i)
        return pyo.quicksum(pairs) == (problem.m - 1) * model.x[i]

    model.star = pyo.Constraint(range(problem.n) if problem.n > 1 else [], rule=partners)
    return model


def _with_pairs(name: str, problem: Problem) -> pyo.ConcreteModel:
    model = choice_model(name, problem)
    pairs, d = list(combinations(range(problem.n), 2)), problem.distances
    model.y = pyo.Var(pairs, bounds=(0, 1))
    x, y = model.x, model.y
    model.needs_first = pyo.Constraint(pairs, rule=lambda _, i, j: y[i, j] <= x[i])
    model.needs_second = pyo.Constraint(pairs, rule=lambda _, i, j: y[i, j] <= x[j])
    # Maximising pushes y up by itself, unless the distance is negative.
    negative = [pair for pair in pairs if d[pair] < 0]
    model.forced = pyo.Constraint(negative, rule=lambda _, i, j: y[i, j] >= x[i] + x[j] - 1)
    return maximise(model, problem, dot(d[np.triu_indices(problem.n, 1)], y.values()))
