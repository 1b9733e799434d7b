"""What all models share: the choice of m items."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from mdpkit._support.model_sizes import check_model
from mdpkit.model.problem import Problem


def choice_model(name: str, problem: Problem) -> pyo.ConcreteModel:
    check_model(name, problem.n)
    model = pyo.ConcreteModel(name)
    model.x = pyo.Var(range(problem.n), domain=pyo.Binary)
    model.size = pyo.Constraint(expr=pyo.quicksum(model.x.values()) == problem.m)
    decided = dict.fromkeys(problem.include.tolist(), 1) | dict.fromkeys(
        problem.exclude.tolist(), 0
    )
    model.decided = pyo.Constraint(sorted(decided), rule=lambda _, i: model.x[i] == decided[i])
    return model


def maximise(model: pyo.ConcreteModel, problem: Problem, diversity: Any) -> pyo.ConcreteModel:
    scores = dot(problem.scores, model.x.values())
    model.objective = pyo.Objective(expr=diversity + scores, sense=pyo.maximize)
    return model


def dot(coefficients: np.ndarray, variables: Iterable[Any]) -> Any:
    terms = zip(coefficients.tolist(), variables, strict=True)
    monomials = [MonomialTermExpression(term) for term in terms if term[0]]
    return LinearExpression(monomials) if monomials else 0
