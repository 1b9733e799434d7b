"""Values that the user gives for instances: reference values, and rivals' published results."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdpkit._support.arguments import number
from mdpkit._support.warning import warn
from mdpkit.benchmark.campaign import naming
from mdpkit.columns.base import cell_text, is_missing
from mdpkit.columns.numbers import floats
from mdpkit.errors import InputError, located
from mdpkit.io import SUFFIXES, files
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import Table, abridged
from mdpkit.io.tables.formats import read_table
from mdpkit.mdplib.entries import find, spelling
from mdpkit.model.problem import Problem

GIVEN = "given"  # The status of a reference value of the user's.
_LEAST_DIGITS = 4  # A value that is written with fewer, such as 0.5, is taken to have so many.
_NO_RESULT = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")


class GivenValue(NamedTuple):
    """A value, and how far it may be off because it was printed with few digits."""

    value: float
    tolerance: float


class GivenValues:
    """One column of values, by instance and perhaps by m. It notes which of them were asked for.

    Attributes
    ----------
    source : str
        What the report calls it.
    """

    def __init__(self, source: str, rows: Iterable[tuple[str, int | None, float]]) -> None:
        self.source = source
        self._values: dict[tuple[str, int | None], float] = {}
        self._unused: dict[tuple[str, int | None], str] = {}
        self._lacking: list[str] = []
        for name, m, value in rows:
            key = _key(name), m
            if (other := self._values.setdefault(key, value)) != value:
                raise InputError(f"{name} has two values, {other:.12g} and {value:.12g}; keep one")
            self._unused[key] = name if m is None else f"{name} m={m}"
        if not self._values:
            raise InputError("it holds no values")
        self._count = len(self._values)
        self._last_place = min(map(_last_place, self._values.values()))

    @classmethod
    def of(cls, given: Any, role: str, source: str | None = None) -> "GivenValues":
        """From a mapping of instances to values, or a table's file. Errors call it `role`."""
        if isinstance(given, str | os.PathLike):
            path = Path(given)
            source = source or files.problem_name(path)
            with _without_reading_options():
                table = read_table(path, ReadOptions())
                with located(path):
                    return cls(source, _rows(table, source))
        with located(role):
            if not hasattr(given, "items") or isinstance(given, pd.DataFrame):
                kind = type(given).__name__
                raise InputError(f"give a file, or a mapping of instances to values; not a {kind}")
            rows = [
                (cell_text(name), None, number(str(name), value))
                for name, value in given.items()
                if not is_missing(cell_text(value))
            ]
            return cls(source or role, rows)

    def find(self, name: str, problem: Problem, has_other_sizes: bool) -> GivenValue | None:
        """The value of the campaign's instance `name`. Among several sizes, a row must say its m."""
        keys = [(_key(problem.name), problem.m), (_key(name), None)]
        keys += [] if has_other_sizes else [(_key(problem.name), None)]
        for key in keys:
            if key in self._values:
                self._unused.pop(key, None)
                value = self._values[key]
                place = min(self._last_place, Decimal(value).adjusted() + 1 - _LEAST_DIGITS)
                return GivenValue(value, 0.5 * 10.0**place if value else 0.0)
        self._lacking.append(name)
        return None

    def check_use(self) -> None:
        """After `find`, tell of names that may be misspelt."""
        if not (self._unused and self._lacking):
            return
        facts = (
            f"{self.source} has no value for {abridged(self._lacking, 6)}, and its "
            f"{abridged(list(self._unused.values()), 6)} match no instance"
        )
        if len(self._unused) == self._count:
            raise InputError(f"{facts}; use the instances' names, and a column m for several sizes")
        warn(facts)


def published_results(given: Any) -> dict[str, GivenValues]:
    """By the rival's name. `given` maps names to values, or lists files, each perhaps as NAME=FILE."""
    if not hasattr(given, "items"):
        paths = [given] if isinstance(given, str | os.PathLike) else list(given)
        columns = [GivenValues.of(path, "published", name) for name, path in map(_labelled, paths)]
    elif all(
        isinstance(each, str | os.PathLike) or hasattr(each, "items") for _, each in given.items()
    ):
        columns = [GivenValues.of(values, str(name), str(name)) for name, values in given.items()]
    else:
        raise InputError(
            "published maps each rival's name to its values, as in {'GRASP': {'a': 12}}"
        )
    return naming.unique("rival", [(each.source, each) for each in columns]) if columns else {}


def _labelled(path: Any) -> tuple[str | None, Any]:
    if not isinstance(path, str) or "=" not in path or os.path.exists(path):
        return None, path
    name, _, rest = path.partition("=")
    return name.strip(), rest


@contextmanager
def _without_reading_options() -> Iterator[None]:
    """Those are for the instances' files, so a refusal must not recommend one."""
    try:
        yield
    except InputError as error:
        cause, _, remedy = str(error).rpartition("; ")
        if "--" not in remedy:
            raise
        raise InputError(
            f"{cause}; save it as UTF-8 CSV with the header instance,value and numbers like 1234.5"
        ) from None


def _rows(table: Table, source: str) -> list[tuple[str, int | None, float]]:
    """The columns are `instance`, perhaps `m`, and `value` or one that is named after the `source`.

    Where there are no others, any names do.
    """
    sizes = table.find("m")
    columns = [column for column in range(len(table.names)) if column != sizes]
    is_wide = source.casefold() in map(str.casefold, table.names)
    named = [table.find("instance"), table.find(source if is_wide else "value")]
    if len(columns) == 2:
        columns.sort(key=lambda column: column == named[1] or named[0] not in (None, column))
    else:
        columns = [column for column in named if column is not None]
    if len(columns) != 2:
        raise InputError(
            f"it needs the columns instance and value, and has {abridged(table.names)}; "
            "for a rival, NAME=FILE takes the column NAME"
        )
    names = table.labels(columns[:1])
    values = _numbers(table, columns[1])
    ms = np.full(len(table), np.nan) if sizes is None else _numbers(table, sizes)
    if sizes is not None and (is_broken := ms % 1 > 0).any():
        raise InputError(f"{table.place(int(is_broken.argmax()), sizes)}: m must be a whole number")
    return [
        (name, None if np.isnan(m) else int(m), value)
        for name, m, value in zip(names, ms, values.tolist(), strict=True)
        if not np.isnan(value)
    ]


def _numbers(table: Table, column: int) -> np.ndarray:
    """NaN for a cell that is empty, or holds a dash. A star, as for a proved value, is dropped."""
    (cells,) = table.cells([column])
    texts = [
        "" if cell in _NO_RESULT or is_missing(cell) else cell.rstrip("*") for cell in cells.cells
    ]
    return floats(cells._replace(cells=texts), "write a number, or leave the cell empty")


def _key(name: str) -> str:
    """One spelling for a name in any letter case, with a file's ending, or short as in the catalogue."""
    if files.uncompressed(Path(name)).suffix.lower() in SUFFIXES:
        name = files.problem_name(Path(name))
    entry = find(name)
    return spelling(name if entry is None else entry.name)


def _last_place(value: float) -> int:
    """The power of ten of its last digit, and 0 for a whole number."""
    return 0 if value.is_integer() else int(Decimal(repr(value)).as_tuple().exponent)
