"""A whole native proof, as a sequence of short steps."""

import math

from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.exact import depth_first
from mdpkit.solvers.maxsum.exact.core import CORE_PASSES, Core
from mdpkit.solvers.maxsum.exact.narrowing import narrow, open_core, settle_near_ties
from mdpkit.solvers.maxsum.exact.race import Race
from mdpkit.solvers.maxsum.exact.root import Root, shrink

MOST_CORE_ITEMS = 10_000


class Proof:
    """Proves the incumbent optimal on a `part` of the run's problem, improving it on the way.

    The part must hold every set that beats the incumbent. With `search`, short tabu searches help.
    """

    def __init__(self, part: Restriction, run: Run, search: bool) -> None:
        self._part = part
        self._run = run
        self._search = search
        self._wide_core: Core | None = None  # A core whose tolerance is too wide for a proof.
        self._race: Race | None = None

    @property
    def work_to_go(self) -> float:
        """An estimate of the rest of the proof's work. It is infinite while unknown."""
        return math.inf if self._race is None else self._race.work_to_go

    def root(self) -> Work[Root | None]:
        """All that comes before branching. Gives None if that leaves nothing to branch on."""
        core = open_core(self._part, self._run)
        yield Step(CORE_PASSES * self._part.problem.n**2)
        if core is not None and not core.precision.can_prove:
            core = (yield from narrow(core)) or core
        if core is None or self._run.stop_reason == "proof":
            return None
        return (yield from self._shrink(core))

    def branch(self, root: Root | None) -> Work[None]:
        """The rest, after `root`."""
        while True:
            if root is not None and root.core.n <= depth_first.MOST_ITEMS:
                self._race = Race(root, self._search)
                yield from self._race.steps()
            if self._wide_core is None or self._run.stop_reason == "proof":
                return
            # The incumbent is now right in its huge terms, so that they may be taken out.
            core = yield from narrow(self._wide_core)
            if core is None:
                break
            root = yield from self._shrink(core)

        is_open = self._run.best is not None and not self._run.proved
        if is_open and self._wide_core.n <= depth_first.MOST_ITEMS:
            yield from settle_near_ties(self._wide_core)

    def _shrink(self, core: Core) -> Work[Root | None]:
        self._wide_core = None if core.precision.can_prove else core
        return (yield from shrink(core, self._search))


def record_root(run: Run) -> None:
    """Record the present bound as the root's, unless the run has branched or has no bound."""
    if not run.nodes and math.isfinite(run.bound):
        run.submit_root_bound(run.bound)
        run.count_nodes(0)
