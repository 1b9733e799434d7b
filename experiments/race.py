"""The race to the best known values of MDG-a 21-40, against other programs, one at a time.

    python -m experiments.race --cpp PATH

PATH is the authors' C++ OBMA: src/OBMA_MDP.cpp of github.com/sandyspiers/
cutting_plane_max_sum_diversity, built with `g++ -O3 -march=native`. As it stands it reads the clock
at every move, which slows it. To be fair to it, change its tabu loop to read the clock every 256
moves, and to print its "finish" line and exit at the limit, or once it reaches $OBMA_TARGET.

It resumes from results/race.csv.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import RESULTS, ROOT, table, write_page
from experiments.peers import DWaveAnnealer, MaxDiv
from experiments.saved_runs import SavedRuns
from experiments.search import FIRST_SEED
from mdpkit.mdplib import names, reference
from mdpkit.plots import style
from mdpkit.plots.profiles import plot_time_to_target

CPP = "cpp-obma"
SEEDS = {"auto": 10, "obma": 2}  # The slow ones get one.
SOLVERS = {"auto": "auto", "obma": "obma", "dwave-samplers": DWaveAnnealer(), "max-div": MaxDiv()}


def run_cpp(program: Path, problem: mdpkit.Problem, target: float, limit: float) -> tuple:
    """Its best value, and its own CPU seconds to that, after reading. It seeds from the clock."""
    rows, columns = np.triu_indices(problem.n, 1)
    pairs = pd.DataFrame({"i": rows, "j": columns, "d": problem.distances[rows, columns]})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data", "set", "instance")
        path.parent.mkdir(parents=True)
        lines = pairs.astype(int).to_csv(sep=" ", header=False, index=False)
        path.write_text(f"{problem.n} {problem.m}\n{lines}", encoding="ascii")
        percent = 100 * problem.m // problem.n
        output = subprocess.run(
            [program.resolve(), "set", "instance", "out", str(percent), str(round(limit))],
            cwd=folder,
            env=os.environ | {"OBMA_TARGET": str(target)},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout
    found = re.search(rf"m = {problem.m},.*best_cost = ([\d.]+),best_time = ([\d.]+)", output, re.S)
    if found is None:
        raise RuntimeError(f"unexpected output from {program}: {output}")
    return float(found[1]), float(found[2])


def timed_run(solver: str, problem: mdpkit.Problem, seed: int, options: argparse.Namespace) -> dict:
    target = reference(problem).value
    if solver == CPP:
        value, seconds = run_cpp(options.cpp, problem, target, options.limit)
    else:
        result = mdpkit.solve(problem, SOLVERS[solver], options.limit, target=target, seed=seed)
        value, seconds = result.objective, result.seconds
    seconds = seconds if value >= target else options.limit
    return {"limit": options.limit, "shortfall": target - value, "seconds": seconds}


def measure(options: argparse.Namespace, runs: SavedRuns) -> None:
    """The solvers take turns on each instance, since the machine's speed drifts."""
    solvers = [solver for solver in options.solvers if solver != CPP or options.cpp]
    for solver in set(solvers) - {CPP}:  # Compiles and imports.
        mdpkit.solve(mdpkit.load("MDG-a_21"), SOLVERS[solver], time_limit=0.3)
    for name in names("MDG-a")[20:][: options.instances]:
        problem = mdpkit.load(name)
        for solver in solvers:
            for seed in range(FIRST_SEED, FIRST_SEED + (options.seeds or SEEDS.get(solver, 1))):
                case = {"solver": solver, "instance": name, "seed": seed}
                if not runs.has(**case):
                    runs.add(case | timed_run(solver, problem, seed, options))


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    rows = runs.groupby("solver", sort=False).agg(
        **{
            "limit s": ("limit", "max"),
            "instances": ("instance", "nunique"),
            "runs": ("seconds", "size"),
            "reached": ("shortfall", lambda shortfalls: (shortfalls <= 0).sum()),
            "mean shortfall": ("shortfall", "mean"),
            "mean s": ("seconds", "mean"),
        }
    )
    rows["s for each success"] = rows["mean s"] * rows["runs"] / rows["reached"].replace(0, np.nan)
    return rows.sort_values("mean shortfall", kind="stable").reset_index()


def plot(runs: pd.DataFrame) -> None:
    figure, (ax,) = style.panels(size=(6.5, 4.5))
    times = runs["seconds"].where(runs["shortfall"] <= 0, np.inf)
    labels = runs["solver"] + runs["limit"].map(", up to {:g} s".format)
    plot_time_to_target({label: part.to_numpy() for label, part in times.groupby(labels)}, ax)
    ax.set_title("MDG-a 21-40: time to the best known value")
    style.save(figure, ROOT / "docs" / "time-to-target.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpp", type=Path, help="the authors' OBMA, compiled")
    parser.add_argument("--solvers", nargs="*", choices=[*SOLVERS, CPP], default=[*SOLVERS, CPP])
    parser.add_argument("--limit", type=float, default=40, help="seconds for each run")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--instances", type=int, default=20)
    options = parser.parse_args()
    runs = SavedRuns(RESULTS / "race.csv", ["solver", "instance", "seed"])
    measure(options, runs)
    plot(runs.frame())
    write_page(
        RESULTS / "race.md",
        "The race on MDG-a 21-40",
        "race",
        "One solver at a time, on one thread, to the best known value. `auto` and both OBMAs took "
        "turns on each instance. A miss counts as its limit, "
        "so a mean with misses is a lower bound. The seconds for each success are all the time "
        "spent over the successes: an estimate of the mean without a limit, which is rough where "
        "successes are few. `obma` is our implementation of the published algorithm, and "
        "`cpp-obma` its authors' program, built and changed as [race.py](../race.py) describes. "
        "[peers.py](../peers.py) gives the settings of the two packages. [Every run](race.csv).",
        table(summary(runs.frame())),
        "![Time to target](../../docs/time-to-target.png)",
    )


if __name__ == "__main__":
    main()
