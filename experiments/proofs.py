"""Proofs and bounds for the sum: MDPLIB, `auto` beside `bnb`, and the exact solvers by size.

    python -m experiments.proofs [STUDY] [--only PATTERN] [--limit SECONDS] [--baseline CHECKOUT]

Each case's row replaces its earlier one in results/proofs.csv, and the page is written anew from all
rows. `--baseline` also runs the studies `gkd` and `gaps` on another checkout, case by case.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import RESULTS, ROOT, table, write_page
from experiments.saved_runs import SavedRuns, commit
from experiments.sites import site_problem
from experiments.versions import Version
from mdpkit import Problem
from mdpkit.mdplib import generate, names, reference
from mdpkit.plots import style

RUNS = SavedRuns(RESULTS / "proofs.csv", ["study", "case", "solver"])
SOLVERS = ("bnb", "milp-cuts", "milp-glover", "milp-star", "milp-pairwise", "quadratic")
SPECS = {"quadratic": "quadratic:backend=scip_direct"}
SIZES = {
    "gkd": (15, 20, 30, 50, 100, 300, 1000, 10_000, 100_000),
    "som": (15, 20, 30, 40, 50, 60, 80, 100, 120, 140),
}
TITLES = {"gkd": "Uniform points in 10 dimensions", "som": "Random integer distances"}
EARLY_SECONDS = 10
LIMITS = {"gkd": 10, "som": 120, "gaps": 10, "auto": 1, "growth": 3}

Study = Callable[[argparse.Namespace], Iterator[dict]]


def wanted(cases: list[str], options: argparse.Namespace) -> list[str]:
    return [case for case in cases if re.search(options.only, case)]


def measured(case: str, solver: str, problem: Problem, limit: float) -> dict:
    result = mdpkit.solve(problem, SPECS.get(solver, solver), limit)
    early = [point for point in result.trace if point.seconds <= EARLY_SECONDS][-1]
    return {
        "case": case,
        "solver": solver,
        "limit": limit,
        "status": result.status,
        "objective": result.objective,
        "gap": result.gap,
        "seconds": result.seconds,
        "early_gap": early.bound / early.objective - 1,
        "nodes": result.nodes,
    }


def warm_up() -> None:
    mdpkit.solve(generate("som", 70, 20), "bnb", 0.4)


def side_by_side(cases: list[str], options: argparse.Namespace) -> Iterator[dict]:
    checkouts = {"bnb": ROOT} | ({"baseline": options.baseline} if options.baseline else {})
    with ExitStack() as stack:
        versions = {key: stack.enter_context(Version(path)) for key, path in checkouts.items()}
        for version, name in product(versions.values(), ("GKD-b_50", "SOM-b_4")):
            version.solve(name, solver="bnb", time_limit=0.5)  # Loads the kernels.
        for case, (key, version) in product(wanted(cases, options), versions.items()):
            row = version.solve(case, solver="bnb", time_limit=options.limit)
            del row["stop_reason"]
            row["of_commit"] = commit(checkouts[key])
            yield {"case": case, "solver": key, "limit": options.limit, **row}


def gkd(options: argparse.Namespace) -> Iterator[dict]:
    return side_by_side([*names("GKD-a"), *names("GKD-b"), *names("GKD-c")], options)


def gaps(options: argparse.Namespace) -> Iterator[dict]:
    cases = [name for name in (*names("MDG-a"), *names("MDG-b")) if "_n500_" in name]
    return side_by_side(cases, options)


def som(options: argparse.Namespace) -> Iterator[dict]:
    warm_up()
    for case in wanted([*names("SOM-a"), *names("SOM-b")[:4]], options):
        yield measured(case, "bnb", mdpkit.load(case), options.limit)


def auto(options: argparse.Namespace) -> Iterator[dict]:
    """`auto` gets three times what `bnb` took, but at least the limit."""
    matrix = site_problem(0).distances
    problems = {f"great circles, m = {m}": Problem.from_distances(matrix, m) for m in range(5, 31)}
    for n, m in ((60, 18), (90, 27), (120, 12), (250, 7), (600, 5), (1500, 4)):
        problems[f"random, n = {n}, m = {m}"] = generate("som", n, m)
    problems["uniform, n = 20,000, m = 30"] = generate("gkd", 20_000, 30)
    warm_up()
    mdpkit.solve(problems["great circles, m = 5"], time_limit=0.5)
    for case in wanted(list(problems), options):
        yield (alone := measured(case, "bnb", problems[case], 5 * options.limit))
        if alone["status"] == "optimal":
            yield measured(case, "auto", problems[case], max(options.limit, 3 * alone["seconds"]))


def growth(options: argparse.Namespace) -> Iterator[dict]:
    """Each solver goes on until the first size that it cannot prove."""
    warm_up()
    for family, sizes in SIZES.items():
        for solver in wanted(list(SOLVERS), options):
            for n in sizes:
                problem = generate(family, n, min(n // 4, 50))
                yield (row := measured(f"{family} {n}", solver, problem, options.limit))
                if row["status"] != "optimal":
                    break


STUDIES: dict[str, Study] = {study.__name__: study for study in (gkd, som, gaps, auto, growth)}


def summary(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The times are those of the proved cases."""
    proved = rows["status"] == "optimal"
    rows = rows.assign(proved=proved, time=rows["seconds"].where(proved))
    columns = {
        "limit s": ("limit", "max"),
        "cases": ("case", "size"),
        "proved": ("proved", "sum"),
        "mean s": ("time", "mean"),
        "worst s": ("time", "max"),
    }
    return rows.groupby(by, sort=False).agg(**columns).reset_index()


