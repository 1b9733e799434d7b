"""Measure mechanisms, and write their page.

    python -m experiments.ablations [WORKLOAD...] [--only PATTERN] [--removed] [--output DIR]

A mechanism is switched off by editing a copy of the package. With `--removed`, those that are no
longer in it are measured on the last commit that had them. With no workload, only the page is written.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby, product
from pathlib import Path

import pandas as pd

from experiments.ablations.mechanisms import KEPT, REMOVED, Mechanism
from experiments.ablations.workloads import WORKLOADS, Workload
from experiments.common import RESULTS, ROOT, table, write_page
from experiments.paired import change_in_percent, ratio_of_means
from experiments.saved_runs import SavedRuns
from experiments.versions import Version

_TARGET_SEED = 1000
_TARGET_LIMITS = 2
_MEASURES = {
    "best": "time to the best value",
    "proof": "time to proof",
    "end": "time",
    "value": "objective",
    "gap": "gap",
}


def package_in(folder: Path, commit: str | None, edits: list[tuple[str, str, str]]) -> Path:
    """A copy of the package at `commit`, or of today's with its compiled kernels, and with `edits`."""
    if commit is None:
        shutil.copytree(ROOT / "mdpkit", folder / "mdpkit")
    else:
        archive = subprocess.check_output(["git", "archive", commit, "mdpkit"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    for name, old, new in edits:
        path = folder / "mdpkit" / "solvers" / name
        source = path.read_text(encoding="utf-8")
        if old not in source:
            raise ValueError(f"{name} no longer holds {old!r}")
        path.write_text(source.replace(old, new), encoding="utf-8")
    return folder


def paired_runs(workload: Workload, whole: Version, others: dict[str, Version]) -> Iterator[dict]:
    """The versions take turns, run by run."""
    for case, (kind, problem) in enumerate(workload.cases()):
        options = {"solver": workload.solver, "time_limit": workload.limit}
        if case == 0:  # Compiles and imports.
            for version in (whole, *others.values()):
                version.solve(problem, **options)
        if workload.goal == "best":
            longer = options | {"time_limit": _TARGET_LIMITS * workload.limit, "seed": _TARGET_SEED}
            options["target"] = whole.solve(problem, **longer)["objective"]
        field = {"value": "objective", "gap": "gap"}.get(workload.goal, "seconds")
        for seed in range(workload.seeds):
            with_it = whole.solve(problem, seed=seed, **options)[field]
            for name, version in others.items():
                without = version.solve(problem, seed=seed, **options)[field]
                run = {"mechanism": name, "kind": kind, "case": case, "seed": seed}
                yield run | {"with": with_it, "without": without}


def measure(name: str, mechanisms: list[Mechanism], runs: SavedRuns) -> None:
    for commit, group in groupby(mechanisms, key=lambda mechanism: mechanism.last_commit):
        with ExitStack() as stack:
            edits = {"": []} | {mechanism.name: mechanism.edits for mechanism in group}
            versions = {}
            for key in edits:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                versions[key] = stack.enter_context(Version(package_in(folder, commit, edits[key])))
            rows = list(paired_runs(WORKLOADS[name], versions.pop(""), versions))
        runs.add(*({"workload": name} | row for row in rows))


def effects(mechanisms: list[Mechanism], runs: pd.DataFrame) -> str:
    rows = []
    for mechanism, name in product(mechanisms, WORKLOADS):
        own = runs[(runs["mechanism"] == mechanism.name) & (runs["workload"] == name)]
        if name in mechanism.workloads and len(own):
            goal = WORKLOADS[name].goal
            compare = change_in_percent if goal == "value" else ratio_of_means
            kinds = {kind: compare(g["with"], g["without"]) for kind, g in own.groupby("kind")}
            best = (min if goal == "value" else max)(kinds, key=lambda kind: kinds[kind].estimate)
            overall = compare(own["with"], own["without"])
            most = f"{best}: {kinds[best]}" if len(kinds) > 1 else ""
            rows.append(
                (mechanism.name, f"`{name}`", len(own), _MEASURES[goal], str(overall), most)
            )
    return table(
        rows, ["mechanism", "workload", "runs", "measure", "without it", "where it gains most"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=", ".join(WORKLOADS))
    parser.add_argument("--only", default="", help="a regular expression for the mechanisms")
    parser.add_argument("--removed", action="store_true")
    parser.add_argument("--output", type=Path, default=RESULTS)
    options = parser.parse_args()

    runs = SavedRuns(options.output / "ablations.csv", ["workload", "mechanism", "case", "seed"])
    wanted = [m for m in (REMOVED if options.removed else KEPT) if re.search(options.only, m.name)]
    for name in options.workloads:
        measure(name, [mechanism for mechanism in wanted if name in mechanism.workloads], runs)
    solvers = [(f"`{name}`", f"`{w.solver}`", w.limit, w.seeds) for name, w in WORKLOADS.items()]
    write_page(
        options.output / "ablations.md",
        "What each mechanism gains",
        "ablations",
        "Each solver ran with and without one mechanism, in turns on one core, on the same problems "
        "and seeds. All but those of `mdg-b` are generated. The other core was often busy. "
        "A time or a gap is a multiple of that with "
        "the mechanism, and an objective is the mean change. In brackets is a 95% bootstrap interval "
        "over the runs. A run that misses its goal counts as its limit, which understates a large "
        "gain. The best value is that of one run of twice the limit, with the mechanism. "
        "The last column picks the kind of problem after the fact, so its interval flatters. "
        "[Every run](ablations.csv).",
        "## In the package",
        effects(KEPT, runs.frame()),
        "## Not in the package",
        "These showed no gain on a whole workload. [mechanisms.py](../ablations/mechanisms.py) "
        "names the last commit that had each.",
        effects(REMOVED, runs.frame()),
        "## The workloads",
        "[workloads.py](../ablations/workloads.py) makes their problems.",
        table(solvers, ["workload", "solver", "limit s", "seeds"]),
    )


if __name__ == "__main__":
    main()
