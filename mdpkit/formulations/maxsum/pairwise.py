"""Linear models with a variable for each pair, or for each edge."""

from functools import partial

import numpy as np
import pyomo.environ as pyo
from scipy import sparse

from mdpkit.formulations.choice import build, dot, maximise_with_scores
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.model.problem import Problem


def pairwise(problem: Problem) -> pyo.ConcreteModel:
    """The linearisation of Kuo, Glover and Dhir (1993): `y[i, j]`, for i < j, is x[i] x[j].

    Parameters
    ----------
    problem : Problem
        A max-sum problem of at most 500 items, or a sparse one of at most 125,000 edges. A sparse
        one has `y` for its edges only.

    Returns
    -------
    pyomo.environ.ConcreteModel
    """
    return build("pairwise", problem, partial(add_pairwise, all_pairs=not problem.oracle.is_sparse))


def star(problem: Problem) -> pyo.ConcreteModel:
    """The pairwise model, tightened: a chosen item is in exactly m - 1 chosen pairs.

    Parameters
    ----------
    problem : Problem
        A max-sum problem of at most 500 items.

    Returns
    -------
    pyomo.environ.ConcreteModel
    """
    return build("star", problem, add_star)


def add_pairwise(
    model: pyo.ConcreteModel, coefficients: Coefficients, all_pairs: bool = False
) -> None:
    """Give a model that has `x` the variables `y`, their rows, and the objective.

    A pair at distance 0 has a `y` only with `all_pairs`, for the sake of further rows.
    """
    if all_pairs:
        first, second = np.triu_indices(coefficients.n, 1)
        distances = coefficients.distances[first, second]
    else:
        edges = sparse.triu(coefficients.distances, 1)
        first, second, distances = edges.row, edges.col, edges.data
    pairs = list(zip(first.tolist(), second.tolist(), strict=True))
    x = model.x
    model.y = y = pyo.Var(pairs, bounds=(0, 1))
    model.needs_first = pyo.Constraint(pairs, rule=lambda _, i, j: y[i, j] <= x[i])
    model.needs_second = pyo.Constraint(pairs, rule=lambda _, i, j: y[i, j] <= x[j])
    # Maximising pushes y up by itself, unless the distance is negative.
    negative = [pairs[index] for index in np.flatnonzero(distances < 0)]
    model.forced = pyo.Constraint(negative, rule=lambda _, i, j: y[i, j] >= x[i] + x[j] - 1)
    maximise_with_scores(model, dot(distances, y.values()), coefficients.item_values)


def add_star(model: pyo.ConcreteModel, coefficients: Coefficients) -> None:
    """As `add_pairwise`, with a row for each item's number of chosen pairs."""
    add_pairwise(model, coefficients, all_pairs=True)
    n = coefficients.n

    def chosen_pairs(_: object, i: int) -> object:
        pairs = (model.y[min(i, j), max(i, j)] for j in range(n) if j != i)
        return pyo.quicksum(pairs) == (coefficients.m - 1) * model.x[i]

    model.star = pyo.Constraint(range(n) if n > 1 else [], rule=chosen_pairs)
