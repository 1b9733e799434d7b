"""`auto` on all of MDPLIB, against its peers, on two threads, and on other kinds of data.

It takes about half an hour, resumes if it is stopped, and writes `docs/results.md`.
"""

import sys

import numpy as np
import pandas as pd

from experiments.common import CAMPAIGNS, RESULTS, ROOT, table, write_page
from experiments.data_kinds import kinds
from experiments.peers import DWaveAnnealer, MaxDiv
from mdpkit.benchmark import compare
from mdpkit.benchmark.campaign.store import read_campaign
from mdpkit.benchmark.solvers.measures import summary
from mdpkit.benchmark.solvers.scoring import scored_runs
from mdpkit.io.solutions import write_solution
from mdpkit.mdplib import catalogue, names
from mdpkit.plots import style
from mdpkit.plots.profiles import plot_time_to_target

HARD_A = names("MDG-a")[20:]
SMALL = [name for set in ("SOM-a", "SOM-b", "GKD-a", "GKD-b", "GKD-c") for name in names(set)]
UNCONFIRMED = [
    e.name for e in catalogue.entries() if e.values.get(str(e.m), "__")[1] == "unconfirmed"
]
TO_TARGET = {"target": "best-known"}
# Long runs go two at a time, one to a core, to save time. That slows them a little.
STUDIES = {
    "mdg-a": (HARD_A, "auto", {"seeds": 10, "time_limit": 20} | TO_TARGET),
    "threads": (HARD_A, "auto", {"seeds": 10, "time_limit": 20, "threads": 2} | TO_TARGET),
    "mdg-b": (names("MDG-b")[20:], "auto", {"seeds": 3, "time_limit": 30, "jobs": 2} | TO_TARGET),
    "large": (
        [name for name in names("MDG-c") if name not in UNCONFIRMED] + names("p3000"),
        "auto",
        {"time_limit": 60, "jobs": 2} | TO_TARGET,
    ),
    "small": (
        SMALL + names("MDG-a")[:20] + names("MDG-b")[:20],
        "auto",
        {"time_limit": 1, "jobs": 2},
    ),
    "peers": (
        HARD_A,
        {"obma": "obma", "dwave-samplers": DWaveAnnealer(), "max-div": MaxDiv()},
        {"time_limit": 5, "timeout": 600, "jobs": 2} | TO_TARGET,
    ),
    "kinds": (None, ["auto", "obma"], {"seeds": 2, "time_limit": 3, "jobs": 2}),
    "longest": (names("p5000") + UNCONFIRMED, "auto", {"time_limit": 120, "jobs": 2} | TO_TARGET),
}


def study(name: str) -> pd.DataFrame:
    instances, solvers, options = STUDIES[name]
    compare(instances or kinds(), solvers, CAMPAIGNS / name, **options)
    return scored_runs(read_campaign(CAMPAIGNS / name)).assign(limit=options["time_limit"])


def by_set(runs: pd.DataFrame) -> pd.DataFrame:
    halves = np.where(runs["n"] > 500, " 21-40", " 1-20")
    label = runs["set"] + np.where(runs["set"].isin(["MDG-a", "MDG-b"]), halves, "")
    runs = runs.assign(set=label.where(~runs["instance"].isin(UNCONFIRMED), "MDG-c, unconfirmed"))
    sets = summary(runs, ["set", "limit"]).rename(columns={"limit": "limit s"})
    hits = runs[runs["success"]].groupby("set")["spent"]
    sets["mean s"], sets["worst s"] = sets["set"].map(hits.mean()), sets["set"].map(hits.max())
    return sets.drop(
        columns=["failed", "best gap %", "mean gap %", "bound gap %", "time to target s"]
    )


