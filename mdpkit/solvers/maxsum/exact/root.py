"""The root of a proof: bound a dense core and fix its items, for as long as that shrinks it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.distances.curvature import concave_shift
from mdpkit.solvers.engine.work import OPERATIONS_PER_STEP, Step, Work
from mdpkit.solvers.maxsum.bounds.base import LinearBound
from mdpkit.solvers.maxsum.bounds.concave import ConcaveRelaxation, rebalance
from mdpkit.solvers.maxsum.bounds.large_shift import certified_shift
from mdpkit.solvers.maxsum.bounds.priced import PricedRelaxation
from mdpkit.solvers.maxsum.exact import incumbents
from mdpkit.solvers.maxsum.exact.core import Core


@dataclass
class RootParameters:
    """The tuning of the root.

    Attributes
    ----------
    most_decomposed_items : int
        Past this, one eigendecomposition would delay Ctrl-C, so the shift is certified in steps.
    quick_shrinking : float
        While a round leaves less than this share of the items, go on without a new shift.
    worth_measuring : float
        Measure the shift again once this share is left of the items that it was measured on.
    worth_searching : float
        Search again once this share is left of the items that were last searched.
    """

    most_decomposed_items: int = 1500
    quick_shrinking: float = 0.8
    worth_measuring: float = 0.97
    worth_searching: float = 0.6


PARAMETERS = RootParameters()


class Root(NamedTuple):
    """A core that fixing shrinks no further, its relaxed point, and its bound."""

    core: Core
    point: np.ndarray
    bound: float


def shrink(core: Core, search: bool) -> Work[Root | None]:
    """Bound and fix in turn. Gives None if that leaves nothing to search for.

    With `search`, relaxed points are rounded and improved by a short tabu search.
    """
    point = np.zeros(core.n)
    point[core.nearest()] = 1
    measured_at = searched_at = math.inf
    while True:
        core, is_kept = without_impossible_items(core)
        point = point[is_kept]
        if not core.has_choice:
            core.submit_only_set()
            core.submit_bound(-math.inf)
            return None
        if core.shift == -math.inf:
            core = yield from with_measured_shift(core)
            measured_at = core.n
        core, bound = yield from relaxed(core, point)
        if search and core.n <= PARAMETERS.worth_searching * searched_at:
            searched_at = core.n
            incumbents.search_core(core, highest(point, core.k))
            yield Step(OPERATIONS_PER_STEP)
        if core.submit_bound(bound.value):
            return None

        before = core.n
        core, is_kept = core.fixed(bound)
        point = point[is_kept]
        if core.n < PARAMETERS.quick_shrinking * before or not core.has_choice:
            continue
        if core.n <= min(
            PARAMETERS.worth_measuring * measured_at, PARAMETERS.most_decomposed_items
        ):
            core = yield from with_measured_shift(core)
            measured_at = core.n
        elif core.n == before:
            rebalance(point, core.k)
            return Root(core, point, bound.value)


def without_impossible_items(core: Core) -> tuple[Core, np.ndarray]:
    """The core without the items that some row decides by itself, and which are kept."""
    if core.rules is None:
        return core, np.ones(core.n, bool)
    decisions = core.rules.decisions(core.k)
    return core.emptied() if decisions is None else core.decided(*decisions)


def with_measured_shift(core: Core) -> Work[Core]:
    """The core with the largest shift that its own items allow."""
    if core.copies:
        core = core.with_copies_apart()
    if core.n > PARAMETERS.most_decomposed_items:
        shift = yield from certified_shift(core.matrix)
    else:
        shift = concave_shift(core.matrix)
        yield Step(core.n**3 / 10)
    return replace(core, shift=max(core.shift, shift))


def relaxed(core: Core, point: np.ndarray) -> Work[tuple[Core, LinearBound]]:
    """Improve `point` in place. Gives the core with any new clique rows, and the concave bound."""
    cutoff = core.cutoff()
    if core.rules is None:
        plain = ConcaveRelaxation(core.matrix, core.linear, core.k, core.shift, point)
        return core, (yield from plain.tighten(cutoff))
    priced = PricedRelaxation(core.matrix, core.linear, core.k, core.shift, point, core.rules)
    bound = yield from priced.tighten(cutoff)
    return replace(core, rules=priced.rules), bound
