"""Lowering the bound by refuting thresholds. Trees, clusters and models all go through this."""

import math
from collections.abc import Callable

from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Work

# Says whether it has shown that no set exceeds a threshold. It submits any such set that it meets.
Refute = Callable[[float], Work[bool]]
# The threshold to try next, from the first number to below the second. None if none is worth it.
Choose = Callable[[float, float], float | None]


def lower_the_bound(
    run: Run, refute: Refute, choose: Choose, most_tries: float = math.inf
) -> Work[None]:
    """Try thresholds under the bound, and above both the incumbent and those that were too hard."""
    too_hard = -math.inf
    while most_tries > 0 and (low := max(run.objective, too_hard)) < run.bound:
        if (threshold := choose(low, run.bound)) is None:
            return
        most_tries -= 1
        if (yield from refute(threshold)):
            run.submit_bound(threshold)
        elif run.objective <= threshold:
            too_hard = threshold
