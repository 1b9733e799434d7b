"""`auto` on every set of MDPLIB, on the values that nobody has reached, and on two threads."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import pandas as pd

import mdpkit
from experiments.common import FIRST_SEED, RECORDS, table
from experiments.saved_runs import saved
from mdpkit.io.solutions import write_result
from mdpkit.mdplib import load, names, reference
from mdpkit.mdplib.entries import entries


class Study(NamedTuple):
    instances: list[str]
    seeds: int
    limit: float
    threads: tuple[int, ...] = (1,)


THEIR_BEST = "Le and Koch's best"
UNCONFIRMED = [e.name for e in entries() if e.values.get(str(e.m), "__")[1] == "unconfirmed"]
SETS = {
    **{name: Study(names(name), 1, 1) for name in ("SOM-a", "SOM-b", "GKD-a", "GKD-b", "GKD-c")},
    "MDG-a 1-20": Study(names("MDG-a")[:20], 1, 1),
    "MDG-b 1-20": Study(names("MDG-b")[:20], 1, 1),
    "MDG-b 21-40": Study(names("MDG-b")[20:], 3, 30),
    "MDG-c, confirmed": Study([name for name in names("MDG-c") if name not in UNCONFIRMED], 1, 60),
    "p3000": Study(names("p3000"), 1, 60),
}
LONGEST = {"p5000": Study(names("p5000"), 1, 120), "MDG-c": Study(UNCONFIRMED, 1, 30)}
THREADS = {"MDG-a 21-40": Study(names("MDG-a")[20:], 10, 20, threads=(1, 2))}


def runs_of(studies: dict[str, Study]) -> Iterator[dict]:
    for label, study in studies.items():
        mdpkit.solve(load(study.instances[-1]), time_limit=0.5)  # Loads the kernels.
        for name in study.instances:
            problem = load(name)
            known = reference(problem)
            target = known.value - known.tolerance
            seeds = range(FIRST_SEED, FIRST_SEED + study.seeds)
            for seed, threads in product(seeds, study.threads):
                result = mdpkit.solve(
                    problem, time_limit=study.limit, target=target, seed=seed, threads=threads
                )
                if known.is_beaten_by(result.objective):
                    write_result(problem, result, RECORDS / f"{name}.json")
                yield {
                    "set": label,
                    "instance": name,
                    "seed": seed,
                    "threads": threads,
                    "limit s": study.limit,
                    "reference": known.value,
                    "objective": result.objective,
                    "reached": known.is_reached_by(result.objective),
                    THEIR_BEST: known.source_best,
                    "found at s": round(result.time_to_best, 4),
                    "seconds": result.seconds,
                }


def summary(runs: pd.DataFrame, key: str) -> str:
    columns = {
        "limit s": ("limit s", "max"),
        "instances": ("instance", "nunique"),
        "runs": ("instance", "size"),
        "reached": ("reached", "sum"),
        "mean s": ("seconds", "mean"),
        "median s": ("seconds", "median"),
        "worst s": ("seconds", "max"),
    }
    return table(runs.groupby(key, sort=False).agg(**columns).reset_index())


def section() -> list[str]:
    longest = saved("mdplib-longest", runs_of(LONGEST))
    longest["difference"] = longest["objective"] - longest["reference"]
    shown = [
        "instance",
        "limit s",
        "reference",
        "objective",
        "difference",
        THEIR_BEST,
        "found at s",
    ]
    equal = (longest["objective"] == longest[THEIR_BEST]).sum()
    return [
        "## The other sets",
        "`auto` with its default settings, on one thread. A run stops at the best known value, and a "
        "miss counts as its limit. GKD-d and b2500 were not at hand.",
        summary(saved("mdplib-sets", runs_of(SETS)), "set"),
        "## The longest runs",
        "The eight MDG-c values here date from 2010, and neither OBMA nor MAMDP reached them. "
        "Le and Koch quote every reference here. Where their own runs, on 16 cores, fell short of "
        f"it, their best is given too. Ours equals it in {equal} of {longest[THEIR_BEST].count()} cases.",
        table(longest[shown]),
        "## Two threads",
        "MDG-a 21-40, with one and two threads in turns. A few long runs make most of a mean, so the "
        "ratio is noisy.",
        summary(saved("mdplib-threads", runs_of(THREADS)), "threads"),
    ]
