"""A whole native proof, as a sequence of short steps."""

import math

from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.base import Steps
from mdpkit.solvers.maxsum.exact import depth_first
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.narrowing import narrowing_steps, open_core
from mdpkit.solvers.maxsum.exact.near_ties import settle_near_ties
from mdpkit.solvers.maxsum.exact.race import Race
from mdpkit.solvers.maxsum.exact.root import Root, shrink

MOST_CORE_ITEMS = 10_000


class Proof:
    """Proves the incumbent optimal on a part of the run's problem, improving it on the way.

    Parameters
    ----------
    part : Restriction
        It must hold every set that beats the incumbent.
    run : Run
    search : bool
        Whether short tabu searches may improve the incumbent.
    """

    def __init__(self, part: Restriction, run: Run, search: bool) -> None:
        self._part = part
        self._run = run
        self._search = search
        self._wide_core: Core | None = None  # A core whose tolerance is too wide for a proof.
        self._race: Race | None = None

    @property
    def seconds_to_go(self) -> float:
        """An estimate of the rest of the proof's work. It is infinite while unknown."""
        return math.inf if self._race is None else self._race.seconds_to_go

    def root(self) -> Steps[Root | None]:
        """All that comes before branching. Gives None if that leaves nothing to branch on."""
        yield 8e-9 * self._part.problem.n**2
        core = open_core(self._part, self._run)
        if core is not None and not core.can_prove():
            core = (yield from narrowing_steps(core)) or core
        if core is None or self._run.stop_reason == "proof":
            return None
        return (yield from self._shrink(core))

    def branch(self, root: Root | None, counts_iterations: bool) -> Steps[None]:
        """The rest, after `root`. With `counts_iterations`, each node is one of the run's."""
        while True:
            if root is not None and root.core.n <= depth_first.MOST_ITEMS:
                yield 2e-8 * root.core.n**2
                self._race = Race(root, search=self._search, counts_iterations=counts_iterations)
                yield from self._race.steps()
            if self._wide_core is None or self._run.stop_reason == "proof":
                return
            # The incumbent is now right in its huge terms, so that they may be taken out.
            core = yield from narrowing_steps(self._wide_core)
            if core is None:
                break
            root = yield from self._shrink(core)

        is_open = self._run.best is not None and not self._run.proved
        if is_open and self._wide_core.n <= depth_first.MOST_ITEMS:
            yield from settle_near_ties(self._wide_core)

    def _shrink(self, core: Core) -> Steps[Root | None]:
        self._wide_core = None if core.can_prove() else core
        return (yield from shrink(core, self._search))
