"""A matrix that is a sparse graph but for a little noise on every pair."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import WorkControl, blocks
from mdpkit.distances.edges import Edges
from mdpkit.model.budget import Budget
from mdpkit.model.problem import Problem
from mdpkit.model.proof import bound_above
from mdpkit.model.run import Run
from mdpkit.model.spread import sample_positions
from mdpkit.solvers.engine.work import Step, Work, record

_NOISE_SHARE = 0.95  # The noise's *width* is how far so many of the pairs lie from the typical one.
_PROMINENCE = 8  # How far the heaviest edges must stand out, in widths.
_NOISE_MARGIN = 1.5  # In widths. Whatever lies further out is an edge,
_LEAST_DEGREE = 32  # and so are about so many pairs of each item.
_ROUNDING = 1e-13  # Of the sums that carry a bound over to the true distances.
_ENDLESS = Budget(time_limit=1e9)


@dataclass(frozen=True)
class NoisyGraph:
    """`problem` has sparse distances. No true distance is more than `noise` above its own."""

    problem: Problem
    noise: float

    @classmethod
    def within(
        cls, problem: Problem, pairs: np.ndarray, control: WorkControl
    ) -> "NoisyGraph | None":
        """The distances that stand out from a sample of `pairs`, measured from the typical one."""
        distances, n = problem.oracle, problem.n
        typical = np.median(pairs)
        width = np.quantile(np.abs(pairs - typical), _NOISE_SHARE)
        largest = 2 * distances.diversity_shares(2)
        if np.median(largest[highest(largest, problem.m)]) - typical <= _PROMINENCE * width:
            return None

        from scipy import sparse

        rows = distances.block(sample_positions(n), slice(None))
        by_degree = np.quantile(np.abs(rows - typical), max(1 - _LEAST_DEGREE / n, _NOISE_SHARE))
        level = min(by_degree, _NOISE_MARGIN * width)
        parts = []
        for part in blocks(n, n):
            block = distances.block(part, slice(None)) - typical
            np.fill_diagonal(block[:, part.start :], 0)
            parts.append(sparse.csr_array(np.where(np.abs(block) > level, block, 0)))
            control.check()
        graph = replace(problem, oracle=Edges(sparse.vstack(parts, format="csr")))
        return cls(graph, typical + level + _ROUNDING * (abs(typical) + level))

    def steps(self, solve: Callable[[Run], Work[None]], run: Run) -> Work[None]:
        """Solve the graph in a run of its own, and pass on its sets and its bounds to `run`."""
        problem = self.problem
        assert run.best is not None
        own = Run(problem, _ENDLESS, seed=run.next_seed(), threads=run.threads)
        own.submit(run.best)
        passed_on = own.best
        in_noise = self.noise * math.comb(problem.m, 2)
        in_edges = problem.oracle.largest_possible * math.comb(problem.m, 2)
        with closing(solve(own)) as steps:
            for step in steps:
                record(step, own)
                if own.best is not passed_on:
                    run.offer(passed_on := own.best)
                bound = own.bound + (own.tolerance or 0.0)
                rounding = _ROUNDING * (abs(bound) + abs(in_noise) + in_edges)
                run.submit_bound(bound_above(bound + in_noise, rounding))
                yield Step(step.operations)
                if own.proved:
                    return
