"""A proof that takes turns with a search."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from mdpkit._support.memory import fits_in_memory
from mdpkit._support.threads import blas_threads
from mdpkit.distances.curvature import concave_shift
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.exact import quick
from mdpkit.solvers.maxsum.exact.proof import MOST_CORE_ITEMS, Proof

_PROOF_SHARE = 0.09
_HEAD_START_SECONDS = 0.05
_SECONDS_PER_ITERATION = 1e-6  # What an iteration counts for, where the clock must not decide.
_SMALL_ITEMS = 200


class Prover:
    """Advances a proof for as long as it is within its allowance."""

    def __init__(self, part: Restriction, run: Run) -> None:
        problem = part.problem
        self._run, self._proof = run, Proof(part, run)
        self._on_the_clock = run.iterations_left == math.inf
        self._promising = problem.n <= _SMALL_ITEMS or _looks_geometric(problem)
        self._steps: Iterator[float] = iter(())
        if problem.n <= MOST_CORE_ITEMS and fits_in_memory(32 * problem.n**2):
            self._steps = self._proof.steps(search=self._promising, counting=False)
        if problem.oracle.is_stored and problem.n > _SMALL_ITEMS:
            self._steps = chain(quick.sorted_rows(problem, run), self._steps)
        self._spent = 0.0
        self._next_cost = next(self._steps, math.inf)

    def take_turn(self) -> None:
        run = self._run
        while self._next_cost < math.inf and self._can_afford(self._next_cost):
            began, cost = run.seconds, self._next_cost
            with blas_threads(1):
                self._next_cost = next(self._steps, math.inf)
            self._spent += run.seconds - began if self._on_the_clock else cost
            run.check()

    def _can_afford(self, cost: float) -> bool:
        run = self._run
        if self._on_the_clock:
            elapsed, left = run.seconds, run.seconds_left
        else:
            elapsed = self._spent + run.iterations * _SECONDS_PER_ITERATION
            left = max(run.iterations_left * _SECONDS_PER_ITERATION, 1 - elapsed)
        if self._proof.seconds_to_go < left / 2:
            return True
        if self._promising:  # Spend the share early, at half of the time.
            allowed = min(_PROOF_SHARE * (elapsed + left), _HEAD_START_SECONDS + elapsed / 2)
        else:  # Only the bound will gain, so let the search go first.
            allowed = _PROOF_SHARE * elapsed if elapsed > min(1, left) else 0
        return self._spent + cost <= allowed


def _looks_geometric(problem: Problem) -> bool:
    """Whether a sample is nearly of negative type, as distances between points are."""
    if not problem.oracle.is_stored:
        return True
    sample = np.linspace(0, problem.n - 1, 64).astype(np.int64)
    block = problem.oracle.block(sample, sample)
    scale = np.abs(block).max()
    with blas_threads(1):  # Once woken, BLAS's threads spin for 0.1 s, on the search's cores.
        return bool(scale == 0 or concave_shift(block / scale) > -0.02)
