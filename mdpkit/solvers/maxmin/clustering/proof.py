"""Proofs on many points by decremental clustering (Contardo 2020).

Ask whether clusters without a conflict exist. If none do, the threshold is a bound. If they do,
either members of them make a better set, or the clusters at fault are split and asked about again.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdpkit.distances import Distances
from mdpkit.model.objectives.max_min import all_ceilings
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.scheduler import Activity, take_turns
from mdpkit.solvers.engine.work import Step, Work, as_long_as
from mdpkit.solvers.farthest.construction import StrictLimit
from mdpkit.solvers.graphs.conflicts import Answer, pack, subgraph
from mdpkit.solvers.graphs.tabu.search import IndependentSetSearch
from mdpkit.solvers.graphs.trees.tree import IndependentSetTree
from mdpkit.solvers.maxmin.bisection import lower_the_bound
from mdpkit.solvers.maxmin.clustering.clusters import Clusters, TooManyClusters
from mdpkit.solvers.maxmin.clustering.refinement import representatives, split_where_wrong
from mdpkit.solvers.rules.requirements import Requirements

_OPERATIONS_PER_SPLIT = 300_000
_SAMPLED_ITEMS = 1_500


@dataclass(frozen=True)
class ProofParameters:
    """
    Attributes
    ----------
    most_clusters : int
        The proof gives up when it needs more.
    most_first_clusters : int
        It leaves a threshold alone that seems to need more before any refinement.
    step : float
        The next threshold leaves this share of the gap between the value and the bound.
    last_gap : float
        Once that is under this share of the value, the threshold is the value itself.
    tree_share : float
        Against the 1 of the search for clusters, which takes the first step.
    """

    most_clusters: int = 6_000
    most_first_clusters: int = 900
    step: float = 0.25
    last_gap: float = 0.02
    tree_share: float = 3


class ClusterProof:
    """Lowers the run's bound by refuting ever lower thresholds, down to the run's value.

    What was split for one threshold would have to be split for the next, so the clusters stay.
    """

    def __init__(self, problem: Problem, run: Run, parameters: ProofParameters) -> None:
        self._problem = problem
        self._run = run
        self._limit = StrictLimit(run, counts_iterations=True)
        self._parameters = parameters
        self._distances = problem.oracle
        self._ceilings = all_ceilings(problem)
        self._requirements = Requirements.of(problem)
        self._chosen = np.empty(0, np.int64)  # The last clusters found, to start the next search.

    def steps(self) -> Work[None]:
        """Ends with a proof, or where clusters can do no more."""
        run = self._run
        with suppress(TooManyClusters):
            yield from lower_the_bound(run, self._decide, self._next_threshold)
        if run.best is None and run.bound <= self._lowest_threshold():
            run.submit_bound(-math.inf)

    @cached_property
    def _sample(self) -> "_Sample":
        return _Sample(self._distances, self._run.rng, self._limit)

    def _lowest_threshold(self) -> float:
        """A set is wanted exactly if it is worth more than this."""
        rules = self._problem.rules
        return max(self._run.objective, math.nextafter(rules.separation, -math.inf), 0.0)

    def _next_threshold(self, _: float, bound: float) -> float | None:
        threshold = lowest = self._lowest_threshold()
        if bound <= lowest:
            return None
        gap = self._parameters.step * (min(bound, 2 * lowest) - lowest)
        if gap > self._parameters.last_gap * lowest:
            # Whole-number distances get whole-number bounds.
            threshold += math.floor(gap) if lowest.is_integer() and gap > 1 else gap
        is_in_reach = (
            self._sample.clusters_needed(threshold) <= self._parameters.most_first_clusters
        )
        return threshold if is_in_reach else None

    @cached_property
    def _clusters(self) -> Clusters:
        return Clusters(
            self._distances,
            self._ceilings,
            self._requirements,
            np.arange(self._problem.n),
            min(self._problem.n, self._parameters.most_clusters),
            self._limit,
        )

    def _decide(self, threshold: float) -> Work[None]:
        """Split clusters until `threshold` is refuted, or the run has a set that exceeds it."""
        run = self._run
        clusters = self._clusters
        clusters.set_threshold(threshold)
        yield Step(_OPERATIONS_PER_SPLIT * len(clusters) / 2)
        while True:
            answer = yield from as_long_as(
                lambda _: run.objective <= threshold, self._find_clusters(threshold)
            )
            if answer is None:
                return
            if (chosen := answer.items) is None:
                return run.submit_bound(threshold)
            items = representatives(self._distances, self._ceilings, clusters, chosen)
            run.offer(items)
            if run.objective > threshold:
                self._chosen = chosen
                return
            count = len(clusters)
            self._chosen = split_where_wrong(
                self._distances,
                self._ceilings,
                self._requirements,
                clusters,
                chosen,
                items,
                threshold,
            )
            if len(clusters) == count:  # A total at its limit, but for the last digit.
                raise TooManyClusters
            yield Step(_OPERATIONS_PER_SPLIT * (2 + len(clusters) - count))

    def _find_clusters(self, threshold: float) -> Work[Answer]:
        """Clusters that keep the requirements without a conflict."""
        clusters = self._clusters
        usable = np.flatnonzero(clusters.ceilings[: len(clusters)] > threshold)
        if len(usable) < self._requirements.fewest:
            return Answer(None)
        graph = subgraph(pack(clusters.conflicts), usable)
        requirements = clusters.requirements().take(usable)
        start = np.flatnonzero(np.isin(usable, self._chosen))
        search = IndependentSetSearch(graph, requirements, start, self._run.next_seed())

        def by_tree() -> Work[Answer | None]:  # Most searches end before a tree need be built.
            return (yield from IndependentSetTree(graph, requirements, self._run).steps())

        tree = Activity(by_tree(), lambda: self._parameters.tree_share)
        (found,) = yield from take_turns(Activity(search.steps()), tree)
        return Answer(None if found is None else usable[found])


class _Sample:
    """Tells from a few items whether clustering can work, before any time is spent on it."""

    def __init__(self, distances: Distances, rng: np.random.Generator, limit: StrictLimit) -> None:
        n = len(distances)
        items = np.sort(rng.choice(n, min(n, _SAMPLED_ITEMS), replace=False))
        matrix = distances.take(items).matrix(limit)
        self._widths = distances.largest_through(matrix, matrix)

    def clusters_needed(self, threshold: float) -> float:
        """An item with k of the sample in a ball around it needs about 1 / k of a cluster."""
        in_ball = np.count_nonzero(self._widths <= 1.2 * threshold, axis=1)
        return float((1 / np.maximum(in_ball, 1)).sum())