def against_references(rows: pd.DataFrame) -> str:
    values = np.array([reference(mdpkit.load(case)).value for case in rows["case"]])
    differs = (rows["status"] == "optimal") & ~np.isclose(rows["objective"], values, rtol=1e-6)
    return (
        f"Proofs at another value than the reference: {', '.join(rows['case'][differs]) or 'none'}."
    )


def gkd_section(rows: pd.DataFrame) -> list[str]:
    rows = rows.assign(set=rows["case"].str[:5]).sort_values(["set", "solver"])
    return ["## GKD", table(summary(rows, ["set", "solver"])), against_references(rows)]


def som_section(rows: pd.DataFrame) -> list[str]:
    sizes = rows["case"].str.extract(r"_n(?P<n>\d+)_m(?P<m>\d+)").astype(int)
    rows = rows.assign(set=rows["case"].str[:5], **sizes).sort_values(["set", "n", "m"])
    groups = summary(rows, ["set", "n", "m"])
    worst = 100 * rows.groupby(["set", "n", "m"])[["early_gap", "gap"]].max().to_numpy()
    groups[[f"worst gap at {EARLY_SECONDS} s, %", "worst final gap, %"]] = worst
    counts = summary(rows, ["set"]).itertuples()
    totals = " and ".join(f"{one.proved} of {one.cases} in {one.set}" for one in counts)
    return ["## SOM", f"`bnb` proves {totals}. {against_references(rows)}", table(groups)]


def gaps_section(rows: pd.DataFrame) -> list[str]:
    wide = 100 * rows.pivot(index=["case", "limit"], columns="solver", values="gap")
    if "baseline" in wide:
        wide["ratio"] = wide["bnb"] / wide["baseline"]
    return ["## MDG with n = 500", "The gap at the limit, in percent.", table(wide.reset_index())]


def auto_section(rows: pd.DataFrame) -> list[str]:
    rows = rows.assign(data=rows["case"].str.split(",").str[0])
    sizes = rows["case"].str.extract(r"great circles, m = (\d+)")[0].dropna().astype(int)
    return [
        "## `auto` beside `bnb`",
        "`auto` runs on each case that `bnb` proves, for three times as long as that took, and at least "
        f"{rows['limit'].min():g} s. The great circles are a matrix of {site_problem(0).n} sites, "
        f"with m from {sizes.min()} to {sizes.max()}.",
        table(summary(rows, ["data", "solver"])),
    ]


def growth_section(rows: pd.DataFrame) -> list[str]:
    rows = rows.assign(**rows["case"].str.extract(r"(?P<family>\w+) (?P<n>\d+)")).astype({"n": int})
    is_proved = rows["status"] == "optimal"
    times = rows["seconds"].map("{:.2g} s".format)
    rows["cell"] = times.where(is_proved, (100 * rows["gap"]).map("gap {:.3g}%".format))
    figure, axes = style.panels(1, 2, (5.5, 4.2))
    parts = [
        "## As n grows",
        "One generated instance for each n, with m = min(n/4, 50): the time to proof, or the gap after "
        f"{rows['limit'].max():g} s. Each solver has its default warm start, and `quadratic` runs on SCIP.",
        "![Seconds to proof against n](proofs.png)",
    ]
    for family, ax in zip(SIZES, axes, strict=True):
        own = rows[rows["family"] == family]
        for number, solver in enumerate(SOLVERS):
            curve = own[(own["solver"] == solver) & (own["status"] == "optimal")].sort_values("n")
            look = {"marker": style.marker(number), "color": style.colour(number), "label": solver}
            ax.loglog(curve["n"], curve["seconds"], **look)
        ax.set(title=TITLES[family], xlabel="n", ylabel="seconds to proof")
        if family == "som":
            ax.set_xscale("linear")
        style.legend_below(ax)
        cells = own.pivot(index="n", columns="solver", values="cell").reindex(columns=SOLVERS)
        parts += [f"### {TITLES[family]}", table(cells.fillna("").reset_index())]
    style.save(figure, RESULTS / "proofs.png")
    return parts


SECTIONS = {
    "som": som_section,
    "gaps": gaps_section,
    "gkd": gkd_section,
    "auto": auto_section,
    "growth": growth_section,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=[*STUDIES, "page"], help="by default, all")
    parser.add_argument("--only", default="", help="a regular expression for the cases")
    parser.add_argument("--limit", type=float, help="seconds for each run")
    parser.add_argument("--baseline", type=Path, help="the folder of another version")
    arguments = parser.parse_args()

    for name, study in STUDIES.items():
        if arguments.study in (None, name):
            limit = arguments.limit or LIMITS[name]
            for row in study(argparse.Namespace(**vars(arguments) | {"limit": limit})):
                print(row, flush=True)
                RUNS.add({"study": name, **row})
    if arguments.study in (None, "page"):
        by_study = dict(iter(RUNS.frame().groupby("study")))
        baselines = RUNS.frame().query("solver == 'baseline'")["of_commit"].unique()
        write_page(
            RESULTS / "proofs.md",
            "Proofs for the sum",
            "proofs",
            "One core and one seed, after compilation. Times are those of the proved cases. The "
            f"baseline is `bnb` at commit {' and '.join(baselines)}, run in turns with this version. "
            "[proofs.csv](proofs.csv) has every run.",
            *(
                part
                for name in SECTIONS
                if name in by_study
                for part in SECTIONS[name](by_study[name])
            ),
        )


if __name__ == "__main__":
    main()
