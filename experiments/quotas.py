"""The sum under quotas: on a million points, and against max-div at equal time."""

import argparse

import numpy as np

import mdpkit
from experiments.common import RESULTS, in_fresh_process, table, write_page
from experiments.peers import MaxDiv

GROUPS = 10
M = 100
MILLION = """
import numpy as np, mdpkit
def sites(n):
    rng = np.random.default_rng(0)
    points = getattr(rng, {law!r})(size=(n, 10))
    shares = np.arange(1, 11) / 55
    groups = np.searchsorted(np.quantile(points[:, 0], shares.cumsum()[:-1]), points[:, 0])
    quota = mdpkit.Quota(groups, at_least=10, at_most=10)
    return mdpkit.Problem.from_points(points, 100, constraints=[quota])
mdpkit.solve(sites(20_000), time_limit=0.5)
result = mdpkit.solve(sites(1_000_000), time_limit={limit}, seed=0)
close = [t.seconds for t in result.trace if t.bound and t.bound < 1.001 * t.objective]
print(100 * result.gap, close[0] if close else "nan", result.seconds, result.status)
"""


def million_points(law: str, limit: float) -> list:
    (gap, close, seconds, status), peak = in_fresh_process(MILLION.format(law=law, limit=limit))
    return [law, float(gap), float(close), float(seconds), status, peak]


def against_max_div(n: int, dimensions: int, limit: float) -> list:
    points = np.random.default_rng(n).normal(size=(n, dimensions))
    shares = np.arange(1, GROUPS + 1) / np.arange(GROUPS + 1).sum()
    groups = np.searchsorted(np.quantile(points[:, 0], shares.cumsum()[:-1]), points[:, 0])
    each = M // GROUPS
    quota = mdpkit.Quota(groups, at_least=each, at_most=each)
    problem = mdpkit.Problem.from_points(points, M, constraints=[quota])
    peer = MaxDiv([(np.flatnonzero(groups == group), each, each) for group in range(GROUPS)])
    theirs = mdpkit.solve(problem, peer, time_limit=limit, seed=0)
    ours = mdpkit.solve(problem, time_limit=limit, seed=0)
    lead = 100 * (ours.objective / theirs.objective - 1)
    return [n, dimensions, ours.objective, lead, ours.seconds, theirs.seconds, 100 * ours.gap]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=10, help="seconds on a million points")
    parser.add_argument("--peer-limit", type=float, default=2, help="seconds beside max-div")
    options = parser.parse_args()
    against_max_div(1000, 2, 0.2)  # Compiles both.
    sizes = [(1000, 2), (1000, 10), (5000, 10), (5000, 100), (20_000, 10)]
    write_page(
        RESULTS / "quotas.md",
        "The sum under quotas",
        "quotas",
        f"`auto` chooses {M} Euclidean points on one thread, exactly {M // GROUPS} from each of "
        f"{GROUPS} groups. The groups are slabs along the first coordinate, with sizes in the ratios "
        f"1 to {GROUPS}, so the quotas bind. Each row is one run.",
        f"## A million points in 10 dimensions\n\nThe limit is {options.limit:g} s. The memory is "
        "the whole process's peak, with the data.",
        table(
            [million_points(law, options.limit) for law in ("normal", "uniform")],
            ["points", "final gap %", "s to a gap of 0.1%", "s in all", "status", "peak GB"],
        ),
        f"## Beside max-div\n\nNormal points, and a limit of {options.peer_limit:g} s for both. "
        "max-div's set-up can take it past the limit; `auto` stops early on a proof.",
        table(
            [against_max_div(n, dimensions, options.peer_limit) for n, dimensions in sizes],
            [
                "n",
                "dimensions",
                "objective",
                "auto's lead %",
                "auto s",
                "max-div s",
                "auto's gap %",
            ],
        ),
    )


if __name__ == "__main__":
    main()
