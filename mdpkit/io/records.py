"""Splitting a table's text into records: delimited files, and ARFF and KEEL files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from mdpkit.errors import InputError
from mdpkit.io.numbers import DECIMAL_COMMA

_SAMPLE_RECORDS = 200
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""", re.IGNORECASE)


class Record(NamedTuple):
    cells: list[str]
    line: int  # From 1, as an editor counts.
    text: str  # As the user typed it.


@dataclass(frozen=True)
class Records:
    rows: list[Record]
    separator: str
    declared: list[str] | None = None  # The columns' names, where the format declares them.
    preamble: str = ""


def split_records(lines: list[str]) -> Records:
    opening = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    if opening.lower().startswith("@relation"):
        return _arff(lines)
    separator = _separator(lines)
    return Records(list(_delimited(lines, separator)), separator)


def _arff(lines: list[str]) -> Records:
    """ARFF and KEEL share a layout: declarations, `@data`, and comma-separated rows."""
    ends = [k for k, line in enumerate(lines, 1) if line.strip().lower().startswith("@data")]
    if not ends:
        raise InputError("the file has no @data line")
    head = lines[: ends[0]]
    matches = filter(None, (_ATTRIBUTE.match(line.strip()) for line in head))
    names = [next(name for name in match.groups() if name is not None) for match in matches]
    rows = []
    for position, line in enumerate(lines[ends[0] :], ends[0] + 1):
        if line.lstrip().startswith("{"):
            raise InputError(f"line {position}: sparse ARFF rows are not supported")
        if line.strip() and not line.lstrip().startswith("%"):
            quote = '"' if '"' in line else "'"
            cells = next(csv.reader([line], quotechar=quote, skipinitialspace=True))
            rows.append(Record([cell.strip() for cell in cells], position, line))
    return Records(rows, ",", names, "".join(head))


def _delimited(lines: list[str], separator: str, strict: bool = True) -> Iterator[Record]:
    source = (" ".join(line.split()) for line in lines) if separator == " " else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        text = "".join(lines[start : reader.line_num])
        if strict and reader.line_num > start + 1 and text.count('"') % 2:
            raise InputError(f"line {start + 1}: a quotation mark is never closed")
        if any(stripped := [cell.strip() for cell in cells]):
            yield Record(stripped, start + 1, text)
        start = reader.line_num


def _separator(lines: list[str]) -> str:
    """The one that splits most lines into an equal number of cells."""

    def regularity(separator: str) -> float:
        rows = [r.cells for r in islice(_delimited(lines, separator, False), _SAMPLE_RECORDS)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0) / max(1, len(rows))

    shares = {separator: regularity(separator) for separator in "\t;|,"}
    best = max(shares, key=shares.__getitem__)
    sample = lines[:_SAMPLE_RECORDS]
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
