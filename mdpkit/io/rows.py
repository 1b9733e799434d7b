"""`write_rows`: the chosen rows of a table, in the form that the table came in."""

from collections.abc import Iterable
from pathlib import Path

from mdpkit.errors import InputError
from mdpkit.io import files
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
        As they were given to `read`. Where `read` knew a header only by a column's name, give
        `header=True`.
    """
    if not isinstance(source, str | Path):
        raise InputError(f"the source must be a table's file, not a {type(source).__name__}")
    if Path(path).exists() and Path(source).exists() and Path(path).samefile(source):
        raise InputError(f"{path} is the input, and would be overwritten; choose another name")
    table = read_table(Path(source), ReadOptions(header=header, encoding=encoding, sheet=sheet))
    rows = listed(selected, "the selection")
    positions(rows, len(table), "the selection")
    table.write(rows, Path(path))
