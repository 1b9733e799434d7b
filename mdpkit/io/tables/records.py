"""A text's rows as they were typed, and their cells as pandas parses them."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from mdpkit.columns.base import mostly, present
from mdpkit.columns.numbers import looks_like_number
from mdpkit.errors import InputError
from mdpkit.io.tables.dialects import BLANKS, Dialect, find_separator

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_FEWEST_SAMPLE_ROWS = 8
_CHARACTERS_AT_ONCE = 1 << 18


class Row(NamedTuple):
    """One row's cells, and its line from 1, as an editor counts."""

    cells: list[str]
    line: int


@dataclass(frozen=True)
class Records:
    """The rows that are not blank: each one's text with its line end, its line, and its width."""

    texts: list[str]
    lines: np.ndarray
    widths: np.ndarray
    dialect: Dialect

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Row]:
        return map(self.row, range(len(self)))

    def row(self, position: int) -> Row:
        """The row at `position`."""
        return Row(self.dialect.cells(self.texts[position]), int(self.lines[position]))

    def take(self, rows: Sequence[int] | slice) -> "Records":
        """Only these rows."""
        texts = self.texts[rows] if isinstance(rows, slice) else [self.texts[row] for row in rows]
        positions = rows if isinstance(rows, slice) else np.array(rows, np.int64)
        return Records(texts, self.lines[positions], self.widths[positions], self.dialect)

    def opening(self) -> list[Row]:
        """The first rows: enough to find a title and a header."""
        return list(self.take(slice(self._sample_size())))

    def spread(self) -> list[Row]:
        """As many rows, from all over the text."""
        return list(self.take(slice(0, None, 1 + len(self) // self._sample_size())))

    def parse(self, columns: Sequence[int], **options: Any) -> Any:
        """These columns as a DataFrame. `options` are those of `pandas.read_csv`."""
        import pandas as pd

        separator, quote = self.dialect
        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # Its default loses digits.
            options["float_precision"] = "round_trip"
        width = max(int(self.widths.max()), max(columns) + 1)
        header = separator.join(map(str, range(width))) + "\n"
        frame = pd.read_csv(
            _Joined(header, self.texts),
            sep=r"\s+" if separator == BLANKS else separator,
            quotechar=quote or '"',
            quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
            usecols=sorted(set(columns)),
            index_col=False,
            skipinitialspace=True,
            na_filter=False,
            low_memory=width < _SAMPLE_ROWS,
            **options,
        )
        if len(frame) != len(self):
            raise InputError("its quotation marks leave in doubt where a row ends; double them")
        wanted = list(map(str, columns))
        return frame if frame.columns.tolist() == wanted else frame[wanted]

    def _sample_size(self) -> int:
        fitting = _SAMPLE_CELLS // int(self.widths.max(initial=1))
        return max(_FEWEST_SAMPLE_ROWS, min(_SAMPLE_ROWS, fitting))


def split_records(lines: list[str], dialect: Dialect | None = None, first_line: int = 1) -> Records:
    """The rows that `lines` make up. Without a dialect, the lines show theirs."""
    if lines and not lines[-1].endswith(("\n", "\r")):
        lines = [*lines[:-1], lines[-1] + "\n"]
    separator, quote = dialect or Dialect(find_separator(lines), '"')
    plain, quotes = _line_by_line(lines, separator, first_line)
    if quote not in quotes:
        return plain
    try:
        quoted = _with_quotes(lines, Dialect(separator, quote), first_line)
    except InputError:
        if dialect or not _is_regular(plain):
            raise
        return plain
    return plain if not dialect and _has_stray_quote(plain, quoted) else quoted


def _line_by_line(lines: list[str], separator: str, first_line: int) -> tuple[Records, set[str]]:
    """Each line that is not blank as a row, and which quotation marks the lines hold."""
    blank = separator + " \t\r\n"
    widths = np.empty(len(lines), np.int32)
    first_characters = np.empty(len(lines), np.uint8)
    quotes = set()
    for part in _parts(lines):
        text = "".join(lines[part])
        if "\0" in text:
            raise InputError(
                "this is not UTF-8 text; name its encoding with --encoding, such as utf-16"
            )
        quotes |= {quote for quote in "\"'" if quote in text}
        characters = np.frombuffer(text.encode("ascii", "replace"), np.uint8)  # A byte for each.
        starts = np.cumsum([0, *map(len, lines[part])])
        if separator == BLANKS:
            is_space = (characters == ord(" ")) | (characters - np.uint8(9) < 5)  # Or \t to \r.
            cell_ends = np.flatnonzero(is_space[1:] > is_space[:-1])
            widths[part] = np.diff(np.searchsorted(cell_ends, starts))
        else:
            separators = np.flatnonzero(characters == ord(separator))
            widths[part] = 1 + np.diff(np.searchsorted(separators, starts))
        first_characters[part] = characters[starts[:-1]]
    is_blank = np.isin(first_characters, list(blank.encode()))
    is_blank[is_blank] = [not lines[line].lstrip(blank) for line in np.flatnonzero(is_blank)]
    kept = np.flatnonzero(~is_blank).astype(np.int32)
    texts = list(compress(lines, (~is_blank).tobytes())) if is_blank.any() else lines
    return Records(texts, kept + first_line, widths[kept], Dialect(separator)), quotes


def _parts(lines: list[str]) -> Iterator[slice]:
    """Runs of lines that stay in the cache. A copy of a whole text would cost more than its parsing."""
    step = 1 + _CHARACTERS_AT_ONCE // len(lines[len(lines) // 2]) if lines else 1
    return (slice(start, start + step) for start in range(0, len(lines), step))


class _Joined(io.RawIOBase):
    """A header and lines as a stream of bytes, which is made as it is read."""

    def __init__(self, header: str, lines: list[str]) -> None:
        self._pieces = ("".join(lines[part]).encode() for part in _parts(lines))
        self._piece = io.BytesIO(header.encode())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._piece.readinto(buffer)):
            self._piece = io.BytesIO(next(self._pieces, b""))
            count = self._piece.readinto(buffer)
        return count


def _with_quotes(lines: list[str], dialect: Dialect, first_line: int) -> Records:
    # A row whose quote stays open takes in the extra line too.
    reader: Any = dialect.split(chain(lines, ["\n"]), strict=dialect.separator == "\t")
    texts, starts, widths = [], [], []
    start = 0
    try:
        for cells in reader:
            text = "".join(lines[start : reader.line_num])
            spans_lines = reader.line_num > start + 1
            if spans_lines and (reader.line_num > len(lines) or text.count(str(dialect.quote)) % 2):
                raise csv.Error
            if any(map(str.strip, cells)):
                texts.append(text)
                starts.append(start + first_line)
                widths.append(len(cells))
            start = reader.line_num
    except csv.Error:
        raise InputError(f"line {start + first_line}: a quotation mark is never closed") from None
    return Records(texts, np.array(starts, np.int64), np.array(widths, np.int64), dialect)


def _is_regular(records: Records) -> bool:
    """Whether all rows are equally wide, below any title."""
    if not len(records):
        return False
    is_full = records.widths == records.widths[-1]
    return bool(is_full[is_full.argmax() :].all() and 2 * is_full.sum() > len(records))


def _has_stray_quote(plain: Records, quoted: Records) -> bool:
    """Whether each line is a whole row, and a quote would break one or join several."""
    if not _is_regular(plain):
        return False
    if not _is_regular(quoted):
        return True
    joined = np.flatnonzero(~np.isin(plain.lines, quoted.lines)).tolist()
    if not joined:
        return False
    columns = zip(*(row.cells for row in plain.spread()[1:]), strict=False)
    numeric = [k for k, cells in enumerate(columns) if mostly(cells, looks_like_number)]
    rows = plain.take([*joined, *(position - 1 for position in joined)])
    if not numeric:
        return plain.dialect.separator == "\t"
    filled = (present([cell for k, cell in enumerate(row.cells) if k in numeric]) for row in rows)
    return all(cells and all(map(looks_like_number, cells)) for cells in filled)
