"""Taking huge penalties and rewards out of a core, so that a proof can see the other values."""

import numpy as np

from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.bounds.sorted_rows import sorted_row_bound
from mdpkit.solvers.maxsum.exact import root
from mdpkit.solvers.maxsum.exact.core import CORE_PASSES, Core

_WORTHWHILE_SPREAD = 0.5  # Of the spread before.


def open_core(part: Restriction, run: Run, exchanges: bool = True) -> Core | None:
    """`Core.of`, but a part that leaves no choice is settled at once, and gives None."""
    problem = part.problem
    if 0 < problem.m < problem.n:
        return Core.of(part, run, exchanges)
    if problem.m in (0, problem.n):
        run.offer(part.lift(np.arange(problem.m)))
    run.submit_bound(run.objective)  # Without a set, this is minus infinity.
    return None


def narrow(core: Core) -> Work[Core | None]:
    """Fix the items that huge values decide, and build the rest anew from the user's data.

    Gives a core with a much smaller spread. Gives None if there is none, or the run is proved.
    """
    if core.spread == 0:
        return None
    wanted_spread = _WORTHWHILE_SPREAD * core.spread * core.unit
    while True:
        before = core.n
        core = yield from _fixed(core)
        if not core.has_choice:
            core.submit_only_set()
            core.submit_bound(-np.inf)
            return None
        rebuilt = open_core(core.restriction(), core.run, core.may_exchange)
        if rebuilt is None:
            return None
        core = rebuilt
        if core.n == before or core.precision.can_prove:
            return core if core.spread * core.unit < wanted_spread else None


def _fixed(core: Core) -> Work[Core]:
    yield Step(CORE_PASSES * core.n**2)
    core, _ = core.fixed(sorted_row_bound(core.matrix, core.linear, core.k), keeps_ties=True)
    core, _ = root.without_impossible_items(core)
    if core.rules is not None and core.has_choice:  # Only prices show what a quota decides.
        core = yield from root.with_measured_shift(core)
        core, bound = yield from root.relaxed(core, np.full(core.n, core.k / core.n))
        core, _ = core.fixed(bound, keeps_ties=True)
    return core
