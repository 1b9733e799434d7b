"""The sum under quotas: on a million points, and against max-div at equal time."""

from collections.abc import Iterator

import numpy as np

import mdpkit
from experiments.common import table
from experiments.peers import MaxDiv
from experiments.saved_runs import saved
from experiments.timing import in_fresh_process

GROUPS = 10
M = 100
LIMIT, PEER_LIMIT = 10, 2  # Seconds on a million points, and beside max-div.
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


def million_points(law: str) -> dict:
    (gap, close, elapsed, status), peak = in_fresh_process(MILLION.format(law=law, limit=LIMIT))
    return {
        "points": law,
        "final gap %": gap,
        "s to a gap of 0.1%": close,
        "s in all": elapsed,
        "status": status,
        "peak GB": peak,
    }


def against_max_div(n: int, dimensions: int, limit: float) -> dict:
    points = np.random.default_rng(n).normal(size=(n, dimensions))
    shares = np.arange(1, GROUPS + 1) / np.arange(GROUPS + 1).sum()
    groups = np.searchsorted(np.quantile(points[:, 0], shares.cumsum()[:-1]), points[:, 0])
    each = M // GROUPS
    quota = mdpkit.Quota(groups, at_least=each, at_most=each)
    problem = mdpkit.Problem.from_points(points, M, constraints=[quota])
    peer = MaxDiv([(np.flatnonzero(groups == group), each, each) for group in range(GROUPS)])
    theirs = mdpkit.solve(problem, peer, time_limit=limit, seed=0)
    ours = mdpkit.solve(problem, time_limit=limit, seed=0)
    return {
        "n": n,
        "dimensions": dimensions,
        "objective": ours.objective,
        "auto's lead %": 100 * (ours.objective / theirs.objective - 1),
        "auto s": ours.seconds,
        "max-div s": theirs.seconds,
        "auto's gap %": 100 * ours.gap,
    }


def beside_max_div() -> Iterator[dict]:
    against_max_div(1000, 2, 0.2)  # Compiles both.
    for n, dimensions in [(1000, 2), (1000, 10), (5000, 10), (5000, 100), (20_000, 10)]:
        yield against_max_div(n, dimensions, PEER_LIMIT)


def section() -> list[str]:
    return [
        "## The sum under quotas",
        f"`auto` chooses {M} Euclidean points, exactly {M // GROUPS} from each of "
        f"{GROUPS} groups. The groups are slabs along the first coordinate, with sizes in the ratios "
        f"1 to {GROUPS}, so the quotas bind. Each row is one run.",
        f"First, a million points in 10 dimensions, with a limit of {LIMIT} s. The memory is "
        "the whole process's peak, with the data.",
        table(saved("quotas-million", map(million_points, ("normal", "uniform")))),
        f"Next, normal points beside max-div, with a limit of {PEER_LIMIT} s for both. "
        "max-div's set-up can take it past the limit; `auto` stops early on a proof.",
        table(saved("quotas-max-div", beside_max_div())),
    ]
