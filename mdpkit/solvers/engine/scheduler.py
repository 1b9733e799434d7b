"""The scheduler: several pieces of work take turns, each by its share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mdpkit.solvers.engine.work import OPERATIONS_PER_SECOND, Work

ALL = math.inf  # A share that leaves nothing to the others.
_LEAST_OPERATIONS = 50_000  # What the Python around any step costs.


@dataclass(eq=False)
class Activity:
    """A piece of work in the scheduler.

    Attributes
    ----------
    work : Work
    share : callable
        Its weight against the others, asked before each step. At 0 it waits while any other can go.
    head_start : float
        It goes alone for its first so many operations.
    spent : float
        Its operations so far.
    credit : float
        The operations that its share has earned, less those that it has used.
    """

    work: Work[Any]
    share: Callable[[], float] = lambda: 1.0
    head_start: float = 0.0
    spent: float = 0.0
    credit: float = 0.0


def take_turns(*activities: Activity, clock: Callable[[], float] | None = None) -> Work[Any]:
    """Step the activity with the most credit, until one has an outcome. Ties go to the earlier.

    An activity that ends with None leaves the others to go on. With a `clock`, a step is charged for the
    time that it took: the shares are then exact, but a run cannot be repeated.
    """
    running = list(activities)
    try:
        while running:
            shares = {
                activity: ALL if activity.spent < activity.head_start else activity.share()
                for activity in running
            }
            activity = max(running, key=lambda each: _claim(each, shares[each]))
            began = clock() if clock else 0.0
            try:
                step = next(activity.work)
            except StopIteration as end:
                if end.value is not None:
                    return end.value
                running.remove(activity)
                continue
            cost = OPERATIONS_PER_SECOND * (clock() - began) if clock else step.operations
            _charge(activity, max(cost, _LEAST_OPERATIONS), shares)
            yield step
        return None
    finally:
        for activity in activities:
            activity.work.close()


def _claim(activity: Activity, share: float) -> float:
    return ALL if share == ALL else activity.credit if share else -math.inf


def _charge(activity: Activity, cost: float, shares: dict[Activity, float]) -> None:
    activity.spent += cost
    if 0 < (total := sum(shares.values())) < ALL:
        activity.credit -= cost
        for each, share in shares.items():
            each.credit += cost * share / total
