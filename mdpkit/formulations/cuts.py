"""An outer approximation by tangent planes (after Spiers, Bui and Loxton, 2023)."""

from collections.abc import Iterable

import numpy as np
import pyomo.environ as pyo

from mdpkit._support.arrays import numeric_array
from mdpkit.distances.curvature import concave_shift
from mdpkit.errors import InputError
from mdpkit.formulations.base import choice_model, dot, maximise
from mdpkit.model.problem import Problem


def cuts(problem: Problem, points: Iterable[np.ndarray]) -> pyo.ConcreteModel:
    """`z` lies under the tangents of a concave form of the diversity, one at each of `points`.

    A point has n entries that sum to m, and may be fractional. The model's optimum is an upper
    bound, which is exact once its answer is among the points.
    """
    model = choice_model("cuts", problem)
    at = numeric_array(list(points), "points")
    if at.ndim != 2 or at.shape[1] != problem.n or not np.allclose(at.sum(axis=1), problem.m, 1e-9):
        raise InputError(f"give at least one point, each of {problem.n} entries that sum to m")
    shift = concave_shift(problem.distances)

    model.z = pyo.Var()
    model.tangents = pyo.ConstraintList()
    for point in at:
        pull = problem.distances @ point + shift * point
        slope, height = pull - shift / 2, -pull @ point / 2
        centre = slope.mean()  # The x sum to m, so this moves into the constant.
        tangent = dot(slope - centre, model.x.values()) + float(height + centre * problem.m)
        model.tangents.add(model.z <= tangent)
    return maximise(model, problem, model.z)
