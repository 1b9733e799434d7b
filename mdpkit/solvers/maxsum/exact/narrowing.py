"""Taking huge penalties and rewards out of a core, so that a proof can see the other values.

Where they stay in it, the last resort is to compare the nearly tied sets exactly.
"""

import math

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.bounds.sorted_rows import sorted_row_bound
from mdpkit.solvers.maxsum.exact import root
from mdpkit.solvers.maxsum.exact.core import CORE_PASSES, Core
from mdpkit.solvers.maxsum.exact.depth_first import DepthFirst

_WORTHWHILE_SPREAD = 0.5  # Of the spread before.
_MOST_SETS = 2000
_MOST_TERMS = 2e6  # Of all those sets together.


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
    bound = sorted_row_bound(core.matrix, core.linear, core.k)
    yield Step(CORE_PASSES * core.n**2)
    core, _ = core.fixed(bound, keeps_ties=True)
    core, _ = root.without_impossible_items(core)
    if core.rules is not None and core.has_choice:  # Only prices show what a quota decides.
        core = yield from root.with_measured_shift(core)
        core, bound = yield from root.relaxed(core, np.full(core.n, core.k / core.n))
        core, _ = core.fixed(bound, keeps_ties=True)
    return core


def settle_near_ties(core: Core) -> Work[None]:
    """Prove the optimum if few sets come within the core's tolerance of the incumbent."""
    run = core.run
    assert run.best is not None
    core = yield from root.with_measured_shift(core)
    tree = DepthFirst(core, np.full(core.n, core.k / core.n))
    best = run.best
    sets_left = min(_MOST_SETS, _MOST_TERMS / len(best) ** 2)
    for step in tree.sets_above(core.incumbent() - core.precision.tolerance):
        if step.found is not None:
            whole = core.lift(step.found)
            if _exact_gain(run.problem, best, whole) > 0 and run.problem.is_feasible(whole):
                best = whole
                run.submit(best)
            if (sets_left := sets_left - 1) < 0:
                return
        yield Step(step.operations)
    if _exact_gain(run.problem, run.best, best) <= 0:  # The run may not have seen a tiny gain.
        run.submit_bound(run.objective)


def _exact_gain(problem: Problem, old: np.ndarray, new: np.ndarray) -> float:
    def terms(selected: np.ndarray) -> np.ndarray:
        pairs = problem.oracle.block(selected, selected)[np.triu_indices(len(selected), 1)]
        return np.append(pairs, problem.scores[selected])

    return math.fsum(np.append(terms(new), -terms(old)))
