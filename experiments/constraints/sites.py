"""Choosing 12 of 500 sites under quotas, a budget and a separation, by either objective."""

from collections.abc import Iterator
from itertools import product

import mdpkit
from experiments.common import table
from experiments.data.sites import site_problem
from experiments.saved_runs import saved

CASES = 10
LIMIT = 10
WARM_UP_SEED = 1000


def runs() -> Iterator[dict]:
    for objective, solver in product(("max-sum", "max-min"), ("auto", "bnb")):
        mdpkit.solve(site_problem(WARM_UP_SEED, objective), solver, 1)
        for seed in range(CASES):
            result = mdpkit.solve(site_problem(seed, objective), solver, LIMIT)
            case = {"criterion": objective, "solver": solver, "seed": seed}
            yield case | {"proved": result.status == "optimal", "s": result.seconds}


def section() -> list[str]:
    columns = {"cases": ("s", "size"), "proved": ("proved", "sum")}
    columns |= {"mean s": ("s", "mean"), "worst s": ("s", "max")}
    rows = saved("sites", runs()).groupby(["criterion", "solver"], sort=False).agg(**columns)
    return [
        "Each run has one core. [Max-min](max_min.md) has the published instances with capacities and "
        "costs, and [Sparse graphs](sparse_graphs.md#quotas-and-totals) has graphs with constraints.",
        "## Choosing sites",
        "12 of 500 generated sites by great-circle distance: two or more from each of five regions, at "
        "most three of one owner, a budget of about 60% of an average set's cost, and 50 km between any "
        f"two. The limit is {LIMIT} s.",
        table(rows.reset_index()),
    ]
