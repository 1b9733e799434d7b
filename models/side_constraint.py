"""Choose 6 diverse sites within a budget, where each region in use also needs a depot.

A plain budget is a `Total`. The depots need variables of their own, and so `extend=`.
"""

import numpy as np
import pyomo.environ as pyo

import mdpkit
from mdpkit.solvers import MILP

BUDGET = 58
DEPOT_COST = 10

rng = np.random.default_rng(0)
points = rng.uniform(0, 100, (14, 2))
costs = rng.integers(1, 10, len(points)).tolist()
regions = [2 * int(x > 50) + int(y > 50) for x, y in points]
problem = mdpkit.Problem.from_points(points, m=6)


def within_budget(model: pyo.ConcreteModel) -> None:
    """`model.x[i]` is 1 if site i is chosen."""
    model.depot = pyo.Var(range(4), domain=pyo.Binary)
    model.needs_depot = pyo.Constraint(
        range(problem.n), rule=lambda _, i: model.x[i] <= model.depot[regions[i]]
    )
    for_sites = sum(costs[i] * model.x[i] for i in model.x)
    for_depots = DEPOT_COST * sum(model.depot.values())
    model.budget = pyo.Constraint(expr=for_sites + for_depots <= BUDGET)


def cost(sites: list[int]) -> int:
    return sum(costs[i] for i in sites) + DEPOT_COST * len({regions[i] for i in sites})


affordable = mdpkit.solve(problem, MILP("glover", extend=within_budget), time_limit=60)
unlimited = mdpkit.solve(problem)
for title, result in (("within the budget", affordable), ("at any cost", unlimited)):
    sites = result.labels
    print(f"{title}: {sites}, {result.status} at {result.objective:.1f}, cost {cost(sites)}")
