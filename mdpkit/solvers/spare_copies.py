"""Leaving out the copies of an item that no optimal set needs, before an exact solver starts."""

from dataclasses import replace

import numpy as np

from mdpkit._support.blocks import WorkControl
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.copies import Copies, copies_per_item
from mdpkit.model.features import Feature
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS, Restriction, restrict


def without_spare_copies(
    whole: Problem, part: Restriction, initial: np.ndarray | None, control: WorkControl
) -> Restriction:
    """`part` of `whole` with fewer items, and the same optimum. The `initial` set's items stay."""
    problem = part.problem
    if Feature.OTHER_OBJECTIVE in problem.features:  # It may count the items that are not chosen.
        return part
    rules = problem.rules
    size = problem.m
    # Under max-min, a set that has a pair at the least possible distance is as bad as any.
    avoids_repeats = problem.criterion == "max-min" and not rules
    most_needed = 1 if avoids_repeats or rules.has_conflicts else size
    if size is None or not 1 < size < problem.n or 2 * copies_per_item(problem) < most_needed:
        return part

    try:
        copies = Copies.among(whole, part.free, control)
    except BudgetSpent:  # The solver still gives a first set and a bound.
        return part
    first, second = copies.first_pairs()
    mutual = problem.oracle.paired(first, second)
    is_once = (
        mutual <= whole.oracle.smallest_possible if avoids_repeats else rules.conflicts(mutual)
    )
    is_spare = copies.ranks >= np.where(np.isin(copies.first, first[is_once]), 1, size)
    if np.count_nonzero(~is_spare) < size:  # Then every set has such a pair, or breaks a rule.
        is_spare[:] = True
        is_spare[np.argsort(copies.ranks, kind="stable")[:size]] = False
    if initial is not None:
        is_spare[part.project(initial)] = False
    if not is_spare.any():
        return part
    rest = restrict(problem, NO_ITEMS, np.flatnonzero(~is_spare))
    return replace(part, problem=rest.problem, free=part.free[rest.free])
