"""`auto` on problems that are too large for most solvers. Each runs in a fresh process."""

import numpy as np

from experiments.common import RESULTS, in_fresh_process, table, write_page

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


def measured(
    n: int, dimensions: int, m: int, kind: str = "normal", solver: str = "'auto'", seeds: int = 5
) -> tuple:
    unit = kind == "unit"
    settings = {"n": n, "dimensions": dimensions, "m": m, "unit": unit, "solver": solver}
    runs = [
        in_fresh_process(SOLVE.format(seed=seed, kind="normal" if unit else kind, **settings))
        for seed in range(seeds)
    ]
    times, objectives, gaps = np.array([words[1:] for words, _ in runs], float).T
    proved = sum(words[0] == "optimal" for words, _ in runs)
    name = "auto" if solver == "'auto'" else "max-div"
    peak = max(gigabytes for _, gigabytes in runs)
    return (
        name,
        kind,
        n,
        dimensions,
        m,
        f"{proved} of {seeds}",
        np.median(times),
        max(times),
        max(gaps),
        f"{objectives[0]:.8g}",
        peak,
    )


def main() -> None:
    rows = [
        measured(100_000, 10, 100),
        measured(1_000_000, 10, 100),
        measured(100_000, 64, 1000, seeds=3),
        measured(50_000, 10, 12_500, seeds=1),
        measured(1_000_000, 10, 100, "uniform", seeds=1),
        measured(100_000, 384, 100, "unit", seeds=1),
        measured(100_000, 384, 100, "unit", "MaxDiv()", seeds=1),
    ]
    (elapsed, matrix), peak = in_fresh_process(DENSE)
    headings = [
        "solver",
        "points",
        "n",
        "dimensions",
        "m",
        "proved",
        "median s",
        "worst s",
        "worst gap %",
        "first objective",
        "peak GB",
    ]
    write_page(
        RESULTS / "scale.md",
        "Large problems",
        "scale",
        "One core, after compilation, with a limit of 10 s. Peak memory is the whole process's, and "
        "includes the caller's own copy of the points.",
        table(rows, headings),
        f"Ten times the points (the first two rows) cost {rows[1][6] / rows[0][6]:.1f} times the time.",
        f"A dense float64 matrix of 20,000 items ({float(matrix):.1f} GB) with m = 2,000 peaks at {peak:.2f} GB, "
        f"and ends {float(elapsed):.1f} s into its 10 s limit.",
    )


if __name__ == "__main__":
    main()
