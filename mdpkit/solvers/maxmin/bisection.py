"""Lowering the bound by refuting thresholds. Trees, clusters and models all go through this."""

import math
from collections.abc import Callable

from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Work

# Submits a set that exceeds a threshold, or the threshold as a bound, unless that is too hard.
Decide = Callable[[float], Work[None]]
# The threshold to try next, from the first number to below the second. None if none is worth it.
Choose = Callable[[float, float], float | None]


def lower_the_bound(
    run: Run, decide: Decide, choose: Choose, most_tries: float = math.inf
) -> Work[None]:
    """Try thresholds under the bound, and above both the incumbent and those that were too hard."""
    too_hard = -math.inf
    while most_tries > 0 and (low := max(run.objective, too_hard)) < run.bound:
        if (threshold := choose(low, run.bound)) is None:
            return
        most_tries -= 1
        yield from decide(threshold)
        if run.objective <= threshold < run.bound:
            too_hard = threshold
