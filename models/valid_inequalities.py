"""Try rows of your own on a model, and see what they do to its root bound.

Here the pairwise model learns that a chosen item is in at most m - 1 chosen pairs.
"""

import pyomo.environ as pyo

import mdpkit
from mdpkit.mdplib import generate
from mdpkit.solvers import MILP

problem = generate("som", n=12, m=4, seed=0)


def limit_pairs(model: pyo.ConcreteModel) -> None:
    """`model.y[i, j]`, for i < j, is 1 if both items are chosen."""

    def pairs_of(_: object, i: int) -> object:
        return sum(model.y[pair] for pair in model.y if i in pair) <= (problem.m - 1) * model.x[i]

    model.limit_pairs = pyo.Constraint(range(problem.n), rule=pairs_of)


plain = mdpkit.solve(problem, MILP("pairwise", warm_start=False), time_limit=60)
tightened = mdpkit.solve(
    problem, MILP("pairwise", warm_start=False, extend=limit_pairs), time_limit=60
)
for title, result in (("plain", plain), ("tightened", tightened)):
    print(f"{title}: {result.status} at {result.objective:g}, root bound {result.root_bound:.1f}")
