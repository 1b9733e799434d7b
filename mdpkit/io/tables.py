"""A table of text cells that remembers how the user typed each row."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import numpy as np

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.numbers import DECIMAL_COMMA, THOUSANDS_OR_DECIMAL
from mdpkit.io.records import Record, split_records

_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"}
_ROW_NUMBERS = re.compile(r"|#|id|index|unnamed: 0", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Table:
    """Without a header row, the columns are named 1, 2, 3 and so on."""

    names: list[str]
    rows: list[Record]
    head: str  # The text above the first row.
    separator: str
    has_header: bool

    def column(self, name: str | int) -> int:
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
        raise InputError(f"there is no column {wanted!r}; the columns are {', '.join(self.names)}")

    def others(self, taken: Iterable[int], remedy: str) -> list[int]:
        """The remaining columns. One that looks like an id must not pass for a measurement."""
        rest = sorted(set(range(len(self.names))) - set(taken))
        for column in rest:
            if _ROW_NUMBERS.fullmatch(self.names[column]):
                raise InputError(
                    f"column {column + 1} ({self.names[column]!r}) looks like an id; {remedy}"
                )
        if not rest:
            raise InputError("no column is left to measure distances on")
        return rest

    def text(self, column: int) -> list[str]:
        return [normalize("NFC", row.cells[column]) for row in self.rows]

    def numbers(self, columns: Sequence[int], if_text: str, if_missing: str) -> np.ndarray:
        """The columns as floats. The two remedies end the messages for bad cells."""
        values = np.stack([self._floats(k, if_text, if_missing) for k in columns], axis=1)
        if _ends_in_totals(values, self.rows[-1]):
            raise InputError(
                f"line {self.rows[-1].line} holds totals, not an item; delete that row"
            )
        return values

    def without_missing(self, columns: Sequence[int]) -> "Table":
        rows = [row for row in self.rows if not any(is_missing(row.cells[k]) for k in columns)]
        if not rows:
            raise InputError("every row has a missing value")
        return replace(self, rows=rows)

    def place(self, row: int, column: int) -> str:
        return f"line {self.rows[row].line} (row {row + 1}), column {self.names[column]!r}"

    def write(self, rows: Iterable[int], path: Path) -> None:
        """Write the header and the given rows, exactly as they were typed."""
        ending = "\r\n" if self.rows[0].text.endswith("\r\n") else "\n"
        with files.writing(path) as stream:
            stream.write(self.head)
            stream.writelines(self.rows[row].text.rstrip("\r\n") + ending for row in rows)

    def _floats(self, column: int, if_text: str, if_missing: str) -> np.ndarray:
        cells = [row.cells[column].replace("\N{MINUS SIGN}", "-") for row in self.rows]
        if "," in (joined := "".join(cells)):
            cells = self._with_decimal_points(column, cells)
        try:
            values = np.array(cells, np.float64)
            if np.isfinite(values).all() and "_" not in joined:
                return values
        except ValueError:
            pass
        row = next(k for k, cell in enumerate(cells) if not _is_finite_number(cell))
        cell, place = self.rows[row].cells[column], self.place(row, column)
        if is_missing(cell):
            raise InputError(f"{place}: the value is missing; {if_missing}")
        raise InputError(f"{place}: {cell!r} is not a finite number; {if_text}")

    def _with_decimal_points(self, column: int, cells: list[str]) -> list[str]:
        """Commas are decimal marks only if no cell could be read another way."""
        commas = [row for row, cell in enumerate(cells) if DECIMAL_COMMA.fullmatch(cell)]
        clear = any(
            DECIMAL_COMMA.fullmatch(cell) and not THOUSANDS_OR_DECIMAL.fullmatch(cell)
            for row in self.rows
            for cell in row.cells
        )
        if commas and (not clear or any("." in cell for cell in cells)):
            raise InputError(
                f"{self.place(commas[0], column)}: in {cells[commas[0]]!r} the comma may mark "
                "decimals or thousands; save numbers with a decimal point and no thousands mark"
            )
        return [cell.replace(",", ".") for cell in cells]


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def read_table(stream: TextIO, header: bool | None = None, named: Iterable[str] = ()) -> Table:
    """`header=None` decides by whether the first row has text above numbers, or holds a name that
    the user has `named`."""
    records = split_records(stream.readlines())
    rows, names, head = records.rows, records.declared, records.preamble
    if not rows:
        raise InputError("the file holds no rows")
    width = Counter(len(row.cells) for row in rows[::-1]).most_common(1)[0][0]
    if names is None:
        rows = _below_title(rows, width)
        if _has_header(rows, named) if header is None else header:
            names, head, rows = rows[0].cells, rows[0].text, rows[1:]
            names[0] = names[0].removeprefix("# ")  # As numpy's savetxt writes a header.
    if not rows:
        raise InputError("the file holds a header, but no rows")
    numbered = [str(k + 1) for k in range(width)]
    columns, rows = _rectangular(names or numbered, rows, names is not None)
    columns = [normalize("NFC", name) for name in columns]
    return Table(columns, rows, head, records.separator, names is not None)


def _below_title(rows: list[Record], width: int) -> list[Record]:
    start = 0
    while start < len(rows) - 1 and _is_title(
        rows[start], rows[start + 1 : start + _SAMPLE_ROWS], width
    ):
        start += 1
    if start and len(rows[start - 1].cells) == 1 and " " not in rows[start - 1].cells[0]:
        sample = rows[start : start + _SAMPLE_ROWS]
        if all(DECIMAL_COMMA.fullmatch(row.text.strip()) for row in sample):
            raise InputError(
                f"line {rows[start].line} may be two numbers, or one with a decimal comma; "
                "name both columns, or write a decimal point"
            )
    return rows[start:]


def _is_title(row: Record, below: list[Record], width: int) -> bool:
    """Whether a leading line is too sparse to be a header, and too wordy to be data."""
    filled, is_comment = [cell for cell in row.cells if cell], row.cells[0].startswith("#")
    usual = max(sum(map(bool, later.cells)) for later in below)
    if not any(map(_is_number, below[0].cells)):  # A header follows, or another title.
        sparse = len(filled) < usual - bool(not row.cells[0])
        return _has_numbers(below[1:]) and (is_comment or sparse or len(row.cells) != width)
    if _is_number(filled[0]):
        return False
    if len(row.cells) != width:
        return is_comment or len(filled) == 1 < usual
    # Above a column of text, a lone word is a row that lacks its values.
    return len(filled) == 1 < usual and bool(row.cells[0]) and _is_number(below[0].cells[0])


def _has_numbers(rows: list[Record]) -> bool:
    return any(_is_number(cell) for row in rows[:_SAMPLE_ROWS] for cell in row.cells)


def _has_header(rows: list[Record], named: Iterable[str]) -> bool:
    first, below = rows[0].cells, [row.cells for row in rows[1 : _SAMPLE_ROWS + 1]]
    wanted = {name.strip().casefold() for name in named if not name.strip().isdecimal()}
    if wanted & {cell.casefold() for cell in first} or not any(map(_is_number, first)):
        return True
    for column, cell in enumerate(first):
        numeric = any(_is_number(cells[column]) for cells in below if column < len(cells))
        if numeric and not _is_number(cell) and not is_missing(cell):
            return True
    numbered = first[1:] if first[0] == "" else first
    if len(numbered) > 1 and numbered == [str(k) for k in range(len(numbered))]:
        # pandas heads unnamed columns 0, 1, 2, and so does the first row of some matrices.
        if first[0] == "" or any(set(cell) & {".", ","} for cells in below for cell in cells):
            return True
        if len(rows) != len(first):
            raise InputError(
                f"line {rows[0].line} may be a header or data; say --header or --no-header"
            )
    return first[0] == "" and len(rows) == len(first)


def _rectangular(
    names: list[str], rows: list[Record], has_header: bool
) -> tuple[list[str], list[Record]]:
    """Check each row's width, and drop the empty columns that spreadsheets leave at the edges."""
    width = len(names)
    while width > 1 and (not has_header or not names[width - 1]) and _is_empty(rows, width - 1):
        width -= 1
    for row in rows:
        if len(row.cells) < width or any(row.cells[width:]):
            raise InputError(f"line {row.line} has {len(row.cells)} cells, for {width} columns")
    start = 0
    while has_header and start < width - 1 and not names[start] and _is_empty(rows, start):
        start += 1
    if start:
        rows = [row._replace(cells=row.cells[start:]) for row in rows]
    return names[start:width], rows


def _ends_in_totals(values: np.ndarray, last: Record) -> bool:
    """Such a row would be the farthest of all, and so always chosen."""
    sums = values[:-1].sum(axis=0)
    adds_up = np.isclose(values[-1], sums, rtol=1e-9, atol=0) & (
        sums > values[:-1].max(axis=0, initial=0)
    )
    if any(map(_TOTAL.fullmatch, last.cells)):
        return bool(adds_up.any())
    return len(values) > 5 and len(adds_up) > 1 and bool(adds_up.all())


def _is_empty(rows: list[Record], column: int) -> bool:
    return not any(row.cells[column] for row in rows if column < len(row.cells))


def _is_number(cell: str) -> bool:
    return (
        _is_finite_number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        or cell.lower().lstrip("+-") == "inf"
    )


def _is_finite_number(cell: str) -> bool:
    try:
        return "_" not in cell and bool(np.isfinite(float(cell)))
    except ValueError:
        return False
