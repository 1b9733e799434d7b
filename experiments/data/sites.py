"""Generated sites to choose among, under quotas, a budget and a separation."""

import numpy as np

from mdpkit import Problem, Quota, Separation, Total


def site_problem(seed: int, objective: str = "max-sum") -> Problem:
    """500 sites around 25 towns in a square of 1,000 km, in five regions, with costs of 10 to 100."""
    rng = np.random.default_rng(seed)
    towns = rng.uniform((42, 0), (51, 13), (25, 2))
    places = towns[rng.integers(25, size=500)] + rng.normal(0, 0.6, (500, 2))
    regions = np.linalg.norm(places[:, None] - towns[:5], axis=2).argmin(axis=1)
    constraints = [
        Quota(regions, at_least=2),
        Quota(rng.choice(["state", "city", "private"], 500), at_most={"state": 3}),
        Total(rng.uniform(10, 100, 500).round(1), at_most=400),
        Separation(50),
    ]
    return Problem.from_points(
        places, 12, "haversine", objective=objective, constraints=constraints
    )
