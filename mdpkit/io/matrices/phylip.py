"""PHYLIP's distance matrices: a count, and for each item its name and a row that may be wrapped."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mdpkit._support.memory import check_dense
from mdpkit.columns.numbers import looks_like_number
from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.contents import Contents
from mdpkit.io.matrices.directions import matrix_contents
from mdpkit.io.matrices.triangles import row_numbers, square_of
from mdpkit.io.options import ReadOptions

SUFFIXES = (".phy", ".phylip")
_NAME_CHARACTERS = 10  # In the strict form, where a name may hold blanks.


def is_phylip(opening: list[str], path: Path) -> bool:
    """Whether a count stands above a name with numbers. Only the ending tells numeric names."""
    lines = [line.split() for line in opening if line.strip()]
    if len(lines) < 3 or len(lines[0]) != 1 or not lines[0][0].isdecimal():
        return False
    if files.uncompressed(path).suffix.lower() in SUFFIXES:
        return True
    first, second = lines[1:3]
    ends_in_number = len(second) > 1 and looks_like_number(second[-1]) and ";" not in second[0]
    is_tip_or_row = len(first) == 1 or looks_like_number(first[-1]) or len(first) < len(second)
    is_named = not looks_like_number(first[0]) and not set(first[0]) & set(",;")
    return is_named and is_tip_or_row and ends_in_number


def phylip_contents(text: list[str], options: ReadOptions) -> Contents:
    """The matrix may be square, or a lower or upper triangle."""
    lines = [(position, line.rstrip()) for position, line in enumerate(text, 1) if line.strip()]
    count = lines.pop(0)[1].strip() if lines else ""
    if not count.isdecimal() or int(count) < 2:
        raise InputError("a PHYLIP matrix starts with a line that holds only the number of items")
    n = int(count)
    check_dense(n, 16)
    entries = _unwrapped(lines, n)
    if len(entries) != n:
        cause = "the file is truncated: " if len(entries) < n else ""
        raise InputError(f"{cause}it announces {n:,} items, and has rows for {len(entries):,}")

    splits = (_at_blank, _at_tab, _at_fixed_width)  # Where a name may end.
    split = min(splits, key=lambda each: _irregularity(each(entry)[1] for _, entry in entries))
    conventions = options.conventions_for(frozenset("."))
    labels, rows = [], []
    for line, entry in entries:
        name, numbers = split(entry)
        labels.append(name.strip())
        rows.append(row_numbers(numbers.split(), line, conventions))
    if len(rows[0]) != len(rows[1]):
        matrix = square_of(rows, [line for line, _ in entries], options)
        if len(matrix) == n:
            return matrix_contents(matrix, labels, options)
    for row, (line, _) in zip(rows, entries, strict=True):
        if len(row) != n:
            raise InputError(f"line {line} has {len(row):,} distances, for {n:,} items")
    return matrix_contents(np.array(rows), labels, options)


def _unwrapped(lines: list[tuple[int, str]], n: int) -> list[tuple[int, str]]:
    """Each item's line number and text. A line that starts with a distance continues the last."""
    if len(lines) == n:
        return lines
    entries: list[tuple[int, list[str]]] = []
    for line, text in lines:
        first = text.split()[0]
        if entries and looks_like_number(first) and (text[0].isspace() or not first.isdecimal()):
            entries[-1][1].append(text)
        else:
            entries.append((line, [text]))
    return [(line, " ".join(parts)) for line, parts in entries]


def _at_blank(entry: str) -> tuple[str, str]:
    name, *rest = entry.split(maxsplit=1)
    return name, "".join(rest)


def _at_tab(entry: str) -> tuple[str, str]:
    name, _, rest = entry.partition("\t")
    return name, rest


def _at_fixed_width(entry: str) -> tuple[str, str]:
    return entry[:_NAME_CHARACTERS], entry[_NAME_CHARACTERS:]


def _irregularity(rests: Iterable[str]) -> int:
    """How many rows are out of shape, given what follows each name."""
    counts = []
    with_text = 0
    for cells in map(str.split, rests):
        counts.append(len(cells))
        with_text += bool(cells) and not looks_like_number(cells[0])
    rising = np.arange(len(counts))
    shapes = (np.full_like(rising, len(counts)), rising, rising + 1, rising[::-1], rising[::-1] + 1)
    return with_text + min(int((shape != counts).sum()) for shape in shapes)
