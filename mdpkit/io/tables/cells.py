"""A table whose cells are held as text, and turned into numbers when they are asked for."""

import re
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit.errors import InputError
from mdpkit.io.numbers import DECIMAL_COMMA, THOUSANDS_OR_DECIMAL, finite_numbers, is_finite_number
from mdpkit.io.tables.base import Remedies, Table
from mdpkit.io.tables.column_types import typed_column
from mdpkit.io.tables.headers import Grid

_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_FEWEST_ROWS_WITH_UNNAMED_TOTAL = 6


class CellTable(Table):
    """What text files and workbooks have in common.

    Attributes
    ----------
    rows : each row's cells, and its line in the file.
    header : the row that names the columns, or None.
    rows_before : how many rows came earlier, if this is a part of a table.
    """

    rows_before = 0

    def __init__(self, grid: Grid) -> None:
        self.names = grid.names
        self.rows = grid.rows
        self.header = grid.header
        self.has_header = grid.header is not None
        self.may_hide_header = grid.may_hide_header

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Sequence[int]) -> Self:
        part = copy(self)
        part.rows = [self.rows[row] for row in rows]
        return part

    def place(self, row: int, column: int) -> str:
        counted = self.rows_before + row + 1
        return f"line {self.rows[row].line} (row {counted}), column {self.names[column]!r}"

    def text(self, column: int) -> list[str]:
        return [normalize("NFC", row.cells[column]) for row in self.rows]

    def typed(self, column: int) -> Any:
        return typed_column(self, column)

    def numbers(self, columns: Sequence[int], remedies: Remedies) -> np.ndarray:
        values = self.floats(columns, remedies)
        if self._ends_in_totals(values):
            line = self.rows[-1].line
            raise InputError(f"line {line} holds totals, not an item; delete that row")
        return values

    def floats(self, columns: Sequence[int], remedies: Remedies) -> np.ndarray:
        """As `numbers`, without the check for a last row of totals."""
        values = np.empty((len(self), len(columns)))
        for part in blocks(len(self), len(columns)):
            plain = finite_numbers([row.cells[k] for row in self.rows[part] for k in columns])
            if plain is None:
                return np.stack([self._column_floats(k, remedies) for k in columns], axis=1)
            values[part] = plain.reshape(-1, len(columns))
        return values

    def _column_floats(self, column: int, remedies: Remedies) -> np.ndarray:
        cells = [row.cells[column].replace("\N{MINUS SIGN}", "-") for row in self.rows]
        if commas := [row for row, cell in enumerate(cells) if DECIMAL_COMMA.fullmatch(cell)]:
            if not self._has_decimal_commas or any("." in cell for cell in cells):
                raise InputError(
                    f"{self.place(commas[0], column)}: in {cells[commas[0]]!r} the comma may mark "
                    "decimals or thousands; save numbers with a decimal point and no thousands mark"
                )
            cells = [cell.replace(",", ".") for cell in cells]
        if (values := finite_numbers(cells)) is None:
            row = next(row for row, cell in enumerate(cells) if not is_finite_number(cell))
            raise self.refusal(row, column, remedies)
        return values

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether some cell has a comma that cannot mark thousands."""
        return any(
            DECIMAL_COMMA.fullmatch(cell) and not THOUSANDS_OR_DECIMAL.fullmatch(cell)
            for row in self.rows
            for cell in row.cells
        )

    def _ends_in_totals(self, values: np.ndarray) -> bool:
        """Such a row would be the farthest of all, and so always chosen."""
        sums = values[:-1].sum(axis=0)
        exceeds_each = sums > values[:-1].max(axis=0, initial=0)
        adds_up = np.isclose(values[-1], sums, rtol=1e-9, atol=0) & exceeds_each
        if any(map(_TOTAL.fullmatch, self.rows[-1].cells)):
            return bool(adds_up.any())
        is_large = len(values) >= _FEWEST_ROWS_WITH_UNNAMED_TOTAL and len(adds_up) > 1
        return is_large and bool(adds_up.all())
