"""Columns whose cells name classes, groups or categories."""

from unicodedata import normalize

from mdpkit.io.tables.base import Table
from mdpkit.io.warning import warn

_MOST_WARNINGS = 5  # For one column.


def check_spellings(table: Table, column: int, kind: str) -> None:
    """Warn where two cells differ only in letter case or a final full stop.

    Single letters are exempt: where they are the classes, their case may matter.
    """
    cells = table.text(column)
    spellings: dict[str, str] = {}
    warned = 0
    for cell in dict.fromkeys(cells):
        other = spellings.setdefault(normalize("NFKC", cell).casefold().rstrip("."), cell)
        if other != cell and len(cell) > 1 and warned < _MOST_WARNINGS:
            warned += 1
            place = table.place(cells.index(cell), column)
            message = f"{place}: {cell!r} counts as another {kind} than {other!r}"
            warn(message)
