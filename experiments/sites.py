"""Choosing 12 of 500 sites under quotas, a budget and a separation, by either objective.

python -m experiments.sites [max-sum] [max-min] [--limit SECONDS] [--cases COUNT]
"""

import argparse

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import RESULTS, table, write_page
from mdpkit import Problem, Quota, Separation, Total

SOLVERS = ("auto", "bnb")
WARM_UP_SEED = 1000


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


def study(objective: str, limit: float, cases: int) -> None:
    runs = []
    for solver in SOLVERS:
        mdpkit.solve(site_problem(WARM_UP_SEED, objective), solver, 1)
        for seed in range(cases):
            result = mdpkit.solve(site_problem(seed, objective), solver, limit)
            runs.append(
                (seed, solver, result.status, result.objective, 100 * result.gap, result.seconds)
            )
    rows = pd.DataFrame(runs, columns=["seed", "solver", "status", "objective", "gap, %", "s"])
    proved = rows.loc[rows["status"] == "optimal", "solver"].tolist()
    counts = " and ".join(f"`{solver}` proves {proved.count(solver)}" for solver in SOLVERS)
    write_page(
        RESULTS / f"sites-{objective}.md",
        f"Sites under constraints, by {objective}",
        f"sites {objective}",
        "12 of 500 generated sites by great-circle distance: two or more from each of five regions, at "
        "most three of one owner, a budget of about 60% of an average set's cost, and 50 km between any "
        "two. One core, after compilation.",
        f"Of {cases} cases, within {limit:g} s each, {counts}.",
        table(rows.sort_values(["seed", "solver"])),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objectives", nargs="*", default=["max-sum", "max-min"])
    parser.add_argument("--limit", type=float, default=10, help="seconds for each run")
    parser.add_argument("--cases", type=int, default=10)
    options = parser.parse_args()
    for objective in options.objectives:
        study(objective, options.limit, options.cases)


if __name__ == "__main__":
    main()
