"""`auto` on problems that are too large for most solvers. Each runs in a fresh process."""

from collections.abc import Iterator
from itertools import starmap

import numpy as np

from experiments.common import table
from experiments.saved_runs import saved
from experiments.timing import in_fresh_process

SOLVE = """
import numpy as np, mdpkit
from experiments.peers import MaxDiv
rng = np.random.default_rng({seed})
def solve(n):
    X = rng.{kind}(size=(n, {dimensions}))
    if {unit}:
        X /= np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    return mdpkit.solve(mdpkit.Problem.from_points(X, min({m}, n // 4)), {solver}, 10 if n == {n} else 0.3)
solve(6000)
result = solve({n})
print(result.status, result.seconds, result.objective, 100 * result.gap if result.bound else "nan")
"""
DENSE = """
import numpy as np, mdpkit
from mdpkit.distances.base import mirror_upper
rng, n = np.random.default_rng(0), 20_000
D = np.empty((n, n))
for i in range(n):
    D[i, i + 1:] = rng.random(n - i - 1)
result = mdpkit.solve(mdpkit.Problem.from_distances(mirror_upper(D), 2000), time_limit=10)
print(result.seconds, D.nbytes / 1e9)
"""
CASES = [
    (100_000, 10, 100, "normal", 5),
    (1_000_000, 10, 100, "normal", 5),
    (100_000, 64, 1000, "normal", 3),
    (50_000, 10, 12_500, "normal", 1),
    (1_000_000, 10, 100, "uniform", 1),
    (100_000, 384, 100, "unit", 1),
    (100_000, 384, 100, "unit", 1, "MaxDiv()"),
]


def measured(
    n: int, dimensions: int, m: int, kind: str, seeds: int, solver: str = "'auto'"
) -> dict:
    unit = kind == "unit"
    settings = {"n": n, "dimensions": dimensions, "m": m, "unit": unit, "solver": solver}
    runs = [
        in_fresh_process(SOLVE.format(seed=seed, kind="normal" if unit else kind, **settings))
        for seed in range(seeds)
    ]
    times, objectives, gaps = np.array([words[1:] for words, _ in runs], float).T
    proved = sum(words[0] == "optimal" for words, _ in runs)
    return {
        "solver": "auto" if solver == "'auto'" else "max-div",
        "points": kind,
        "n": n,
        "dimensions": dimensions,
        "m": m,
        "proved": f"{proved} of {seeds}",
        "median s": np.median(times),
        "worst s": max(times),
        "worst gap %": max(gaps),
        "objective": float(f"{objectives[0]:.8g}"),
        "peak GB": max(gigabytes for _, gigabytes in runs),
    }


def dense_matrix() -> Iterator[dict]:
    (elapsed, matrix), peak = in_fresh_process(DENSE)
    yield {"s": float(elapsed), "GB": float(matrix), "peak": peak}


def section() -> list[str]:
    dense = saved("large-matrix", dense_matrix()).iloc[0]
    return [
        "The data is generated, and each run has one core.",
        "## The sum on points",
        "The limit is 10 s, and the objective is the first seed's. Peak memory is the whole process's, "
        "and includes the caller's own copy of the points.",
        table(saved("large-points", starmap(measured, CASES))),
        f"A dense float64 matrix of 20,000 items ({dense['GB']:.1f} GB) with m = 2,000 peaks at "
        f"{dense['peak']:.2f} GB, and ends after {dense['s']:.1f} s with a limit of 10 s.",
    ]
