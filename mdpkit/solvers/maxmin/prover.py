"""Refuting thresholds by a tree: the incumbent's for a proof, and higher ones for a bound meanwhile."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from mdpkit._native.helpers import compile_ahead
from mdpkit.model.run import Run
from mdpkit.solvers.engine.scheduler import Activity, take_turns
from mdpkit.solvers.engine.work import OPERATIONS_PER_STEP, Step, Work, as_long_as
from mdpkit.solvers.graphs.conflicts import Answer, subgraph
from mdpkit.solvers.graphs.trees.tree import IndependentSetTree, rehearse_row_tree
from mdpkit.solvers.maxmin.bisection import lower_the_bound
from mdpkit.solvers.maxmin.thresholds import Thresholds
from mdpkit.solvers.rules.requirements import Requirements

_PROBING_SHARE = 0.25  # Against the proof's 1.
_PROBES = 6  # At the root, and then for each allowance of work.
_ALLOWANCE_GROWTH = 3
_SIMPLE_OPERATIONS = 1e7
_CONFLICTS_IN_REACH = 1.6


class Prover:
    """Submits the sets and bounds that its trees find."""

    def __init__(self, thresholds: Thresholds, requirements: Requirements, run: Run) -> None:
        self._thresholds = thresholds
        self._requirements = requirements
        self._run = run
        self._first_allowance = OPERATIONS_PER_STEP + thresholds.operations_per_graph

    def root(self) -> Work[None]:
        """Bisect for the lowest threshold that is refuted without a branch."""
        allowance = 2 * self._first_allowance
        at_root = partial(IndependentSetTree.root, operations=int(allowance))
        decide = partial(self._decide, allowance=allowance, search=at_root)
        yield from lower_the_bound(self._run, decide, min, most_tries=1)
        yield from lower_the_bound(self._run, decide, self._level_between, _PROBES)

    def steps(self) -> Work[None]:
        """The whole proof."""
        run = self._run
        proof = Activity(lower_the_bound(run, self._decide, min))
        probes = Activity(self._probes(), lambda: 0.0 if run.best is None else _PROBING_SHARE)
        return take_turns(proof, probes)

    def escalating_steps(self) -> Work[None]:
        """The same, after a short try with the simplest tree. Easy problems compile no other."""
        decide = partial(self._decide, search=IndependentSetTree.simple_steps)
        simple_proof = lower_the_bound(self._run, decide, min)
        yield from as_long_as(lambda operations: operations < _SIMPLE_OPERATIONS, simple_proof)
        compile_ahead(rehearse_row_tree)
        yield from self.steps()

    def is_in_reach(self) -> bool:
        """Whether a graph has been refuted that has not many more conflicts than the incumbent's."""
        ends = [self._run.objective, self._run.bound]
        to_refute, refuted = self._thresholds.sample.searchsorted(ends, "right")
        return bool(refuted <= _CONFLICTS_IN_REACH * to_refute)

    def _probes(self) -> Work[None]:
        run = self._run
        allowance = self._first_allowance
        while self._level_between(run.objective, run.bound) is not None:
            decide = partial(self._decide, allowance=allowance)
            yield from lower_the_bound(run, decide, self._level_between, _PROBES)
            allowance *= _ALLOWANCE_GROWTH

    def _decide(
        self,
        threshold: float,
        allowance: float = math.inf,
        search: Callable[[IndependentSetTree], Work[Answer | None]] = IndependentSetTree.steps,
    ) -> Work[None]:
        """On the items whose ceilings are above `threshold`."""
        run = self._run
        items = np.flatnonzero(self._thresholds.ceilings > threshold)
        graph = subgraph(self._thresholds.graph_at(threshold), items)
        tree = IndependentSetTree(graph, self._requirements.take(items), run)
        run.count_nodes()
        answer = yield from as_long_as(
            lambda operations: operations < allowance and run.objective <= threshold,
            search(tree),
        )
        if answer is not None and answer.items is None:
            run.submit_bound(threshold)
        elif answer is not None:
            run.submit(items[answer.items])
        yield Step(2 * self._thresholds.operations_per_graph + tree.unreported)

    @cached_property
    def _levels(self) -> np.ndarray:
        return np.union1d(self._thresholds.sample, self._thresholds.ceilings)

    def _level_between(self, low: float, high: float) -> float | None:
        """The median of the known distances strictly between the two."""
        first = self._levels.searchsorted(low, "right")
        end = self._levels.searchsorted(high, "left")
        return float(self._levels[(first + end) // 2]) if first < end else None
