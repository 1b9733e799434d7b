"""A table of features, with a class label for each row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mdpkit.errors import InputError, located
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import Remedies, Table
from mdpkit.io.tables.categories import check_spellings
from mdpkit.io.tables.formats import read_table

_REMEDIES = Remedies(
    "leave the column out with --ignore", "leave such rows out with --drop-missing"
)


@dataclass(frozen=True)
class Labelled:
    """A training set, and the table that it came from.

    Attributes
    ----------
    table : the rows of `X`, with all their columns.
    X, y : the features, and the labels or None.
    columns : the features' names. Empty where a column holds vectors.
    dropped : how many rows were left out for a missing value.
    """

    table: Table
    X: Any
    y: Any
    columns: list[str]
    dropped: int

    def check_output(self, path: Path) -> None:
        """Refuse, before any work, a name that `write` would refuse."""
        self.table.check_output(path)

    def write(self, rows: Iterable[int], path: Path) -> None:
        """Write rows of `X`, with all their columns, in the table's format."""
        self.table.write(rows, path)


def read_labelled(
    path: Path,
    label: str | None,
    ignore: Sequence[str] = (),
    header: bool | None = None,
    drop_missing: bool = False,
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    mixed: bool = False,
) -> Labelled:
    """Read a training set. `label` is a column, a .npy file with a label for each row, or None.

    With `mixed`, `X` is a DataFrame, which may hold categories, dates and gaps.
    """
    has_label_file = label is not None and label.lower().endswith(".npy")
    label_column = None if has_label_file else label
    options = ReadOptions(
        id=label_column, ignore=list(ignore), header=header, encoding=encoding, sheet=sheet
    )
    table = read_table(path, options)
    labels = read_table(Path(str(label)), ReadOptions()) if has_label_file else table
    with located(path):
        if has_label_file and (len(labels), len(labels.names)) != (len(table), 1):
            raise InputError(
                f"it has {len(table):,} rows, so {label} must hold as many labels, "
                f"not {len(labels):,} rows of {len(labels.names):,}"
            )
        target = 0 if label_column is None else table.column(label_column)
        taken = [table.id_column, *table.columns(ignore)]
        if label_column is not None:
            _check_first_row(table, target)
            taken.append(target)
        features = table.others([k for k in taken if k is not None], _REMEDIES.if_text)

        row_count = len(table)
        if drop_missing:
            gaps = [table.is_missing(column) for column in features]
            gaps += [] if label is None else [labels.is_missing(target)]
            if not (complete := np.flatnonzero(~np.any(gaps, axis=0)).tolist()):
                raise InputError("every row has a missing value")
            table = table.take(complete)
            labels = labels.take(complete)
        X = table.frame(features) if mixed else table.numbers(features, _REMEDIES)
        y = None if label is None else _classes(labels, target)
    names = [table.names[column] for column in features] if X.shape[1] == len(features) else []
    return Labelled(table, X, y, names, row_count - len(table))


def _check_first_row(table: Table, target: int) -> None:
    if table.may_hide_header:
        first, *rest = table.text(target)
        if first[:1].isalpha() and first not in rest:
            raise InputError(
                f"{table.place(0, target)}: this may be a header, or the only row of the class "
                f"{first!r}; say --header or --no-header"
            )


def _classes(table: Table, column: int) -> np.ndarray:
    """Numbers if they all are, so that 1 and 1.0 are one class; otherwise the text."""
    if (rows := np.flatnonzero(table.is_missing(column))).size:
        place = table.place(rows[0], column)
        raise InputError(f"{place}: the label is missing; {_REMEDIES.if_missing}")
    try:
        values = table.numbers([column], Remedies())[:, 0]
    except InputError:
        check_spellings(table, column, "class")
        return np.array(table.text(column))
    are_whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if are_whole else values
