"""Choose 6 diverse sites whose costs stay within a budget."""

import numpy as np
import pyomo.environ as pyo

import mdpkit
from mdpkit.formulations import glover

rng = np.random.default_rng(0)
problem = mdpkit.Problem.from_points(rng.uniform(0, 100, (20, 2)), m=6)
costs, budget = rng.integers(1, 10, problem.n).tolist(), 18

model = glover(problem)
model.budget = pyo.Constraint(expr=sum(costs[i] * model.x[i] for i in model.x) <= budget)
pyo.assert_optimal_termination(pyo.SolverFactory("highs").solve(model, options={"mip_rel_gap": 0}))

affordable = [i for i in model.x if model.x[i].value > 0.5]
for title, chosen in (
    ("within the budget", affordable),
    ("at any cost", mdpkit.solve(problem).labels),
):
    cost = sum(costs[i] for i in chosen)
    print(f"{title}: sites {chosen}, diversity {problem.objective(chosen):.1f}, cost {cost}")
