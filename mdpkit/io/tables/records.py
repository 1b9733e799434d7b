"""Splitting a table's text into records: delimited files, and ARFF and KEEL files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from mdpkit.errors import InputError
from mdpkit.io.numbers import DECIMAL_COMMA
from mdpkit.io.tables.base import SAMPLE_ROWS

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""", re.IGNORECASE)


class Record(NamedTuple):
    """A row of a table."""

    cells: list[str]
    line: int  # From 1, as an editor counts.
    text: str = ""  # As the user typed it.


def is_arff(lines: list[str]) -> bool:
    """Whether the text opens as ARFF and KEEL files do."""
    opening = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    return opening.lower().startswith("@relation")


def split_arff(lines: list[str]) -> tuple[Record, list[Record]]:
    """The declarations as a header, and the comma-separated rows that follow `@data`."""
    ends = [k for k, line in enumerate(lines, 1) if line.strip().lower().startswith("@data")]
    if not ends:
        raise InputError("the file has no @data line")
    declarations = lines[: ends[0]]
    matches = filter(None, (_ATTRIBUTE.match(line.strip()) for line in declarations))
    names = [next(name for name in match.groups() if name is not None) for match in matches]
    if not names:
        raise InputError("the file has no @attribute line")
    rows = []
    for position, line in enumerate(lines[ends[0] :], ends[0] + 1):
        if line.lstrip().startswith("{"):
            raise InputError(f"line {position}: sparse ARFF rows are not supported")
        if line.strip() and not line.lstrip().startswith("%"):
            quote = '"' if '"' in line else "'"
            cells = next(csv.reader([line], quotechar=quote, skipinitialspace=True))
            rows.append(Record([cell.strip() for cell in cells], position, line))
    return Record(names, 1, "".join(declarations)), rows


def split_delimited(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[Record]:
    """The rows that are not blank, one at a time. A blank as `separator` stands for any gap."""
    remaining = iter(lines)
    position = 1
    for line in remaining:
        taken = [line]
        if '"' in line:
            cells = _quoted_cells(taken, remaining, separator)
            is_open = not cells or (len(taken) > 1 and "".join(taken).count('"') % 2)
            if strict and is_open:
                raise InputError(f"line {position}: a quotation mark is never closed")
        else:
            cells = line.split(None if separator == " " else separator)
        if any(stripped := list(map(str.strip, cells))):
            yield Record(stripped, position, "".join(taken))
        position += len(taken)


def find_separator(lines: list[str]) -> str:
    """The one that splits most lines into an equal number of cells."""

    def regularity(separator: str) -> float:
        rows = list(islice(split_delimited(lines, separator, strict=False), SAMPLE_ROWS))
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        return max(widths.values(), default=0) / max(1, len(rows))

    shares = {separator: regularity(separator) for separator in "\t;|,"}
    best = max(shares, key=shares.__getitem__)
    sample = lines[:SAMPLE_ROWS]
    words = [word for line in sample for word in line.split()]
    # Between blanks, a comma inside a number is a decimal mark.
    blank_separated = len(words) > len(sample) and all(
        DECIMAL_COMMA.fullmatch(word) for word in words if "," in word
    )
    if best == "," and blank_separated and regularity(" ") >= 0.5:
        return " "
    if best == "\t" and shares[best] < 1 and regularity(" ") == 1:  # Columns padded with tabs.
        return " "
    if shares[best] >= 0.5:
        return best
    return " " if regularity(" ") >= 0.5 else ";"


def _quoted_cells(taken: list[str], remaining: Iterator[str], separator: str) -> list[str]:
    """The cells of the row that starts with `taken`, which gains any further lines that it spans.

    There are none if a cell passes the csv module's limit, as under a wrong separator.
    """

    def spanned() -> Iterator[str]:
        yield taken[0]
        for line in remaining:
            taken.append(line)
            yield line

    source = (" ".join(line.split()) for line in spanned()) if separator == " " else spanned()
    try:
        return next(csv.reader(source, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
