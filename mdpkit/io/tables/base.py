"""What every table offers, whatever its format."""

import csv
import datetime
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.numbers import FORMATTED_NUMBER, is_missing, looks_like_number
from mdpkit.io.warning import warn

SAMPLE_ROWS = 200  # How many rows are looked at to tell what a table or a column is.
# Names under which text would be taken for something else.
NOT_TEXT_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".feather", ".npy", ".npz")
_FEWEST_SERIAL_NUMBERS = 10
_ID_NAME = re.compile(r"|#|id|index|unnamed: 0", re.IGNORECASE)
_RANGE_MARK = re.compile(r"-|:|\.\.")


class Remedies(NamedTuple):
    """How the messages end for a cell that should be a number."""

    if_text: str = ""
    if_missing: str = ""


class Table(ABC):
    """Named columns, and a row for each item.

    Attributes
    ----------
    names : the columns' names. Without a header, they are 1, 2, 3 and so on.
    has_header : whether the file names its columns.
    may_hide_header : whether the first row was taken for data by a guess.
    id_column : the column of labels, where the format marks one.
    suffix : the ending of a binary format's files.
    """

    names: list[str]
    has_header: bool = True
    may_hide_header: bool = False
    id_column: int | None = None
    suffix: str = ""

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows."""

    @abstractmethod
    def take(self, rows: Sequence[int]) -> "Table":
        """A table of `rows` alone."""

    @abstractmethod
    def text(self, column: int) -> list[str]:
        """A column's cells as text."""

    @abstractmethod
    def numbers(self, columns: Sequence[int], remedies: Remedies) -> Any:
        """The columns as an array, with a row for each of the table's."""

    @abstractmethod
    def typed(self, column: int) -> Any:
        """A column of numbers, dates or categories, with its gaps, for a DataFrame."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write the table in its own format."""

    def frame(self, columns: Sequence[int]) -> Any:
        """The columns as a DataFrame, each in its own type."""
        import pandas as pd

        frame = pd.DataFrame(dict(enumerate(map(self.typed, columns))))
        return frame.set_axis([self.names[column] for column in columns], axis=1)

    def write(self, rows: Iterable[int], path: Path) -> None:
        """Write the header and `rows` in the table's format, or as text where `path` asks for it."""
        self.check_output(path)
        chosen = self.take(list(rows))
        if self.suffix in ("", path.suffix.lower()):
            chosen.save(path)
        else:
            _save_as_text(chosen, path)

    def check_output(self, path: Path) -> None:
        """Refuse a name whose ending promises a format that `write` cannot give."""
        suffix = files.uncompressed(path).suffix.lower()
        if suffix in NOT_TEXT_SUFFIXES and path.suffix.lower() != self.suffix:
            endings = f"{self.suffix} or .csv" if self.suffix else ".csv"
            raise InputError(f"cannot write {path}: rows keep their format; use a {endings} name")

    def place(self, row: int, column: int) -> str:
        """Where a cell is, for a message."""
        return f"row {row + 1}, column {self.names[column]!r}"

    def is_missing(self, column: int) -> np.ndarray:
        """For each row, whether it has no value in `column`."""
        return np.array([is_missing(cell) for cell in self.text(column)], bool)

    def find(self, name: str | int) -> int | None:
        """The position of a column given by name in any letter case, by number from 1, or `last`."""
        wanted = normalize("NFC", str(name).strip())
        for fold in (str, str.casefold):
            matches = [k for k, known in enumerate(self.names) if fold(known) == fold(wanted)]
            if len(matches) > 1:
                raise InputError(f"{len(matches)} columns are named {wanted!r}; give its number")
            if matches:
                return matches[0]
        if wanted.casefold() == "last":
            return len(self.names) - 1
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        return None

    def column(self, name: str | int) -> int:
        """As `find`, for a column that must exist."""
        if (position := self.find(name)) is None:
            known = abridged(self.names)
            raise InputError(f"there is no column {str(name).strip()!r}; the columns are {known}")
        return position

    def columns(self, names: Iterable[str | int]) -> list[int]:
        """The positions of columns and of ranges, such as `3-8` or `age:hours`, with both ends."""
        return [position for name in names for position in self._column_or_range(str(name))]

    def others(self, taken: Iterable[int], remedy: str) -> list[int]:
        """The remaining columns. One that looks like an id must not pass for a measurement."""
        rest = sorted(set(range(len(self.names))) - set(taken))
        if not rest:
            raise InputError("no column is left to measure distances on")
        sample = self.take(range(min(len(self), SAMPLE_ROWS)))
        for column in rest:
            name = self.names[column]
            if _ID_NAME.fullmatch(name):
                raise InputError(f"column {column + 1} ({name!r}) looks like an id; {remedy}")
            if _are_serial_numbers(sample.text(column)):
                warn(f"column {name!r} may be an id; if it is, {remedy}")
        return rest

    def refusal(self, row: int, column: int, remedies: Remedies) -> InputError:
        """The error for a cell that is not a finite number."""
        cell = self.take([row]).text(column)[0]
        if is_missing(cell):
            cause = f"the value is missing; {remedies.if_missing}"
        elif FORMATTED_NUMBER.fullmatch(cell):
            cause = (
                f"{cell[:40]!r} is not a plain number; save numbers like -1234.5, "
                "with no unit or thousands mark"
            )
        else:
            cause = f"{cell[:40]!r} is not a finite number; {remedies.if_text}"
        return InputError(f"{self.place(row, column)}: {cause}")

    def _column_or_range(self, name: str) -> Sequence[int]:
        if self.find(name) is None:
            for mark in _RANGE_MARK.finditer(name):
                first = self.find(name[: mark.start()])
                last = self.find(name[mark.end() :])
                if first is not None and last is not None:
                    if first > last:
                        raise InputError(f"the range of columns {name!r} runs backwards")
                    return range(first, last + 1)
        return [self.column(name)]


