"""Proofs and bounds for the sum: MDPLIB, `auto` beside `bnb`, and the exact solvers by size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import RESULTS, table
from experiments.data.sites import site_problem
from experiments.saved_runs import saved
from mdpkit import Problem
from mdpkit.mdplib import generate, names, reference
from mdpkit.plots import style

SOLVERS = ("bnb", "milp-cuts", "milp-glover", "milp-star", "milp-pairwise", "quadratic")
SPECS = {"quadratic": "quadratic:backend=scip_direct"}
SIZES = {
    "gkd": (15, 20, 30, 50, 100, 300, 1000, 10_000, 100_000),
    "som": (15, 20, 30, 40, 50, 60, 80, 100, 120, 140),
}
TITLES = {"gkd": "Uniform points in 10 dimensions", "som": "Random integer distances"}
EARLY_SECONDS = 10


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
    for family in SIZES:
        mdpkit.solve(generate(family, 70, 20), "bnb", 0.4)


def by_bnb(cases: list[str], limit: float) -> Iterator[dict]:
    warm_up()
    for case in cases:
        yield measured(case, "bnb", mdpkit.load(case), limit)


def gkd() -> Iterator[dict]:
    return by_bnb([*names("GKD-a"), *names("GKD-b"), *names("GKD-c")], 10)


def gaps() -> Iterator[dict]:
    return by_bnb(
        [name for name in (*names("MDG-a"), *names("MDG-b")) if "_n500_" in name][::4], 10
    )


def som() -> Iterator[dict]:
    return by_bnb([*names("SOM-a"), *names("SOM-b")[:4]], 120)


def auto() -> Iterator[dict]:
    """`auto` gets three times what `bnb` took, but at least a second."""
    matrix = site_problem(0).distances
    problems = {f"great circles, m = {m}": Problem.from_distances(matrix, m) for m in range(5, 31)}
    for n, m in ((60, 18), (90, 27), (120, 12), (250, 7), (600, 5), (1500, 4)):
        problems[f"random, n = {n}, m = {m}"] = generate("som", n, m)
    problems["uniform, n = 20,000, m = 30"] = generate("gkd", 20_000, 30)
    warm_up()
    mdpkit.solve(problems["great circles, m = 5"], time_limit=0.5)
    for case in problems:
        yield (alone := measured(case, "bnb", problems[case], 5))
        if alone["status"] == "optimal":
            yield measured(case, "auto", problems[case], max(1, 3 * alone["seconds"]))


def growth() -> Iterator[dict]:
    """Each solver goes on until the first size that it cannot prove."""
    warm_up()
    for family, sizes in SIZES.items():
        for solver in SOLVERS:
            for n in sizes:
                problem = generate(family, n, min(n // 4, 50))
                yield (row := measured(f"{family} {n}", solver, problem, 3))
                if row["status"] != "optimal":
                    break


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
    rows = rows.assign(set=rows["case"].str[:5])
    return ["## GKD", table(summary(rows, ["set"])), against_references(rows)]


def som_section(rows: pd.DataFrame) -> list[str]:
    sizes = rows["case"].str.extract(r"_n(?P<n>\d+)_m(?P<m>\d+)").astype(int)
    rows = rows.assign(set=rows["case"].str[:5], **sizes).sort_values(["set", "n", "m"])
    groups = summary(rows, ["set", "n", "m"])
    worst = 100 * rows.groupby(["set", "n", "m"])[["early_gap", "gap"]].max().to_numpy()
    groups[[f"worst gap at {EARLY_SECONDS} s, %", "worst final gap, %"]] = worst
    counts = summary(rows, ["set"]).itertuples()
    totals = " and ".join(f"{one.proved} of {one.cases} in {one.set}" for one in counts)
    return [
        "## SOM",
        f"`bnb` proves {totals}, of which only the smallest are tried. {against_references(rows)}",
        table(groups),
    ]


def gaps_section(rows: pd.DataFrame) -> list[str]:
    rows = rows.assign(**{"gap %": 100 * rows["gap"]})
    return [
        "## MDG with n = 500",
        f"The gap of `bnb` after {rows['limit'].max():g} s, on every fourth instance.",
        table(rows[["case", "gap %"]]),
    ]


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


def section() -> list[str]:
    return [
        "`bnb` on one core, with one seed. The times are those of the proved cases.",
        *som_section(saved("proofs-som", som())),
        *gaps_section(saved("proofs-gaps", gaps())),
        *gkd_section(saved("proofs-gkd", gkd())),
        *auto_section(saved("proofs-auto", auto())),
        *growth_section(saved("proofs-growth", growth())),
    ]
