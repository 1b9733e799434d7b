"""The solvers and their parameters, below a command's help."""

import inspect
import re
import textwrap
from typing import Any

from mdpkit.cli.options import Command
from mdpkit.registry import SOLVERS

_WIDTH = 80
_INDENT = 18


class WithSolverHelp(Command):
    """The solvers are imported only if the help is asked for."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        formatter.write("\n".join(["Solvers, as in --solver obma:population=20", *_solver_lines()]))


def _solver_lines() -> list[str]:
    from pkgutil import resolve_name

    lines = []
    first_of_class: dict[type, str] = {}
    for name, path in SOLVERS.items():
        factory = resolve_name(path)
        kind = type(factory())
        docstring = inspect.getdoc(kind) or ""
        first = first_of_class.setdefault(kind, name)
        summary = (
            docstring.partition("\n\n")[0] if first == name else f"As {first}, on another model."
        )
        lines += ["", *_wrapped(f"  {name}", summary, _INDENT)]
        for parameter in inspect.signature(factory).parameters.values():
            setting = f"{' ' * _INDENT}{parameter.name}={str(parameter.default).lower()}"
            meaning = _meaning(parameter.name, docstring) if first == name else ""
            lines += _wrapped(f"{setting}:" if meaning else setting, meaning, _INDENT + 2)
    return lines


def _meaning(parameter: str, docstring: str) -> str:
    """What a NumPy docstring says of `parameter`."""
    entry = re.search(rf"^(?:\w+, )*{parameter}\b[\w, ]*(?: :.*)?((?:\n +.+)+)", docstring, re.M)
    return entry[1] if entry else ""


def _wrapped(start: str, text: str, column: int) -> list[str]:
    words = " ".join(text.replace("`", "").split())
    first = f"{start} ".ljust(column)
    return textwrap.wrap(words, _WIDTH, initial_indent=first, subsequent_indent=" " * column) or [
        start
    ]
