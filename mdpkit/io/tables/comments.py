"""The comments of an edge list, as SNAP, KONECT and numpy write them."""

import re

from mdpkit.columns.numbers import looks_like_number

_MARKS = "#%"
_PLAIN_COMMENT = re.compile(r"[#%]+\s")
_SEPARATORS = re.compile(r"[\s,;|]+")
_SAMPLE_LINES = 200


def blank_comments(lines: list[str], may_have_header: bool) -> None:
    """Empty each comment in place, so that the other lines keep their numbers.

    A mark with no blank after it starts a comment only among numbers: #python may be an id.
    """
    rows = [line for line in lines[:_SAMPLE_LINES] if line.strip() and line[0] not in _MARKS]
    are_numbered = bool(rows) and all(looks_like_number(_cells(row)[0]) for row in rows[1:] or rows)
    header = lines.index(rows[0]) - 1 if rows and may_have_header else -1
    for position in [k for k, line in enumerate(lines) if line[0] in _MARKS]:
        line = lines[position]
        is_comment = are_numbered or _PLAIN_COMMENT.match(line + "\n")
        if is_comment and not (position == header and _names_columns(line, rows[0])):
            lines[position] = "\n"


def _names_columns(comment: str, row: str) -> bool:
    names, cells = _cells(comment.removeprefix("#")), _cells(row)
    are_words = comment[0] == "#" and not any(map(looks_like_number, names))
    return are_words and len(names) == len(cells) > 2 and any(map(looks_like_number, cells))


def _cells(line: str) -> list[str]:
    return _SEPARATORS.split(line.strip())
