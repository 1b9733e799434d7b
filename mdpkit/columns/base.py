"""A column as text, and how its table spells things."""

import datetime
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from mdpkit.errors import InputError

_SAMPLED_CELLS = 1_000
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"}


class Conventions(NamedTuple):
    """How to read cells. All but `marks` are options of `mdpkit.read`, and None unless given.

    Attributes
    ----------
    marks : the decimal marks that the table is seen, or is likely, to use.
    """

    decimal: str | None = None
    letter_case: str | None = None
    na: str | None = None
    marks: frozenset[str] = frozenset()

    def fold(self, name: str) -> str:
        """The form in which two ids are compared."""
        return name.casefold() if self.letter_case == "fold" else name


class Column(NamedTuple):
    """A column's cells. `place` says where a row's cell is, for a message."""

    name: str
    cells: list[str]
    place: Callable[[int], str]
    conventions: Conventions = Conventions()

    def error(self, row: int, cause: str) -> InputError:
        """The refusal of one cell."""
        return InputError(f"{self.place(row)}: {cause}")


def is_missing(cell: str) -> bool:
    """Whether `cell` is empty, or a usual word for a missing value."""
    return cell.casefold() in _MISSING


def present(cells: Sequence[str]) -> list[str]:
    """The cells that are not missing."""
    return [cell for cell in cells if not is_missing(cell)]


def mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    """Whether over half of the cells pass. Of many, an even sample decides."""
    sample = cells[:: 1 + len(cells) // _SAMPLED_CELLS]
    return 2 * sum(1 for cell in sample if test(cell)) > len(sample)


def cell_text(value: Any) -> str:
    """A stored value, as a CSV file would hold it."""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return "" if value is None else normalize("NFC", str(value).strip())
