"""Tables in text files, whose rows are written back exactly as they were typed."""

from pathlib import Path
from typing import TextIO

from mdpkit._support.memory import check_memory
from mdpkit.io import files
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables import records
from mdpkit.io.tables.cells import CellTable
from mdpkit.io.tables.headers import Grid, arrange

_BYTES_PER_CELL = 72  # Python's string, its place in a list, and its number; but not its text.
_CHARACTERS_BETWEEN_CHECKS = 1 << 26
_SEPARATOR_SAMPLE_CHARACTERS = 1 << 21


class TextTable(CellTable):
    """A delimited, ARFF or KEEL file."""

    def __init__(self, grid: Grid, encoding: str = "utf-8", separator: str = ",") -> None:
        super().__init__(grid)
        self.encoding = encoding
        self.separator = separator

    def save(self, path: Path) -> None:
        lines = [row.text for row in ([self.header] if self.header else []) + self.rows]
        ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        with files.writing(path, self.encoding) as stream:
            stream.writelines(line.rstrip("\r\n") + ending for line in lines)


def read_text_table(stream: TextIO, options: ReadOptions) -> TextTable:
    """The table in a stream that is at its start."""
    encoding = files.encoding_of(stream)
    lines = stream.readlines(_SEPARATOR_SAMPLE_CHARACTERS)
    separator = records.find_separator(lines)
    needed = 0
    while more := stream.readlines(_CHARACTERS_BETWEEN_CHECKS):
        lines += more
        cells_per_line = len(more[0].split(None if separator == " " else separator))
        needed += sum(map(len, more)) + _BYTES_PER_CELL * cells_per_line * len(more)
        check_memory(needed, "this table, as text,", "save its numbers as .npy or .parquet")
    return parse_table(lines, separator, options, encoding)


def parse_table(
    lines: list[str], separator: str, options: ReadOptions, encoding: str = "utf-8"
) -> TextTable:
    """The table that `lines` make up."""
    if records.is_arff(lines):
        declarations, rows = records.split_arff(lines)
        return TextTable(arrange(rows, options, declarations), encoding)
    rows = list(records.split_delimited(lines, separator))
    return TextTable(arrange(rows, options), encoding, separator)
