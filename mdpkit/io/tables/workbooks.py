"""A sheet of an Excel workbook. Its title and header are found as in a text file."""

import warnings
from pathlib import Path
from typing import Any

from mdpkit._support.arguments import one_of
from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import cell_text, require
from mdpkit.io.tables.cells import CellTable
from mdpkit.io.tables.headers import Grid, arrange
from mdpkit.io.tables.records import Record
from mdpkit.io.warning import warn

# For each row of a sheet, each cell's value and its number format.
SheetRows = list[list[tuple[Any, str | None]]]


class Sheet(CellTable):
    """Rows are written back with their values' types and number formats. A formula gives its value."""

    suffix = ".xlsx"

    def __init__(self, grid: Grid, title: str, stored: SheetRows) -> None:
        super().__init__(grid)
        self.title = title
        self.stored = stored

    def save(self, path: Path) -> None:
        from openpyxl import Workbook

        workbook = Workbook()
        sheet = workbook.active
        sheet.title = self.title
        for row, record in enumerate(([self.header] if self.header else []) + self.rows, 1):
            for column, (value, number_format) in enumerate(self.stored[record.line - 1], 1):
                cell = sheet.cell(row, column, value)
                cell.number_format = number_format or "General"
                if isinstance(value, str):
                    cell.data_type = "s"  # Or text that starts with = would become a formula.
        with files.replacing(path) as scratch:
            workbook.save(scratch)


def read_sheet(path: Path, options: ReadOptions) -> Sheet:
    """The sheet that the options name, or else the first that holds anything."""
    title, stored = _stored_rows(path, options.sheet)
    texts = [[cell_text(value) for value, _ in row] for row in stored]
    filled = {column for cells in texts for column, cell in enumerate(cells) if cell}
    used = range(min(filled, default=0), max(filled, default=0) + 1)
    rows = [
        Record([cells[k] if k < len(cells) else "" for k in used], line)
        for line, cells in enumerate(texts, 1)
        if any(cells)
    ]
    return Sheet(arrange(rows, options), title, [row[used.start : used.stop] for row in stored])


def _stored_rows(path: Path, wanted: str | int | None) -> tuple[str, SheetRows]:
    require("openpyxl", ".xlsx")
    from openpyxl import load_workbook

    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # On styles, which play no part.
        try:
            sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs record a wrong size.
            sheet = _first_filled(sheets) if wanted is None else _named(sheets, str(wanted))
            rows = [[(cell.value, cell.number_format) for cell in row] for row in sheet.rows]
        except (InputError, MemoryError, Warning):
            raise
        except Exception as error:  # openpyxl passes on the errors of zip and XML parsers.
            raise InputError(f"this is not an .xlsx workbook, or is damaged ({error})") from None
    return sheet.title, rows


def _named(sheets: list[Any], wanted: str) -> Any:
    by_title = {sheet.title.strip(): sheet for sheet in sheets}
    if wanted not in by_title and wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
        return sheets[int(wanted) - 1]
    return by_title[one_of("sheet", wanted, by_title)]


def _first_filled(sheets: list[Any]) -> Any:
    filled = [
        sheet
        for sheet in sheets
        if sheet.sheet_state == "visible" and any(any(map(cell_text, row)) for row in sheet.values)
    ]
    if len(filled) > 1:
        others = ", ".join(repr(sheet.title) for sheet in filled[1:])
        message = f"reading the sheet {filled[0].title!r}, and not {others}; choose with --sheet"
        warn(message)
    return (filled or sheets)[0]
