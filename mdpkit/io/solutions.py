"""Solution files: our versioned JSON, or a plain list of indices."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mdpkit._support.arguments import number
from mdpkit.errors import InputError
from mdpkit.io import files

_FORMAT, _VERSION = "mdpkit-solution", 1


@dataclass(frozen=True)
class Solution:
    selected: list[int]
    objective: float | None = None  # What the file claims.
    n: int | None = None


def write_solution(fields: dict[str, Any], path: Path) -> None:
    record = {"format": _FORMAT, "version": _VERSION} | fields
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    with files.writing(path) as stream:
        stream.write("{\n" + ",\n".join(lines) + "\n}\n")


def read_solution(path: Path) -> Solution:
    with files.reading(path) as stream:
        text = stream.read()
        if not text.lstrip().startswith("{"):
            return Solution(parse_indices(text))
        try:
            record = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno}: not valid JSON ({error.msg})") from None
        if record.get("version", _VERSION) != _VERSION:
            raise InputError(f"solution format {record['version']!r} needs a newer mdpkit")
        if not isinstance(record.get("selected"), list):
            raise InputError('the solution has no list named "selected"')
        claim = record.get("objective")
        claim = None if claim is None else number("the objective", claim)
        return Solution(record["selected"], claim, record.get("n"))


def parse_indices(text: str) -> list[int]:
    """Whole numbers between blanks, commas, semicolons or brackets. `#` starts a comment."""
    indices = []
    for position, line in enumerate(text.splitlines(), 1):
        for word in re.findall(r'[^\s,;"\[\]]+', line.partition("#")[0]):
            if not re.fullmatch(r"-?\d{1,18}(\.0*)?", word):
                raise InputError(f"line {position}: {word[:40]!r} is not an index")
            indices.append(int(word.partition(".")[0]))
    return indices
