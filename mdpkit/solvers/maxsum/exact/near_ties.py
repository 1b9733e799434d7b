"""The last resort where huge values stay in a core: compare the nearly tied sets exactly."""

import math

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.depth_first import DepthFirst
from mdpkit.solvers.maxsum.exact.root import with_measured_shift

_MOST_SETS = 2000
_MOST_TERMS = 2e6  # Of all those sets together.


def settle_near_ties(core: Core) -> Work[None]:
    """Prove the optimum if few sets come within the core's tolerance of the incumbent."""
    run = core.run
    assert run.best is not None
    core = yield from with_measured_shift(core)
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
