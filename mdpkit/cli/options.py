"""Options that several commands share, and the problem that they describe."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mdpkit.cli.output import notice
from mdpkit.errors import InputError
from mdpkit.registry import METHODS

if TYPE_CHECKING:
    from mdpkit.io.labelled import Labelled
    from mdpkit.io.tables import Table


def _option(*names: str, help: str, panel: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


def _input(*names: str, help: str, metavar: str | None = None) -> Any:
    return _option(*names, help=help, panel="The input", metavar=metavar)


def _limit(*names: str, help: str, metavar: str) -> Any:
    return _option(*names, help=help, panel="When to stop", metavar=metavar)


Source = Annotated[str, Argument(help="A file, or an MDPLIB name such as MDG-a_21.")]
M = Annotated[
    int | None, _input("-m", help="How many to choose. Overrides the file's.", metavar="M")
]
Format = Annotated[
    str | None, _input(help="mdplib, orlib, qsc0, qsc1, matrix or points.", metavar="NAME")
]
Metric = Annotated[
    str | None,
    _input(
        help="For points: euclidean (the default), sqeuclidean, manhattan, cosine, mahalanobis, "
        "hamming, jaccard, or another of scipy's.",
        metavar="NAME",
    ),
]
PointScale = Annotated[
    str | None, _input(help="For columns in different units: standard or minmax.", metavar="NAME")
]
Id = Annotated[str | None, _input("--id", help="The column that names the rows.", metavar="COLUMN")]
Columns = Annotated[str | None, _input(help="The coordinates. Default: the rest.", metavar="A,B")]
Scores = Annotated[str | None, _input(help="A column to add to the objective.", metavar="COLUMN")]
Header = Annotated[
    bool | None, _input("--header/--no-header", help="Whether the first row names the columns.")
]
Include = Annotated[
    str | None, _input(help="Ids, or positions from 0, that must be chosen.", metavar="A,B")
]
Exclude = Annotated[str | None, _input(help="Those that must not be chosen.", metavar="A,B")]
TimeLimit = Annotated[float | None, _limit(help="Seconds. With no limit given, 10.", metavar="S")]
MaxIterations = Annotated[
    int | None, _limit(help="In the solver's own unit. Makes a run repeatable.", metavar="N")
]
Target = Annotated[str | None, _limit(help="An objective, or best-known.", metavar="VALUE")]
Seed = Annotated[int, Option(help="The random seed.", metavar="N")]
Threads = Annotated[int, Option(help="Threads for one solve.", metavar="N")]

METHOD_HELP = f"{', '.join(METHODS)}. Parameters follow a colon: bdis:k2=10."
LABEL_HELP = "The column of classes: a name, a number from 1, or last."
Label = Annotated[str, Option(help=LABEL_HELP, metavar="COLUMN")]
Alpha = Annotated[
    float | None,
    Option(help="The share of rows that maxdiv, mahalanobis and random remove.", metavar="A"),
]
Ignore = Annotated[str | None, _input(help="Columns to leave out.", metavar="A,B")]
Scale = Annotated[str, Option(help="Scale the features: none, standard or minmax.", metavar="NAME")]
DropMissing = Annotated[bool, _input("--drop-missing", help="Leave out rows with missing values.")]
Out = Annotated[Path, Option(help="The campaign's folder. Run again to resume.", metavar="DIR")]
Jobs = Annotated[int, Option(help="Runs at once; -1 fills the cores.", metavar="N")]
Scheduler = Annotated[str | None, Option(help="Run on this Dask cluster.", metavar="ADDRESS")]
RetryFailed = Annotated[bool, Option("--retry-failed", help="Run again what failed before.")]
Timeout = Annotated[float | None, _limit(help="End a run as hung after this long.", metavar="S")]


def listed(text: str | None) -> list[str]:
    """A comma-separated list. Quotes protect a comma inside an entry."""
    entries = next(csv.reader([text or ""], skipinitialspace=True), [])
    return [entry.strip() for entry in entries if entry.strip()]


def parsed_target(text: str | None) -> float | str | None:
    if text is None or text.lower() == "best-known":
        return text and text.lower()
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--target must be a number or best-known, not {text!r}") from None


def note_missing_header(table: "Table | None", header: bool | None) -> None:
    if table is not None and not table.has_header and header is None:
        notice("note: the first row is read as data; if it names the columns, add --header")


def open_labelled(
    path: Path, label: str, ignore: str | None, header: bool | None, drop_missing: bool
) -> "Labelled":
    from mdpkit.io.labelled import read_labelled

    data = read_labelled(path, label, listed(ignore), header, drop_missing)
    note_missing_header(data.table, header)
    if data.dropped:
        notice(f"{path}: left out {data.dropped:,} rows with missing values")
    return data
