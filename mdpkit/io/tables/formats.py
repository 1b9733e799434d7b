"""Opening a table in any format, which the file's ending tells."""

from pathlib import Path

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.arrays import read_npy, read_npz
from mdpkit.io.tables.base import Table
from mdpkit.io.tables.parquet import read_parquet
from mdpkit.io.tables.text import read_text_table
from mdpkit.io.tables.workbooks import read_sheet

_COLUMNAR_READERS = {".npy": read_npy, ".npz": read_npz, ".parquet": read_parquet}
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
BINARY_SUFFIXES = (*_COLUMNAR_READERS, *_WORKBOOK_SUFFIXES)


def is_text(path: Path, options: ReadOptions) -> bool:
    """Whether `path` is read as text. Refuses a sheet for what is not a workbook."""
    if options.sheet is not None and path.suffix.lower() not in _WORKBOOK_SUFFIXES:
        raise InputError(f"{path}: only an .xlsx workbook has sheets; leave --sheet out")
    if path.suffix.lower() in (".xls", ".ods", ".feather") and _is_binary(path):
        raise InputError(f"{path}: this format is not read; save it as .xlsx, .parquet or .csv")
    return path.suffix.lower() not in BINARY_SUFFIXES


def read_table(path: Path, options: ReadOptions) -> Table:
    """The table at `path`."""
    if is_text(path, options):
        with files.reading(path, options.encoding) as stream:
            return read_text_table(stream, options)
    with files.opening(path):
        if path.suffix.lower() in _WORKBOOK_SUFFIXES:
            return read_sheet(path, options)
        return _COLUMNAR_READERS[path.suffix.lower()](path)


def _is_binary(path: Path) -> bool:
    """Many programs give the ending .xls to what is really delimited text."""
    with files.opening(path), path.open("rb") as stream:
        return stream.read(4) in (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"ARRO")
