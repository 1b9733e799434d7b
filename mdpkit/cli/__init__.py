"""The command line. Each command imports its heavy parts as it runs, so `--help` is quick."""

import io
import sys
import warnings
from typing import Annotated

import typer

from mdpkit import __version__
from mdpkit.cli import catalogue, compare, evaluate, export, generate, report, select, solve, verify
from mdpkit.cli.output import notice
from mdpkit.errors import InputError, SolverError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command("solve")(solve.command)
app.command("compare")(compare.command)
app.command("select")(select.command)
app.command("evaluate")(evaluate.command)
app.command("report")(report.command)
app.command("list")(catalogue.command)
app.command("generate")(generate.command)
app.command("export")(export.command)
app.command("verify")(verify.command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"mdpkit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Choose the m of n items whose pairwise distances have the largest sum."""


def main(arguments: list[str] | None = None) -> None:
    """Exits with 2 on bad input, 1 on a failed solver or check, and 130 on Ctrl-C."""
    if "" not in sys.path:
        sys.path.append("")  # Lets --solver name a class in the current folder.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For ids that the terminal cannot show.
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: notice(f"warning: {message}")
        try:
            sys.exit(app(arguments, prog_name="mdpkit", standalone_mode=False) or 0)
        except typer.TyperException as error:
            if message := error.format_message():
                notice(f"error: {message}")
            sys.exit(2)
        except (InputError, SolverError) as error:
            notice(f"error: {error}")
            sys.exit(2 if isinstance(error, InputError) else 1)
        except MemoryError:
            notice("error: there is not enough memory for this")
            sys.exit(2)
