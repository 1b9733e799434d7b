"""Rows of from, to and a value: a list of all pairs, or of a graph's edges."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_dense
from mdpkit.columns import headings
from mdpkit.columns.base import Column
from mdpkit.columns.categories import one_spelling
from mdpkit.columns.numbers import WHOLE_NUMBER, as_ids, looks_like_number, rough_values
from mdpkit.distances.base import mirror_upper
from mdpkit.distances.validation import differ
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.matrices.directions import COMBINE, matrix_contents
from mdpkit.io.matrices.edge_doubts import check_plain_edges
from mdpkit.io.options import ReadOptions
from mdpkit.io.repeats import first_of_each
from mdpkit.io.tables.base import Remedies, Table, abridged

FORMATS = ("pairs", "edges")
_SIMILARITIES = {
    *("similarity", "sim", "correlation", "corr", "cor", "r"),
    *("tanimoto", "identity", "pident", "ani"),
}
_OPENING_ROWS = 50
_FEWEST_UNNAMED_EDGES = 5
_ROWS_AT_ONCE = 1 << 16
_REMEDIES = Remedies(
    "a pair's value must be a number", "give it one, which may be large if there is no route"
)
_EDGE_REMEDIES = Remedies(
    "a weight is a plain number, as networkx's write_weighted_edgelist saves it; for edges of "
    "weight 1, name only their ends with --columns",
    "give it one, or delete the row",
)


class Pairs(NamedTuple):
    """Each row's two items, as positions in `labels`, and the column of its value if it has one."""

    table: Table
    labels: list[str]
    first_rows: np.ndarray  # Where each label first stands.
    starts: np.ndarray
    ends: np.ndarray
    value_column: int | None

    def lacking(self) -> str:
        """Why these are not all pairs with their values. Empty if they are."""
        if self.value_column is None:
            return "they have no values"
        return _absent_pair(self.labels, self.starts, self.ends)

    def shown(self, row: int) -> str:
        """A row's pair, for a message."""
        return f"from {self.labels[self.starts[row]]!r} to {self.labels[self.ends[row]]!r}"


def find_pairs(table: Table, options: ReadOptions) -> Pairs | None:
    """The pairs, or None for another kind of table. Refuses what may be edges or points."""
    if options.format in FORMATS:
        is_adjacency = table.is_sparse or (
            not table.has_header and len(table.names) == len(table) > 3
        )
        if is_adjacency:
            return None
        columns = _columns(table, options)
        if options.columns:
            return _pairs(table, columns)
        columns[2:] = [each for each in columns[2:] if not headings.says_id(table.names[each])]
        if len(columns) > 3:
            columns[2:] = _value_columns(table.opening(_OPENING_ROWS), columns[2:]) or columns[2:]
        pairs = _pairs(table, columns)
        check_plain_edges(table, columns)
        return pairs
    has_own_ids = options.attributes is None and options.id is not None
    if options.format or options.metric or options.scale or has_own_ids:
        return None
    used = [*options.column_rules, *filter(None, [options.scores])]
    has_rules_columns = any(table.find(str(name).partition(":")[0]) is not None for name in used)
    if table.is_sparse or len(table) < 3 or has_rules_columns:
        return None
    columns = _columns(table, options)
    is_named = headings.named_ends(table.named(columns)) == (0, 1)
    if len(columns) < 2 or any(map(table.holds_vectors, columns)):
        return None
    opening = table.opening(_OPENING_ROWS)
    if not _may_be_ends(opening, columns, is_named):
        return None
    # Among more columns, or in chosen ones, whole numbers are mostly measurements.
    is_unlikely = (
        not is_named
        and (bool(options.columns) or len(columns) > 3)
        and any(map(looks_like_number, opening.text(columns[0])))
    )
    if is_unlikely and not _opens_like_all_pairs(opening, columns):
        return None
    columns = columns[:2] + _value_columns(opening, columns[2:])
    pairs = _pairs(table, columns[:3])
    if not _share_ids(pairs):
        return None
    lacking = pairs.lacking()
    if not (is_named or _look_like_pairs(pairs, not lacking)) or (is_unlikely and lacking):
        return None
    if len(columns) > 3:
        raise InputError(
            f"its rows look like pairs, with values in {abridged(table.named(columns[2:]))}; "
            "choose one with --columns; if its rows are the items, use --format points"
        )
    if lacking:
        raise InputError(
            f"its rows look like pairs of {len(pairs.labels):,} items, but {lacking}; "
            "if an absent pair is 0, use --format edges; if its rows are the items, --format points"
        )
    return pairs


