"""A second table, of regions, costs and scores, joined to the items by their ids."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from mdpkit.columns import headings
from mdpkit.columns.numbers import as_ids, looks_like_number
from mdpkit.distances.edges import Edges
from mdpkit.errors import InputError, located
from mdpkit.io.contents import Contents
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables import formats
from mdpkit.io.tables.base import Table, abridged
from mdpkit.io.tables.rules import column_constraints, column_scores

_MOST_IDS_SHOWN = 8


def attributes_file(given: object) -> tuple[Path, str | None]:
    """The path, and the sheet that follows a workbook's name after a colon."""
    name, _, sheet = str(given).rpartition(":")
    is_sheet = name.lower().endswith(formats.WORKBOOK_SUFFIXES)
    return (Path(name), sheet) if is_sheet else (Path(str(given)), None)


def attribute_options(options: ReadOptions) -> ReadOptions:
    """The options without those that describe the other file."""
    _, sheet = attributes_file(options.attributes)
    return replace(
        options,
        attributes=None,
        sheet=sheet,
        format="points",
        header=None,
        columns=[],
        ignore=[],
        metric=None,
        symmetrise=None,
        similarity=None,
    )


def with_attributes(contents: Contents, options: ReadOptions) -> Contents:
    """`contents` with the rules and scores that the options set on the attributes' columns."""
    path, _ = attributes_file(options.attributes)
    table = formats.read_table(path, attribute_options(options))
    with located(path):
        labels = contents.labels or contents.header_labels or _shared_ids(contents, table)
        if labels is None:
            labels, rows, how = _by_number_or_order(table, len(contents.distances), options)
        else:
            column = _id_column(table, labels, contents, options)
            ids = as_ids(table.labels([column]))
            how = f"by {table.names[column] or 'its first column'}"
            if contents.first_places and (isolated := _without_edges(ids, labels, options)):
                labels = [*labels, *isolated]
                contents = replace(contents, distances=_with_more_items(contents, len(labels)))
                how += f"; it adds {len(isolated):,} without an edge"
            rows = _rows_for(as_ids(list(labels)), ids, options, contents.first_places)
        table = table.take(rows)
        constraints, _ = column_constraints(table, options)
        scores, _ = column_scores(table, options)
    return replace(
        contents,
        labels=labels,
        first_places=(),
        scores=contents.scores if scores is None else scores,
        constraints=constraints,
        table=contents.table or table,
        attributes=table,
        joined=f"{path.name}, {how}",
    )


def _without_edges(ids: list[str], labels: Sequence[str], options: ReadOptions) -> list[str]:
    """An edge list cannot name such items. They are none if an id of its own finds no row."""
    fold = options.conventions.fold
    known = set(map(fold, labels))
    return [each for each in ids if fold(each) not in known] if known <= set(map(fold, ids)) else []


def _with_more_items(contents: Contents, n: int) -> Edges:
    weights = contents.distances.edges().copy()
    weights.resize(n, n)
    return Edges(weights)


def _shared_ids(contents: Contents, attributes: Table) -> list[str] | None:
    """A column of the items' own table that is not measured, and that the attributes have too."""
    own = contents.table
    if own is None or not contents.columns:
        return None
    rest = [column for column, name in enumerate(own.names) if name not in contents.columns]
    known = {cell for cells in attributes.texts(range(len(attributes.names))) for cell in cells}
    for column, cells in zip(rest, own.texts(rest) if rest else [], strict=True):
        name = own.names[column]
        is_shared = name in attributes.names or _names_rows(name) or not looks_like_number(cells[0])
        if is_shared and len(set(cells)) == len(cells) and known.intersection(cells):
            return cells
    return None


def _names_rows(name: str) -> bool:
    return headings.says_id(name) or headings.may_name_rows(name) or headings.is_unnamed(name)


def _id_column(table: Table, labels: Sequence, contents: Contents, options: ReadOptions) -> int:
    """The one that was named, or else the one that holds most of the items' ids."""
    if options.id is not None and (contents.table is None or table.find(options.id) is not None):
        return table.column(options.id)
    wanted = set(map(str.casefold, as_ids(list(labels))))
    columns = range(len(table.names))
    texts = map(as_ids, table.texts(columns))
    shared = [len(wanted.intersection(map(str.casefold, cells))) for cells in texts]
    if max(shared) == 0:
        example = abridged([repr(label) for label in labels[:3]])
        raise InputError(f"no column holds the items' ids, such as {example}")
    best = [column for column in columns if shared[column] == max(shared)]
    names = table.named(best)
    is_unlike_ids = 0 not in best and not any(map(_names_rows, names))
    if is_unlike_ids and all(map(str.isdecimal, wanted)):  # A rank may hold the same numbers.
        raise InputError(f"only {names[0]!r} holds the items' ids; if they are ids, give --id")
    return _one_column(table, best)


def _one_column(table: Table, columns: list[int]) -> int:
    """Of several with the ids, one may merely count the rows. Only a name such as id decides."""
    columns = [column for column in columns if headings.says_id(table.names[column])] or columns
    if len({tuple(cells) for cells in table.texts(columns)}) > 1:
        names = " or ".join(table.names[column] or f"column {column + 1}" for column in columns)
        raise InputError(f"the ids may be in {names}; choose with --id")
    return columns[0]


def _rows_for(
    labels: list[str], ids: list[str], options: ReadOptions, places: Sequence[str] = ()
) -> list[int]:
    fold = options.conventions.fold
    row_of = {fold(each): row for row, each in enumerate(ids)}
    for side, names in (("here", ids), ("among the items", labels)):
        name, count = Counter(map(fold, names)).most_common(1)[0]
        if count > 1:
            raise InputError(f"the id {name!r} stands {count} times {side}; give each item its own")
    known = set(map(fold, labels))
    lacking = [label for label in labels if fold(label) not in row_of]
    extra = [each for each in ids if fold(each) not in known]
    if not lacking and not extra:
        return [row_of[fold(label)] for label in labels]
    causes = [
        f"{cause} {abridged([repr(name) for name in names], _MOST_IDS_SHOWN)}"
        for cause, names in (("it has no row for", lacking), ("there are no distances for", extra))
        if names
    ]
    if places:  # Its other rows are no fault, beside an edge list.
        causes[1:] = [f"the edges have {lacking[0]!r} in {places[labels.index(lacking[0])]}"]
    if set(map(str.casefold, lacking)) & set(map(str.casefold, extra)):
        causes.append("--letter-case fold matches ids in any letter case")
    raise InputError("; ".join(causes))


def _by_number_or_order(
    table: Table, n: int, options: ReadOptions
) -> tuple[list[str] | None, list[int], str]:
    """For items without ids. The table may number them from 0 or from 1, or list them in order."""
    if len(table) != n:
        raise InputError(f"it has {len(table):,} rows, for {n:,} items that have no ids to match")
    named = [column for column, name in enumerate(table.names) if _names_rows(name)]
    columns = named if options.id is None else [table.column(options.id)]
    texts = {column: table.text(column) for column in columns}
    counts = [[str(first + k) for k in range(n)] for first in (0, 1)]
    numbering = {
        column: numbers
        for column, numbers in product(columns, counts)
        if set(as_ids(texts[column])) == set(numbers)
    }
    if numbering:
        column = _one_column(table, list(numbering))
        rows = _rows_for(numbering[column], as_ids(texts[column]), options)
        return numbering[column], rows, f"by {table.names[column] or 'its first column'}"
    distinct = (ids for ids in texts.values() if len(set(ids) - {""}) == n)
    return next(distinct, None), list(range(n)), "row by row"
