"""A table of text cells that remembers how the user typed each row."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.numbers import DECIMAL_COMMA, THOUSANDS_OR_DECIMAL
from mdpkit.io.records import Record

_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"}
_SAMPLE_ROWS, _FEWEST_SERIALS = 200, 10
_ROW_NUMBERS = re.compile(r"|#|id|index|unnamed: 0", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Without a header row, the columns are named 1, 2, 3 and so on."""

    names: list[str]
    rows: list[Record]
    head: str  # The text above the first row, with the byte-order mark if there was one.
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
            if _are_serial_numbers([row.cells[column] for row in self.rows[:_SAMPLE_ROWS]]):
                message = f"column {self.names[column]!r} may be an id; if it is, {remedy}"
                warnings.warn(message, stacklevel=2)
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
        row = next(k for k, cell in enumerate(cells) if not is_finite_number(cell))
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


def is_finite_number(cell: str) -> bool:
    try:
        return "_" not in cell and bool(np.isfinite(float(cell)))
    except ValueError:
        return False


def _are_serial_numbers(cells: list[str]) -> bool:
    """Whole numbers that count up, or that are distinct and padded with zeros."""
    if len(cells) < _FEWEST_SERIALS or not all(re.fullmatch(r"\d{1,18}", cell) for cell in cells):
        return False
    numbers = np.array(cells, np.int64)
    padded = any(cell[0] == "0" and len(cell) > 1 for cell in cells)
    return bool((np.diff(numbers) == 1).all()) or (padded and len(set(cells)) == len(cells))


def _ends_in_totals(values: np.ndarray, last: Record) -> bool:
    """Such a row would be the farthest of all, and so always chosen."""
    sums = values[:-1].sum(axis=0)
    adds_up = np.isclose(values[-1], sums, rtol=1e-9, atol=0) & (
        sums > values[:-1].max(axis=0, initial=0)
    )
    if any(map(_TOTAL.fullmatch, last.cells)):
        return bool(adds_up.any())
    return len(values) > 5 and len(adds_up) > 1 and bool(adds_up.all())
