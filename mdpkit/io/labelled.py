"""A table of features with a column of class labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.headers import read_table
from mdpkit.io.tables import Table, is_missing

_IF_TEXT = "leave the column out with --ignore"
_IF_MISSING = "leave such rows out with --drop-missing"


@dataclass(frozen=True)
class Labelled:
    table: Table
    X: np.ndarray
    y: np.ndarray
    dropped: int  # Rows left out for a missing value.


def read_labelled(
    path: Path,
    label: str,
    ignore: Sequence[str] = (),
    header: bool | None = None,
    drop_missing: bool = False,
) -> Labelled:
    with files.reading(path) as stream:
        whole = read_table(stream, header, [label, *ignore])
        target = whole.column(label)
        first, *rest = whole.text(target)
        if header is None and not whole.has_header and first[:1].isalpha() and first not in rest:
            raise InputError(
                f"line {whole.rows[0].line} may be a header, or the only row of the class {first!r}; "
                "say --header or --no-header"
            )
        features = whole.others([target, *map(whole.column, ignore)], _IF_TEXT)
        table = whole.without_missing([*features, target]) if drop_missing else whole
        X = table.numbers(features, _IF_TEXT, _IF_MISSING)
        return Labelled(table, X, _labels(table, target), len(whole.rows) - len(table.rows))


def _labels(table: Table, column: int) -> np.ndarray:
    """Numbers if they all are, so that 1 and 1.0 are one class; otherwise the text."""
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if is_missing(cell):
            raise InputError(f"{table.place(row, column)}: the label is missing; {_IF_MISSING}")
    try:
        values = table.numbers([column], "", "")[:, 0]
    except InputError:
        _check_spellings(table, column, cells)
        return np.array(cells)
    whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _check_spellings(table: Table, column: int, cells: list[str]) -> None:
    """Single letters are exempt: where they are the classes, their case may matter."""
    spellings: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        if (
            other := spellings.setdefault(normalize("NFKC", cell).casefold().rstrip("."), cell)
        ) != cell and len(cell) > 1:
            place = table.place(cells.index(cell), column)
            warnings.warn(f"{place}: {cell!r} counts as another class than {other!r}", stacklevel=2)
