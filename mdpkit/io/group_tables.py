"""Reading the groups back from a table that `mdpkit split` wrote, and a user may have sorted."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from pathlib import Path

from mdpkit.columns.base import is_missing
from mdpkit.columns.numbers import as_ids, rough_values
from mdpkit.errors import InputError, located
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import GROUP_COLUMN, Table, abridged
from mdpkit.io.tables.formats import read_table
from mdpkit.model.groups.grouping import Grouping


def groups_in_table(
    path: Path, grouping: Grouping, source: Table | None, options: ReadOptions
) -> list[int]:
    """Each item's group, from the table's last column of groups. `source` has the items' rows."""
    reading = ReadOptions(encoding=options.encoding, decimal=options.decimal, header=True)
    table = read_table(path, reading)
    columns = [k for k, name in enumerate(table.names) if GROUP_COLUMN.fullmatch(name)]
    group_of = {str(name): group for group, name in enumerate(grouping.group_names)}
    with located(path):
        if not columns or len(table) != grouping.n:
            raise InputError(f"it needs a column named group, and {grouping.n:,} rows")
        cells = as_ids(table.text(columns[-1]))
        for row, cell in enumerate(cells):
            if cell not in group_of:
                place = table.place(row, columns[-1])
                raise InputError(f"{place}: {cell[:40]!r} is none of {abridged(list(group_of), 8)}")
        rows = _rows_by_id(table, grouping) or _rows_by_contents(table, columns[-1], source)
        return [group_of[cells[row]] for row in rows]


def _rows_by_id(table: Table, grouping: Grouping) -> list[int] | None:
    """For items without ids, a column "item" may have their positions."""
    labels = as_ids(list(map(str, grouping.labels or range(grouping.n))))
    columns = [k for k, name in enumerate(table.names) if grouping.labels or name == "item"]
    matching = [ids for k in columns if set(ids := as_ids(table.text(k))) == set(labels)]
    if not matching or len(set(labels)) < grouping.n:
        return None
    row_of = {each: row for row, each in enumerate(labels if labels in matching else matching[0])}
    return [row_of[label] for label in labels]


def _rows_by_contents(table: Table, group_column: int, source: Table | None) -> Sequence[int]:
    """Equal rows are matched in order, and so are all if the tables share no column."""
    own = {name.casefold(): k for k, name in enumerate(table.names) if k != group_column}
    theirs = {name.casefold(): k for k, name in enumerate(source.names if source else ())}
    shared = [name for name in own if name in theirs]
    if source is None or not shared:
        return range(len(table))
    rows_with: defaultdict[tuple[str, ...], deque[int]] = defaultdict(deque)
    for row, contents in enumerate(_contents(table, [own[name] for name in shared])):
        rows_with[contents].append(row)
    rows = []
    for item, contents in enumerate(_contents(source, [theirs[name] for name in shared])):
        if not rows_with[contents]:
            raise InputError(
                f"it has no row like {source.row_place(item)} of the table that was split; the rows "
                "have no ids to match them by, so change only their order and their groups"
            )
        rows.append(rows_with[contents].popleft())
    return rows


def _contents(table: Table, columns: list[int]) -> list[tuple[str, ...]]:
    """Each row's cells, spelt so that saving the table with another program changes nothing."""
    spelt = []
    for cells in table.texts(columns):
        words = ("" if is_missing(cell) else cell.casefold() for cell in cells)
        pairs = zip(words, rough_values(cells), strict=True)
        spelt.append([word if math.isnan(value) else f"{value:.8g}" for word, value in pairs])
    return list(zip(*spelt, strict=True))
