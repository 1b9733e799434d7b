"""`mdpkit report`, and the report that ends `compare` and `evaluate`."""

import shutil
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mdpkit.cli.output import notice, print_table

if TYPE_CHECKING:
    from mdpkit.benchmark.reporting.contents import Contents

_SCORING_HELP = (
    "For selection methods, what to judge, plot and test: accuracy, f1 or rmse. "
    "Default: as in the last report, or accuracy."
)
_SUBSET_HELP = "Show only this solver or method. Give it once for each."
_CONTROL_HELP = "Test this one against each other, and not all pairs."
_RERUN_HELP = "Run this one again. If its code has changed, all its old runs go. May be repeated."
_WIDEST_TEXT = 100
Scoring = Annotated[str | None, typer.Option(help=_SCORING_HELP, metavar="NAME")]
Rerun = Annotated[list[str] | None, typer.Option(help=_RERUN_HELP, metavar="NAME")]


def command(
    folder: Annotated[Path, typer.Argument(help="From `compare` or `evaluate`.")],
    out: Annotated[Path | None, typer.Option(help="Default: FOLDER/report.", metavar="DIR")] = None,
    scoring: Scoring = None,
    solver: Annotated[
        list[str] | None, typer.Option("--solver", "--method", help=_SUBSET_HELP, metavar="NAME")
    ] = None,
    control: Annotated[str | None, typer.Option(help=_CONTROL_HELP, metavar="NAME")] = None,
) -> None:
    """Summarise a campaign, and write its HTML page, tables and figures."""
    from mdpkit.benchmark.reporting.writing import write_report

    contents, page = write_report(folder, out, scoring=scoring, names=solver, control=control)
    _print_summary(contents)
    notice(f"wrote {page}")


@contextmanager
def campaign(out: Path, rerun: list[str] | None, scoring: str | None = None) -> Iterator[None]:
    """Run a campaign inside, and then show its report. Exits with 1 if every run failed."""
    from mdpkit.benchmark import load_runs

    try:
        yield
    except KeyboardInterrupt:
        same = "the same command without --rerun" if rerun else "the same command"
        notice(f"interrupted; the finished runs are in {out}, and {same} resumes")
        raise
    command(out, scoring=scoring)
    if load_runs(out)["error"].notna().all():
        raise typer.Exit(1)


def _print_summary(contents: "Contents") -> None:
    width = min(_WIDEST_TEXT, shutil.get_terminal_size((_WIDEST_TEXT, 0)).columns)
    for paragraph in [*contents.verdict, *(f"Alert: {alert}" for alert in contents.alerts)]:
        lines = textwrap.fill(paragraph, width, break_long_words=False, break_on_hyphens=False)
        typer.echo(f"{lines}\n")
    for section in contents.sections:
        table = section.table.for_terminal()
        typer.echo(table.title)
        print_table(table.headings, table.cells)
        typer.echo()
    for table in contents.details:
        if table.name == "failures":
            first = table.frame.iloc[0]
            notice(
                f"warning: {table.frame['runs'].sum():,} runs have failed, and stay so until "
                f"--retry-failed; the first, of {first.iloc[1]}: {first['error']}"
            )
