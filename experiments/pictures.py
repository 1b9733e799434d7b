"""Draw the pictures in docs/. All but one come from running the example that they stand beside."""

import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

import mdpkit
from experiments.common import ROOT
from experiments.examples import examples
from mdpkit.benchmark.reporting.tables import ReportTable
from mdpkit.benchmark.reporting.writing import write_report
from mdpkit.plots import style
from mdpkit.plots.plane import Plane
from mdpkit.plots.solution import plot_solution

DOCS = ROOT / "docs"
_LINE_CHARACTERS = 150


def draw_table(table: ReportTable, ax: Axes) -> None:
    """Set the table in a fixed-width font, as a terminal would."""
    rows = [table.headings, *table.cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.rjust(width) if is_numeric else cell.ljust(width)
            for cell, width, is_numeric in zip(row, widths, table.numeric, strict=True)
        )
        for row in rows
    ]
    lines.insert(1, "─" * len(lines[0]))
    ax.set_title(table.title, loc="left", fontweight="bold")
    ax.text(0, 1, "\n".join(lines), family="monospace", fontsize=9, va="top")


def draw_report(campaign: Path) -> None:
    """The verdict, main tables and first figures of a campaign's report."""
    figure = Figure(figsize=(11, 7), layout="constrained")
    axes = figure.subplot_mosaic(
        [["verdict", "verdict"], ["proving", "finding"], ["time-to-proof", "convergence"]],
        height_ratios=[1.3, 1, 4],
    )
    contents, page = write_report(campaign, None, scoring=None, names=None, control=None)
    for picture in ("time-to-proof", "convergence"):
        axes[picture].imshow(imread(page.with_name(f"{picture}.png")))
        axes[picture].set_anchor("NW")

    paragraphs = [*contents.verdict, *(f"Alert: {alert}" for alert in contents.alerts)]
    verdict = "\n".join(textwrap.fill(paragraph, _LINE_CHARACTERS) for paragraph in paragraphs)
    axes["verdict"].text(0, 1, verdict, fontsize=10, linespacing=1.5, va="top")
    for section in contents.sections:
        draw_table(section.table.for_terminal(), axes[section.table.name])
    for ax in axes.values():
        ax.set_axis_off()
    style.save(figure, DOCS / "report.png")


def draw_objectives() -> None:
    """Both objectives on the same points."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 400)
    points = np.sqrt(rng.random((400, 1))) * np.column_stack([1.4 * np.cos(angles), np.sin(angles)])
    figure = Figure((10, 4.4), layout="constrained")
    for objective, ax in zip(["max-sum", "max-min"], figure.subplots(1, 2), strict=True):
        problem = mdpkit.Problem.from_points(points, 16, objective=objective)
        result = mdpkit.solve(problem, time_limit=60)
        plot_solution(problem, result.selected, ax, Plane(points, None))
        for name in list(ax.texts):
            name.remove()
        ax.set_aspect("equal")
        ax.set_axis_off()
        ax.get_legend().remove()
        distances = problem.distances[np.ix_(result.selected, result.selected)]
        pairs = distances[np.triu_indices(problem.m, 1)]
        ax.set_title(
            f"{objective}, {result.status}\n"
            f"mean distance {pairs.mean():.2f}, smallest {pairs.min():.2f}"
        )
    figure.savefig(DOCS / "objectives.png", dpi=100)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "instances", folder / "instances")
        for page in (ROOT / "README.md", DOCS / "plan.md"):
            for _, command in examples(page):
                subprocess.run(command, cwd=folder, check=True)
        for picture in folder.glob("*.png"):
            shutil.copy(picture, DOCS)
        draw_report(folder / "campaign")
    draw_objectives()


if __name__ == "__main__":
    main()
