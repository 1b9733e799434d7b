"""A text file of numbers, as runs of lines that each hold the same count of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TextIO

import numpy as np

from mdpkit.errors import InputError

_CHUNK_CHARACTERS = 1 << 18
_COMMENT = ("#", "%")
# "1,234" is a decimal in one country and a thousand in another.
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Rows:
    """Lines of equal width: their numbers, and where they stand in the file."""

    values: np.ndarray
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, part: slice) -> "Rows":
        return Rows(self.values[part], self.lines[part])

    @property
    def width(self) -> int:
        return self.values.shape[1]


def fields(line: str) -> list[str]:
    """A comma separates only where nothing else does, and is otherwise a decimal mark."""
    line = line.replace('"', "").strip()
    if ";" in line or re.search(r"[^,\s]\s+[^,\s]", line):
        return line.replace(";", " ").split()
    return line.replace(",", " ").split()


def numbers_in(line: str) -> list[float] | None:
    """None if the line holds text."""
    try:
        return [float(field.replace(",", ".")) for field in fields(line)]
    except ValueError:
        return None


def first_numbers(stream: TextIO) -> Rows:
    """The first line of numbers. Any text above it is a title."""
    for position, line in enumerate(iter(stream.readline, ""), 1):
        if line.startswith("version https://git-lfs"):
            raise InputError(
                "this is a Git LFS pointer, not the data; fetch it with `git lfs pull`"
            )
        if re.match(r"\s*\d+\s+\d+\s+[sd]s\s", line):
            raise InputError("this is a grouping problem (MDGP), not a maximum diversity problem")
        if values := numbers_in(line):
            return Rows(np.array([values]), np.array([position]))
    raise InputError("the file holds no numbers")


def remaining_numbers(stream: TextIO, after_line: int) -> list[Rows]:
    runs = []
    for _, same_width in groupby(_chunks(stream, after_line + 1), lambda rows: rows.width):
        parts = list(same_width)
        values = np.concatenate([part.values for part in parts])
        runs.append(Rows(values, np.concatenate([part.lines for part in parts])))
    for rows in runs:
        if not (finite := np.isfinite(rows.values)).all():
            row, column = np.argwhere(~finite)[0]
            raise InputError(f"line {rows.lines[row]}: {rows.values[row, column]} is not finite")
    return runs


def _chunks(stream: TextIO, first: int) -> Iterator[Rows]:
    commas: dict[bool, str] = {}  # An example of an ambiguous comma, and of a clear one.
    while lines := stream.readlines(_CHUNK_CHARACTERS):
        if (values := _all_at_once(lines)) is not None:
            yield Rows(values, np.arange(first, first + len(lines), dtype=np.int32))
        else:
            yield from _line_by_line(lines, first, commas)
        first += len(lines)
    if list(commas) == [True]:
        raise InputError(f"{commas[True]} may be a decimal or a thousand; write it with a point")


def _all_at_once(lines: list[str]) -> np.ndarray | None:
    """numpy's parser, for lines that are all clean and of one width."""
    if not lines[0].strip():
        return None
    try:
        values = np.loadtxt(lines, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if len(values) == len(lines) else None


def _line_by_line(lines: list[str], first: int, commas: dict[bool, str]) -> Iterator[Rows]:
    parsed = []
    for position, line in enumerate(lines, first):
        if line.lstrip().startswith(_COMMENT):
            continue
        if (values := numbers_in(line)) is None:
            raise InputError(f"line {position}: expected numbers, found {line.strip()[:40]!r}")
        for field in fields(line) if "," in line and False not in commas else ():
            if "," in field:
                ambiguous = bool(THOUSANDS_OR_DECIMAL.fullmatch(field))
                commas.setdefault(ambiguous, f"line {position}: {field}")
        if values:
            parsed.append((values, position))
    for _, run in groupby(parsed, lambda entry: len(entry[0])):
        rows, positions = zip(*run, strict=True)
        yield Rows(np.array(rows), np.array(positions, np.int32))
