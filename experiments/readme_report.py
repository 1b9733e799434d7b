"""The README's picture: the verdict, main tables and first figures of its comparison's report."""

import tempfile
import textwrap
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

from experiments.common import ROOT
from mdpkit.benchmark import compare
from mdpkit.benchmark.reporting.tables import ReportTable
from mdpkit.benchmark.reporting.writing import write_report
from mdpkit.plots import style

SOLVERS = ["bnb=bnb:warm_start=false", "glover=milp-glover:warm_start=false", "obma", "greedy"]
TIME_LIMIT = 0.5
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


def main() -> None:
    figure = Figure(figsize=(11, 7.2), layout="constrained")
    axes = figure.subplot_mosaic(
        [["verdict", "verdict"], ["proving", "finding"], ["time-to-proof", "convergence"]],
        height_ratios=[1.3, 1, 4],
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare(sorted(ROOT.glob("instances/*.txt")), SOLVERS, folder, time_limit=TIME_LIMIT)
        contents, page = write_report(folder, None, scoring=None, names=None, control=None)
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
    style.save(figure, ROOT / "docs" / "report.png")
    print(verdict)


if __name__ == "__main__":
    main()
