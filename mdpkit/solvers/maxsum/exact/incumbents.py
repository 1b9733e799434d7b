"""Turning a proof's relaxed points into better sets."""

import numpy as np

from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.tabu.spaces import warm_start, warm_start_under_rules

_MOST_SEARCHED_ITEMS = 5000  # Under rules.


def search_core(core: Core, start: np.ndarray) -> None:
    """Submit the best set of a short tabu search from `start`, which may break rules."""
    if core.rules is None:
        core.submit(warm_start(core.matrix, core.linear, start, core.run))
    elif core.n <= _MOST_SEARCHED_ITEMS:
        search_part(core.restriction(), start, core.run)


def search_part(part: Restriction, start: np.ndarray, run: Run) -> None:
    """As `search_core`, for a part of a problem with rules."""
    if (found := warm_start_under_rules(part.problem, start, run)) is not None:
        run.offer(part.lift(found))  # A total at its limit can round differently in the whole.


def submit_rounded(core: Core, rounded: np.ndarray, search: bool) -> None:
    """A rounded point seldom keeps the rules, so with leave to `search`, a search repairs it."""
    if search and core.rules is not None:
        search_core(core, rounded)
    else:
        core.submit(rounded)
