"""Rows of from, to and a value: a list of all pairs, or of a graph's edges."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdpkit._support.memory import check_dense
from mdpkit.columns import headings
from mdpkit.columns.base import Column
from mdpkit.columns.categories import one_spelling
from mdpkit.columns.numbers import WHOLE_NUMBER, as_ids, looks_like_number, rough_values
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.matrices.directions import matrix_contents
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import Remedies, Table, abridged

FORMATS = ("pairs", "edges")
_STARTS = {"from", "source", "src", "origin", "orig", "input", "start", "tail", "query", "von"}
_ENDS = {"to", "target", "dst", "destination", "dest", "near", "end", "head", "reference", "nach"}
_ITEM_WORDS = ("node", "vertex", "item", "site", "name", "city")
_SIMILARITIES = {
    *("similarity", "sim", "correlation", "corr", "cor", "r"),
    *("tanimoto", "identity", "pident", "ani"),
}
_OPENING_ROWS = 50
_FEWEST_UNNAMED_EDGES = 5
_REMEDIES = Remedies(
    "a pair's value must be a number", "give it one, which may be large if there is no route"
)


class Pairs(NamedTuple):
    """Each row's two items, as positions in `labels`, and the column of its value if it has one.

    `lacking` says why these are not all pairs with their values. It is empty if they are.
    """

    table: Table
    labels: list[str]
    starts: np.ndarray
    ends: np.ndarray
    value_column: int | None
    lacking: str

    def shown(self, row: int) -> str:
        """A row's pair, for a message."""
        return f"from {self.labels[self.starts[row]]!r} to {self.labels[self.ends[row]]!r}"


def find_pairs(table: Table, options: ReadOptions) -> Pairs | None:
    """The pairs, or None for another kind of table. Refuses what may be edges or points."""
    if options.format in FORMATS:
        is_adjacency = table.is_sparse or (
            not table.has_header and len(table.names) == len(table) > 3
        )
        return None if is_adjacency else _pairs(table, _columns(table, options))
    has_own_ids = options.attributes is None and options.id is not None
    if options.format or options.metric or options.scale or has_own_ids:
        return None
    used = [*options.column_rules, *filter(None, [options.scores])]
    has_rules_columns = any(table.find(str(name).partition(":")[0]) is not None for name in used)
    if table.is_sparse or len(table) < 3 or has_rules_columns:
        return None
    columns = _columns(table, options)
    is_named = _named_ends(table.named(columns)) == (0, 1)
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
    if not _share_ids(pairs) or not (is_named or _look_like_pairs(pairs)):
        return None
    if is_unlikely and pairs.lacking:
        return None
    if len(columns) > 3:
        raise InputError(
            f"its rows look like pairs, with values in {abridged(table.named(columns[2:]))}; "
            "choose one with --columns; if its rows are the items, use --format points"
        )
    if pairs.lacking:
        raise InputError(
            f"its rows look like pairs of {len(pairs.labels):,} items, but {pairs.lacking}; "
            "if an absent pair is 0, use --format edges; if its rows are the items, --format points"
        )
    return pairs


def pair_contents(pairs: Pairs, options: ReadOptions) -> Contents:
    """The matrix. A pair that is listed in one direction has that value in both."""
    table, labels, starts, ends, column, lacking = pairs
    if lacking and options.format != "edges":
        raise InputError(f"{lacking}; if an absent pair is 0, use --format edges")
    check_dense(len(labels), 9)
    is_loop = starts == ends
    name = table.names[column] if column is not None and table.has_header else ""
    values = np.ones(len(table))
    if column is not None:
        values = table.floats([column], _REMEDIES)[:, 0]
        if (gaps := np.flatnonzero(np.isnan(values) & ~is_loop)).size:
            raise table.refusal(int(gaps[0]), column, _REMEDIES)
        if options.similarity is None and options.format != "edges":
            _check_no_similarities(name, values[is_loop])
        is_length = headings.unit(name) or {"time", "duration"}.intersection(headings.words(name))
        if is_length and (negative := np.flatnonzero((values < 0) & ~is_loop)).size:
            raise InputError(
                f"{table.place(int(negative[0]), column)}: {values[negative[0]]:g} is negative; "
                "if it marks a pair without a route, give that pair a large value"
            )

    rows = np.flatnonzero(~is_loop)
    matrix = np.zeros((len(labels), len(labels)))
    matrix[ends[rows], starts[rows]] = values[rows]
    matrix[starts[rows], ends[rows]] = values[rows]
    if (changed := rows[matrix[starts[rows], ends[rows]] != values[rows]]).size:
        row = int(changed[0])
        raise InputError(
            f"{table.place(row, column or 0)}: the pair {pairs.shown(row)} is listed again, with "
            f"{matrix[starts[row], ends[row]]:g} for {values[row]:g}; keep one of them"
        )
    source = f"{name or 'the value'} in {len(rows):,} {options.format or 'pairs'}"
    contents = matrix_contents(matrix, labels, options, source)
    return contents if options.similarity else replace(contents, unit=headings.unit(name))


