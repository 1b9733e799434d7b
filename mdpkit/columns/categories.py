"""Columns whose cells name classes, groups or categories."""

from typing import Any
from unicodedata import normalize

from mdpkit.columns.base import Column, is_missing


def category_names(column: Column, kind: str) -> list[str | None]:
    """Each row's class, group or category, as `kind` calls it. None where it is missing."""
    na_is_name = _is_na_a_name(column, kind)
    names = {
        cell: cell
        for cell in dict.fromkeys(column.cells)
        if not is_missing(cell) or (cell == "NA" and na_is_name)
    }
    if column.conventions.letter_case != "keep":
        names = one_spelling(column, list(names), kind)
    return list(map(names.get, column.cells))


def check_series(values: Any, kind: str) -> None:
    """Refuse a Series of text with two spellings of a name. A categorical one declares its own."""
    if hasattr(values, "iloc") and values.ndim == 1 and not hasattr(values, "cat"):
        names = [name for name in dict.fromkeys(map(str, values)) if not is_missing(name)]
        place = f"the {kind}" if values.name is None else f"column {values.name!r}"
        one_spelling(Column("", names, lambda _: place), names, kind)


def _is_na_a_name(column: Column, kind: str) -> bool:
    """It may be North America or Namibia. Among a feature's words, it is R's missing value."""
    if column.conventions.na is not None or "NA" not in column.cells:
        return column.conventions.na == "name"
    others = {cell for cell in set(column.cells) if not is_missing(cell)}
    if kind == "category" and not all(cell.isupper() and 1 < len(cell) < 6 for cell in others):
        return False
    raise column.error(
        column.cells.index("NA"),
        f"'NA' may be a {kind} or a missing value; say --na name or --na missing "
        '(in pandas, use astype("category") or replace it)',
    )


def one_spelling(column: Column, names: list[str], kind: str) -> dict[str, str]:
    """Names that differ only in letter case or a final full stop get the first's, if asked for.

    Single letters are exempt unless asked for: where they are the classes, their case matters.
    """
    is_folded = column.conventions.letter_case == "fold"
    first_of: dict[str, str] = {}
    spelling = {}
    for name in names:
        first = first_of.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name and len(name) > 1 and not is_folded:
            raise column.error(
                column.cells.index(name),
                f"{name!r} and {first!r} may be one {kind} or two; say --letter-case fold for one, "
                'or --letter-case keep for two (in pandas, .str.lower() or .astype("category"))',
            )
        spelling[name] = first if is_folded else name
    return spelling
