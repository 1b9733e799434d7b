"""`read`: from a file of any supported kind to a Problem."""

import re
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mdpkit._support.arguments import one_of
from mdpkit._support.scaling import scaler
from mdpkit.distances import metrics
from mdpkit.distances.base import Distances
from mdpkit.distances.validation import between_points, checked_matrix, checked_points
from mdpkit.errors import InputError, located
from mdpkit.io import files, instances
from mdpkit.io.headers import read_table
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables import Table
from mdpkit.model.items import listed
from mdpkit.model.problem import Items, Problem, assemble

FORMATS = (*instances.FORMATS, "matrix", "points")
_METRICS_WITH_UNITS = ("euclidean", "sqeuclidean", "manhattan")
_DOMINANT_SHARE = 0.95  # Of the variance.


@dataclass(frozen=True)
class Contents:
    """What a file holds, before the user's choice of m and constraints."""

    name: str
    distances: Distances
    m: int | None = None
    scores: np.ndarray | None = None
    labels: Sequence[Hashable] | None = None
    points: np.ndarray | None = None
    table: Table | None = None
    columns: Sequence[str] = ()  # The names of a table's coordinates.

    def problem(self, m: int | None, options: ReadOptions) -> Problem:
        m = self.m if m is None else m
        include = self._items(options.include)
        exclude = self._items(options.exclude)
        return assemble(
            self.distances, m, self.scores, include, exclude, self.name, self.labels, self.points
        )

    def _items(self, given: list[Any]) -> list[Any]:
        if self.labels is not None:  # Ids are text, and the id 7 must not pass for position 7.
            return list(map(str, given))
        for item in given:
            if isinstance(item, str) and not re.fullmatch(r"0|-?[1-9]\d*", item):
                raise InputError(f"{item!r} is not a position; to name rows by id, add --id COLUMN")
        return [int(item) if isinstance(item, str) else item for item in given]


def read(
    path: files.PathLike,
    m: int | None = None,
    *,
    format: str | None = None,
    metric: str | None = None,
    scale: str | None = None,
    id: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    scores: str | None = None,
    header: bool | None = None,
    include: Items = None,
    exclude: Items = None,
) -> Problem:
    """Read an instance file, a square matrix, or a table of points (CSV, TSV, ARFF, .npy).

    Parameters
    ----------
    m : overrides the file's, and is needed where the file has none.
    format : settles an ambiguous file: mdplib, orlib, qsc0, qsc1, matrix or points.
    metric : for points, as in `Problem.from_points`.
    scale : for points in different units: "standard", "minmax" or "none". The distances are
        between the scaled points, and `Problem.points` stays as in the file.
    id, columns, scores : a table's column of labels, its coordinates (by default all other
        columns) and its column of scores, each by name or by number from 1.
    ignore : in place of `columns`, those that are not coordinates.
    header : whether a table's first row names its columns. Detected by default.
    include, exclude : items by id if there is an id column, and otherwise by position from 0.
    """
    used, ignored = ([] if given is None else given for given in (columns, ignore))
    options = ReadOptions(
        format,
        metric,
        scale,
        id,
        listed(used, "columns"),
        listed(ignored, "ignore"),
        scores,
        header,
        [] if include is None else listed(include, "include"),
        [] if exclude is None else listed(exclude, "exclude"),
    )
    contents = read_contents(Path(path), options)
    with located(path):
        return contents.problem(m, options)


def read_contents(path: Path, options: ReadOptions) -> Contents:
    if options.format is not None:
        options = replace(options, format=one_of("format", options.format, FORMATS))
    elif options.implies_points:
        options = replace(options, format="points")
    name = files.uncompressed(path).name
    name = name.rpartition(".")[0] if Path(name).suffix[1:2].isalpha() else name

    if path.suffix.lower() == ".npy":
        with located(path):
            if options.named_columns:
                raise InputError("a .npy file has no named columns; save just the coordinates")
            return _from_array(name, _load_array(path), options)
    with files.reading(path) as stream:
        undecided = not options.describes_file
        is_instance = options.format in instances.FORMATS or (
            undecided and instances.is_instance(stream)
        )
        stream.seek(0)
        if is_instance:
            if options.implies_points or options.named_columns:
                raise InputError(
                    "an instance file has distances, and takes no metric, scale or columns"
                )
            return Contents(name, **vars(instances.read_instance(stream, options.format)))
        table = read_table(stream, options.header, options.named_columns)
        return _from_table(name, table, options)


def _from_table(name: str, table: Table, options: ReadOptions) -> Contents:
    id_column = None if options.id is None else table.column(options.id)
    if id_column is None and table.has_header and table.text(0) == table.names[1:]:
        id_column = 0  # A matrix with its labels along both edges.
    score_column = None if options.scores is None else table.column(options.scores)
    remedy = "leave it out with --ignore, or choose the coordinates with --columns"
    remedy = f"name it with --id, {remedy}" if id_column is None else remedy
    if options.columns:
        coordinates = list(map(table.column, options.columns))
    else:
        taken = [id_column, score_column, *map(table.column, options.ignore)]
        coordinates = table.others([column for column in taken if column is not None], remedy)
    values = table.numbers(coordinates, remedy, "fill it in, or leave the column out with --ignore")
    names = [table.names[column] for column in coordinates]
    contents = replace(_from_array(name, values, options), table=table, columns=names)
    if id_column is not None:
        if "" in (labels := table.text(id_column)):
            raise InputError(f"{table.place(labels.index(''), id_column)}: the id is missing")
        contents = replace(contents, labels=labels)
    if score_column is not None:
        bonus = table.numbers([score_column], "scores must be numbers", "every row needs a score")
        contents = replace(contents, scores=bonus[:, 0])
    if contents.points is not None and options.scale is None:
        _warn_of_units(contents.points, names, options.metric_or_default)
    return contents


def _from_array(name: str, values: np.ndarray, options: ReadOptions) -> Contents:
    if options.format == "matrix":
        if options.metric or options.scale:
            raise InputError("a matrix has distances already, and takes no metric or scale")
        return Contents(name, checked_matrix(values))
    if options.format is None and values.ndim == 2 and values.shape[0] == values.shape[1]:
        try:
            return Contents(name, checked_matrix(values))
        except InputError as error:
            raise InputError(f"{error}; if its rows are points, use --format points") from None
    if options.format is None and _is_cut_matrix(values):
        raise InputError(
            f"this looks like a truncated matrix, with {len(values)} of {values.shape[1]} rows; "
            "if its rows are points, use --format points"
        )
    points = checked_points(values)
    scaled = points if options.scale is None else scaler(options.scale).fit_transform(points)
    return Contents(name, between_points(scaled, options.metric_or_default), points=points)


def _warn_of_units(points: np.ndarray, names: list[str], metric: str) -> None:
    if metrics.canonical(metric) not in _METRICS_WITH_UNITS:
        return
    variances = points.var(axis=0)
    dominates = variances.max() > _DOMINANT_SHARE * variances.sum()
    if dominates and np.count_nonzero(variances) > 1:
        warnings.warn(
            f"column {names[variances.argmax()]!r} all but decides the distances; if the columns "
            "have different units, add --scale standard (--scale none ends this warning)",
            stacklevel=2,
        )


def _is_cut_matrix(values: np.ndarray) -> bool:
    if values.ndim != 2 or not 2 < len(values) < values.shape[1]:
        return False
    corner = values[:, : len(values)]
    return bool(corner.any() and not corner.diagonal().any() and np.array_equal(corner, corner.T))


def _load_array(path: Path) -> Any:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(getattr(error, "strerror", None) or f"not a .npy array: {error}") from None
