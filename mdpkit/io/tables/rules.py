"""Quotas, totals and scores that the options set on a table's columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mdpkit.columns.base import cell_text
from mdpkit.columns.categories import category_names
from mdpkit.errors import InputError
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import Remedies, Table, abridged
from mdpkit.model.constraints import Quota, Total

# For each column, a limit for each group that is named. The key None stands for all other groups.
GroupLimits = dict[int, dict[str | None, int]]


def column_constraints(table: Table, options: ReadOptions) -> tuple[list[Any], set[int]]:
    """The constraints, and the columns that they use. Both limits on a column make one constraint."""
    fewest = _group_limits(table, options.min_per)
    most = _group_limits(table, options.max_per)
    lowest = {table.column(name): limit for name, limit in options.min_total.items()}
    highest = {table.column(name): limit for name, limit in options.max_total.items()}

    constraints: list[Any] = []
    for column in fewest | most:
        groups = _groups(table, column)
        at_least = _by_group(fewest.get(column, {}), groups, _name(table, column))
        at_most = _by_group(most.get(column, {}), groups, _name(table, column))
        constraints.append(
            Quota(groups, at_least=at_least, at_most=at_most, name=_name(table, column))
        )
    for column in lowest | highest:
        values = table.numbers([column], Remedies("a total needs numbers", "every row needs one"))
        table.check_no_totals(values)
        limits = {"at_least": lowest.get(column), "at_most": highest.get(column)}
        constraints.append(Total(values[:, 0], **limits, name=_name(table, column)))
    return constraints, {*fewest, *most, *lowest, *highest}


def column_scores(table: Table, options: ReadOptions) -> tuple[np.ndarray | None, int | None]:
    """The scores and their column, if the options name one."""
    if options.scores is None:
        return None, None
    column = table.column(options.scores)
    values = table.numbers([column], Remedies("scores must be numbers", "every row needs a score"))
    table.check_no_totals(values)
    return values[:, 0], column


def _name(table: Table, column: int) -> str:
    return table.names[column] if table.has_header else f"column {column + 1}"


def _group_limits(table: Table, given: Mapping[str, int]) -> GroupLimits:
    limits: GroupLimits = {}
    for key, limit in given.items():
        column, group = _column_and_group(table, str(key))
        limits.setdefault(column, {})[group] = limit
    return limits


def _column_and_group(table: Table, key: str) -> tuple[int, str | None]:
    """Split `column:group`. Either may hold colons of its own."""
    if (column := table.find(key)) is not None:
        return column, None
    for colon in reversed([k for k, letter in enumerate(key) if letter == ":"]):
        if (column := table.find(key[:colon])) is not None:
            return column, key[colon + 1 :].strip()
    return table.column(key.partition(":")[0]), None


def _groups(table: Table, column: int) -> list[str]:
    (cells,) = table.cells([column])
    groups = category_names(cells, "group")
    if None in groups:
        raise cells.error(groups.index(None), "the group is missing; give every row one")
    return list(map(str, groups))


def _by_group(limits: dict[str | None, int], groups: list[str], column: str) -> Any:
    """The limits as a Quota takes them: none, a number for all groups, or a mapping."""
    if limits.keys() <= {None}:
        return limits.get(None)
    known = list(dict.fromkeys(groups))
    by_group = dict.fromkeys(known, limits[None]) if None in limits else {}
    for wanted, limit in limits.items():
        if wanted is not None:
            by_group[_find_group(wanted, known, column, may_be_absent=limit == 0)] = limit
    return by_group


def _find_group(wanted: str, known: list[str], column: str, may_be_absent: bool) -> str:
    matches = [group for group in known if group.casefold() == cell_text(wanted).casefold()]
    if wanted in known or len(matches) == 1:
        return wanted if wanted in known else matches[0]
    if may_be_absent and not matches:
        return wanted
    raise InputError(f"{column} has no group {wanted!r}; its groups are {abridged(known)}")
