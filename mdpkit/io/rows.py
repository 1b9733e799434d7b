"""`write_rows`: the chosen rows of a table, in the form that the table came in."""

from collections.abc import Iterable
from pathlib import Path

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.numbers import is_missing, looks_like_number
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.formats import read_table
from mdpkit.model.items import listed, positions


def write_rows(
    source: files.PathLike,
    selected: Iterable[int],
    path: files.PathLike,
    *,
    header: bool | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> None:
    """Copy some rows of a table to a new file, with all their columns, in its format and types.

    Parameters
    ----------
    source : str or path
        The table: text, .xlsx, .parquet, .npy or a sparse .npz.
    selected : list of int
        The rows' positions from 0, such as `result.selected`. They are written in this order.
    path : str or path
        The new file, with the ending of `source`. Rows of .xlsx and .parquet also go to .csv.
    header, encoding, sheet : optional
        As for `read`. `header` is needed if the first row mixes text and numbers as the rest do.
    """
    if not isinstance(source, str | Path):
        raise InputError(f"the source must be a table's file, not a {type(source).__name__}")
    if Path(path).exists() and Path(source).exists() and Path(path).samefile(source):
        raise InputError(f"{path} is the input, and would be overwritten; choose another name")
    table = read_table(Path(source), ReadOptions(header=header, encoding=encoding, sheet=sheet))
    if table.may_hide_header:
        first_row = table.take([0])
        cells = (first_row.text(column)[0] for column in range(len(table.names)))
        if not all(looks_like_number(cell) or is_missing(cell) for cell in cells):
            # `read` may have known it for a header by a column's name, and so counted otherwise.
            raise InputError(f"{source}: its first row may be a header; give header=True or False")
    rows = listed(selected, "the selection")
    positions(rows, len(table), "the selection")
    table.write(rows, Path(path))
