"""Whether a table's first row is its header. Each test gives None where it may be either."""

import numpy as np

from mdpkit.columns import headings
from mdpkit.columns.base import is_missing, mostly, present
from mdpkit.columns.numbers import WHOLE_NUMBER, looks_like_number, rough_values
from mdpkit.errors import InputError
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.records import Row

_FEWEST_IN_LONG_RUN = 5  # So many numbers are seldom in order by chance.
_YEARS = range(1800, 2200)
_LONGEST_STEP_OF_YEARS = 10

Columns = list[list[str]]  # The cells below the first row.


def is_header(first: Row, below: list[Row], row_count: int, options: ReadOptions) -> bool:
    """Judge `first` by the rows `below`. Refuses it where they do not tell."""
    cells = first.cells
    named = {name.strip().casefold() for name in options.named_columns if not name.isdecimal()}
    if named & {cell.casefold() for cell in cells}:
        return True
    columns = [[row.cells[k] for row in below if k < len(row.cells)] for k in range(len(cells))]
    are_pairs = options.format in ("pairs", "edges")
    if are_pairs and not any(cells[2:]) and len(cells) > 1 and not has_numbers([first]):
        verdict = _heads_ids(cells[:2], columns[:2])
    elif not has_numbers([first]):
        verdict = has_numbers(below) or not below or _heads_text(cells, columns)
    elif are_pairs and all(map(looks_like_number, present(cells[2:]) or cells[:2])):
        verdict = False
    elif row_count == len(cells) and (cells[0] == "" or set(columns[0]) <= set(cells[1:])):
        verdict = _is_corner_of_matrix(cells)
    else:
        verdict = _stands_above_matrix(columns) or _heads_numbers(cells, columns, row_count)
    if verdict is None:
        raise InputError(
            f"line {first.line} may be a header or data; say --header or --no-header "
            "(header=True or False)"
        )
    return verdict


def has_numbers(rows: list[Row]) -> bool:
    """Whether any cell is a number."""
    return any(looks_like_number(cell) for row in rows for cell in row.cells)


def has_zero_diagonal(square: list[list[str]]) -> bool:
    """Whether these cells are 0 on their diagonal, and nowhere else."""
    values = np.array([rough_values(cells) for cells in square])
    return bool(((values == 0) == np.eye(len(square), dtype=bool)).all())


def _heads_ids(cells: list[str], columns: Columns) -> bool | None:
    """For the two ends of edges, where an id may recur in either column."""
    if any(cell in column for cell in cells for column in columns):
        return False
    is_named = headings.named_ends(cells) is not None
    if not all(map(_is_unlike, cells, columns)):
        return None if is_named else False
    return is_named or any(mostly(column, looks_like_number) for column in columns) or None


def _heads_text(cells: list[str], columns: Columns) -> bool | None:
    """Data recurs in its column, and a heading does not."""
    repeating = [column for column in columns if len(set(column)) < len(column)]
    recurring = [
        cell for cell, column in zip(cells, columns, strict=True) if cell in present(column)
    ]
    if recurring:
        return False if 2 * len(recurring) >= len(repeating) else None
    return True if repeating or any(map(_is_heading, cells, columns)) else None


def _is_heading(cell: str, column: list[str]) -> bool:
    """Whether a word is like name or sample, above cells that are not like sample 2."""
    words = headings.words(cell)
    is_generic = len(words) == 1 or words[-1:] == ["name"]  # Unlike Kansas City.
    is_usual = headings.says_id(cell) or (is_generic and headings.may_name_rows(cell))
    return is_usual and _is_unlike(cell, column)


def _is_unlike(cell: str, column: list[str]) -> bool:
    """Whether a cell is not in its column, and shares no word with the next one."""
    shared = set(headings.words(cell)) & set(headings.words("".join(column[:1])))
    return cell not in column and not shared


def _is_corner_of_matrix(cells: list[str]) -> bool | None:
    """Labels come again in the first column. So do distances, if the corner is a spoilt 0."""
    if looks_like_number(cells[0]):
        return False
    are_labels = not all(map(looks_like_number, cells[1:])) or _are_rising_whole_numbers(cells[1:])
    return True if cells[0] == "" or are_labels else None


def _stands_above_matrix(columns: Columns) -> bool:
    size = len(columns[0])
    if not 3 <= size <= len(columns) or min(map(len, columns[:size])) < size:
        return False
    return has_zero_diagonal(columns[:size])


