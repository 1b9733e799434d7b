"""The race to the best known values of MDG-a 21-40, against other programs, one at a time.

It needs `obma-published` and `obma-by-rows` in $MDPKIT_PEERS.
These are two builds of the authors' C++ OBMA: src/OBMA_MDP.cpp of github.com/sandyspiers/
cutting_plane_max_sum_diversity, compiled by `g++ -Ofast -march=native -funroll-loops`.

- The first has the search as it stands, which reads the matrix by columns to update its gains.
- The second has the two indices of the matrix exchanged in that update. The matrix is symmetric, so
  it makes the same moves.

In both, seed the generator from $OBMA_SEED. Change the tabu loop to read the clock every 256 moves,
since reading it at each slows it, and to print the "finish" line with its best value and exit at
the limit, or once it reaches $OBMA_TARGET.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import FIRST_SEED, PEERS, RESULTS, table
from experiments.peers import DWaveAnnealer, MaxDiv
from experiments.saved_runs import saved
from mdpkit.mdplib import names, reference
from mdpkit.plots import style
from mdpkit.plots.profiles import plot_time_to_target

BUILDS = ("cpp-obma-published", "cpp-obma-by-rows")
SEEDS = {"auto": 10, "obma": 3, "cpp-obma-by-rows": 3}  # The slow ones get one.
SOLVERS = {"auto": "auto", "obma": "obma", "dwave-samplers": DWaveAnnealer(), "max-div": MaxDiv()}
LIMITS = dict.fromkeys([*SOLVERS, *BUILDS], 40) | {"dwave-samplers": 5, "max-div": 5}


def run_cpp(
    program: Path, problem: mdpkit.Problem, folder: Path, seed: int, target: float, limit: int
) -> tuple[float, float]:
    """Its best value, and its own CPU seconds to that, after reading. Its runs share `folder`."""
    path = folder / "data" / "set" / "instance"
    if not path.exists():
        path.parent.mkdir(parents=True)
        mdpkit.write(problem, path)
    percent = 100 * problem.m // problem.n
    output = subprocess.run(
        [program.resolve(), "set", "instance", "out", str(percent), str(limit)],
        cwd=folder,
        env=os.environ | {"OBMA_SEED": str(seed), "OBMA_TARGET": str(target)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    found = re.search(rf"m = {problem.m},.*best_cost = ([\d.]+),best_time = ([\d.]+)", output, re.S)
    if found is None:
        raise RuntimeError(f"unexpected output from {program}: {output}")
    return float(found[1]), float(found[2])


def timed_run(solver: str, problem: mdpkit.Problem, folder: Path, seed: int) -> dict:
    target, limit = reference(problem).value, LIMITS[solver]
    if solver in BUILDS:
        program = PEERS / solver.removeprefix("cpp-")
        value, elapsed = run_cpp(program, problem, folder, seed, target, limit)
    else:
        result = mdpkit.solve(problem, SOLVERS[solver], limit, target=target, seed=seed)
        value, elapsed = result.objective, result.seconds
    elapsed = elapsed if value >= target else limit
    return {"limit": limit, "shortfall": target - value, "seconds": elapsed}


def race() -> Iterator[dict]:
    """The solvers take turns on each instance, since the machine's speed drifts."""
    for solver in SOLVERS.values():  # Compiles and imports.
        mdpkit.solve(mdpkit.load("MDG-a_21"), solver, time_limit=0.3)
    for name in names("MDG-a")[20:]:
        problem = mdpkit.load(name)
        with tempfile.TemporaryDirectory() as folder:
            for solver in LIMITS:
                for seed in range(FIRST_SEED, FIRST_SEED + SEEDS.get(solver, 1)):
                    case = {"solver": solver, "instance": name, "seed": seed}
                    yield case | timed_run(solver, problem, Path(folder), seed)


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    rows = runs.groupby("solver", sort=False).agg(
        **{
            "limit s": ("limit", "max"),
            "instances": ("instance", "nunique"),
            "runs": ("seconds", "size"),
            "reached": ("shortfall", lambda shortfalls: (shortfalls <= 0).sum()),
            "mean shortfall": ("shortfall", "mean"),
            "mean s": ("seconds", "mean"),
            "its standard error": ("seconds", "sem"),
        }
    )
    rows["s for each success"] = rows["mean s"] * rows["runs"] / rows["reached"].replace(0, np.nan)
    return rows.sort_values(["s for each success", "mean shortfall"])


def verdict(rows: pd.DataFrame) -> list[str]:
    """`auto` against both builds, the faster first. It needs all three on the same instances."""
    rivals = rows.reindex(["auto", *BUILDS])
    seconds = rivals["s for each success"]
    if seconds.isna().any() or rivals["instances"].nunique() > 1:
        return []
    ratios = (seconds[list(BUILDS)] / seconds["auto"]).sort_values()
    faster, slower = (f"{ratio:.1f} times as fast as `{build}`" for build, ratio in ratios.items())
    return [
        f"By the seconds for each success, `auto` is {faster}, the faster build of the authors' "
        f"C++ OBMA. It is {slower}."
    ]


def plot(runs: pd.DataFrame, path: Path) -> None:
    figure, (ax,) = style.panels(size=(6.5, 4.5))
    times = runs["seconds"].where(runs["shortfall"] <= 0, np.inf)
    labels = runs["solver"] + runs["limit"].map(", up to {:g} s".format)
    plot_time_to_target({label: part.to_numpy() for label, part in times.groupby(labels)}, ax)
    ax.set_title("MDG-a 21-40: time to the best known value")
    style.save(figure, path)


def section() -> list[str]:
    runs = saved("race", race())
    plot(runs, RESULTS / "race.png")
    rows = summary(runs)
    return [
        "## MDG-a 21-40, against other programs",
        *verdict(rows),
        table(rows.reset_index()),
        "One solver at a time, on one thread, to the best known value. Nothing else was running, and they took "
        "turns on each instance. A miss counts as its limit, "
        "so a mean with misses is a lower bound. The seconds for each success are all the time "
        "spent over the successes: an estimate of the mean without a limit, which is rough where "
        "successes are few.",
        "`obma` is our implementation of the published algorithm. `cpp-obma-published` is its "
        "authors' program, which reads its matrix by columns to update its gains. "
        "`cpp-obma-by-rows` has the two indices exchanged there, and makes the same moves. "
        "[race.py](../maxsum/race.py) says how both are built, and [peers.py](../peers.py) gives the "
        "settings of the two packages.",
        "![Time to target](race.png)",
    ]
