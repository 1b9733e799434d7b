"""The whole wait, from the command to the answer, beside version 0.2.0.

    git worktree add ../mdpkit-0.2.0 91c0845
    python -m experiments.startup ../mdpkit-0.2.0 [first] [warm] [stop]

Each part replaces its own runs in results/startup.csv.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import mdpkit
from experiments.common import RESULTS, ROOT, seconds, table, write_page
from experiments.saved_runs import SavedRuns
from experiments.search import FIRST_SEED
from experiments.versions import Version
from mdpkit.mdplib import names, reference

EMBEDDINGS = """import numpy as np, mdpkit
embeddings = np.random.default_rng(0).normal(size=(10_000, 64)).astype(np.float32)
mdpkit.solve(mdpkit.Problem.from_points(embeddings, 50, "cosine", objective="max-min"), time_limit=1)"""
WINE = """from sklearn.datasets import load_wine
from mdpkit.selection import MaxDivSelec
MaxDivSelec(random_state=0).fit(*load_wine(return_X_y=True))"""
INSTANCES = " ".join(f"instances/{path.name}" for path in sorted(ROOT.glob("instances/*.txt")))
FIRST_USES = {
    "the demo": "solve MDG-a_21 --target best-known --time-limit 120",
    "README: a table with rules": "solve instances/stations.csv -m 12 --id name --columns lat,lon "
    "--metric haversine --objective max-min --min-per region=2 --max-total cost=400 "
    "--output {scratch}/chosen.csv --plot {scratch}/chosen.png",
    "README: embeddings": EMBEDDINGS,
    "README: a comparison": f"compare {INSTANCES} --solver bnb=bnb:warm_start=false "
    "--solver glover=milp-glover:warm_start=false --solver obma --solver greedy --time-limit 0.5 "
    "--out {scratch}/campaign",
    "MaxDivSelec on Wine": WINE,
}
WARM_USES = {
    "a file of MDG-a_21, to its target": "solve {file} --target best-known --seed {seed}",
    "a matrix of 50 items": "solve instances/gkd-like_n50_m10.txt",
    "a table of 60 sites": "solve instances/sites.csv -m 8 --id name --columns x,y",
}
FIRST_ROUNDS, WARM_ROUNDS = 3, 15
EARLIER_EVERY = 8  # Without a proof, 0.2.0 always takes its ten seconds.


def wall_time(job: str, checkout: Path, kernels: str, **fields: object) -> float:
    """Of a whole process, which runs a program or a command of the mdpkit in `checkout`."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": kernels}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as scratch:
        command = ["-m", "mdpkit", *shlex.split(job.format(scratch=scratch, **fields))]
        command = [sys.executable, *(["-c", job] if "import " in job else command)]
        options = {"cwd": checkout, "env": environment, "check": True, "capture_output": True}
        return seconds(partial(subprocess.run, command, **options))


def first_uses(checkouts: dict[str, Path]) -> Iterator[dict]:
    for name, job in FIRST_USES.items():
        for run in range(FIRST_ROUNDS):
            row = {"job": name, "run": run}
            for version, checkout in checkouts.items():
                with tempfile.TemporaryDirectory() as kernels:
                    row[version] = wall_time(job, checkout, kernels)
                    if version == "this":
                        row["again"] = wall_time(job, checkout, kernels)
            yield row
    with tempfile.TemporaryDirectory() as kernels:
        cold, again = (wall_time("compile", ROOT, kernels) for _ in range(2))
        yield {"job": "`mdpkit compile`", "run": 0, "this": cold, "again": again}


def warm_uses(checkouts: dict[str, Path]) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "MDG-a_21.txt")
        mdpkit.write(mdpkit.load("MDG-a_21"), file)
        for name, job in WARM_USES.items():
            for run in range(-1, WARM_ROUNDS):
                timed = partial(wall_time, job, kernels=folder, file=file, seed=FIRST_SEED + run)
                row = {version: timed(checkout) for version, checkout in checkouts.items()}
                if run >= 0:  # The first has compiled.
                    yield {"job": name, "run": run} | row


def default_stops(checkouts: dict[str, Path]) -> Iterator[dict]:
    with Version(checkouts["earlier"]) as earlier, Version(ROOT) as this:
        for family in ("MDG-a", "MDG-b"):
            for run, name in enumerate(names(family)):
                result = this.solve(name, seed=FIRST_SEED)
                known = reference(mdpkit.load(name))
                row = {"job": f"{family} 1-40", "run": run, "this": result["seconds"]}
                row |= {"reached": int(known.is_reached_by(result["objective"]))}
                if run % EARLIER_EVERY == 0:
                    before = earlier.solve(name, seed=FIRST_SEED)
                    row |= {"earlier": before["seconds"], "earlier gap": before["gap"]}
                    row |= {"gap": result["gap"]}
                yield row


PARTS = {"first": first_uses, "warm": warm_uses, "stop": default_stops}


def summary(runs: pd.DataFrame, part: str, average: str, **more: tuple[str, str]) -> str:
    columns = {"runs": ("this", "size"), "0.2.0, s": ("earlier", average)}
    columns |= {"now, s": ("this", average)} | more
    rows = runs[runs["part"] == part].groupby("job", sort=False).agg(**columns)
    rows.insert(3, "share", rows["now, s"] / rows["0.2.0, s"])
    return table(rows.round(2).reset_index())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of 0.2.0")
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    options = parser.parse_args()

    saved = SavedRuns(RESULTS / "startup.csv", ["part", "job", "run"])
    for part in options.parts:
        rows = PARTS[part]({"earlier": options.earlier.resolve(), "this": ROOT})
        saved.add(*({"part": part} | row for row in rows))
    runs = saved.frame()
    gaps = {"gap of 0.2.0": ("earlier gap", "mean"), "gap now": ("gap", "mean")}
    write_page(
        RESULTS / "startup.md",
        "The whole wait",
        "startup",
        "This version and 0.2.0 (commit 91c0845) took turns, with nothing else running. "
        "[Every run](startup.csv).",
        "## First use",
        "The median wall time of a whole process, with an empty cache. The last column is that of "
        "the same job once more, which no faster compiler could shorten.",
        summary(runs, "first", "median", **{"once compiled, s": ("again", "median")}),
        "## Once compiled",
        "The mean wall time of a whole `mdpkit solve`. On MDG-a_21, each run has another seed.",
        summary(runs, "warm", "mean"),
        "## With no limit given",
        "The mean seconds of `solve`, with one seed, and how many runs reached the best known value. "
        f"Version 0.2.0 goes on to its limit, so it ran only on every {EARLIER_EVERY}th instance. "
        "The gaps are the means on those: stopping early leaves a weaker bound.",
        summary(runs, "stop", "mean", reached=("reached", "sum"), **gaps),
    )


if __name__ == "__main__":
    main()
