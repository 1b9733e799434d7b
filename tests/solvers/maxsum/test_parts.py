import numpy as np

import mdpkit
from mdpkit import Problem
from mdpkit.solvers.maxsum import parts


def test_the_search_by_parts_goes_on_past_its_first_stall(monkeypatch):
    # Parts so small that the first stall is far from the best.
    monkeypatch.setattr(parts, "_PARTS", parts.PartParameters(entering=5, moves=100))
    points = np.random.default_rng(0).normal(size=(5500, 100))
    problem = Problem.from_points(points, 15, "cosine")
    early, late = (
        [mdpkit.solve(problem, max_iterations=k, seed=seed).objective for seed in (0, 0, 1, 2)]
        for k in (500, 10_000)
    )
    assert max(late) > max(*early, mdpkit.solve(problem, "greedy").objective)
    assert late[0] == late[1]