def abridged(words: Sequence[str], most: int = 30) -> str:
    """The words between commas, without the middle of a long list."""
    return ", ".join(words if len(words) <= most else [*words[:3], "...", words[-1]])


def cell_text(value: Any) -> str:
    """A value of a binary format, as a CSV file would hold it."""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else normalize("NFC", str(value).strip())


def require(package: str, suffix: str) -> None:
    """Name the extra that brings `package`, if it is missing."""
    try:
        import_module(package)
    except ImportError:
        raise InputError(
            f"{suffix} files need {package}; install it with `pip install 'mdpkit[tables]'`"
        ) from None


def _save_as_text(table: Table, path: Path) -> None:
    rows = [table.names] if table.has_header else []
    rows += map(list, zip(*map(table.text, range(len(table.names))), strict=True))
    if formula := next((cell for row in rows for cell in row if _looks_like_formula(cell)), None):
        warn(
            f"{path}: text such as {formula[:40]!r} is written after an apostrophe, so that no "
            f"spreadsheet takes it for a formula; a {table.suffix} file would keep it as it is"
        )
        rows = [[f"'{cell}" if _looks_like_formula(cell) else cell for cell in row] for row in rows]
    separator = "\t" if files.uncompressed(path).suffix.lower() == ".tsv" else ","
    with files.writing(path) as stream:
        csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)


def _looks_like_formula(cell: str) -> bool:
    return len(cell) > 1 and cell[0] in "=+-@" and not looks_like_number(cell)


def _are_serial_numbers(cells: list[str]) -> bool:
    """Whole numbers that count up, or that are distinct and padded with zeros."""
    if len(cells) < _FEWEST_SERIAL_NUMBERS or not all(re.fullmatch(r"\d{1,18}", c) for c in cells):
        return False
    count_up = (np.diff(np.array(cells, np.int64)) == 1).all()
    is_padded = any(cell[0] == "0" and len(cell) > 1 for cell in cells)
    return bool(count_up) or (is_padded and len(set(cells)) == len(cells))
