"""The tangent-cut model, solved by HiGHS on the core that fixing leaves."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from mdpkit._support.model_sizes import MODEL_LIMITS
from mdpkit.distances.curvature import item_shifts
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact.branching import Branching
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.proof import run_until_finished
from mdpkit.solvers.maxsum.exact.proving import prepared_proof
from mdpkit.solvers.maxsum.exact.root import shrink
from mdpkit.solvers.mip import modelling

_MOST_SEEDED_ENTRIES = 200_000
_SEEDING_STEPS = 100
_RESHAPINGS = 2
_MOST_RESHAPED_ITEMS = 250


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
        root = run_until_finished(
            prepared_proof(problem, run, self.warm_start).root(self.warm_start), run
        )
        for _round in range(_RESHAPINGS):
            if root is not None and 3 < root[0].n <= _MOST_RESHAPED_ITEMS:
                core, x, _ = root
                # An item's shift lowers the bound in proportion to x (1 - x).
                shifts = item_shifts(core.matrix, x * (1 - x) + 0.03)
                root = run_until_finished(shrink(core.reshaped(shifts), search=False), run)
        if root is None or root[0].n > MODEL_LIMITS["cuts"][0]:
            return
        core, x, _ = root
        points, model = _seeded_points(core, x), modelling.scaled(core)
        while not run.should_stop():
            least = core.incumbent() + core.slack(modelling.TOLERANCE) * (1 - 1e-3)
            job = (model, np.array(points), least * modelling.SCALE, modelling.settings(run))
            found = modelling.follow("cuts", job, core, least)
            if found is None:
                core.submit_bound(least, modelling.TOLERANCE)
            if not found:
                return
            points += [np.isin(range(core.n), one) * 1.0 for one in np.unique(found, axis=0)]


def _seeded_points(core: Core, x: np.ndarray) -> list[np.ndarray]:
    room = min(2000, _MOST_SEEDED_ENTRIES // core.n)
    search = Branching(core, x, room)
    for _ in islice(search.explore(), _SEEDING_STEPS):
        if len(search.points) == room or core.run.should_stop():
            break
    points = np.unique([x, *search.points], axis=0)
    for point in points[(points % 1 == 0).all(axis=1)]:  # The model rules these sets out.
        core.submit(np.flatnonzero(point))
    return list(points)
