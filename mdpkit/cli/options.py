"""Options that several commands share. Those that describe a problem are in `reading`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from mdpkit.cli.output import notice
from mdpkit.errors import InputError
from mdpkit.registry import METHODS

if TYPE_CHECKING:
    from mdpkit.io.tables.labelled import Labelled

INPUT_PANEL = "The input"


def option(*names: str, help: str, panel: str, metavar: str | None = None) -> Any:
    """An option that the help shows in `panel`."""
    return Option(*names, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


def _input(*names: str, help: str, metavar: str | None = None) -> Any:
    return option(*names, help=help, panel=INPUT_PANEL, metavar=metavar)


def _limit(*names: str, help: str, metavar: str) -> Any:
    return option(*names, help=help, panel="When to stop", metavar=metavar)


Source = Annotated[str, Argument(help="A file, or an MDPLIB name such as MDG-a_21.")]
M = Annotated[
    int | None, _input("-m", help="How many to choose. Overrides the file's.", metavar="M")
]
Header = Annotated[
    bool | None, _input("--header/--no-header", help="Whether the first row names the columns.")
]
Encoding = Annotated[
    str | None, _input(help="Of a text file that is not UTF-8, such as cp1252.", metavar="NAME")
]
Sheet = Annotated[str | None, _input(help="The sheet of an .xlsx workbook.", metavar="NAME")]
Decimal = Annotated[
    str | None, _input(help="A point or a comma. The other marks thousands.", metavar="MARK")
]
LetterCase = Annotated[
    str | None,
    _input(help="Of names that differ only so: keep them apart, or fold.", metavar="HOW"),
]
Na = Annotated[
    str | None, _input("--na", help="Whether NA is a name, or missing.", metavar="name|missing")
]
TimeLimit = Annotated[float | None, _limit(help="Seconds. With no limit given, 10.", metavar="S")]
MaxIterations = Annotated[
    int | None, _limit(help="In the solver's own unit. Makes a run repeatable.", metavar="N")
]
Target = Annotated[str | None, _limit(help="An objective, or best-known.", metavar="VALUE")]
Seed = Annotated[int, Option(help="The random seed.", metavar="N")]
Threads = Annotated[int, Option(help="Threads for one solve.", metavar="N")]

METHOD_HELP = f"{', '.join(METHODS)}. Parameters follow a colon: bdis:k2=10."
LABEL_HELP = "The column of classes: a name, a number from 1, or last. Or a .npy file of them."
Label = Annotated[str, Option(help=LABEL_HELP, metavar="COLUMN")]
Alpha = Annotated[
    float | None,
    Option(help="The share of rows that maxdiv, mahalanobis and random remove.", metavar="A"),
]
Columns = Annotated[
    list[str] | None,
    _input(
        help="Columns to measure; 3-8 and age:hours are ranges. Default: the rest.", metavar="A,B"
    ),
]
Ignore = Annotated[list[str] | None, _input(help="Columns to leave out.", metavar="A,B")]
AsClasses = Annotated[
    bool,
    _input("--as-classes", help="Each number in the labels is a class, however many there are."),
]
Scale = Annotated[str, Option(help="Scale the features: none, standard or minmax.", metavar="NAME")]
DropMissing = Annotated[bool, _input("--drop-missing", help="Leave out rows with missing values.")]
Out = Annotated[Path, Option(help="The campaign's folder. Run again to resume.", metavar="DIR")]
Jobs = Annotated[int, Option(help="Runs at once; -1 fills the cores.", metavar="N")]
Scheduler = Annotated[str | None, Option(help="Run on this Dask cluster.", metavar="ADDRESS")]
RetryFailed = Annotated[bool, Option("--retry-failed", help="Run again what failed before.")]
Timeout = Annotated[float | None, _limit(help="End a run as hung after this long.", metavar="S")]


class Command(TyperCommand):
    """Refuses an option that is given twice, where the last would win in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(given).items():
            if count > 1 and not parameter.multiple:
                raise InputError(f"{parameter.opts[0]} is given twice; keep one")
        return super().parse_args(ctx, args)


def column_names(typed: list[str] | None) -> list[str]:
    """From each use of an option. Where a blank follows a comma, the table's names decide."""
    from mdpkit.io.options import split_lists

    return split_lists(typed or [], lambda entry: entry in (typed or []) and ", " in entry)


def parsed_target(text: str | None) -> float | str | None:
    """What `--target` asks for: a number, or "best-known"."""
    if text is None or text.lower() == "best-known":
        return text and text.lower()
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--target must be a number or best-known, not {text!r}") from None


def open_labelled(
    path: Path, label: str | None, drop_missing: bool, mixed: bool = False, **reading: Any
) -> "Labelled":
    """Read a training set with these reading options, and tell the user what was left out."""
    from mdpkit.io.options import ReadOptions
    from mdpkit.io.tables.labelled import read_labelled

    lists = {name: column_names(reading[name]) for name in ("columns", "ignore")}
    options = ReadOptions.of(**reading | lists)
    data = read_labelled(path, label, options, drop_missing=drop_missing, mixed=mixed)
    if data.left_out:
        notice(f"{path}: left out {', '.join(map(repr, data.left_out))} (ids or names)")
    if data.dropped:
        notice(f"{path}: left out {data.dropped:,} rows with missing values")
    return data
