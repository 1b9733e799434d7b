"""The tangent-cut model, solved by HiGHS on the core that fixing leaves."""

from dataclasses import dataclass

import numpy as np

from mdpkit._support.model_sizes import MODEL_LIMITS
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact.tangents import tangent_points
from mdpkit.solvers.mip import modelling


@dataclass(frozen=True)
class MILPCuts:
    """Fix what the concave bound can, and let HiGHS prove the remaining core with tangent cuts.

    A short native search finds the points for the first tangents; the proof of the core is
    HiGHS's own. An iteration is one of its nodes. With a core of over 2,000 items, it finishes
    with the root's bound.

    Parameters
    ----------
    warm_start : improve the incumbent by short tabu searches at the root.
    """

    warm_start: bool = True

    def solve(self, problem: Problem, run: Run) -> None:
        seeded = tangent_points(problem, run, self.warm_start, MODEL_LIMITS["cuts"][0])
        if seeded is None:
            return
        core, points = seeded
        model = modelling.scaled(core)
        while not run.should_stop():
            least = core.incumbent() + core.slack(modelling.TOLERANCE) * (1 - 1e-3)
            job = (model, np.array(points), least * modelling.SCALE, modelling.settings(run))
            found = modelling.follow("cuts", job, core, least)
            if found is None:
                core.submit_bound(least, modelling.TOLERANCE)
            if not found:
                return
            points += [np.isin(range(core.n), one) * 1.0 for one in np.unique(found, axis=0)]