def against_peers(ours: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    outside = pd.read_csv(RESULTS / "authors_obma.csv")
    outside = outside.assign(solver="authors' C++ OBMA", limit=40, spent=outside["seconds"])
    outside["success"] = outside["shortfall"] == 0
    ours, peers = (
        runs.assign(shortfall=(runs["reference"] - runs["objective"])) for runs in (ours, peers)
    )
    groups = pd.concat([ours, peers, outside]).groupby("solver", sort=False)
    figure, (ax,) = style.panels(size=(6.5, 4.5))
    plot_time_to_target(
        {name: g["spent"].where(g["success"], np.inf).to_numpy() for name, g in groups}, ax
    )
    ax.set_title("MDG-a 21-40: time to the best known value")
    style.save(figure, ROOT / "docs" / "time-to-target.png")
    columns = {
        "limit s": ("limit", "first"),
        "runs": ("spent", "size"),
        "successes": ("success", "sum"),
    }
    rows = groups.agg(
        **columns, **{"mean shortfall": ("shortfall", "mean"), "mean s": ("spent", "mean")}
    )
    rows["times auto's"] = rows["mean s"] / rows.loc["auto", "mean s"]
    return rows.reset_index()


def other_kinds(runs: pd.DataFrame) -> pd.DataFrame:
    means = runs.pivot_table("objective", "instance", "solver", sort=False)
    lead = (means["auto"] - means["obma"]).round(6)
    verdict = np.select([lead > 0, lead < 0], ["better", "worse"], "equal")
    return pd.DataFrame(
        {"obma's objective": means["obma"], "auto's lead": lead, "auto is": verdict}
    ).reset_index(names="data")


def keep_records(runs: pd.DataFrame) -> None:
    for run in runs[runs["new best"]].sort_values("objective").to_dict("records"):
        fields = {"name": run["instance"]} | {
            key: run[key] for key in ("n", "m", "objective", "selected")
        }
        write_solution(fields, ROOT / "instances" / f"{run['instance']}.solution.json")


def main() -> None:
    runs = {name: study(name) for name in sys.argv[1:] or STUDIES}
    if sys.argv[1:]:
        return
    library = pd.concat([runs[name] for name in ("small", "mdg-a", "mdg-b", "large", "longest")])
    keep_records(library)
    longest = runs["longest"].assign(difference=lambda r: r["objective"] - r["reference"])
    longest = longest[
        ["instance", "reference", "objective", "difference", "shortfall", "time_to_best"]
    ]
    one, two = (runs[name]["spent"].mean() for name in ("mdg-a", "threads"))
    write_page(
        ROOT / "docs" / "results.md",
        "Results on MDPLIB",
        "mdplib",
        "`auto` with its default settings, on one thread, after compilation. Its settings were tuned on freshly "
        "generated instances. Runs on MDG-a 21-40 had the machine to themselves; the others ran two at a time.",
        "## Each set\n\nAn instance is matched when a run reaches its reference value. Times are to that value, over "
        "the successes. With n <= 500 a run uses its whole limit; larger ones stop at the reference value, so they "
        "improve on it only by leaping past. GKD-d and b2500 were not at hand.",
        table(by_set(library)),
        "## The longest runs\n\nThe eight unconfirmed MDG-c values date from 2010, and "
        "neither OBMA nor MAMDP reached them.",
        table(longest.rename(columns={"shortfall": "gap %", "time_to_best": "found at s"})),
        "## Against other solvers\n\n![Time to target](time-to-target.png)",
        "On MDG-a 21-40. A miss counts as its time limit, so a mean with misses is a lower bound. `obma` is our "
        "implementation of the published algorithm; [peers.py](../experiments/peers.py) gives the settings of the two "
        "packages. The authors' C++ was built with `-O3 -march=native`, changed to read its clock only every 256 moves "
        "and to stop at the target, and timed on the same machine, apart from this script: "
        "[its runs](../experiments/results/authors_obma.csv).",
        table(against_peers(runs["mdg-a"], runs["peers"])),
        f"## Two threads\n\nOver the same 200 runs, the mean time to target is {two:.3f} s on two threads: "
        f"{one / two:.2f} times as fast as one.",
        "## Other kinds of data\n\nMean objectives after 3 s over two seeds, with n = 2,000 and m = 200 unless named; "
        "see [data_kinds.py](../experiments/data_kinds.py).",
        table(other_kinds(runs["kinds"])),
    )


if __name__ == "__main__":
    main()
