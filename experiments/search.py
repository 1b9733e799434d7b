"""Time to the best known values: this version beside an earlier one, taking turns run by run.

    git worktree add ../mdpkit-0.2.0 91c0845
    python -m experiments.search ../mdpkit-0.2.0 --sets MDG-a

It resumes from results/search.csv. With `--output DIR` it measures afresh, and writes there.
"""

import argparse
import statistics
from itertools import product
from pathlib import Path

import pandas as pd

from experiments.common import RESULTS, ROOT, table, write_page
from experiments.saved_runs import SavedRuns
from experiments.versions import Version
from mdpkit.mdplib import load, names, reference
from mdpkit.mdplib.entries import entries

FIRST_SEED = 500  # Seeds from here on were not used while tuning.
UNCONFIRMED = [e.name for e in entries() if e.values.get(str(e.m), "__")[1] == "unconfirmed"]
# For each set: its instances, the number of seeds, and the time limit.
SETS = {
    "MDG-a": (names("MDG-a")[20:], 25, 20.0),
    "MDG-b": (names("MDG-b")[20:], 3, 30.0),
    "MDG-c": ([name for name in names("MDG-c") if name not in UNCONFIRMED], 1, 60.0),
}


def measure(options: argparse.Namespace, runs: SavedRuns, versions: dict[str, Version]) -> None:
    for label in options.sets:
        instances, seeds, limit = SETS[label]
        limit = options.limit or limit
        targets = {name: reference(load(name)).value for name in instances}
        for version in versions.values():  # Loads the kernels.
            version.solve(instances[0], time_limit=0.5)
        for name, seed in product(
            instances, range(FIRST_SEED, FIRST_SEED + (options.seeds or seeds))
        ):
            case = {"set": label, "instance": name, "seed": seed, "limit": limit}
            for key, version in versions.items():
                if not runs.has(instance=name, seed=seed, version=key):
                    result = version.solve(name, seed=seed, time_limit=limit, target=targets[name])
                    reached = result["stop_reason"] == "target"
                    runs.add(
                        case | {"version": key, "seconds": result["seconds"], "reached": reached}
                    )


def by_set(runs: pd.DataFrame) -> pd.DataFrame:
    rows = runs.groupby(["set", "version"]).agg(
        **{
            "limit s": ("limit", "max"),
            "instances": ("instance", "nunique"),
            "runs": ("seconds", "size"),
            "reached": ("reached", "sum"),
            "mean s": ("seconds", "mean"),
            "its standard error": ("seconds", "sem"),
            "geometric mean s": ("seconds", statistics.geometric_mean),
            "median s": ("seconds", "median"),
            "worst s": ("seconds", "max"),
        }
    )
    for average in ("mean", "geometric mean"):
        column = rows[f"{average} s"]
        rows[f"share of the earlier {average}"] = column / column.xs("earlier", level=1)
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
    parser.add_argument("--output", type=Path, default=RESULTS)
    options = parser.parse_args()
    runs = SavedRuns(options.output / "search.csv", ["instance", "seed", "version"])
    with Version(options.earlier) as earlier, Version(ROOT) as this:
        measure(options, runs, {"earlier": earlier, "this": this})
    write_page(
        options.output / "search.md",
        "Time to the best known values",
        "search",
        "`auto` on one thread, beside version 0.2.0 (commit 91c0845). The two took turns, run by "
        "run. A time includes set-up, but not compiling or generating the instance. A miss counts "
        "as its limit. MDG-a and MDG-b are instances 21-40, and MDG-c is the twelve with "
        "confirmed values. [Every run](search.csv).",
        table(by_set(runs.frame())),
        "## Each instance",
        table(by_instance(runs.frame())),
    )


if __name__ == "__main__":
    main()
