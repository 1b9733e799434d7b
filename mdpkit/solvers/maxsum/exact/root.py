"""The root of a proof: bound a dense core and fix its items, for as long as that shrinks it."""

import math
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.distances.curvature import certified_shift, concave_shift
from mdpkit.solvers.maxsum.bounds import kernels as bounds
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.tabu.search import warm_start

_MOST_DECOMPOSED_ITEMS = 1500  # Past this, one eigendecomposition would delay Ctrl-C.
_MOST_ROUNDS = 200


def shrink(
    core: Core, search: bool
) -> Generator[float, None, tuple[Core, np.ndarray, float] | None]:
    """The final core, its relaxed point and its bound, or None once the incumbent is proved.

    With `search`, each relaxed point is rounded and improved by a short tabu search.
    """
    x = np.zeros(core.n)
    x[core.nearest()] = 1
    measured_at = math.inf
    while True:
        if core.k in (0, core.n):
            core.submit(np.arange(core.k))
            core.submit_bound(-math.inf)
            return None
        if core.shift == -math.inf:
            core, measured_at = (yield from _measured(core)), core.n
        bound, slopes = yield from _relax(core, x)
        if search:
            yield 4e-9 * core.n**2 + 2e-3
            core.submit(warm_start(core.matrix, core.linear, highest(x, core.k), core.run))
        if core.submit_bound(bound):
            return None

        before = core.n
        core, kept = core.fixed(bound, slopes)
        x = x[kept]
        if core.n < 0.8 * before:
            continue
        if core.n > min(0.97 * measured_at, _MOST_DECOMPOSED_ITEMS):
            bounds.rebalance(x, core.k)
            if core.n == before:
                return core, x, bound
        else:
            core, measured_at = (yield from _measured(core)), core.n


def _measured(core: Core) -> Generator[float, None, Core]:
    if core.n > _MOST_DECOMPOSED_ITEMS:
        shift = yield from certified_shift(core.matrix)
    else:
        yield core.n**2 * (3e-8 + 6e-11 * core.n)
        shift = concave_shift(core.matrix) if core.n > 1 else core.shift
    return replace(core, shift=max(core.shift, shift))


def _relax(core: Core, x: np.ndarray) -> Generator[float, None, tuple[float, np.ndarray]]:
    """Improve x in place. Returns the concave bound there, and its slopes."""
    slopes, cutoff = np.empty(core.n), core.incumbent() + core.slack()
    steps = min(core.n + 20, (1 << 24) // core.n)
    for rounds_left in range(_MOST_ROUNDS, -1, -1):
        yield 2e-9 * core.n * steps + 2e-10 * core.n**2
        bounds.rebalance(x, core.k)
        base = bounds.concave_slopes(core.matrix, core.linear, core.shift, x, slopes)
        bound = base + slopes[highest(slopes, core.k)].sum()
        converged = bound - (base + x @ slopes) < 0.01 * (bound - cutoff)
        if bound <= cutoff or converged or not rounds_left:
            break
        if bounds.ascend(core.matrix, core.shift, x, slopes, steps) == 0:
            break
    return bound, slopes