def pair_contents(pairs: Pairs, options: ReadOptions) -> Contents:
    """A matrix of pairs, or a graph of edges. A pair in one direction has that value in both."""
    table, labels, first_rows, starts, ends, column = pairs
    is_graph = options.format == "edges"
    if not is_graph:
        if lacking := pairs.lacking():
            raise InputError(f"{lacking}; if an absent pair is 0, use --format edges")
        check_dense(len(labels), 9)
    is_loop = starts == ends
    name = table.names[column] if column is not None and table.has_header else ""
    values = np.ones(len(table))
    if column is not None:
        remedies = _EDGE_REMEDIES if is_graph else _REMEDIES
        values = table.floats([column], remedies)[:, 0]
        if (gaps := np.flatnonzero(np.isnan(values) & ~is_loop)).size:
            raise table.refusal(int(gaps[0]), column, remedies)
        if options.similarity is None and not is_graph:
            _check_no_similarities(name, values[is_loop])
        is_length = headings.unit(name) or {"time", "duration"}.intersection(headings.words(name))
        if is_length and (negative := np.flatnonzero((values < 0) & ~is_loop)).size:
            raise InputError(
                f"{table.place(int(negative[0]), column)}: {values[negative[0]]:g} is negative; "
                "if it marks a pair without a route, give that pair a large value"
            )

    values[is_loop] = 0
    matrix = _upper_triangle(pairs, values, options.symmetrise)
    del values
    what = "a weight of 1" if column is None else name or "the value"
    if is_graph:
        source = f"{what} in {matrix.nnz:,} edges"
    else:
        source = f"{what} in {np.count_nonzero(~is_loop):,} pairs"
        matrix = mirror_upper(matrix.toarray())
    contents = matrix_contents(matrix, labels, options, source)
    if is_graph and options.attributes is not None:
        contents = replace(contents, first_places=list(map(table.row_place, first_rows)))
    return contents if options.similarity else replace(contents, unit=headings.unit(name))


def _upper_triangle(pairs: Pairs, values: np.ndarray, symmetrise: str | None) -> Any:
    """A scipy `csr_array` with one value for each pair of two items that is listed."""
    from scipy.sparse import csr_array

    table, labels, _, starts, ends, column = pairs

    def refusal(earlier: int, later: int) -> InputError:
        if starts[earlier] == starts[later]:
            cause, remedy = "is listed again", "keep one of them"
        else:
            cause, remedy = "is asymmetric", "choose --symmetrise mean, min or max"
        return InputError(
            f"{table.place(later, column or 0)}: the pair {pairs.shown(later)} {cause}, with "
            f"{values[later]:.12g} for {values[earlier]:.12g} in {table.row_place(earlier)}; {remedy}"
        )

    # The two directions of a pair have neighbouring keys.
    keys = 2 * _pair_keys(len(labels), starts, ends) + (starts > ends)
    rows = first_of_each(keys, values, refusal)
    rows = rows[(starts != ends)[rows]]
    keys = keys[rows] // 2
    there, back = rows[np.diff(keys, prepend=-1) != 0], rows[np.diff(keys, append=-1) != 0]
    del keys, rows
    if symmetrise:
        once = COMBINE[symmetrise](values[there], values[back])
    elif (faults := np.flatnonzero(differ(once := values[there], values[back]))).size:
        raise refusal(*sorted([int(there[faults[0]]), int(back[faults[0]])]))
    cells = (np.minimum(starts, ends)[there], np.maximum(starts, ends)[there])
    return csr_array((once, cells), shape=(len(labels), len(labels)))


