"""The stored sets that beat published max-min values or close open cases, each verified again."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import mdpkit
from experiments.common import RECORDS, table
from experiments.maxmin import dispersion, tsplib
from experiments.maxmin.cases import all_cases
from experiments.saved_runs import saved
from mdpkit.io.solutions import read_solution, write_result

LIMIT = 90


def verified_value(instance: Path, record: Path) -> float:
    command = [sys.executable, "-m", "mdpkit", "verify", instance, record]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return read_solution(record).objective


def link(record: Path) -> str:
    return f"[set](../records/{record.parent.name}/{record.name})"


def dispersion_section() -> list[str]:
    runs = dispersion.compared().groupby("case")
    proved, found = runs["proved"].any(), runs["objective"].max()
    records = pd.DataFrame(
        {
            "problem": case.family,
            "instance": case.instance,
            "published": f"{case.published.value:.10g}",
            "by": case.published.source,
            "stored": f"{verified_value(case.path, path):.10g}",
            "found again": f"{found[case.label]:.10g}",
            "proved": "yes" if proved[case.label] else "no",
            "file": link(path),
        }
        for case in all_cases()
        if (path := dispersion.record_path(case)).exists()
    )
    counts = ", ".join(f"{n} for {kind}" for kind, n in records["problem"].value_counts().items())
    return [
        "## CDP, GDP and Geo",
        f"There are {counts}. The columns `found again` and `proved` are from "
        "[this commit's runs](max_min.md), which do not see the stored sets.",
        table(records),
    ]


def tsplib_record(name: str, m: int) -> Path:
    return RECORDS / "tsplib" / f"{name}-m{m}.json"


def from_stored_sets(cases: pd.DataFrame) -> Iterator[dict]:
    """A higher value, or the same with a lower bound, takes the stored set's place."""
    for problem in tsplib.problems(cases):
        path = tsplib_record(problem.name, problem.m)
        stored = json.loads(path.read_text(encoding="utf-8"))
        result = mdpkit.solve(problem, time_limit=LIMIT, initial=stored["selected"])
        if (result.objective, -result.bound) > (stored["objective"], -stored["bound"]):
            write_result(problem, result, path)
        yield tsplib.as_row(problem, result)


def tsplib_section() -> list[str]:
    cases = tsplib.published().query("not proved")
    rows = []
    with tsplib.unpacked() as folder:
        for run in cases.merge(saved("tsplib-open", from_stored_sets(cases))).itertuples():
            path = tsplib_record(run.instance, run.m)
            value = verified_value(folder / f"{run.instance}.tsp", path)
            closed_by = {run.upper_bound: "his bound", run.bound: "mdpkit"}.get(value, "open")
            theirs = (run.value, run.upper_bound)
            rows.append((run.instance, run.m, *theirs, value, run.bound, closed_by, link(path)))
    headings = ["instance", "m", "his value", "his bound", "our value", "our bound", "proved by"]
    return [
        "## TSPLIB",
        f"Our bound is that of `auto` after at most {LIMIT} s, starting from the stored set. "
        "On an open case, [another run](max_min.md#tsplib) may end with a better value or bound. "
        "The published figures are C. "
        "Contardo's (<https://github.com/claud10cv/pDispersion>). His values here are only those "
        "at which an exact method ran out of time, and so are easy to beat; his bounds are the "
        "harder test. An older table, commented out in his manuscript, calls five of these optimal: "
        "sra104815 at 518 (m = 15), and with m = 20 rl11849 at 4,000, d15112 at 4,944, d18512 at "
        "1,762 and bm33708 at 2,390.",
        table(rows, [*headings, "file"]),
    ]


def section() -> list[str]:
    return [
        "A stored set may come from any run of any version, so no time is claimed for it. For this "
        "page, `mdpkit verify` checked each against its instance and computed its value again. "
        "[Other papers](../../docs/records.md#not-compared) may hold better values than the sources "
        "named here.",
        *dispersion_section(),
        *tsplib_section(),
    ]
