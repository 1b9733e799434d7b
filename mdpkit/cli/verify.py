"""`mdpkit verify`."""

from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import notice, print_fields
from mdpkit.cli.reading import as_flags, build_problem, open_source, reads_either
from mdpkit.errors import InputError, located

if TYPE_CHECKING:
    import numpy as np

    from mdpkit.io.contents import Contents
    from mdpkit.io.options import ReadOptions
    from mdpkit.io.solutions import Solution
    from mdpkit.model.groups.grouping import Grouping
    from mdpkit.model.problem import Problem

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


@reads_either
def command(
    source: opt.Source,
    solution: Annotated[
        Path,
        typer.Argument(
            help="A .json solution, a table from `split`, or a list of indices or groups."
        ),
    ],
    one_based: Annotated[bool, typer.Option("--one-based", help="Indices start at 1.")] = False,
    m: opt.M = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Check a solution's constraints and rescore it. Exits with 1 if it claims another objective.

    The instance is read as the solution file remembers it, but for any options given here.
    """
    from mdpkit.cli.summary import Summary
    from mdpkit.mdplib import reference
    from mdpkit.model.exemptions import counting_all_pairs, exempts_pairs
    from mdpkit.model.groups.grouping import Grouping

    given = _read(solution, source, reading)
    if given.reading is not None:
        reading = given.reading.overridden_by(reading)
    reading, contents, problem = _as_solved(source, given, reading, m)
    if isinstance(problem, Grouping):
        return _verify_partition(problem, contents, reading, given, solution, one_based)
    if given.is_partition:
        raise InputError(f"{solution} holds groups; give the --groups that it was solved with")
    is_old_meaning = given.is_before_format_3 and exempts_pairs(problem)
    problem = counting_all_pairs(problem) if is_old_meaning else problem
    claims = [given, *given.others]
    with located(solution):
        if not given.is_before_format_3:  # Ids were spelled otherwise then.
            _check_labels(problem, given)
        sets = [_checked_set(problem, claim, one_based) for claim in claims]
        _check_has_limits(problem, given, sets[0])
    objectives = [problem.objective(selected) for selected in sets]

    summary = Summary(problem, contents, reference(problem))
    fields = summary.of_problem()
    if flags := as_flags(reading):
        fields["options"] = flags
    if is_old_meaning:
        fields["format"] = "older than 3, so pairs of two included items count too"
    fields["solution"] = "feasible" if len(sets) == 1 else f"all {len(sets):,} sets are feasible"
    print_fields(fields | summary.of_set(sets[0], objectives[0]))

    for claim, objective in zip((each.objective for each in claims), objectives, strict=True):
        if _is_false(claim, objective, solution):
            if given.reading is None and contents.points is not None:
                notice("give the --metric, --scale, --columns and --scores that it was solved with")
            raise typer.Exit(1)


def _read(path: Path, source: str, reading: "ReadOptions") -> "Solution":
    """A solution file, a list, or else a table with a column of groups."""
    from mdpkit.io.group_tables import groups_in_table
    from mdpkit.io.solutions import Solution, read_solution

    try:
        return read_solution(path)
    except InputError as error:
        if path.suffix.lower() not in _TABLE_SUFFIXES or not path.is_file():
            raise
        is_table = Path(source).suffix.lower() in _TABLE_SUFFIXES
        if not reading.makes_groups and (is_table or not open_source(source, reading).groups):
            remedy = "if `split` wrote it, give the --groups and the rules that it had"
            raise InputError(f"{error}; {remedy}") from None
    contents = open_source(source, reading)
    grouping = build_problem(source, contents, None, reading)
    return Solution(groups_in_table(path, grouping, contents.table, reading), is_partition=True)


def _verify_partition(
    grouping: "Grouping",
    contents: "Contents",
    reading: "ReadOptions",
    given: "Solution",
    path: Path,
    one_based: bool,
) -> None:
    from mdpkit.cli.group_summary import GroupSummary
    from mdpkit.mdplib import reference
    from mdpkit.model.groups.grouping import feasible_groups

    with located(path):
        if given.n is not None and not given.is_partition:
            raise InputError("it holds a subset, and this is a split into groups")
        if not one_based and grouping.m in given.selected and 0 not in given.selected:
            raise InputError(f"it holds {grouping.m}; if its groups start at 1, add --one-based")
        numbers = [k - 1 if one_based and isinstance(k, int) else k for k in given.selected]
        objective = grouping.objective(feasible_groups(grouping, numbers, "the solution"))
    summary = GroupSummary(grouping, contents, reference(grouping))
    fields = summary.of_problem() | ({"options": flags} if (flags := as_flags(reading)) else {})
    print_fields(fields | {"solution": "feasible"} | summary.of_value(objective))
    if _is_false(given.objective, objective, path):
        raise typer.Exit(1)


def _is_false(claim: float | None, objective: float, path: Path) -> bool:
    """Whether the file claims another objective, which is then reported."""
    if claim is None or _agree(claim, objective):
        return False
    notice(f"error: {path} claims {claim:.12g}, but its solution is worth {objective:.12g}")
    return True


def _as_solved(
    source: str, given: "Solution", reading: "ReadOptions", m: int | None
) -> tuple["ReadOptions", "Contents", Any]:
    """The problem. For an old solution, under the first of its readings that gives its value."""
    from mdpkit.io.old_readings import old_readings
    from mdpkit.model.exemptions import counting_all_pairs

    def opened(reading: "ReadOptions") -> tuple["ReadOptions", "Contents", "Problem"]:
        contents = open_source(source, reading)
        size = _size(given, contents, reading) if m is None else m
        return reading, contents, build_problem(source, contents, size, reading)

    if given.is_before_format_3 and given.objective is not None and Path(source).is_file():
        for each in chain([reading], old_readings(Path(source), reading)):
            with suppress(InputError):
                *_, problem = found = opened(each)
                problem = counting_all_pairs(problem)
                is_same = problem.n == given.n and problem.is_feasible(given.selected)
                if is_same and _agree(given.objective, problem.objective(given.selected)):
                    return found
    return opened(reading)


def _agree(claim: float, objective: float) -> bool:
    from mdpkit.model.budget import reaches

    return reaches(objective, claim) and reaches(claim, objective)


def _size(given: "Solution", contents: "Contents", reading: "ReadOptions") -> int | None:
    """m, where the user gives none. None leaves it to the instance."""
    is_plain_list = given.n is None
    has_groups = given.is_partition or reading.makes_groups or contents.groups is not None
    if has_groups or given.has_free_size or (is_plain_list and not contents.needs_m(reading)):
        return None
    return len(given.selected) if given.m is None else given.m


def _check_has_limits(problem: "Problem", given: "Solution", selected: "np.ndarray") -> None:
    from mdpkit.io.tables.base import abridged

    checked = {use.name for use in problem.usage(selected)}
    if unchecked := [name for name in given.constraints if name not in checked]:
        raise InputError(
            f"it was solved under a limit on {abridged(unchecked)}, which cannot be checked with "
            "these options; give the option for that limit too"
        )


def _check_labels(problem: "Problem", given: "Solution") -> None:
    position_of = {label: position for position, label in enumerate(problem.labels or ())}
    if len(position_of) < problem.n:  # There are no ids, or some repeat.
        return
    for position, label in zip(given.selected, given.labels, strict=False):
        if position_of.get(label, position) != position:
            raise InputError(
                f"it has {label!r} at position {position}, and the instance at {position_of[label]}; "
                "the items' order or the solution has changed since it was solved"
            )


def _checked_set(problem: "Problem", given: "Solution", one_based: bool) -> "np.ndarray":
    from mdpkit.model.problem import feasible

    if given.n not in (None, problem.n):
        raise InputError(f"it solves a problem of {given.n} items, and this has {problem.n}")
    if not one_based and problem.n in given.selected and 0 not in given.selected:
        raise InputError(f"it holds {problem.n}; if its indices start at 1, add --one-based")
    indices = [i - 1 if one_based and isinstance(i, int) else i for i in given.selected]
    return feasible(problem, indices, "the solution")
