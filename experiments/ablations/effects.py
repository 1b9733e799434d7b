"""Each solver with and without each mechanism, which is switched off by editing a copy of the package."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from experiments.ablations.mechanisms import MECHANISMS, Edit
from experiments.ablations.paired import change_in_percent, ratio_of_means
from experiments.ablations.versions import Version
from experiments.ablations.workloads import WORKLOADS, Workload
from experiments.common import ROOT, table
from experiments.saved_runs import saved

_TARGET_SEED = 1000
_TARGET_LIMITS = 2
_MEASURES = {
    "best": "time to the best value",
    "proof": "time to proof",
    "end": "time",
    "value": "objective",
    "gap": "gap",
}


def edited_package(folder: Path, edits: list[Edit]) -> Path:
    shutil.copytree(ROOT / "mdpkit", folder / "mdpkit")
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


def runs_of(workload: str) -> Iterator[dict]:
    edits = {"": []} | {each.name: each.edits for each in MECHANISMS if workload in each.workloads}
    with ExitStack() as stack:
        versions = {}
        for name in edits:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            versions[name] = stack.enter_context(Version(edited_package(folder, edits[name])))
        yield from paired_runs(WORKLOADS[workload], versions.pop(""), versions)


def effects(workloads: Iterable[str]) -> str:
    runs = {name: saved(f"ablation-{name}", runs_of(name)) for name in workloads}
    rows = []
    for mechanism, name in product(MECHANISMS, runs):
        if name in mechanism.workloads:
            own = runs[name][runs[name]["mechanism"] == mechanism.name]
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


def section() -> list[str]:
    solvers = [(f"`{name}`", f"`{w.solver}`", w.limit, w.seeds) for name, w in WORKLOADS.items()]
    return [
        "Each solver ran with and without one mechanism, in turns on one core, on the same problems "
        "and seeds. All problems but those of `mdg-b` are generated. "
        "A time or a gap is given as a multiple of that with "
        "the mechanism, and an objective as the mean change. In brackets is a 95% bootstrap interval "
        "over the runs. A run that misses its goal counts as its limit, which understates a large "
        "gain. The best value is that of one run of twice the limit, with the mechanism. "
        "The last column picks the kind of problem after the fact, so its interval flatters.",
        effects(WORKLOADS),
        "## The workloads",
        "[workloads.py](../ablations/workloads.py) makes their problems.",
        table(solvers, ["workload", "solver", "limit s", "seeds"]),
    ]
