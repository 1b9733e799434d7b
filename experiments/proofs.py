"""The exact solvers on MDPLIB, and side by side as n grows."""

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import RESULTS, table, write_page
from mdpkit.mdplib import generate, names, reference
from mdpkit.model.budget import reaches
from mdpkit.plots import style

SOLVERS = ("bnb", "milp-cuts", "milp-glover", "milp-star", "milp-pairwise", "quadratic")
SIZES = {
    "gkd": (15, 20, 30, 50, 100, 300, 1000, 10_000, 100_000),
    "som": (15, 20, 30, 40, 50, 60, 70, 80),
}
TITLES = {"gkd": "Uniform points in 10 dimensions", "som": "Random integer distances"}
LIMIT = 10


def on_instances(solver: str, label: str, instances: list[str]) -> tuple:
    times = []
    for problem in map(mdpkit.load, instances):
        result, value = mdpkit.solve(problem, solver, LIMIT), reference(problem).value
        if (
            result.status == "optimal"
            and reaches(result.objective, value)
            and reaches(value, result.objective)
        ):
            times.append(result.seconds)
    return solver, label, len(instances), len(times), np.mean(times), max(times)


def growth(family: str) -> pd.DataFrame:
    """Each solver goes on until the first size that it cannot prove."""
    rows = []
    for solver in SOLVERS:
        for n in SIZES[family]:
            result = mdpkit.solve(generate(family, n, min(n // 4, 50)), solver, LIMIT)
            proved = result.status == "optimal"
            cell = f"{result.seconds:.2g} s" if proved else f"gap {100 * result.gap:.3g}%"
            rows.append(
                {
                    "solver": solver,
                    "n": n,
                    "seconds": result.seconds if proved else np.nan,
                    "cell": cell,
                }
            )
            if not proved:
                break
    return pd.DataFrame(rows)


def main() -> None:
    sets = [(name, names(name)) for name in ("GKD-a", "GKD-b", "GKD-c")]
    som = [
        ("SOM-a, n <= 50", names("SOM-a")[:20]),
        ("SOM-a, n = 100, m = 10", names("SOM-a")[20:25]),
    ]
    rows = [on_instances("bnb", *one) for one in sets + som] + [
        on_instances("milp-cuts", *one) for one in sets
    ]

    figure, axes = style.panels(1, 2, (5.5, 4.2))
    parts = []
    for family, ax in zip(SIZES, axes, strict=True):
        runs = growth(family)
        for k, (solver, own) in enumerate(runs.groupby("solver", sort=False)):
            ax.loglog(
                own["n"],
                own["seconds"],
                marker=style.marker(k),
                color=style.colour(k),
                label=solver,
            )
        ax.set(title=TITLES[family], xlabel="n", ylabel="seconds to proof")
        if family == "som":
            ax.set_xscale("linear")
        style.legend_below(ax)
        cells = runs.pivot(index="n", columns="solver", values="cell")[list(SOLVERS)].fillna("")
        parts += [f"### {TITLES[family]}", table(cells.reset_index())]
    style.save(figure, RESULTS / "proofs.png")
    write_page(
        RESULTS / "proofs.md",
        "Proofs",
        "proofs",
        f"## MDPLIB\n\nOne core, after compilation, with a limit of {LIMIT} s. An instance counts as "
        "proved only at its reference value, and the times are those of the proved ones.",
        table(rows, ["solver", "set", "instances", "proved", "mean s", "worst s"]),
        f"## As n grows\n\nOne generated instance for each n, with m = min(n/4, 50): the time to proof, or "
        f"the gap after {LIMIT} s. `quadratic` runs on SCIP.",
        "![Seconds to proof against n](proofs.png)",
        *parts,
    )


if __name__ == "__main__":
    main()
