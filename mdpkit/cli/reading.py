"""The options of every command that reads a problem, and the problem that they describe."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdpkit.cli import options as opt
from mdpkit.errors import InputError, located

if TYPE_CHECKING:
    from mdpkit.io.options import ReadOptions
    from mdpkit.io.reader import Contents
    from mdpkit.model.problem import Problem

# Each is a field of ReadOptions, and a keyword of `mdpkit.read`.
_OPTIONS = {
    "metric": opt.Metric,
    "scale": opt.PointScale,
    "format": opt.Format,
    "id": opt.Id,
    "columns": opt.Columns,
    "ignore": opt.Ignore,
    "scores": opt.Scores,
    "header": opt.Header,
    "include": opt.Include,
    "exclude": opt.Exclude,
}
_PARSERS = dict.fromkeys(["columns", "ignore", "include", "exclude"], opt.listed)


def reads_problem(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the reading options, which it receives as one keyword, `reading`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        from mdpkit.io.options import ReadOptions

        typed = {name: arguments.pop(name) for name in _OPTIONS}
        given = {name: value for name, value in typed.items() if value is not None}
        given |= {name: parse(given[name]) for name, parse in _PARSERS.items() if name in given}
        command(**arguments, reading=ReadOptions(**given))

    keyword = inspect.Parameter.KEYWORD_ONLY
    shared = [
        inspect.Parameter(name, keyword, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    parameters = []
    for name, own in inspect.signature(command).parameters.items():
        parameters += shared if name == "reading" else [own.replace(kind=keyword)]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def read_problem(source: str, m: int | None, reading: "ReadOptions") -> "Problem":
    """The problem in a file, or under a name of the catalogue."""
    contents = open_source(source, reading)
    with located(source):
        return contents.problem(m, reading)


def open_source(source: str, reading: "ReadOptions") -> "Contents":
    """What a file, or an instance of the catalogue, holds."""
    from mdpkit.io.reader import read_contents
    from mdpkit.mdplib import catalogue

    if Path(source).exists() or Path(source).suffix or "/" in source:
        return read_contents(Path(source), reading)
    try:
        contents = catalogue.load_contents(source)
    except InputError as error:
        is_known = catalogue.find(source) is not None
        raise error if is_known else InputError(f"there is no such file, and {error}") from None
    if reading.describes_file:
        raise InputError(f"{source} is an MDPLIB instance, and takes no format, metric or columns")
    return contents
