"""Every formulation, cold, on samples of GKD-a, GKD-b and SOM-a. The figures are `compare`'s own."""

import argparse
import shutil
from pathlib import Path

from experiments.common import CAMPAIGNS, RESULTS, write_page
from mdpkit.benchmark import compare
from mdpkit.benchmark.reporting.contents import Contents
from mdpkit.benchmark.reporting.tables import markdown_text
from mdpkit.benchmark.reporting.writing import write_report

# Each set has five instances of a size. These are the first of four sizes, chosen before any run.
SAMPLE = {"GKD-a": (31, 41, 51, 56), "GKD-b": (6, 11, 16, 21), "SOM-a": (1, 6, 11, 16)}
SOLVERS = {
    "max-sum": ["quadratic", "milp-pairwise", "milp-star", "milp-glover", "milp-cuts", "bnb"],
    "max-min": ["milp-kuo", "milp-threshold", "bnb"],
}
DOCUMENTS = RESULTS / "formulations"


def study(objective: str, time_limit: float, seeds: int) -> list[str]:
    """Run or resume one objective's campaign, and give its part of the page."""
    folder = CAMPAIGNS / "formulations" / objective
    compare(
        [f"{name}_{number}" for name, numbers in SAMPLE.items() for number in numbers],
        [f"{solver}={solver}:warm_start=false" for solver in SOLVERS[objective]],
        folder,
        seeds=seeds,
        time_limit=time_limit,
        read_options={"objective": objective},
    )
    contents, page = write_report(folder, None, scoring=None, names=None, control=None)
    keep_document(contents, page.parent, DOCUMENTS / objective)

    tables = {table.name: table for table in contents.tables}
    return [
        f"## {objective.capitalize()}",
        *map(markdown_text, contents.verdict),
        *(f"Alert: {markdown_text(alert)}" for alert in contents.alerts),
        tables["proving"].markdown(),
        tables["proving"].note,
        f"![Time to proof](formulations/{objective}/time-to-proof.png)",
        tables["proving-sets"].markdown(),
        tables["finding"].markdown(),
        f"[report.tex](formulations/{objective}/report.tex) compiles with `pdflatex`, and "
        f"[instances.csv](formulations/{objective}/instances.csv) has each instance.",
    ]


def keep_document(contents: Contents, report: Path, destination: Path) -> None:
    """Copy what the LaTeX document and the page need."""
    names = ["report.tex", "instances.csv", "time-to-proof.png"]
    names += [f"{section.table.name}.tex" for section in contents.sections]
    names += [f"{picture.name}.pdf" for picture in contents.pictures]
    destination.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copy(report / name, destination)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-limit", type=float, default=5.0)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()

    sample = "; ".join(f"{name} {', '.join(map(str, each))}" for name, each in SAMPLE.items())
    parts = [
        f"Every solver runs with `warm_start=false`, on one thread, for at most "
        f"{options.time_limit:g} s, with `--seeds {options.seeds}`. The instances are {sample}. "
        "The linear models go to HiGHS and the quadratic one to SCIP, so that row also compares "
        "solvers. The native `bnb` stands beside them for scale. `milp-cuts` is a hybrid: native "
        "code fixes items, finds sets and chooses the first tangents, and its root gap is that of "
        "the core left. A model's time includes building it and solving its relaxation. "
        "All that follows is from the campaigns' reports."
    ]
    for objective in SOLVERS:
        parts += study(objective, options.time_limit, options.seeds)
    write_page(RESULTS / "formulations.md", "The formulations, cold", "formulations", *parts)


if __name__ == "__main__":
    main()
