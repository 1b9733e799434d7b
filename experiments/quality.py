"""`auto` on data unlike the benchmarks: beside greedy at greedy's own time, and beside `obma`."""

import argparse
import warnings

import numpy as np

import mdpkit
from experiments.common import RESULTS, fastest, table, write_page
from experiments.data_kinds import kinds
from mdpkit import Problem
from tests.ugly_data import KINDS, POINT_KINDS, ugly_matrix, ugly_points

GREEDY = "greedy:swaps=true"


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


def beside_greedy(problem: Problem) -> list[float]:
    mdpkit.solve(problem, time_limit=0.1)  # Loads the kernels.
    greedy = min((mdpkit.solve(problem, GREEDY) for _ in range(2)), key=lambda r: r.seconds)
    runs = [mdpkit.solve(problem, time_limit=greedy.seconds, seed=seed) for seed in range(3)]
    worst = min(run.objective for run in runs)
    longest = max(run.seconds for run in runs)
    return [1000 * greedy.seconds, 1000 * longest, lead(worst, greedy.objective)]


def beside_obma(problem: Problem, limit: float) -> list[float]:
    ours, theirs = (
        mdpkit.solve(problem, solver, time_limit=limit, seed=0).objective
        for solver in ("auto", "obma")
    )
    return [theirs, lead(ours, theirs)]


def small_greedy_call() -> str:
    points = np.random.default_rng(0).normal(size=(200, 10))
    (seconds,) = fastest([lambda: mdpkit.solve(Problem.from_points(points, 10), "greedy")], 50)
    return (
        f"Building the problem and choosing 10 of 200 points in 10 dimensions with `greedy` takes "
        f"{1000 * seconds:.2f} ms, at the best of 50 calls."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=3, help="seconds beside obma")
    limit = parser.parse_args().limit
    warnings.simplefilter("ignore", mdpkit.DataWarning)
    write_page(
        RESULTS / "quality.md",
        "Quality on other data",
        "quality",
        f"## Ugly data, at greedy's time\n\n`auto` gets the time that `{GREEDY}` took as its limit, "
        "with m = 100. The lead is the worst of three seeds, and the time the longest. "
        "[ugly_data.py](../../tests/ugly_data.py) makes the data.",
        table(
            [[name, *beside_greedy(problem)] for name, problem in ugly_problems().items()],
            ["data", "greedy ms", "auto ms", "auto's lead %"],
        ),
        f"## Other kinds of data, beside obma\n\nOne run of {limit:g} s each, with n = 2,000 and "
        "m = 200 unless named. [data_kinds.py](../data_kinds.py) makes the data.",
        table(
            [[name, *beside_obma(problem, limit)] for name, problem in kinds().items()],
            ["data", "obma's objective", "auto's lead %"],
        ),
        "## A small call",
        small_greedy_call(),
    )


if __name__ == "__main__":
    main()
