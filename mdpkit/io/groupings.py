"""The Grouping that a user's options make of what a file holds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import abridged
from mdpkit.io.tables.rules import FixedColumn
from mdpkit.model.groups.grouping import FREE, Grouping, assemble_grouping


def problem_of(contents: Contents, m: int | None, options: ReadOptions) -> Any:
    """A Grouping if the file or the options speak of groups, and otherwise a Problem."""
    if contents.groups is None and not options.makes_groups:
        return contents.problem(m, options)
    if unfit := ["m"] * (m is not None) + options.subset_options:
        flag = "-m" if unfit[0] == "m" else "--" + unfit[0].replace("_", "-")
        raise InputError(f"{flag} is for choosing a subset, and this is a split into groups")
    rules = [*contents.constraints, *options.constraints]
    grouping = assemble_grouping(
        contents.distances,
        contents.groups if options.groups is None else options.groups,
        # An instance file's values are published under max-sum.
        objective=options.objective or ("balanced" if contents.groups is None else "max-sum"),
        constraints=[rule for rule in rules if not isinstance(rule, FixedColumn)],
        name=contents.name,
        labels=contents.labels or contents.header_labels,
        table=contents.measured(),
    )
    column = next((rule for rule in rules if isinstance(rule, FixedColumn)), None)
    return grouping if column is None else _with_fixed(grouping, column)


def numbered_from_one(grouping: Grouping) -> Grouping:
    """With its groups called as the command line calls them, unless a column has named them."""
    if not isinstance(grouping.group_names, range):
        return grouping
    return replace(grouping, group_names=range(1, grouping.m + 1))


def _with_fixed(grouping: Grouping, column: FixedColumn) -> Grouping:
    used = sorted({cell for cell in column.cells if cell is not None})
    # Numbers that are all too high, as those of rooms may be, are names.
    if all(map(str.isdecimal, used)) and min(map(int, used), default=1) <= grouping.m:
        names: Sequence[Any] = _numbers(grouping, column, used)
        group_of = {cell: names.index(int(cell)) for cell in used}
    else:
        names = _names(grouping, column, used)
        group_of = {cell: names.index(cell) for cell in used}
    fixed = np.array([FREE if cell is None else group_of[cell] for cell in column.cells], np.int32)
    return replace(grouping, fixed=read_only(fixed), group_names=names)


def _numbers(grouping: Grouping, column: FixedColumn, used: list[str]) -> list[int]:
    """They count from 1, unless a 0 is among them."""
    first = min([1, *map(int, used)])
    numbers = list(range(first, first + grouping.m))
    if used and (last := max(map(int, used))) > numbers[-1]:
        raise InputError(
            f"column {column.name!r} names group {last}, but the groups run from {first} to {numbers[-1]}"
        )
    return numbers


def _names(grouping: Grouping, column: FixedColumn, used: list[str]) -> list[str]:
    """Any further groups get numbers."""
    if len(used) > grouping.m:
        raise InputError(
            f"column {column.name!r} names {len(used):,} groups ({abridged(used, 8)}), "
            f"but there are {grouping.m:,}"
        )
    if (grouping.sizes != grouping.sizes[0]).any():
        raise InputError(
            f"the groups differ in size, and {used[0]!r} in column {column.name!r} may be any of "
            "them; number them from 1, in the order of --groups"
        )
    numbers = (str(number) for number in count(len(used) + 1) if str(number) not in used)
    return [*used, *islice(numbers, grouping.m - len(used))]
