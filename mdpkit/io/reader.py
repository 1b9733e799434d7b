"""`read`: from a file of any supported kind to a Problem."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mdpkit.distances import Distances
from mdpkit.errors import InputError, located, one_of
from mdpkit.io import files, instances
from mdpkit.io.headers import read_table
from mdpkit.io.tables import Table
from mdpkit.problem import Items, Problem, assemble
from mdpkit.validation import between_points, checked_matrix, checked_points

FORMATS = (*instances.FORMATS, "matrix", "points")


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

    def problem(
        self, m: int | None = None, include: Items = None, exclude: Items = None
    ) -> Problem:
        m = self.m if m is None else m
        return assemble(
            self.distances, m, self.scores, include, exclude, self.name, self.labels, self.points
        )


def read(
    path: files.PathLike,
    m: int | None = None,
    *,
    format: str | None = None,
    metric: str | None = None,
    id: str | None = None,
    columns: Sequence[str] | None = None,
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
    id, columns, scores : a table's column of labels, its coordinates (by default all other
        columns) and its column of scores, each by name or by number from 1.
    header : whether a table's first row names its columns. Detected by default.
    include, exclude : items by id if there is an id column, and otherwise by position from 0.
    """
    contents = read_contents(Path(path), format, metric, id, columns, scores, header)
    with located(path):
        return contents.problem(m, include, exclude)


def read_contents(
    path: Path,
    format: str | None = None,
    metric: str | None = None,
    id: str | None = None,
    columns: Sequence[str] | None = None,
    scores: str | None = None,
    header: bool | None = None,
) -> Contents:
    format = None if format is None else one_of("format", format, FORMATS)
    if format is None and (metric or columns):
        format = "points"
    name = files.uncompressed(path).name
    name = name.rpartition(".")[0] if Path(name).suffix[1:2].isalpha() else name
    by_column = [column for column in (id, scores, *(columns or ())) if column is not None]

    if path.suffix.lower() == ".npy":
        with located(path):
            if by_column:
                raise InputError("a .npy file has no named columns; save just the coordinates")
            return _from_array(name, _load_array(path), format, metric)
    with files.reading(path) as stream:
        undecided = format is None and not by_column and header is None
        is_instance = format in instances.FORMATS or (undecided and instances.is_instance(stream))
        stream.seek(0)
        if is_instance:
            if metric or by_column:
                raise InputError("an instance file has distances, and takes no metric or columns")
            return Contents(name, **vars(instances.read_instance(stream, format)))
        table = read_table(stream, header, map(str, by_column))
        return _from_table(name, table, format, metric, id, columns, scores)


def _from_table(
    name: str,
    table: Table,
    format: str | None,
    metric: str | None,
    id: str | None,
    columns: Sequence[str] | None,
    scores: str | None,
) -> Contents:
    id_column = None if id is None else table.column(id)
    if id is None and table.has_header and table.text(0) == table.names[1:]:
        id_column = 0  # A matrix with its labels along both edges.
    score_column = None if scores is None else table.column(scores)
    remedy = "name it with --id, or choose the coordinates with --columns"
    if columns:
        coordinates = [table.column(column) for column in columns]
    else:
        coordinates = table.others({id_column, score_column} - {None}, remedy)  # type: ignore[arg-type]
    values = table.numbers(coordinates, remedy, "fill it in, or leave the column out of --columns")
    contents = replace(_from_array(name, values, format, metric), table=table)
    if id_column is not None:
        if "" in (labels := table.text(id_column)):
            raise InputError(f"{table.place(labels.index(''), id_column)}: the id is missing")
        contents = replace(contents, labels=labels)
    if score_column is not None:
        bonus = table.numbers([score_column], "scores must be numbers", "every row needs a score")
        contents = replace(contents, scores=bonus[:, 0])
    return contents


def _from_array(name: str, values: np.ndarray, format: str | None, metric: str | None) -> Contents:
    if format == "matrix":
        if metric:
            raise InputError("a matrix has distances already, and takes no metric")
        return Contents(name, checked_matrix(values))
    if format is None and values.ndim == 2 and values.shape[0] == values.shape[1]:
        try:
            return Contents(name, checked_matrix(values))
        except InputError as error:
            raise InputError(f"{error}; if its rows are points, use --format points") from None
    if format is None and _is_cut_matrix(values):
        raise InputError(
            f"this looks like a truncated matrix, with {len(values)} of {values.shape[1]} rows; "
            "if its rows are points, use --format points"
        )
    points = checked_points(values)
    return Contents(name, between_points(points, metric or "euclidean"), points=points)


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
