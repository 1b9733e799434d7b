"""From a table to distances: it lists them, or its columns are what a metric measures."""

from collections.abc import Sequence
from dataclasses import replace

from mdpkit.columns import headings
from mdpkit.columns.frames import MIXED_METRICS
from mdpkit.columns.ids import are_distinct, is_named_like_id
from mdpkit.columns.numbers import as_ids
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.matrices import pair_lists, squares
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables import points
from mdpkit.io.tables.arrays import ArrayTable
from mdpkit.io.tables.base import Remedies, Table
from mdpkit.io.tables.features import (
    feature_frame,
    feature_values,
    find_features,
    find_fingerprints,
)
from mdpkit.io.tables.rules import column_constraints, column_scores

_IF_TEXT = (
    "name it with --id, leave it out with --ignore, or choose the coordinates with --columns; "
    "to measure text too, use --metric gower"
)
_IF_MISSING = "fill it in, leave the column out with --ignore, or allow gaps with --metric gower"


def table_contents(table: Table, options: ReadOptions) -> Contents:
    """The distances between the table's items, with their ids, scores and constraints."""
    if (pairs := pair_lists.find_pairs(table, options)) is not None:
        return pair_lists.pair_contents(pairs, options)
    takes_all_numbers = not options.named_columns and options.metric_name != "gower"
    if isinstance(table, ArrayTable) and takes_all_numbers:
        matrix = squares.array_as_matrix(table, options)
        return matrix or replace(points.point_contents(table.values, options), table=table)

    id_columns = _given_id_columns(table, options)
    constraints, rule_columns = column_constraints(table, options)
    scores, score_column = column_scores(table, options)
    if not id_columns and squares.has_row_labels(table, options):
        id_columns = [0]
    columns, left_out = find_features(table, options, [*id_columns, score_column, *rule_columns])
    labels = table.labels(id_columns) if id_columns else _best_labels(table, left_out)
    if labels is None and options.columns and options.heeds_names and not options.attributes:
        _check_positions_are_no_ids(table, columns, options)

    contents = squares.table_as_matrix(table, columns, labels, options)
    if contents is None:
        contents = replace(_point_contents(table, columns, options), table=table)
        contents = replace(contents, left_out=table.named(left_out))
    return replace(
        contents, labels=contents.labels or labels, scores=scores, constraints=constraints
    )


def _given_id_columns(table: Table, options: ReadOptions) -> Sequence[int]:
    """Beside attributes, `id` may name a column that only they have."""
    if options.id is None:
        return table.index_columns
    if options.attributes is not None and table.find(options.id) is None:
        return table.index_columns
    return [table.column(options.id)]


def _best_labels(table: Table, columns: list[int]) -> list[str] | None:
    """The ids that tell most rows apart, of those that have no gap."""
    texts = table.texts(columns) if columns else []
    usable = [cells for cells in texts if all(cells) and are_distinct(cells, 0.6)]
    return as_ids(max(usable, key=lambda cells: len(set(cells)))) if usable else None


def _check_positions_are_no_ids(table: Table, measured: list[int], options: ReadOptions) -> None:
    """Beside `columns`, a column of ids labels nothing, and so an id would pass for a position."""
    lists = options.with_lists_split(None)
    given = set(map(str, [*lists.include, *lists.exclude]))
    for column, name in enumerate(table.names):
        may_be_id = is_named_like_id(name) or headings.may_name_rows(name)
        if not given or column in measured or not may_be_id:
            continue
        ids = as_ids(table.text(column))
        doubtful = [each for row, each in enumerate(ids) if each in given and each != str(row)]
        if doubtful and are_distinct(ids):
            shown = name or column + 1
            raise InputError(
                f"{doubtful[0]} may be an id or a position; for ids, add --id {shown}; for positions "
                f"from 0, use --ignore in place of --columns, and list {shown} there too"
            )


def _point_contents(table: Table, columns: list[int], options: ReadOptions) -> Contents:
    names = table.named(columns)
    if options.metric_name == "haversine" and len(columns) > 2:
        raise InputError("name the latitude and the longitude, and no other, with --columns")
    if (bits := find_fingerprints(table, columns, options)) is not None:
        if options.is_scaled:
            raise InputError("fingerprints cannot be scaled; leave --scale out")
        contents = points.point_contents(
            bits, replace(options, metric=options.metric or "tanimoto")
        )
        return replace(contents, measure=f"{contents.measure} in {names[0]}")
    has_vectors = options.metric_name == "moments" and any(map(table.holds_vectors, columns))
    if options.metric_name in MIXED_METRICS and not has_vectors:
        return points.mixed_contents(feature_frame(table, columns), options)
    values = feature_values(table, columns, Remedies(_IF_TEXT, _IF_MISSING))
    return points.point_contents(values, options, names)
