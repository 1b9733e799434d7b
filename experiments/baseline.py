"""This version beside an earlier one, on a fixed cut through the main benchmarks.

    python -m experiments.baseline CHECKOUT [STUDY...] [--output DIR]

Run it after a change to the solvers. It resumes from results/baseline.csv, study by study.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import mdpkit
from experiments import tsplib
from experiments.ablations.workloads import WORKLOADS
from experiments.common import RESULTS, ROOT, table, write_page
from experiments.data_kinds import kinds
from experiments.dispersion_cases import all_cases
from experiments.paired import change_in_percent, ratio_of_means
from experiments.saved_runs import SavedRuns, commit
from experiments.search import FIRST_SEED
from experiments.sites import site_problem
from experiments.versions import Version
from mdpkit import Problem
from mdpkit.mdplib import generate, names, reference

Runs = Iterator[tuple[Problem, dict[str, Any]]]  # Each with the options of `solve`.


class Study(NamedTuple):
    """`field` is that of the result which is compared."""

    runs: Callable[[], Runs]
    field: str = "seconds"


def _to_best_known(instances: list[str], seeds: int, limit: float, first: int = FIRST_SEED) -> Runs:
    for name in instances:
        problem = mdpkit.load(name)
        target = reference(problem).value
        for seed in range(first, first + seeds):
            yield problem, {"target": target, "seed": seed, "time_limit": limit}


def _by_name(instances: list[str], **options: Any) -> Runs:
    return ((mdpkit.load(name), options) for name in instances)


def _dispersion(pattern: str, every: int = 1, to_published: bool = False, **options: Any) -> Runs:
    for case in [case for case in all_cases() if re.match(pattern, case.label)][::every]:
        target = case.published.value - case.published.tolerance if to_published else None
        yield case.read(), options | {"target": target}


def _tsplib(sizes: list[int], every: int, limit: float) -> Runs:
    cases = tsplib.published().query("m in @sizes and proved")[::every]
    with tsplib.unpacked() as folder:
        for case in cases.itertuples():
            problem = mdpkit.read(folder / f"{case.instance}.tsp", case.m, objective="max-min")
            yield problem, {"time_limit": limit}


def _points(shapes: list[tuple[int, int, int]], seeds: int) -> Runs:
    for n, dimensions, m in shapes:
        for seed in range(seeds):
            points = np.random.default_rng(seed).normal(size=(n, dimensions))
            yield Problem.from_points(points, m, "cosine" if dimensions > 100 else None), {}


def _workload(name: str, seeds: int, limit: float, solver: str = "auto") -> Runs:
    for (_, problem), seed in product(WORKLOADS[name].cases(), range(seeds)):
        yield problem, {"solver": solver, "seed": seed, "time_limit": limit}


def _other_kinds() -> Runs:
    for problem, seed in product(kinds().values(), range(2)):
        yield problem, {"seed": seed, "time_limit": 1.5}


def _random_by_auto() -> Runs:
    for n, m in ((60, 18), (90, 27), (120, 12), (250, 7), (600, 5), (1500, 4)):
        for seed in range(2):
            yield generate("som", n, m, seed=seed), {}


def _sites() -> Runs:
    for seed in range(10):
        yield from ((site_problem(seed, objective), {}) for objective in ("max-sum", "max-min"))


_SOM = [name for name in names("SOM-a") if re.search("n(50|100|125)_", name)]
_MDG_500 = [name for name in names("MDG-a") + names("MDG-b") if "_n500_" in name][::4]
_LARGE_SHAPES = [(100_000, 10, 100), (1_000_000, 10, 100), (100_000, 64, 1000)]
STUDIES = {
    "race: MDG-a": Study(lambda: _to_best_known(names("MDG-a")[20:], 20, 20)),
    "race: MDG-b": Study(lambda: _to_best_known(names("MDG-b")[20:], 12, 10)),
    # Its long runs sway the mean of the whole set, and twelve are too few to tell.
    "race: MDG-b_32, other seeds": Study(lambda: _to_best_known(["MDG-b_32"], 48, 10, first=2000)),
    "search: other kinds of data": Study(_other_kinds, "objective"),
    "search: rules": Study(lambda: _workload("ruled-search", 2, 1), "objective"),
    "proofs: GKD": Study(lambda: _by_name(names("GKD-b") + names("GKD-c"), solver="bnb")),
    "proofs: SOM": Study(lambda: _by_name(_SOM, solver="bnb", time_limit=30)),
    "proofs: MDG, n = 500": Study(lambda: _by_name(_MDG_500, solver="bnb", time_limit=5), "gap"),
    "proofs: random, by auto": Study(_random_by_auto),
    "proofs: sites": Study(_sites),
    "models: cuts": Study(lambda: _workload("cuts", 1, 10, "milp-cuts")),
    "models: thresholds": Study(lambda: _dispersion("(Geo|Ran) 100", 4, solver="milp-threshold")),
    "dispersion: values": Study(lambda: _dispersion("Geo|Ran|GDP|CDP.*optimal", 2, True)),
    "dispersion: small": Study(lambda: _dispersion("(Geo|Ran) 100|Geo 250|pmed", solver="bnb")),
    "dispersion: Ran 250": Study(lambda: _dispersion("Ran 250", 2, solver="bnb")),
    "dispersion: Geo 500": Study(
        lambda: _dispersion("Geo 500.*optimal", solver="bnb", time_limit=30)
    ),
    "dispersion: rules": Study(lambda: _dispersion("fair|CDP (GKD-b|SOM)", solver="bnb")),
    "dispersion: open": Study(lambda: _dispersion("[CG]DP MDG-b", 5, time_limit=3), "objective"),
    "TSPLIB: m to 10": Study(lambda: _tsplib([5, 10], 1, 10)),
    "TSPLIB: m from 15": Study(lambda: _tsplib([15, 20], 2, 10)),
    "scale: proofs": Study(lambda: _points(_LARGE_SHAPES, 3)),
    "scale: matrices": Study(lambda: _workload("large-search", 3, 4), "objective"),
    "scale: unit vectors": Study(lambda: _points([(100_000, 384, 100)], 2), "objective"),
}


def paired_runs(study: Study, versions: dict[str, Version]) -> Iterator[dict]:
    for number, (problem, options) in enumerate(study.runs()):
        if number == 0:  # Compiles and imports.
            for version in versions.values():
                version.solve(problem, **options | {"time_limit": 1})
        row = {"run": number}
        for key in sorted(versions, reverse=number % 2 == 1):
            result = versions[key].solve(problem, **options)
            row |= {key: result[study.field], f"{key} ended": result["stop_reason"] != "time"}
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("studies", nargs="*", default=[""], help="the starts of their names")
    parser.add_argument("--output", type=Path, default=RESULTS)
    options = parser.parse_args()

    runs = SavedRuns(options.output / "baseline.csv", ["study", "run"])
    with Version(options.earlier) as earlier, Version(ROOT) as this:
        for name, study in STUDIES.items():
            key = {"study": name, "earlier commit": commit(options.earlier)}
            if name.startswith(tuple(options.studies)) and not runs.has(**key):
                rows = paired_runs(study, {"earlier": earlier, "this": this})
                runs.add(*(key | row for row in rows))

    rows = []
    for name, own in runs.frame().groupby("study", sort=False):
        field = STUDIES[name].field
        compare = change_in_percent if field == "objective" else ratio_of_means
        effect = compare(own["earlier"], own["this"])
        ended = f"{own['earlier ended'].sum()}, {own['this ended'].sum()}"
        rows.append((name, len(own), field, *own[["earlier", "this"]].mean(), str(effect), ended))
    write_page(
        options.output / "baseline.md",
        "Beside an earlier version",
        "baseline",
        f"The earlier version is commit {' and '.join(runs.frame()['earlier commit'].unique())}. The two "
        "took turns, run by run, on the same seeds. Another study had the other core. "
        "Seconds are to the best known value or to a proof, "
        "and a miss counts as its limit. Seconds and gaps are compared as a multiple of the earlier "
        "mean, and objectives by their mean change, each with a 95% bootstrap interval. The last column "
        "counts the runs that ended before the limit, the earlier first. Each version keeps one process, "
        "so an interval leaves out the noise between processes. [Every run](baseline.csv).",
        table(
            rows, ["study", "runs", "mean of", "earlier", "this", "this against earlier", "ended"]
        ),
    )


if __name__ == "__main__":
    main()
