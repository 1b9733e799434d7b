"""A DataFrame, checked as a file's table is."""

from typing import Any

import numpy as np

from mdpkit.columns import headings, ids, kinds
from mdpkit.columns.base import Column, Conventions, cell_text
from mdpkit.columns.numbers import WHOLE_NUMBER
from mdpkit.columns.totals import totals_row
from mdpkit.errors import InputError

BIT_METRICS = ("hamming", "jaccard", "tanimoto")
_IF_SERIAL = "make it the index with set_index, or measure it by passing .to_numpy()"
_TEXT_TYPES = ("string", "mixed", "mixed-integer")  # As pandas infers them.
_COLUMNS_TO_ADD_UP = 20


def is_frame(data: Any) -> bool:
    """Whether `data` is a pandas DataFrame, without importing pandas."""
    return hasattr(data, "iloc") and data.ndim == 2


def measured_columns(frame: Any, metric: Any) -> Any:
    """The frame without its ids. Under gower, its text is read as numbers, dates or categories.

    Columns that are merely numbered are taken as an array's are: all are measured.
    """
    if any(isinstance(name, str) for name in frame.columns) and not frame.empty:
        without_ids = _without_ids(frame, metric)
        _check_no_totals(without_ids, frame)
        frame = without_ids
    return typed_frame(frame, Conventions()) if metric == "gower" else frame


def typed_frame(frame: Any, conventions: Conventions) -> Any:
    """The frame with each column of text as numbers, dates or categories."""
    typed = frame.copy(deep=False)
    for position, (name, series) in enumerate(frame.items()):
        if _is_text(series):
            column = _column(series)._replace(conventions=conventions)
            # pandas would have read these as numbers, had their owner not asked for text.
            are_codes = all(WHOLE_NUMBER.fullmatch(cell) or not cell for cell in column.cells)
            read = kinds.categorical if are_codes else kinds.typed_column
            typed.isetitem(position, read(column))
        elif headings.says_id(name) and series.dtype.kind in "iu":
            typed.isetitem(position, series.astype("category"))
    return typed


def fingerprints(frame: Any, metric: Any) -> np.ndarray | None:
    """The bits of a frame whose only column holds bit strings."""
    if frame.shape[1] != 1 or metric == "gower" or not _is_text(series := frame.iloc[:, 0]):
        return None
    column = _column(series)
    opening = column.cells[: ids.OPENING_ROWS]
    return kinds.bits(column) if kinds.are_bit_strings(opening, metric in BIT_METRICS) else None


def _without_ids(frame: Any, metric: Any) -> Any:
    names = dict(enumerate(map(str, frame.columns)))
    top = frame.iloc[: ids.OPENING_ROWS].to_numpy(object)
    openings = {
        position: list(map(cell_text, top[:, position]))
        for position, dtype in enumerate(frame.dtypes)
        if dtype.kind in "iuf" or _is_text(frame.iloc[:, position])
    }
    found = ids.id_columns(
        names, openings, lambda k: _column(frame.iloc[:, k]).cells, metric, _IF_SERIAL
    )
    if len(found) == len(names):  # Under gower, a frame of distinct words is all that there is.
        return frame
    return frame.iloc[:, [k for k in names if k not in found]] if found else frame


def _check_no_totals(measured: Any, frame: Any) -> None:
    numbers = measured.iloc[:, :_COLUMNS_TO_ADD_UP].select_dtypes("number", exclude="timedelta")
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    row = totals_row(values, lambda row: map(str, [frame.index[row], *frame.iloc[row]]))
    if row is not None:
        raise InputError(f"row {frame.index[row]} holds totals, not an item; drop that row")


def _is_text(series: Any) -> bool:
    import pandas as pd

    if pd.api.types.infer_dtype(series, skipna=True) not in _TEXT_TYPES:
        return False
    return all(isinstance(value, str | int | float) for value in series.dropna())


def _column(series: Any) -> Column:
    values = series.to_numpy(object, na_value=None) if series.hasnans else series.tolist()

    def place(row: int) -> str:
        return f"row {series.index[row]}, column {series.name!r}"

    return Column(str(series.name), list(map(cell_text, values)), place)
