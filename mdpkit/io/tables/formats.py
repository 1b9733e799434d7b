"""Opening a table in any format, which the file's ending or its first line tells."""

from pathlib import Path
from typing import TextIO

from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables import arff, text
from mdpkit.io.tables.arrays import read_matrix_market, read_npy, read_npz
from mdpkit.io.tables.base import Table
from mdpkit.io.tables.comments import blank_comments
from mdpkit.io.tables.fps import FingerprintTable
from mdpkit.io.tables.parquet import read_parquet
from mdpkit.io.tables.workbooks import Sheet, load_sheet

_COLUMNAR_READERS = {".npy": read_npy, ".npz": read_npz, ".parquet": read_parquet}
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
BINARY_SUFFIXES = (*_COLUMNAR_READERS, *WORKBOOK_SUFFIXES)


def is_text(path: Path, options: ReadOptions) -> bool:
    """Whether `path` is read as text. Refuses a sheet for what is not a workbook."""
    if options.sheet is not None and path.suffix.lower() not in WORKBOOK_SUFFIXES:
        remedy = "leave --sheet out"
        if options.attributes:
            remedy += f", and say --attributes {options.attributes}:{options.sheet}"
        raise InputError(f"{path}: only an .xlsx workbook has sheets; {remedy}")
    is_other_binary = path.suffix.lower() in (".xls", ".ods", ".feather") and _is_binary(path)
    if is_other_binary or (path.suffix.lower() in (".json", ".jsonl") and path.is_file()):
        raise InputError(f"{path}: this format is not read; save it as .xlsx, .parquet or .csv")
    return path.suffix.lower() not in BINARY_SUFFIXES


def read_table(path: Path, options: ReadOptions) -> Table:
    """The table at `path`."""
    if is_text(path, options):
        with files.reading(path, options.encoding) as stream:
            return text_table(stream, path, options)
    with files.opening(path):
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            return Sheet(load_sheet(path, options), options)
        table = _COLUMNAR_READERS[path.suffix.lower()](path)
    table.conventions = options.conventions
    return table


def declared_format(opening: list[str], path: Path) -> str | None:
    """Gives "mtx", "fps" or "arff" for a text that says so."""
    first = next(filter(str.strip, opening), "").lower()
    if first.startswith("%%matrixmarket"):
        return "mtx"
    if first.startswith("#fps1") or files.uncompressed(path).suffix.lower() == ".fps":
        return "fps"
    return "arff" if arff.is_arff(opening) else None


def text_table(stream: TextIO, path: Path, options: ReadOptions) -> Table:
    """The table in a stream that is at its start."""
    encoding = files.encoding_of(stream)
    first = next(filter(str.strip, stream), "")
    stream.seek(0)
    if declared_format([first], path) == "mtx":  # A list of its lines would take far more room.
        return read_matrix_market(stream)
    lines = text.read_lines(stream)
    match declared_format(lines, path):
        case "fps":
            return FingerprintTable(lines, options, encoding)
        case "arff":
            return arff.arff_table(lines, options, encoding)
    if options.format == "edges":
        blank_comments(lines, may_have_header=options.header is not False)
    return text.delimited_table(lines, options, encoding)


def _is_binary(path: Path) -> bool:
    """Many programs give the ending .xls to what is really delimited text."""
    with files.opening(path), path.open("rb") as stream:
        return stream.read(4) in (b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"ARRO")
