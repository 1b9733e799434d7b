"""`auto` on data unlike the benchmarks: beside the constructions at their own time, and beside `obma`."""

import warnings
from collections.abc import Iterator

import numpy as np

import mdpkit
from experiments.common import table
from experiments.data.kinds import kinds
from experiments.saved_runs import saved
from experiments.timing import fastest
from mdpkit import Problem
from tests.ugly_data import KINDS, POINT_KINDS, ugly_matrix, ugly_points

GREEDY = "greedy:swaps=true"
OBMA_LIMIT = 3  # Seconds.


def ugly_problems() -> dict[str, Problem]:
    rng = np.random.default_rng(0)
    problems = {
        f"{kind}, matrix of 1,000": Problem.from_distances(ugly_matrix(kind, 1000, rng), 100)
        for kind in KINDS
    }
    for kind in POINT_KINDS:
        points = ugly_points(kind, 20_000, rng, dimensions=8)
        problems[f"{kind}, 20,000 points"] = Problem.from_points(points, 100)
    return problems


def lead(ours: float, theirs: float) -> float:
    return round(100 * (ours - theirs) / abs(theirs), 6)


def beside_greedy() -> Iterator[dict]:
    for name, problem in ugly_problems().items():
        mdpkit.solve(problem, time_limit=0.1)  # Loads the kernels.
        greedy = min((mdpkit.solve(problem, GREEDY) for _ in range(2)), key=lambda r: r.seconds)
        runs = [mdpkit.solve(problem, time_limit=greedy.seconds, seed=seed) for seed in range(3)]
        yield {
            "data": name,
            "greedy ms": 1000 * greedy.seconds,
            "auto ms": 1000 * max(run.seconds for run in runs),
            "auto's lead %": lead(min(run.objective for run in runs), greedy.objective),
        }


def beside_obma() -> Iterator[dict]:
    for name, problem in kinds().items():
        ours, theirs = (
            mdpkit.solve(problem, solver, OBMA_LIMIT).objective for solver in ("auto", "obma")
        )
        yield {"data": name, "obma's objective": theirs, "auto's lead %": lead(ours, theirs)}


def small_greedy_call() -> Iterator[dict]:
    points = np.random.default_rng(0).normal(size=(200, 10))
    (least,) = fastest([lambda: mdpkit.solve(Problem.from_points(points, 10), "greedy")], 50)
    yield {"ms": 1000 * least}


def section() -> list[str]:
    with warnings.catch_warnings(action="ignore", category=mdpkit.DataWarning):
        ugly = saved("quality-ugly", beside_greedy())
        others = saved("quality-kinds", beside_obma())
    return [
        "`auto` maximises the sum, on one core.",
        "## Outliers, ties and clusters, at greedy's time",
        f"`auto` gets the time that `{GREEDY}` took as its limit, "
        "with m = 100. The lead is the worst of three seeds, and the time the longest. "
        "[ugly_data.py](../../tests/ugly_data.py) makes the data.",
        table(ugly),
        "## Other kinds of data, beside obma",
        f"One run of {OBMA_LIMIT} s each, with n = 2,000 and m = 200 unless named. "
        "[kinds.py](../data/kinds.py) makes the data.",
        table(others),
        "## A small call",
        "Building the problem and choosing 10 of 200 points in 10 dimensions with `greedy` takes "
        f"{saved('small-call', small_greedy_call())['ms'].item():.2f} ms, at the best of 50 calls.",
    ]
