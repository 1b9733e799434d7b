"""What commands print, and the checks on the files that they write."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mdpkit.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

_FOREIGN_SUFFIXES = (".xlsx", ".xls", ".ods", ".parquet", ".feather")


def notice(message: str) -> None:
    """One line on standard error."""
    sys.stderr.write(" ".join(message.splitlines()) + "\n")


def console(stderr: bool = False) -> "Console":
    """Users' text is never read as markup."""
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = 10_000 if piped else None
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


@contextmanager
def progress_bar(stage: str) -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function of the stage, the steps done and their total. It shows only on a terminal."""
    from rich import progress

    screen = console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("left:"),
        progress.TimeRemainingColumn(),
    )
    hidden = not screen.is_terminal
    with progress.Progress(
        *columns, console=screen, transient=True, disable=hidden, speed_estimate_period=3600
    ) as bar:
        task = bar.add_task(stage, total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def print_fields(fields: dict[str, str]) -> None:
    width = max(map(len, fields))
    sys.stdout.writelines(f"{name:<{width}}  {value}\n" for name, value in fields.items())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Table

    cells = [[str(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for k, heading in enumerate(headings):
        numeric = all(row[k].lstrip("+->")[:1] in "0123456789" for row in cells)
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*row)
    console().print(table)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work, what could not be written or would overwrite an input."""
    paths = [path for path in outputs if path is not None]
    for k, path in enumerate(paths):
        if path.exists() and any(Path(given).exists() and path.samefile(given) for given in inputs):
            raise InputError(f"{path} is the input, and would be overwritten; choose another name")
        if path.resolve() in (other.resolve() for other in paths[:k]):
            raise InputError(f"{path} is given for two outputs")
        if path.suffix.lower() in _FOREIGN_SUFFIXES:
            raise InputError(f"cannot write {path}: rows are written as text; use a .csv name")
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"cannot write {path}: its folder is missing or read-only")
