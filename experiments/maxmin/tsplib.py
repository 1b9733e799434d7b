"""Max-min on Contardo's 160 TSPLIB cases."""

import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

import mdpkit
from experiments.common import DATA, table
from experiments.saved_runs import saved
from mdpkit import Problem, Result

SOURCE = DATA / "dispersion" / "maxmin"
LIMIT = 30


def published() -> pd.DataFrame:
    return pd.read_csv(SOURCE / "tsplib.csv")


@contextmanager
def unpacked() -> Iterator[Path]:
    """A temporary folder with the instances' files."""
    with tempfile.TemporaryDirectory() as name, tarfile.open(SOURCE / "tsplib.tar.xz") as archive:
        archive.extractall(name, filter="data")
        yield Path(name)


def problems(cases: pd.DataFrame) -> Iterator[Problem]:
    with unpacked() as folder:
        mdpkit.solve(mdpkit.read(folder / "pr2392.tsp", 10, objective="max-min"))  # Loads kernels.
        for case in cases.itertuples():
            yield mdpkit.read(folder / f"{case.instance}.tsp", case.m, objective="max-min")


def as_row(problem: Problem, result: Result) -> dict:
    run = {"instance": problem.name, "m": problem.m, "status": result.status}
    return run | {"objective": result.objective, "bound": result.bound, "s": result.seconds}


def section() -> list[str]:
    solved = (as_row(each, mdpkit.solve(each, time_limit=LIMIT)) for each in problems(published()))
    runs = published().merge(saved("tsplib", solved), validate="one_to_one")
    runs["is_optimal"] = runs["status"] == "optimal"
    runs["is_reached"] = runs["objective"] >= runs["value"]
    disagrees = (runs["objective"] > runs["upper_bound"]) | (runs["bound"] < runs["value"])
    summary = []
    for m, group in runs.groupby("m"):
        both = group[group["is_optimal"] & group["proved"]]
        counts = group[["is_reached", "is_optimal", "proved"]].sum()
        summary.append((m, len(group), *counts, both["s"].median(), both["seconds"].median()))
    headings = ["m", "cases", "his value reached", "proved", "he proved"]
    unproved = runs.loc[~runs["is_optimal"], ["instance", "m", "objective", "bound"]]
    return [
        "## TSPLIB",
        f"`auto` for at most {LIMIT} s, on 40 files of 1,621 to "
        "104,814 points. The published values are C. Contardo's, from the tables in "
        "<https://github.com/claud10cv/pDispersion>. He ran one thread of a Xeon E5-2637 v2 for up "
        "to a day, so his seconds are from an older machine. The medians are over the cases that "
        "both proved.",
        table(summary, [*headings, "median s", "his median s"]),
        f"Cases in which our value or bound contradicts his: {disagrees.sum()} of {len(runs)}.",
        "Not proved within the limit:",
        table(unproved.assign(**{"his value": runs["value"], "his bound": runs["upper_bound"]})),
    ]
