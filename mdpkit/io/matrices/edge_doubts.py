"""Files that look like rows of from, to and a weight, but may mean something else."""

from mdpkit.columns import headings
from mdpkit.columns.numbers import WHOLE_NUMBER
from mdpkit.errors import InputError
from mdpkit.io.tables.base import Table

_OPENING_ROWS = 200
_MOST_RELATIONS = 5  # More different words in the second column are taken for ids.
_MOMENT_WORDS = {"timestamp", "ts", "epoch", "unixtime", "date", "datetime", "year"}


def check_plain_edges(table: Table, columns: list[int]) -> None:
    """Refuse where another reading is plausible. `--columns` settles each of these."""
    if table.has_header:
        if columns[2:] and _MOMENT_WORDS.intersection(headings.words(table.names[columns[2]])):
            raise InputError(
                f"column {table.names[columns[2]]!r} may say when, and be no weight; with --columns, "
                "name just the two ends, or all three columns"
            )
        return
    cells = table.opening(_OPENING_ROWS).texts(columns)
    are_whole = [all(map(WHOLE_NUMBER.fullmatch, column)) for column in cells]
    if are_whole == [True, False, True] and len(set(cells[1])) <= _MOST_RELATIONS:
        raise InputError(
            "its second column may name a relation between two ids, as in SIF; "
            "name the ends, and then any weight, with --columns"
        )
    if are_whole == [True, True]:
        vertices, edges = int(cells[0][0]), int(cells[1][0])
        ids = map(int, [*cells[0][1:], *cells[1][1:]])
        if edges == len(table) - 1 > 1 and vertices >= max(ids):
            raise InputError(
                f"{table.row_place(0)} may count the vertices and the edges; if so, delete it; "
                "if it is an edge, name both columns with --columns"
            )