def _columns(table: Table, options: ReadOptions) -> list[int]:
    """From and to, and then the values."""
    if len(given := table.columns(options.columns)) > 1:
        return given
    ignored = table.columns(options.ignore)
    # One unnamed column numbers the rows. Two are a stacked matrix's index.
    if [headings.is_unnamed(name) for name in table.names[:2]] == [True, False]:
        ignored.append(0)
    columns = [column for column in range(len(table.names)) if column not in ignored]
    ends = [columns[k] for k in _named_ends(table.named(columns)) or ()] or columns[:2]
    return ends + [column for column in given or columns if column not in ends]


def _value_columns(opening: Table, columns: list[int]) -> list[int]:
    """Without ids and remarks."""
    texts = zip(columns, opening.texts(columns) if columns else [], strict=True)
    with_digits = [
        column for column, cells in texts if any(cell.strip("-.$")[:1].isdigit() for cell in cells)
    ]
    return [column for column in with_digits if not headings.says_id(opening.names[column])]


def _named_ends(names: list[str]) -> tuple[int, int] | None:
    """The columns that are named like from and to, or like node1 and node2."""
    words = list(map(headings.words, names))
    starts = [k for k, each in enumerate(words) if _STARTS.intersection(each)]
    ends = [k for k, each in enumerate(words) if _ENDS.intersection(each)]
    if starts and ends and starts[0] != ends[0]:
        return starts[0], ends[0]
    stems = [" ".join(word for word in each if len(word) > 1) for each in words[:2]]
    names_items = len(stems) == 2 and (headings.says_id(stems[0]) or stems[0] in _ITEM_WORDS)
    return (0, 1) if names_items and stems[0] == stems[1] else None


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
    starts, ends = set(pairs.starts.tolist()), set(pairs.ends.tolist())
    return len(pairs.labels) > 2 and 2 * len(starts & ends) >= min(len(starts), len(ends))


def _look_like_pairs(pairs: Pairs) -> bool:
    """For columns whose names do not say. Points repeat, or have two equal coordinates."""
    n = len(pairs.labels)
    if len(np.unique(pairs.starts * n + pairs.ends)) < len(pairs.starts):
        return False
    loops = np.flatnonzero(pairs.starts == pairs.ends).tolist()
    if pairs.value_column is not None and not pairs.lacking:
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
    both = np.array([as_ids(table.labels([column])) for column in columns[:2]], object).T.ravel()
    codes, found = pd.factorize(both)
    labels = found.tolist()
    if all(map(WHOLE_NUMBER.fullmatch, labels)):
        in_order = sorted(labels, key=int)
    else:

        def place(position: int) -> str:
            row, side = divmod(int(np.argmax(codes == position)), 2)
            return table.place(row, columns[side])

        spelling = one_spelling(Column("", labels, place, table.conventions), labels, "item")
        labels = [spelling[label] for label in labels]
        in_order = list(dict.fromkeys(labels))
    items = pd.Index(in_order).get_indexer(labels)[codes]
    starts, ends = items[::2], items[1::2]
    if len(columns) == 2:
        return Pairs(table, in_order, starts, ends, None, "they have no values")
    return Pairs(table, in_order, starts, ends, columns[2], _absent_pair(in_order, starts, ends))


def _absent_pair(labels: list[str], starts: np.ndarray, ends: np.ndarray) -> str:
    """Names the first pair that is listed in neither direction, if there is one."""
    n = len(labels)
    low, high = np.minimum(starts, ends), np.maximum(starts, ends)
    firsts, seconds = np.divmod(np.unique((low * n + high)[low != high]), n)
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
