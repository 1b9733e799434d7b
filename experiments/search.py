"""Time to the best known values: this version beside an earlier one, taking turns run by run.

    git worktree add ../mdpkit-0.1.0 97d2d5b
    python -m experiments.search ../mdpkit-0.1.0 --sets MDG-a

It resumes from results/search.csv. With `--output DIR` it measures afresh, and writes there.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from experiments.common import RESULTS, ROOT, table, write_page
from experiments.saved_runs import SavedRuns
from mdpkit.mdplib import names
from mdpkit.mdplib.entries import entries

FIRST_SEED = 100  # Seeds from here on were not used while tuning.
UNCONFIRMED = [e.name for e in entries() if e.values.get(str(e.m), "__")[1] == "unconfirmed"]
# For each set: its instances, the number of seeds, and the time limit.
SETS = {
    "MDG-a": (names("MDG-a")[20:], 10, 20.0),
    "MDG-b": (names("MDG-b")[20:], 3, 30.0),
    "MDG-c": ([name for name in names("MDG-c") if name not in UNCONFIRMED], 1, 60.0),
}
# It runs under both versions, so it keeps to the interface of the earlier one.
WORKER = """
import functools, json, sys, mdpkit
load = functools.cache(mdpkit.load)
for line in sys.stdin:
    name, options = json.loads(line)
    result = mdpkit.solve(load(name), threads=1, target="best-known", **options)
    print(json.dumps([result.objective, result.seconds, result.stop_reason]), flush=True)
"""


class Version:
    """A process that solves with the mdpkit of one checkout."""

    def __init__(self, checkout: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", WORKER],
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": str(checkout)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def solve(self, name: str, **options: float) -> dict:
        print(json.dumps([name, options]), file=self._process.stdin, flush=True)
        objective, seconds, reason = json.loads(self._process.stdout.readline())
        return {"objective": objective, "seconds": seconds, "reached": reason == "target"}

    def close(self) -> None:
        self._process.communicate()


def measure(options: argparse.Namespace, runs: SavedRuns) -> None:
    deadline = time.monotonic() + options.stop_after
    versions = {"earlier": Version(options.earlier.resolve()), "this": Version(ROOT)}
    for label in options.sets:
        instances, seeds, limit = SETS[label]
        limit = options.limit or limit
        for version in versions.values():  # Loads the kernels.
            version.solve(instances[0], seed=0, time_limit=0.3)
        for seed in range(FIRST_SEED, FIRST_SEED + (options.seeds or seeds)):
            for name in instances:
                if runs.has(name, seed) or time.monotonic() > deadline:
                    continue
                case = {"set": label, "instance": name, "seed": seed, "limit": limit}
                runs.add(
                    *(
                        case | {"version": key} | version.solve(name, seed=seed, time_limit=limit)
                        for key, version in versions.items()
                    )
                )
    for version in versions.values():
        version.close()


def by_set(runs: pd.DataFrame) -> pd.DataFrame:
    rows = runs.groupby(["set", "version"]).agg(
        **{
            "limit s": ("limit", "max"),
            "instances": ("instance", "nunique"),
            "runs": ("seconds", "size"),
            "reached": ("reached", "sum"),
            "mean s": ("seconds", "mean"),
            "its standard error": ("seconds", "sem"),
            "median s": ("seconds", "median"),
            "worst s": ("seconds", "max"),
        }
    )
    rows["share of the earlier mean"] = rows["mean s"] / rows["mean s"].xs("earlier", level=1)
    return rows.reset_index()


def by_instance(runs: pd.DataFrame) -> pd.DataFrame:
    means = runs.pivot_table("seconds", "instance", "version", sort=False)
    return means.add_suffix(", mean s").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--sets", nargs="*", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--limit", type=float, help="seconds for each run")
    parser.add_argument("--stop-after", type=float, default=float("inf"), help="seconds in all")
    parser.add_argument("--output", type=Path, default=RESULTS)
    options = parser.parse_args()
    runs = SavedRuns(options.output / "search.csv", ["instance", "seed"])
    measure(options, runs)
    write_page(
        options.output / "search.md",
        "Time to the best known values",
        "search",
        "`auto` on one thread, beside version 0.1.0 (commit 97d2d5b). The two took turns, run by "
        "run. A time includes set-up, but not compiling or generating the instance. A miss counts "
        "as its limit. MDG-a and MDG-b are instances 21-40, and MDG-c is the twelve with "
        "confirmed values. [Every run](search.csv).",
        table(by_set(runs.frame())),
        "## Each instance",
        table(by_instance(runs.frame())),
    )


if __name__ == "__main__":
    main()
