"""Turning a proof's relaxed points into better sets."""

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.constrained.search import improve
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.tabu.search import warm_start

_SWAP_CANDIDATES = 16  # On each side.
_MOST_SWAPS = 200
_MOST_SEARCHED_ITEMS = 5000  # Under rules.


def search_core(core: Core, start: np.ndarray) -> None:
    """Submit the best set of a short tabu search from `start`, which may break rules."""
    if core.rules is None:
        core.submit(warm_start(core.matrix, core.linear, start, core.run))
    elif core.n <= _MOST_SEARCHED_ITEMS:
        search_part(core.restriction(), start, core.run)


def search_part(part: Restriction, start: np.ndarray, run: Run) -> None:
    """As `search_core`, for a part of a problem with rules."""
    found = improve(part.problem, run, start)
    # A total at its very limit can round differently in the whole problem.
    if found is not None and run.problem.is_feasible(part.lift(found)):
        run.submit(part.lift(found))


def improve_rounded(core: Core, start: np.ndarray, search: bool) -> None:
    """Submit a rounded point after improving swaps. Under rules that takes leave to `search`."""
    if core.rules is None:
        core.submit(_after_swaps(core, start))
    elif search:
        search_core(core, start)
    else:
        core.submit(start)


def _after_swaps(core: Core, start: np.ndarray) -> np.ndarray:
    is_chosen = np.zeros(core.n, bool)
    is_chosen[start] = True
    gains = core.linear + core.matrix[start].sum(axis=0)
    for _ in range(_MOST_SWAPS):
        inside = np.flatnonzero(is_chosen)
        outside = np.flatnonzero(~is_chosen)
        leaving = inside[highest(-gains[inside], _SWAP_CANDIDATES)]
        entering = outside[highest(gains[outside], _SWAP_CANDIDATES)]
        changes = gains[entering] - gains[leaving, None] - core.matrix[leaving[:, None], entering]
        row, column = divmod(int(changes.argmax()), len(entering))
        if changes[row, column] <= core.margin():
            break
        is_chosen[leaving[row]] = False
        is_chosen[entering[column]] = True
        gains += core.matrix[entering[column]] - core.matrix[leaving[row]]
    return np.flatnonzero(is_chosen)
