"""Groups on MDGPLIB: against TPSDP, and the proofs.

It needs `tpsdp` in $MDPKIT_PEERS. That is TPSDP.cpp of resource/TPSDP_Code.zip in
github.com/toyamaailab/toyamaailab.github.io, compiled by `g++ -Ofast -march=native -funroll-loops`.
Give it a `main` that takes a file, the seconds and a seed, makes one run with a population of 15,
and prints each item's group.
"""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import mdpkit
from experiments.catalogues.groups import mdgplib, published
from experiments.common import PEERS, table
from experiments.saved_runs import saved
from mdpkit import Grouping

RACED = [
    f"{family}_n{n}_{kind}_01"
    for n in (120, 240)
    for family in ("Geo", "RanInt", "RanReal")
    for kind in ("ss", "ds")
]
RACED += ["RanInt_n480_ss_01"]
SMALL_SEEDS = 5  # At n = 120, one run's luck is larger than the difference between the methods.


def timed(grouping: Grouping, seconds: float | None, seed: int = 0, **limits: float) -> dict:
    found = mdpkit.solve(grouping, time_limit=seconds, seed=seed, **limits)
    return {"value": found.objective, "seconds": found.seconds, "proved": found.status == "optimal"}


def instance(name: str, folder: Path) -> Grouping:
    return (
        mdpkit.load(name)
        if name.startswith("MDG")
        else mdpkit.read(next(folder.rglob(f"{name}.txt")))
    )


def against_published() -> Iterator[dict]:
    """From n = 480 on, two instances of each kind. A tenth is run only where a fiftieth has not beaten the best."""
    with mdgplib() as folder:
        for name, row in published().items():
            is_wanted = re.search(r"_n(120|240)_|s_0[12]$|^MDG-a_2[12]_|^MDG-c_[12]_", name)
            if not is_wanted:
                continue
            grouping = instance(name, folder)
            for share in ["a tenth"] if grouping.n < 480 else ["a fiftieth", "a tenth"]:
                limit = float(row["seconds_per_run"]) / (10 if share == "a tenth" else 50)
                seeds = range(SMALL_SEEDS if grouping.n == 120 else 1)
                runs = [{"seed": seed} | timed(grouping, limit, seed) for seed in seeds]
                yield from ({"case": name, "method": share} | run for run in runs)
                if max(run["value"] for run in runs) > float(row["best"]) + 1e-3:
                    break


def race() -> Iterator[dict]:
    """Each for a tenth of TPSDP's published seconds, and TPSDP for all of them too."""
    rows = published()
    with mdgplib() as folder:
        for name in RACED:
            grouping, seconds = instance(name, folder), float(rows[name]["seconds_per_run"])
            yield {"case": name, "method": "auto, a tenth"} | timed(grouping, seconds / 10, seed=1)
            for method, limit in (("TPSDP, a tenth", seconds / 10), ("TPSDP, all", seconds)):
                command = [PEERS / "tpsdp", next(folder.rglob(f"{name}.txt")), str(limit), "1"]
                groups = list(map(int, subprocess.check_output(command).split()))
                assert grouping.is_feasible(groups)
                yield {
                    "case": name,
                    "method": method,
                    "value": grouping.objective(groups),
                    "seconds": limit,
                }


def proofs() -> Iterator[dict]:
    with mdgplib() as folder:
        for path in sorted([*folder.rglob("*_n01[02]_*.txt"), *folder.rglob("*_n030_ss_*.txt")]):
            yield {"case": path.stem, "method": "auto"} | timed(mdpkit.read(path), None)


def published_section(runs: pd.DataFrame) -> list[str]:
    rows = pd.DataFrame(published()).T[["n", "mean", "best"]].astype(float)
    runs = runs.groupby(["case", "method"], as_index=False)[["value", "seconds"]].mean()
    runs = runs.join(rows, on="case")
    runs["family"] = runs["case"].str.partition("_")[0]
    runs["beaten"] = runs.groupby("case")["value"].transform("max") > runs["best"] + 1e-3
    first = runs.sort_values("method").drop_duplicates("case")
    first = first.assign(
        above_mean=100 * (first["value"] / first["mean"] - 1),
        above_best=100 * (first["value"] / first["best"] - 1),
    )
    columns = {
        "instances": ("case", "size"),
        "seconds": ("seconds", "mean"),
        "above its mean %": ("above_mean", "mean"),
        "the least of those %": ("above_mean", "min"),
        "above its best %": ("above_best", "mean"),
        "best beaten within a tenth": ("beaten", "sum"),
    }
    summary = (
        first.astype({"n": int}).groupby(["n", "family", "method"]).agg(**columns).reset_index()
    )
    large = first[first["n"] >= 480]
    return [
        "## Against TPSDP's published values",
        "`auto` has a share of the seconds in which Yang and others (2022) made each of 20 runs, on "
        f"another machine. Our value is the mean of {SMALL_SEEDS} seeds at n = 120, and else that of one. "
        "From n = 480 on, the instances are the first two of each kind. Where a fiftieth "
        "has not beaten the best of those 20, a tenth is run too. TPSDP's values are one paper's, and not "
        "the best known.",
        f"On the {len(large)} instances with n of 480 or more, its best of 20 is beaten on "
        f"{large['beaten'].sum()} within a tenth, and on {(large['above_best'] > 0).sum()} within a fiftieth.",
        table(summary.rename(columns={"method": "time"})),
    ]


def race_section(runs: pd.DataFrame) -> list[str]:
    values = runs.pivot(index="case", columns="method", values="value").loc[RACED]
    ours = values.pop("auto, a tenth")
    leads = (100 * (1 / values.div(ours, axis=0) - 1)).add_prefix("% above ")
    return [
        "## Against TPSDP's program",
        "Here, in turns, with one seed. `auto` has a tenth of the published seconds. TPSDP has that tenth, "
        "and then all of them, as processor time after reading.",
        table(leads.assign(auto=ours.map("{:,.3f}".format)).reset_index()),
    ]


def proofs_section(runs: pd.DataFrame) -> list[str]:
    runs = runs.assign(
        n=runs["case"].str.extract(r"_n(\d+)")[0].astype(int), proved=runs["proved"].astype(int)
    )
    columns = {"cases": ("case", "size"), "proved": ("proved", "sum")}
    columns |= {"mean s": ("seconds", "mean"), "longest s": ("seconds", "max")}
    return [
        "## Proofs",
        "MDGPLIB by `auto`, with no limit given. At n = 30 these are the cases with equal sizes: the others "
        "have too many possible groups.",
        table(runs.groupby("n").agg(**columns).reset_index()),
    ]


def section() -> list[str]:
    return [
        "Each run has one core. The search was tuned on generated instances.",
        *published_section(saved("groups-published", against_published())),
        *race_section(saved("groups-race", race())),
        *proofs_section(saved("groups-proofs", proofs())),
    ]
