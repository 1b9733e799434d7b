"""The distances between the rows of a table, under the metric and the scale that were asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_memory
from mdpkit._support.scaling import scaler
from mdpkit._support.warning import warn
from mdpkit.columns.frames import BYTE_METRICS, MIXED_METRICS
from mdpkit.distances import tables
from mdpkit.distances.metrics import METRICS
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import GROUP_COLUMN, abridged

_METRICS_WITH_UNITS = ("euclidean", "sqeuclidean", "manhattan")
_METRICS_WITHOUT_SCALING = (*MIXED_METRICS, "haversine")
_DOMINANT_SHARE = 0.95  # Of the variance.
_ROWS_FOR_VARIANCE = 20_000
_MOST_COLUMNS_NAMED = 12
_FEWEST_PACKED_COLUMNS = 16


def point_contents(values: Any, options: ReadOptions, names: Sequence[str] = ()) -> Contents:
    """For an array with a row for each item, whose columns may have `names`."""
    if (values.ndim == 2 and len(names) != values.shape[1]) or not options.heeds_names:
        names = ()  # A column of vectors gives many coordinates under one name.
    is_scaled = _is_scaled(values, options)
    metric = options.metric_name or ("euclidean" if is_scaled else tables.default_metric(names))
    if options.metric_name is None and options.scale is None:
        tables.check_places_alone(names)
    values = as_bytes(values, options)
    distances, points = tables.from_points(
        _scaled(tables.checked_points(values), str(options.scale)) if is_scaled else values,
        metric,
        packed_bits=options.packed_bits,
        columns=names,
    )
    if is_scaled:
        points = tables.checked_points(values)
    if options.scale is None:
        warn_of_units(values, names, metric)
    measure = f"{metric} on {_what_is_measured(values, names, options)}"
    return Contents(
        distances,
        points=points,
        frame=values if metric in MIXED_METRICS else None,
        columns=names,
        metric=metric,
        unit="km" if metric == "haversine" else "",
        measure=f"{measure} (scale: {options.scale})" if options.scale else measure,
    )


def mixed_contents(frame: Any, options: ReadOptions) -> Contents:
    """Under a mixed metric, for a frame whose columns have their types."""
    _is_scaled(frame, options)
    metric = options.metric_name
    if options.packed_bits:
        raise InputError(
            f"the {metric} metric takes no packed bits; use tanimoto, jaccard or hamming"
        )
    names = list(frame.columns)
    if metric == "moments":  # The numbers that an earlier split wrote are no quantity.
        frame = frame.astype(dict.fromkeys(filter(GROUP_COLUMN.fullmatch, names), "category"))
    measure = f"{metric} on {_what_is_measured(frame, names, options)}"
    return Contents(
        METRICS[metric](frame), columns=names, metric=metric, measure=measure, frame=frame
    )


def as_bytes(values: Any, options: ReadOptions) -> Any:
    """Text gives floats, even where it lists bytes that may be packed bits."""
    if not isinstance(values, np.ndarray) or values.dtype != np.float64:
        return values
    may_be_packed = (
        options.packed_bits is None
        and options.metric_name in BYTE_METRICS
        and values[:1].size >= _FEWEST_PACKED_COLUMNS
    )
    if not (options.packed_bits or may_be_packed):
        return values
    is_byte = (values >= 0) & (values <= 255) & (values == np.floor(values))
    return values.astype(np.uint8) if is_byte.all() else values


def _what_is_measured(values: Any, names: Sequence[str], options: ReadOptions) -> str:
    """In words, so that a column taken by mistake shows."""
    count = 1 if values.ndim == 1 else values.shape[1]
    if options.packed_bits:
        return f"{8 * count:,} bits"
    if 0 < len(names) <= _MOST_COLUMNS_NAMED:
        return abridged(names)
    return f"{count:,} bits" if getattr(values, "dtype", None) == np.bool_ else f"{count:,} columns"


def _is_scaled(values: Any, options: ReadOptions) -> bool:
    """Whether scaling is asked for. Refuses it where it would spoil the data."""
    if not options.is_scaled:
        return False
    if options.metric_name in _METRICS_WITHOUT_SCALING:
        raise InputError(f"the {options.metric_name} metric has its own units; leave --scale out")
    if options.packed_bits or not isinstance(values, np.ndarray):
        raise InputError("packed bits and sparse rows cannot be scaled; leave --scale out")
    return True


def _scaled(points: np.ndarray, scale: str) -> np.ndarray:
    check_memory(16 * points.size, f"scaling {len(points):,} points")
    return read_only(scaler(scale).fit_transform(points.astype(np.float64, copy=False)))


def warn_of_units(points: Any, names: Sequence[str], metric: Any) -> None:
    """Tell the user if one column all but decides the distances."""
    if not (names and metric in _METRICS_WITH_UNITS and isinstance(points, np.ndarray)):
        return
    variances = points[:: 1 + len(points) // _ROWS_FOR_VARIANCE].var(axis=0, dtype=np.float64)
    dominates = variances.max() > _DOMINANT_SHARE * variances.sum()
    if dominates and np.count_nonzero(variances) > 1:
        warn(
            f"column {names[variances.argmax()]!r} all but decides the distances; if the columns "
            "have different units, add --scale standard (--scale none ends this warning)"
        )