def _heads_numbers(cells: list[str], columns: Columns, row_count: int) -> bool | None:
    """For a first row that holds numbers, which may be years, doses or ids."""
    numbered = [k for k, cell in enumerate(cells) if looks_like_number(cell)]
    words = [k for k, cell in enumerate(cells) if not (looks_like_number(cell) or is_missing(cell))]
    if any(_is_heading(cells[k], columns[k]) for k in words):
        return True
    numbers = [cells[k] for k in numbered]
    has_corner = cells[0] == "" or any(_is_unlike(cells[k], columns[k]) for k in words)
    below = [columns[k] for k in numbered]
    is_plain, is_possible = _as_headings(numbers, below, has_corner, row_count == len(cells))

    if any(mostly(present(columns[k]), looks_like_number) for k in words):
        return True if len(words) > 1 or is_plain else None  # A lone word may be like #DIV/0!.
    if words and not has_corner:  # Its text is like that of the rows below.
        return None if is_plain else False
    if is_plain or is_possible:
        is_pandas = numbers == list(map(str, range(len(numbers))))
        has_fractions = any(set(cell) & {".", ","} for column in below for cell in column)
        is_from_pandas = is_pandas and (cells[0] == "" or (has_fractions and not words))
        return is_from_pandas or (is_plain and has_corner) or None
    if cells[0] == "" and numbers and present(columns[0]) == list(dict.fromkeys(columns[0])):
        return None  # The corner above the rows' names, or a row that lacks its first value.
    # As in 400, 410, class: a word that is the only one of its kind, above categories.
    is_alone = any(
        cells[k] not in columns[k] and 2 * len(set(columns[k])) <= len(columns[k]) + 2
        for k in words
    )
    return None if is_alone and len(numbers) > 1 and _are_rising_whole_numbers(numbers) else False


def _as_headings(
    cells: list[str], columns: Columns, has_corner: bool, is_square: bool
) -> tuple[bool, bool]:
    """Whether these numbers are plainly unlike the data below them, and whether they may be."""
    first = rough_values(cells)
    if len(first) < 2 or len(set(first)) < len(first):
        return False, False
    rows = zip(*columns, strict=False)
    below = np.array(list(map(rough_values, rows))).reshape(-1, len(first))
    steps = np.diff(first)
    are_whole = all(map(WHOLE_NUMBER.fullmatch, cells))
    are_even = np.allclose(steps, steps[0], rtol=0.02)
    is_ordered = bool((steps > 0).all() or (steps < 0).all())
    is_long = len(first) >= _FEWEST_IN_LONG_RUN
    is_far = _is_far(first, below)
    # In a table such as 1 2 3, 4 5 6, all rows are in order.
    is_alone_in_order = (
        is_ordered and not (np.sign(np.diff(below)) == np.sign(steps)).all(axis=1).any()
    )
    are_years = (
        are_whole
        and is_ordered
        and np.isin(first, _YEARS).all()
        and not np.isin(below, _YEARS).all()
    )

    is_plain = (
        (are_years and (is_far or np.abs(steps).max() <= _LONGEST_STEP_OF_YEARS))
        or (is_far and is_ordered and (is_long or (has_corner and len(first) > 2)))
        or (is_alone_in_order and is_long and are_even and are_whole and not is_square)
    )
    is_whole_above_fractions = are_whole and below.size > 0 and np.mean(below % 1 > 0) > 0.75
    fewest = 2 if has_corner else 3
    is_possible = (
        (are_whole and first.tolist() == list(range(len(first))))
        or (is_far and len(first) > 2 and (are_even or are_whole))
        or (is_whole_above_fractions and is_ordered and len(first) >= fewest)
        or (are_whole and is_alone_in_order and len(first) >= 2 * fewest - 1 and len(below) > 3)
    )
    return bool(is_plain), bool(is_possible and not is_square)


def _are_rising_whole_numbers(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and cells == sorted(set(cells), key=int)


def _is_far(first: np.ndarray, below: np.ndarray) -> bool:
    """Whether each number is farther from its column's values than any two of the data's are."""
    if len(below) < 2:
        return False
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    width = np.fmax.reduce(high) - np.fmin.reduce(low)
    return bool((np.maximum(low - first, first - high) > width).all())
