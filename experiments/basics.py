"""The cost of a tabu move, of reading a file and of starting up; and OBMA and HiGHS on MDPLIB."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numba
import numpy as np

import mdpkit
from experiments.common import RESULTS, ROOT, fastest, in_fresh_process, seconds, table, write_page
from mdpkit.mdplib import names, reference
from mdpkit.model.budget import reaches

MOVES = 500_000
START_NUMBA = "from numba.core.registry import cpu_target; cpu_target.target_context.refresh()"


@numba.njit
def only_the_update(matrix, gains, rows):
    for move in range(len(rows)):
        entering, leaving = matrix[rows[move, 0]], matrix[rows[move, 1]]
        for i in range(len(gains)):
            gains[i] += entering[i] - leaving[i]


def inner_loops(folder: Path) -> list[tuple]:
    problem, path = mdpkit.load("MDG-a_21"), folder / "MDG-a_21.txt"
    matrix, gains = problem.distances.astype(np.int8), np.zeros(problem.n, np.int16)
    rows = np.random.default_rng(0).integers(problem.n, size=(MOVES, 2))
    move, floor = fastest(
        [
            lambda: mdpkit.solve(problem, "tabu", max_iterations=MOVES),
            lambda: only_the_update(matrix, gains, rows),
        ]
    )
    mdpkit.write(problem, path)
    ours, numpys = fastest([lambda: mdpkit.read(path), lambda: np.loadtxt(path, skiprows=1)])
    return [
        (
            "A tabu move, µs",
            1e6 * move / MOVES,
            "only the update of the gains",
            1e6 * floor / MOVES,
            move / floor,
        ),
        ("Reading 2 million lines, s", ours, "numpy.loadtxt", numpys, ours / numpys),
    ]


def whole_processes(folder: Path) -> list[tuple]:
    def run(*arguments: str, **variables: str) -> None:
        command = [sys.executable, "-m", "mdpkit", *arguments]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)

    small = ("solve", str(ROOT / "instances" / "gkd-like_n50_m10.txt"))
    demo = ("solve", "MDG-a_21", "--solver", "obma", "--target", "best-known")
    default = ("solve", "MDG-a_21", "--time-limit", "3")
    floor = partial(subprocess.run, [sys.executable, "-c", START_NUMBA], check=True)
    cached = fastest([lambda: run("--help"), lambda: run(*small), floor, lambda: run(*demo)])
    cold = [
        seconds(lambda a=a: run(*a, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)))
        for a in (small, demo, default)
    ]
    peak = in_fresh_process("import mdpkit; mdpkit.solve(mdpkit.load('MDG-a_21'), time_limit=10)")[
        1
    ]
    return [
        ("mdpkit --help, s", cached[0]),
        ("A small solve, s", cached[1]),
        ("Starting numba alone, s", cached[2]),
        ("The demo, s", cached[3]),
        ("A small solve on first use, with compilation, s", cold[0]),
        ("The demo on first use, s", cold[1]),
        ("A 3 s auto solve of MDG-a_21 on first use, s", cold[2]),
        ("Peak memory of auto on MDG-a_21, MB", 1000 * peak),
    ]


def on_instances(label: str, instances: list[str], solver: str, limit: float) -> tuple:
    """Heuristics stop at the reference value, and the models must prove it."""
    times = []
    for problem in map(mdpkit.load, instances):
        value, exact = reference(problem).value, solver.startswith("milp")
        result = mdpkit.solve(problem, solver, limit, target=None if exact else value)
        if reaches(result.objective, value) and (result.status == "optimal" or not exact):
            times.append(result.seconds)
    return solver, label, limit, len(instances), len(times), np.mean(times), max(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        loops, processes = inner_loops(Path(folder)), whole_processes(Path(folder))
    solved = [
        on_instances(name, names(name)[:20], "obma", 2)
        for name in ("SOM-b", "GKD-c", "MDG-a", "MDG-b")
    ]
    solved.append(on_instances("GKD-a", names("GKD-a"), "milp-glover", 120))
    solved.append(on_instances("SOM-a, n = 25", names("SOM-a")[:10], "milp-glover", 120))
    write_page(
        RESULTS / "basics.md",
        "Moves, files and start-up",
        "basics",
        "## Inner loops\n\nOn MDG-a_21: the least of five rounds, taken in turns.",
        table(loops, ["", "mdpkit", "against", "that", "ratio"]),
        "## Whole processes\n\nWith cached code, the least of five rounds, taken in turns.",
        table(processes, ["", "measured"]),
        "## Reference values\n\nOBMA reaches them on each set's first 20 instances; HiGHS proves them.",
        table(solved, ["solver", "set", "limit s", "instances", "done", "mean s", "worst s"]),
    )


if __name__ == "__main__":
    main()
