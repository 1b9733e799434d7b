"""What every table offers, whatever its format."""

import csv
import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from mdpkit._support.warning import warn
from mdpkit.columns import headings, kinds
from mdpkit.columns.base import Column, Conventions, is_missing
from mdpkit.columns.ids import OPENING_ROWS
from mdpkit.columns.numbers import looks_like_number
from mdpkit.columns.totals import totals_row
from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.options import split_lists

# Names under which text would be taken for something else.
NOT_TEXT_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".feather", ".npy", ".npz")
GROUP_COLUMN = re.compile(r"group(_\d+)?", re.IGNORECASE)  # As `mdpkit split` names its own.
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
    index_columns : the columns that label the rows, where the format marks some.
    measured_columns : those to measure, where the format says.
    categorical : those that the format declares to be categories.
    conventions : how its cells are read.
    suffix : the ending of a binary format's files.
    takes_column : whether it can be saved with one more column.
    file_rows : in a part of a table, each row's position in the whole.
    """

    names: list[str]
    has_header: bool = True
    is_sparse: bool = False
    index_columns: Sequence[int] = ()
    measured_columns: Sequence[int] = ()
    categorical: Collection[int] = ()
    conventions = Conventions()
    suffix: str = ""
    takes_column: bool = False
    file_rows: Sequence[int] | None = None

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows."""

    @abstractmethod
    def take(self, rows: Sequence[int]) -> "Table":
        """A table of `rows` alone."""

    @abstractmethod
    def texts(self, columns: Sequence[int]) -> list[list[str]]:
        """Each column's cells as text."""

    @abstractmethod
    def numbers(self, columns: Sequence[int], remedies: Remedies) -> Any:
        """The columns as an array of finite numbers, with a row for each of the table's."""

    @abstractmethod
    def frame(self, columns: Sequence[int]) -> Any:
        """The columns as a DataFrame of numbers, dates and categories, with their gaps."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write the table in its own format."""

    def text(self, column: int) -> list[str]:
        """One column's cells as text."""
        return self.texts([column])[0]

    def opening(self, count: int) -> "Table":
        """A table of the first rows, at most so many."""
        return self.take(range(min(len(self), count)))

    def first_cells(self, columns: list[int], count: int) -> list[list[str]]:
        """So many of each column's cells."""
        return self.opening(count).texts(columns)

    def row_text(self, row: int) -> list[str]:
        """One row's cells as text."""
        return [cell for (cell,) in self.take([row]).texts(range(len(self.names)))]

    def cells(self, columns: Sequence[int]) -> list[Column]:
        """The columns' text, with what it takes to read it and to refuse a cell."""
        return [
            Column(self.names[column], text, partial(self.place, column=column), self.conventions)
            for column, text in zip(columns, self.texts(columns), strict=True)
        ]

    def floats(self, columns: Sequence[int], remedies: Remedies) -> np.ndarray:
        """As `numbers`, but a format that can spell a gap gives nan for it."""
        return self.numbers(columns, remedies).astype(np.float64)

    def labels(self, columns: Sequence[int]) -> list[str]:
        """The rows' ids. Those of several columns are joined."""
        for column in (found := self.cells(columns)):
            if "" in column.cells:
                raise column.error(column.cells.index(""), "the id is missing")
        return list(map(" / ".join, zip(*(column.cells for column in found), strict=True)))

    def named(self, columns: Iterable[int]) -> list[str]:
        """These columns' names."""
        return [self.names[column] for column in columns]

    def hashes(self, rows: slice, columns: Sequence[int]) -> list[np.ndarray]:
        """For each column, a hash of each of these cells. Blanks around a text may change it."""
        cells = self.take(range(len(self))[rows]).texts(columns)
        return [np.fromiter(map(hash, map(str.encode, each)), np.int64) for each in cells]

    def may_name_rows(self, columns: list[int]) -> list[int]:
        """Those of the columns whose type suits an id."""
        return columns

    def is_categorical(self, column: int) -> bool:
        """Whether a column holds categories, even if they are numbers."""
        return column in self.categorical or headings.says_id(self.names[column])

    def holds_vectors(self, column: int) -> bool:
        """Whether each cell is a list of numbers."""
        return False

    def holds_bits(self, column: int, is_expected: bool) -> bool:
        """Whether each cell is a fingerprint. `is_expected` says that the metric is for bits."""
        if not self.may_name_rows([column]):
            return False
        return kinds.are_bit_strings(self.first_cells([column], OPENING_ROWS)[0], is_expected)

    def bits(self, column: int) -> np.ndarray:
        """A column of fingerprints, as a row of booleans for each."""
        return kinds.bits(self.cells([column])[0])

    def check_no_totals(self, values: Any) -> None:
        """Refuse a row in which `values`, some of the table's numbers, add up the others."""
        if (row := totals_row(values, self.row_text)) is not None:
            place = self.row_place(row)
            raise InputError(f"{place} holds totals or statistics, not an item; delete that row")

    def write(self, rows: Iterable[int], path: Path) -> None:
        """Write the header and `rows` in the table's format, or as text where `path` asks for it."""
        self.check_output(path)
        chosen = self.take(list(rows))
        if self.suffix in ("", path.suffix.lower()):
            chosen.save(path)
        else:
            save_as_text(chosen.text_rows(), path)

    def write_with_column(self, name: str, values: Sequence[Any], path: Path) -> None:
        """As `write`, with all rows and one more column. Its `name` gets a number if it is taken."""
        self.check_output_with_column(path)
        taken = set(map(str.casefold, self.names))
        names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
        name = next(each for each in names if each not in taken)
        if self.takes_column and self.suffix in ("", path.suffix.lower()):
            self.with_column(name, values).save(path)
        else:
            cells = [name] * self.has_header + list(map(str, values))
            rows = zip(self.text_rows(), cells, strict=True)
            save_as_text([[*row, cell] for row, cell in rows], path)

    def with_column(self, name: str, values: Sequence[Any]) -> "Table":
        """For `save` alone, in a format that `takes_column`."""
        raise NotImplementedError

    def check_output_with_column(self, path: Path) -> None:
        """Refuse a name that `write_with_column` cannot write."""
        self.check_output(path)
        if not self.takes_column and files.uncompressed(path).suffix.lower() not in (
            ".csv",
            ".tsv",
        ):
            raise InputError(
                f"cannot write {path}: this format takes no new column; use a .csv name"
            )

    def text_rows(self) -> list[list[str]]:
        """The header, if there is one, and every row."""
        rows = [self.names] if self.has_header else []
        return rows + list(map(list, zip(*self.texts(range(len(self.names))), strict=True)))

    def check_output(self, path: Path) -> None:
        """Refuse a name whose ending promises a format that `write` cannot give."""
        suffix = files.uncompressed(path).suffix.lower()
        if suffix in NOT_TEXT_SUFFIXES and path.suffix.lower() != self.suffix:
            endings = f"{self.suffix} or .csv" if self.suffix else ".csv"
            raise InputError(f"cannot write {path}: rows keep their format; use a {endings} name")

    def row_place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"row {self.in_file([row])[0] + 1}"

    def in_file(self, rows: Sequence[int]) -> Sequence[int]:
        """These rows' positions in the whole table."""
        return rows if self.file_rows is None else [self.file_rows[row] for row in rows]

    def place(self, row: int, column: int) -> str:
        """Where a cell is, for a message."""
        return f"{self.row_place(row)}, column {self.names[column]!r}"

    def has_gap(self, columns: Sequence[int]) -> np.ndarray:
        """For each row, whether it lacks a value in any of the columns."""
        return np.any([list(map(is_missing, cells)) for cells in self.texts(columns)], axis=0)

    def find(self, name: str | int) -> int | None:
        """The position of a column given by name in any letter case, by number from 1, or `last`."""
        wanted = normalize("NFC", str(name).strip())
        for fold in (str, str.casefold, _unquoted):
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
        names = split_lists(names, lambda name: self.find(name) is not None)
        return [position for name in names for position in self._column_or_range(str(name))]

    def refusal(self, row: int, column: int, remedies: Remedies) -> InputError:
        """The error for a cell that is not a finite number."""
        cells = self.row_text(row)
        cell = cells[column]
        is_note = len(cells) > 2 and " " in cells[0] and not any(cells[1:])
        if is_note and row == len(self) - 1:
            return InputError(
                f"{self.row_place(row)} holds only {cells[0][:40]!r}; delete that row"
            )
        if is_missing(cell):
            cause = f"the value is missing; {remedies.if_missing}"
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


def require(package: str, suffix: str) -> None:
    """Name the extra that brings `package`, if it is missing."""
    try:
        import_module(package)
    except ImportError:
        raise InputError(
            f"{suffix} files need {package}; install it with `pip install 'mdpkit[tables]'`"
        ) from None


def save_as_text(rows: list[list[str]], path: Path) -> None:
    """Write these cells as CSV, or as TSV where `path` asks for it."""
    if formula := next((cell for row in rows for cell in row if _looks_like_formula(cell)), None):
        warn(
            f"{path}: text such as {formula[:40]!r} is written after an apostrophe, so that no "
            f"spreadsheet takes it for a formula"
        )
        rows = [[f"'{cell}" if _looks_like_formula(cell) else cell for cell in row] for row in rows]
    separator = "\t" if files.uncompressed(path).suffix.lower() == ".tsv" else ","
    with files.writing(path) as stream:
        csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)


def _unquoted(name: str) -> str:
    return name.strip("'").casefold()


def _looks_like_formula(cell: str) -> bool:
    return len(cell) > 1 and cell[0] in "=+-@" and not looks_like_number(cell)
