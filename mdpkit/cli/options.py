"""Options that several commands share. Those on how to read a file are in `reading`."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from mdpkit.errors import InputError
from mdpkit.registry import METHODS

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
TimeLimit = Annotated[
    float | None, _limit(help="Seconds. With no limit given, at most 10.", metavar="S")
]
MaxIterations = Annotated[
    int | None, _limit(help="In the solver's own unit. Makes a run repeatable.", metavar="N")
]
Target = Annotated[
    str | None,
    _limit(help="An objective, best-known, or a share of that, such as 99%.", metavar="VALUE"),
]
Gap = Annotated[
    str | None, _limit(help="Once no set can be better by more, such as 0.1%.", metavar="SHARE")
]
Patience = Annotated[
    float | None, _limit(help="After so many seconds without a better set.", metavar="S")
]
Seed = Annotated[int, Option(help="The random seed.", metavar="N")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Threads = Annotated[int, Option(help="Threads for one solve.", metavar="N")]

METHOD_HELP = f"{', '.join(METHODS)}. Parameters follow a colon: bdis:k2=10."
LABEL_HELP = "The column of classes: a name, a number from 1, or last. Or a .npy file of them."
Label = Annotated[str, Option(help=LABEL_HELP, metavar="COLUMN")]
Alpha = Annotated[
    float | None,
    Option(help="The share of rows that maxdiv, mahalanobis and random remove.", metavar="A"),
]
AsClasses = Annotated[
    bool,
    _input("--as-classes", help="Each number in the labels is a class, however many there are."),
]
Scale = Annotated[
    str | None, Option(help="Scale the features: none, standard or minmax.", metavar="NAME")
]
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


def parsed_target(text: str | None) -> float | str | None:
    """What `--target` asks for: a number, or a text for `catalogue.target_value` to judge."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def parsed_gap(text: str | None) -> float | None:
    """What `--gap` asks for, as a share."""
    if text is None:
        return None
    percent = text.strip().endswith("%")
    try:
        gap = float(text.strip().removesuffix("%"))
    except ValueError:
        raise InputError(f"--gap must be a share, such as 0.001 or 0.1%; not {text!r}") from None
    if not percent and 1 <= gap < math.inf:
        raise InputError(f"--gap {text} could mean {gap:g}% or {100 * gap:g}%; write one of those")
    return gap / 100 if percent else gap