def _pair_keys(n: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.minimum(starts, ends).astype(np.int64) * n + np.maximum(starts, ends)


def _columns(table: Table, options: ReadOptions) -> list[int]:
    """From and to, and then the values."""
    if len(given := table.columns(options.columns)) > 1:
        return given
    ignored = table.columns(options.ignore)
    # One unnamed column numbers the rows. Two are a stacked matrix's index.
    if [headings.is_unnamed(name) for name in table.names[:2]] == [True, False]:
        ignored.append(0)
    columns = [column for column in range(len(table.names)) if column not in ignored]
    ends = [columns[k] for k in headings.named_ends(table.named(columns)) or ()] or columns[:2]
    return ends + [column for column in given or columns if column not in ends]


def _value_columns(opening: Table, columns: list[int]) -> list[int]:
    """Without ids and remarks."""
    texts = zip(columns, opening.texts(columns) if columns else [], strict=True)
    with_digits = [
        column for column, cells in texts if any(cell.strip("-.$")[:1].isdigit() for cell in cells)
    ]
    return [column for column in with_digits if not headings.says_id(opening.names[column])]


def _may_be_ends(opening: Table, columns: list[int], is_named: bool) -> bool:
    """Whether the first two columns open with ids: text, or whole numbers."""
    names = opening.named(columns[:2])
    are_coordinates = all(map(headings.axis, names)) or headings.latitude_and_longitude(names)
    if are_coordinates:
        return False
    first, second = map(as_ids, opening.texts(columns[:2]))
    numbers = filter(looks_like_number, first + second)
    return (is_named or all(first + second)) and all(map(WHOLE_NUMBER.fullmatch, numbers))


def _opens_like_all_pairs(opening: Table, columns: list[int]) -> bool:
    """Items recur in such a list, and pairs do not."""
    ends = opening.texts(columns[:2])
    items_recur = 2 * min(len(set(cells)) for cells in ends) <= len(opening)
    return items_recur and len(set(zip(*ends, strict=True))) == len(opening)


def _share_ids(pairs: Pairs) -> bool:
    n = len(pairs.labels)
    starts, ends = (np.bincount(items, minlength=n) > 0 for items in (pairs.starts, pairs.ends))
    return n > 2 and 2 * (starts & ends).sum() >= min(starts.sum(), ends.sum())


def _look_like_pairs(pairs: Pairs, are_all: bool) -> bool:
    """For columns whose names do not say. Points repeat, or have two equal coordinates."""
    n = len(pairs.labels)
    if not np.diff(np.sort(pairs.starts.astype(np.int64) * n + pairs.ends)).all():
        return False
    loops = np.flatnonzero(pairs.starts == pairs.ends).tolist()
    if pairs.value_column is not None and are_all:
        to_itself = pairs.table.take(loops).text(pairs.value_column) if loops else []
        return set(np.nan_to_num(rough_values(to_itself))) in (set(), {0}, {1})
    if loops or len(pairs.starts) < max(n - 1, _FEWEST_UNNAMED_EDGES):
        return False
    if not all(map(WHOLE_NUMBER.fullmatch, pairs.labels)):
        return True
    if len(np.unique(pairs.starts)) == len(pairs.starts):  # The first column numbers the rows.
        return False
    # Unlike points with whole coordinates, edges come in some order, or use every number.
    is_ordered = (pairs.starts < pairs.ends).all() or (np.diff(pairs.starts) >= 0).all()
    return bool(is_ordered) or int(pairs.labels[-1]) - int(pairs.labels[0]) == n - 1


def _pairs(table: Table, columns: list[int]) -> Pairs:
    """Whole-number ids are sorted, and others are in the order in which they first appear."""
    import pandas as pd

    if len(columns) not in (2, 3):
        raise InputError(
            f"a list of pairs has the columns from, to and value, and this has {len(columns)}; "
            "name the three with --columns"
        )
    codes, firsts, labels = _coded_ids(table, columns[:2])
    if all(map(WHOLE_NUMBER.fullmatch, labels)):
        in_order = sorted(dict.fromkeys(labels), key=int)
    else:

        def place(position: int) -> str:
            row, side = divmod(int(firsts[position]), 2)
            return table.place(row, columns[side])

        spelling = one_spelling(Column("", labels, place, table.conventions), labels, "item")
        labels = [spelling[label] for label in labels]
        in_order = list(dict.fromkeys(labels))
    items = pd.Index(in_order, object).get_indexer(pd.Index(labels, object)).astype(np.int32)
    first_rows = np.full(len(in_order), len(table))
    np.minimum.at(first_rows, items, firsts // 2)
    starts, ends = items[codes[::2]], items[codes[1::2]]
    return Pairs(table, in_order, first_rows, starts, ends, columns[2] if columns[2:] else None)


def _coded_ids(table: Table, columns: list[int]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """A code for each cell, row by row. Then for each code, its first cell and its id.

    The text of all cells would take far more time and room than their hashes. Two of a million ids
    share one in under 1 of 10 million readings.
    """
    import pandas as pd

    hashes = np.empty((len(table), 2), np.int64)
    for rows in blocks(len(table), 1, _ROWS_AT_ONCE):
        hashes[rows, 0], hashes[rows, 1] = table.hashes(rows, columns)
    codes = pd.factorize(hashes.ravel(), size_hint=_ROWS_AT_ONCE)[0].astype(np.int32)
    del hashes
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=np.int32(-1)))
    texts = np.empty(len(firsts), object)
    for side, column in enumerate(columns):
        if (own := np.flatnonzero(firsts % 2 == side)).size:
            texts[own] = table.take((firsts[own] // 2).tolist()).labels([column])
    labels = texts.copy()
    for side in (0, 1):
        used = np.flatnonzero(np.bincount(codes[side::2]))
        labels[used] = as_ids(texts[used].tolist())
    return codes, firsts, labels.tolist()


def _absent_pair(labels: list[str], starts: np.ndarray, ends: np.ndarray) -> str:
    """Names the first pair that is listed in neither direction, if there is one."""
    n = len(labels)
    keys = np.sort(_pair_keys(n, starts, ends)[starts != ends])
    firsts, seconds = np.divmod(keys[np.diff(keys, prepend=-1) != 0], n)
    lacks_partner = np.bincount(firsts, minlength=n) < np.arange(n)[::-1]
    if not lacks_partner.any():
        return ""
    first = int(lacks_partner.argmax())
    second = np.setdiff1d(np.arange(first + 1, n), seconds[firsts == first])[0]
    return f"there is no row for {labels[first]!r} and {labels[second]!r}"


def _check_no_similarities(name: str, to_itself: np.ndarray) -> None:
    is_named = bool(_SIMILARITIES.intersection(headings.words(name)))
    if (is_named and "distance" not in name.lower()) or (to_itself.size and (to_itself == 1).all()):
        raise InputError(
            "its values look like similarities; --similarity takes 1 minus each, and "
            "--no-similarity takes them as distances"
        )
