"""An outer approximation by tangent planes (after Spiers, Bui and Loxton, 2023)."""

from collections.abc import Iterable

import numpy as np
import pyomo.environ as pyo

from mdpkit._support.arrays import numeric_array
from mdpkit.distances.curvature import concave_shift
from mdpkit.errors import InputError
from mdpkit.formulations.choice import choice_model, dot, maximise_with_scores
from mdpkit.formulations.coefficients import Coefficients
from mdpkit.formulations.tangents import tangent_planes
from mdpkit.model.problem import Problem


def cuts(problem: Problem, points: Iterable[np.ndarray]) -> pyo.ConcreteModel:
    """`z` lies under the tangents of a concave form of the diversity, one at each of `points`.

    The model's optimum is an upper bound, which is exact once its answer is among the points.

    Parameters
    ----------
    problem : Problem
        A max-sum problem of at most 2,000 items.
    points : iterable of ndarray
        Each has n entries that sum to m, and may be fractional.

    Returns
    -------
    pyomo.environ.ConcreteModel
    """
    model = choice_model("cuts", problem)
    coefficients = Coefficients.of(problem)
    m = coefficients.m
    at = numeric_array(list(points), "points")
    if at.ndim != 2 or at.shape[1] != problem.n or not np.allclose(at.sum(axis=1), m, rtol=1e-9):
        raise InputError(f"give at least one point, each of {problem.n} entries that sum to m")
    shift = concave_shift(coefficients.distances)
    slopes, heights = tangent_planes(coefficients.distances, shift, at, m)

    model.z = pyo.Var()
    model.tangents = pyo.ConstraintList()
    for slope, height in zip(slopes, heights.tolist(), strict=True):
        model.tangents.add(model.z <= dot(slope, model.x.values()) + height)
    maximise_with_scores(model, model.z, coefficients.item_values)
    return model
