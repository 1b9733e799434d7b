"""Max-min on Contardo's 160 TSPLIB cases, and sets for the 15 that he left open.

python -m experiments.tsplib run [-m M...] [--names NAME...] [--limit SECONDS]
python -m experiments.tsplib hunt [--names NAME...] [--limit SECONDS] [--seed SEED]
python -m experiments.tsplib report

`run` and `hunt` save each case as it ends, so either can be done in parts.
"""

import argparse
import json
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

import mdpkit
from experiments.common import DATA, RESULTS, ROOT, table, write_page
from experiments.saved_runs import SavedRuns
from mdpkit import Problem, Result
from mdpkit.io.solutions import write_result

SOURCE = DATA / "dispersion" / "maxmin"
RUNS = SavedRuns(RESULTS / "tsplib.csv", ["instance", "m"])
RECORDS = ROOT / "experiments" / "records" / "tsplib"


def published() -> pd.DataFrame:
    return pd.read_csv(SOURCE / "tsplib.csv")


@contextmanager
def unpacked() -> Iterator[Path]:
    """A temporary folder with the instances' files."""
    with tempfile.TemporaryDirectory() as name, tarfile.open(SOURCE / "tsplib.tar.xz") as archive:
        archive.extractall(name, filter="data")
        yield Path(name)


def record_path(name: str, m: int) -> Path:
    return RECORDS / f"{name}-m{m}.json"


def keep_if_better(problem: Problem, result: Result) -> None:
    """A higher value counts first, and then a lower bound."""
    path = record_path(problem.name, problem.m)
    if path.exists():
        stored = json.loads(path.read_text(encoding="utf-8"))
        if (result.objective, -result.bound) <= (stored["objective"], -stored["bound"]):
            return
    RECORDS.mkdir(parents=True, exist_ok=True)
    write_result(problem, result, path)


def save_run(name: str, m: int, limit: float, result: Result) -> None:
    run = {"instance": name, "m": m, "limit": limit, "status": result.status}
    run |= {"objective": result.objective, "bound": result.bound, "s": round(result.seconds, 2)}
    RUNS.add(run)


def solve_cases(folder: Path, cases: pd.DataFrame, options: argparse.Namespace) -> None:
    mdpkit.solve(mdpkit.read(folder / "pr2392.tsp", 10, objective="max-min"))  # Loads the kernels.
    for case in cases.itertuples():
        problem = mdpkit.read(folder / f"{case.instance}.tsp", case.m, objective="max-min")
        stored = record_path(case.instance, case.m)
        initial = None
        if options.task == "hunt" and stored.exists():
            initial = json.loads(stored.read_text(encoding="utf-8"))["selected"]
        result = mdpkit.solve(problem, "auto", options.limit, seed=options.seed, initial=initial)
        print(case.instance, case.m, result.objective, result.bound, f"{result.seconds:.1f} s")
        if options.task == "run":
            save_run(case.instance, case.m, options.limit, result)
        if not case.proved:
            keep_if_better(problem, result)


def report_runs() -> None:
    runs = published().merge(RUNS.frame())
    runs["is_optimal"] = runs["status"] == "optimal"
    runs["is_reached"] = runs["objective"] >= runs["value"]
    disagrees = (runs["objective"] > runs["upper_bound"]) | (runs["bound"] < runs["value"])
    summary = []
    for (m, limit), group in runs.groupby(["m", "limit"]):
        both = group[group["is_optimal"] & group["proved"]]
        counts = group[["is_reached", "is_optimal", "proved"]].sum()
        summary.append(
            (m, limit, len(group), *counts, both["s"].median(), both["seconds"].median())
        )
    headings = ["m", "limit s", "cases", "his value reached", "proved", "he proved"]
    unproved = runs.loc[~runs["is_optimal"], ["instance", "m", "objective", "bound"]]
    write_page(
        RESULTS / "tsplib.md",
        "Max-min on TSPLIB",
        "tsplib run",
        "`auto` with seed 0 on one core, after reading and compilation, on 40 files of 1,621 to "
        "104,815 points. The published values are C. Contardo's, from the tables in "
        "<https://github.com/claud10cv/pDispersion>. He ran one thread of a Xeon E5-2637 v2 for up "
        "to a day, so his seconds are from an older machine. The medians are over the cases that "
        "both proved. Every run is in [tsplib.csv](tsplib.csv).",
        table(summary, [*headings, "median s", "his median s"]),
        f"Cases in which our value or bound contradicts his: {disagrees.sum()} of {len(runs)}.",
        "## Not proved within the limit",
        table(unproved.assign(**{"his value": runs["value"], "his bound": runs["upper_bound"]})),
    )


def report_records(folder: Path) -> None:
    rows = []
    for case in published().query("not proved").itertuples():
        path = record_path(case.instance, case.m)
        command = [sys.executable, "-m", "mdpkit", "verify", folder / f"{case.instance}.tsp", path]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        stored = json.loads(path.read_text(encoding="utf-8"))
        is_closed = stored["objective"] == min(stored["bound"], case.upper_bound)
        closed_by = "mdpkit" if stored["status"] == "optimal" else "his bound"
        ours = (stored["objective"], stored["bound"], closed_by if is_closed else "open")
        link = f"[{path.name}](../records/tsplib/{path.name})"
        rows.append((case.instance, case.m, case.value, case.upper_bound, *ours, link))
    headings = ["instance", "m", "his value", "his bound", "our value", "our bound", "proved by"]
    write_page(
        RESULTS / "records-tsplib.md",
        "Sets for the open TSPLIB cases",
        "tsplib report",
        "The best of all runs and longer hunts, so no time is claimed. The published figures are "
        "C. Contardo's (<https://github.com/claud10cv/pDispersion>). His values here are only those "
        "at which an exact method ran out of time, and so are easy to beat; his bounds are the "
        "harder test. An older table, commented out in his manuscript, calls five of these optimal: "
        "sra104815 at 518 (m = 15), and with m = 20 rl11849 at 4,000, d15112 at 4,944, d18512 at "
        "1,762 and bm33708 at 2,390.",
        "Each set was scored again from its file by "
        "`mdpkit verify NAME.tsp experiments/records/tsplib/NAME-mM.json`.",
        table(rows, [*headings, "set"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("task", choices=["run", "hunt", "report"])
    parser.add_argument("-m", type=int, nargs="+", default=[5, 10, 15, 20])
    parser.add_argument("--names", nargs="+")
    parser.add_argument("--limit", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    cases = published()
    cases = cases[cases["m"].isin(options.m)]
    if options.names:
        cases = cases[cases["instance"].isin(options.names)]
    with unpacked() as folder:
        if options.task == "report":
            report_runs()
            report_records(folder)
        else:
            is_hunt = options.task == "hunt"
            solve_cases(folder, cases.query("not proved") if is_hunt else cases, options)


if __name__ == "__main__":
    main()
