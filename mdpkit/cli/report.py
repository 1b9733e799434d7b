"""`mdpkit report`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mdpkit.cli.output import notice, print_table, progress_bar

_SCORING_HELP = "For selection methods, what to plot and test: accuracy, f1 or rmse."
Scoring = Annotated[str, typer.Option(help=_SCORING_HELP, metavar="NAME")]


def command(
    folder: Annotated[Path, typer.Argument(help="From `compare` or `evaluate`.")],
    out: Annotated[Path | None, typer.Option(help="Default: FOLDER/report.", metavar="DIR")] = None,
    scoring: Scoring = "accuracy",
) -> None:
    """Summarise a campaign, and write its HTML page, tables and figures."""
    from mdpkit.benchmark.reporting import write_report

    contents, page = write_report(folder, out, scoring)
    brief = replace(contents.summary, frame=contents.summary.frame[contents.key_columns])
    print_table(brief.headings, brief.cells)
    for alert in contents.alerts:
        typer.echo(alert)
    for table in contents.details:
        if table.name == "failures":
            first = table.frame.iloc[0]
            notice(
                f"warning: {table.frame['runs'].sum():,} runs have failed, and stay so until "
                f"--retry-failed; the first, of {first.iloc[1]}: {first['error']}"
            )
    notice(f"wrote {page}")


@contextmanager
def campaign(out: Path, scoring: str = "accuracy") -> Iterator[Callable[[str, int, int], None]]:
    """Show a campaign's progress, and then its report. Exits with 1 if every run failed."""
    from mdpkit.benchmark import load_runs

    try:
        with progress_bar("starting") as show:
            yield show
    except KeyboardInterrupt:
        notice(f"interrupted; the finished runs are in {out}, and the same command resumes")
        raise
    command(out, None, scoring)
    if load_runs(out)["error"].notna().all():
        raise typer.Exit(1)
