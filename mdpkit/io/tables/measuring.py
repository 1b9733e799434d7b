"""From a table to distances: it is their matrix, or its columns are what a metric measures."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_memory
from mdpkit._support.scaling import scaler
from mdpkit.distances import metrics
from mdpkit.distances.tables import checked_points, from_points
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.numbers import looks_like_number
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.arrays import ArrayTable
from mdpkit.io.tables.base import Remedies, Table, abridged
from mdpkit.io.tables.rules import column_constraints
from mdpkit.io.warning import warn

_METRICS_WITH_UNITS = ("euclidean", "sqeuclidean", "manhattan")
_METRICS_WITHOUT_SCALING = ("gower", "haversine")
_DOMINANT_SHARE = 0.95  # Of the variance.
_ROWS_FOR_VARIANCE = 20_000
_MOST_COLUMNS_NAMED = 12
_IF_MISSING = "fill it in, leave the column out with --ignore, or allow gaps with --metric gower"


def table_contents(table: Table, options: ReadOptions) -> Contents:
    """The distances between the table's rows, with their ids, scores and constraints."""
    if isinstance(table, ArrayTable) and not options.named_columns and _metric(options) != "gower":
        contents = array_contents(table.values, options)
        return replace(contents, table=table if contents.measure else None)

    id_column = table.id_column if options.id is None else table.column(options.id)
    if id_column is None and _has_labels_on_both_edges(table):
        id_column = 0
        check_edge_labels(table.names[1:])
    score_column = None if options.scores is None else table.column(options.scores)
    constraints, rule_columns = column_constraints(table, options)

    remedy = "leave it out with --ignore, or choose the coordinates with --columns"
    if id_column is None:
        remedy = f"name it with --id, {remedy}"
    if options.columns:
        columns = list(dict.fromkeys(table.columns(options.columns)))
    else:
        taken = [id_column, score_column, *rule_columns, *table.columns(options.ignore)]
        columns = table.others([column for column in taken if column is not None], remedy)

    if _metric(options) == "haversine" and len(columns) > 2:
        raise InputError("name the latitude and the longitude, and no other, with --columns")
    if _metric(options) == "gower":
        contents = _mixed_contents(table, columns, options)
    else:
        remedies = Remedies(f"{remedy}; to measure text too, use --metric gower", _IF_MISSING)
        names = [table.names[column] for column in columns]
        contents = array_contents(table.numbers(columns, remedies), options, names)
    return replace(
        contents,
        table=table if contents.measure else None,
        labels=None if id_column is None else ids(table, id_column),
        scores=None if score_column is None else _scores(table, score_column),
        constraints=constraints,
    )


def array_contents(values: Any, options: ReadOptions, names: Sequence[str] = ()) -> Contents:
    """A square array is a matrix and any other holds points, unless the format says otherwise."""
    if options.format == "matrix":
        if options.metric or options.scale or options.packed_bits:
            raise InputError("a matrix has distances already, and takes no metric or scale")
        return Contents(checked_matrix(values))
    if options.format not in (None, "points"):
        raise InputError(f"the {options.format} format is for text files")
    if options.format is None and isinstance(values, np.ndarray) and values.ndim == 2:
        if len(values) == values.shape[1]:
            try:
                return Contents(checked_matrix(values))
            except InputError as error:
                raise InputError(f"{error}; if its rows are points, use --format points") from None
        if starts_like_matrix(values):
            raise InputError(
                f"this looks like a truncated matrix, with {len(values)} of {values.shape[1]} rows; "
                "if its rows are points, use --format points"
            )
        if len(values) <= 2 * values.shape[1] and starts_like_matrix(values.T):
            warn(
                f"its rows are read as points, but it looks like a matrix with {values.shape[1]} "
                f"of {len(values)} columns (--format points ends this warning)"
            )
    return _point_contents(values, options, names)


def same_labels(of_rows: Sequence[str], of_columns: Sequence[str]) -> bool:
    """Whether a matrix's edges agree. Letter case counts only where it tells two labels apart."""
    folded = [label.casefold() for label in of_rows]
    if len(set(folded)) < len(folded):
        return list(of_rows) == list(of_columns)
    return folded == [label.casefold() for label in of_columns]


def check_edge_labels(labels: Sequence[str]) -> None:
    """A matrix whose first cell is spoilt has equal edges too, since it is symmetric."""
    if all(map(looks_like_number, labels)):
        is_numbering = all(map(str.isdecimal, labels)) and all(
            int(first) < int(second) for first, second in pairwise(labels)
        )
        if not is_numbering:
            warn(
                "the first row and column are read as labels; if they are distances, put 0 in the "
                "first cell (--id 1 ends this warning)"
            )


