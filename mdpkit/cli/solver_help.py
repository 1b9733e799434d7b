"""The solvers and their parameters, below a command's help."""

import inspect
import re
import textwrap
from typing import Any

from typer.core import TyperCommand

from mdpkit.registry import SOLVERS

_WIDTH = 100


class WithSolverHelp(TyperCommand):
    """The solvers are imported only if the help is asked for."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        formatter.write("\n".join(["Solvers, as in --solver obma:population=20", *_solver_lines()]))


def _solver_lines() -> list[str]:
    from pkgutil import resolve_name

    lines = []
    explained = set()
    for name, path in SOLVERS.items():
        factory = resolve_name(path)
        text = inspect.getdoc(type(factory())) or ""
        summary = (inspect.getdoc(factory) if inspect.isfunction(factory) else None) or text
        lines += ["", *_wrapped(f"  {name}", summary.partition("\n\n")[0], 18)]
        for parameter in inspect.signature(factory).parameters.values():
            meaning = _meaning(parameter.name, text)
            is_new = (parameter.name, meaning) not in explained
            explained.add((parameter.name, meaning))
            setting = f"{' ' * 18}{parameter.name}={str(parameter.default).lower()}"
            lines += _wrapped(setting, meaning if is_new else "", 40)
    return lines


def _meaning(parameter: str, docstring: str) -> str:
    """What a NumPy docstring says of `parameter`."""
    entry = re.search(rf"^(?:\w+, )*{parameter}\b[\w, ]*(?::.*)?((?:\n +.+)+)", docstring, re.M)
    return entry[1] if entry else ""


def _wrapped(start: str, text: str, column: int) -> list[str]:
    words = " ".join(text.replace("`", "").split())
    first = f"{start} ".ljust(column)
    return textwrap.wrap(words, _WIDTH, initial_indent=first, subsequent_indent=" " * column) or [
        start
    ]