def starts_like_matrix(values: np.ndarray) -> bool:
    """Whether `values` may be the first rows of a distance matrix, but for rounding."""
    if not 2 < len(values) < values.shape[1] or values.dtype.kind not in "iuf":
        return False
    if np.abs(values.diagonal()).max() > 1e-6 * np.abs(values[0]).max():
        return False
    corner = values[:, : len(values)]
    return bool(corner.any()) and np.allclose(corner, corner.T, rtol=1e-5, atol=0)


def ids(table: Table, column: int) -> list[str]:
    """The rows' labels."""
    labels = table.text(column)
    if "" in labels:
        raise InputError(f"{table.place(labels.index(''), column)}: the id is missing")
    return labels


def _point_contents(values: Any, options: ReadOptions, names: Sequence[str]) -> Contents:
    if values.ndim == 2 and len(names) != values.shape[1]:
        names = ()  # A column of vectors gives many coordinates under one name.
    if options.packed_bits:
        values = _as_bytes(values)
    is_scaled = _is_scaled(values, options)
    distances, points = from_points(
        _scaled(checked_points(values), str(options.scale)) if is_scaled else values,
        options.metric_or_default,
        packed_bits=options.packed_bits,
        columns=names or None,
    )
    if is_scaled:
        points = checked_points(values)
    if options.scale is None and names and _metric(options) in _METRICS_WITH_UNITS:
        _warn_of_units(values, names)
    count = 1 if values.ndim == 1 else values.shape[1]
    return Contents(
        distances, points=points, columns=names, measure=_measure(options, names, count)
    )


def _mixed_contents(table: Table, columns: list[int], options: ReadOptions) -> Contents:
    if options.format == "matrix":
        raise InputError("a matrix has distances already, and takes no metric or scale")
    names = [table.names[column] for column in columns]
    frame = table.frame(columns)
    _is_scaled(frame, options)
    distances, points = from_points(frame, "gower", packed_bits=options.packed_bits)
    measure = _measure(options, names, len(names))
    return Contents(distances, points=points, columns=names, measure=measure)


def _metric(options: ReadOptions) -> Any:
    return metrics.canonical(options.metric_or_default)


def _measure(options: ReadOptions, names: Sequence[str], count: int) -> str:
    """What was measured, so that a column taken by mistake shows."""
    if options.packed_bits:
        columns = f"{8 * count:,} bits"
    elif 0 < len(names) <= _MOST_COLUMNS_NAMED:
        columns = abridged(names)
    else:
        columns = f"{count:,} columns"
    scale = f" (scale: {options.scale})" if options.scale else ""
    return f"{options.metric_or_default} on {columns}{scale}"


def _is_scaled(values: Any, options: ReadOptions) -> bool:
    """Whether scaling is asked for. Refuses it where it would spoil the data."""
    if options.scale is None or str(options.scale).strip().lower() == "none":
        return False
    if _metric(options) in _METRICS_WITHOUT_SCALING:
        raise InputError(f"the {_metric(options)} metric has its own units; leave --scale out")
    if options.packed_bits or not isinstance(values, np.ndarray):
        raise InputError("packed bits and sparse rows cannot be scaled; leave --scale out")
    return True


def _scaled(points: np.ndarray, scale: str) -> np.ndarray:
    check_memory(16 * points.size, f"scaling {len(points):,} points")
    return read_only(scaler(scale).fit_transform(points.astype(np.float64, copy=False)))


def _as_bytes(values: Any) -> Any:
    """Text gives floats, even where it lists bytes. Anything else is left for the metric to refuse."""
    if isinstance(values, np.ndarray) and values.dtype == np.float64:
        is_byte = (values >= 0) & (values <= 255) & (values == np.floor(values))
        return values.astype(np.uint8) if is_byte.all() else values
    return values


def _has_labels_on_both_edges(table: Table) -> bool:
    is_square = table.has_header and len(table) == len(table.names) - 1
    return is_square and same_labels(table.text(0), table.names[1:])


def _scores(table: Table, column: int) -> np.ndarray:
    remedies = Remedies("scores must be numbers", "every row needs a score")
    return table.numbers([column], remedies)[:, 0]


def _warn_of_units(points: Any, names: Sequence[str]) -> None:
    if not isinstance(points, np.ndarray):
        return
    variances = points[:: 1 + len(points) // _ROWS_FOR_VARIANCE].var(axis=0, dtype=np.float64)
    dominates = variances.max() > _DOMINANT_SHARE * variances.sum()
    if dominates and np.count_nonzero(variances) > 1:
        warn(
            f"column {names[variances.argmax()]!r} all but decides the distances; if the columns "
            "have different units, add --scale standard (--scale none ends this warning)"
        )
