"""A proof that takes turns with a search."""

import math
from dataclasses import dataclass

import numpy as np

from mdpkit._support.memory import fits_in_memory
from mdpkit._support.threads import blas_threads
from mdpkit.distances.curvature import concave_shift
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.base import Steps
from mdpkit.solvers.maxsum.bounds.simple import submit_ceiling, submit_row_bound
from mdpkit.solvers.maxsum.bounds.tolerance import sample_positions
from mdpkit.solvers.maxsum.exact.proof import MOST_CORE_ITEMS, Proof
from mdpkit.solvers.maxsum.exact.steps import record_root


@dataclass
class TurnParameters:
    """How a run's time is shared between the proof and the search.

    Attributes
    ----------
    least_share : float
        The proof's share while it is out of reach, and can only improve the bound.
    full_share : float
        Its share otherwise. It exceeds a third by a margin for the search's set-up and for noise.
    out_of_reach : float
        A proof is out of reach if it is estimated to take so many times the whole run.
    head_start_seconds : float
        A promising proof may take so long before the search begins.
    search_first_seconds : float
        Any other waits so long, or for `search_first_share` of the run if that is less.
    search_first_share : float
    small_items : int
        Up to this size, every proof is promising.
    seconds_per_iteration : float
        What an iteration of the search counts for, where the clock must not decide.
    """

    least_share: float = 0.09
    full_share: float = 0.5
    out_of_reach: float = 100
    head_start_seconds: float = 0.05
    search_first_seconds: float = 1.0
    search_first_share: float = 0.4
    small_items: int = 200
    seconds_per_iteration: float = 1e-6


PARAMETERS = TurnParameters()


class Prover:
    """Advances a proof for as long as it is within its share of the run.

    Parameters
    ----------
    part : Restriction
        The part of the run's problem that holds every set that beats the incumbent.
    run : Run
    """

    def __init__(self, part: Restriction, run: Run) -> None:
        problem = part.problem
        self._run = run
        self._is_on_the_clock = run.iterations_left == math.inf
        self._is_promising = problem.n <= PARAMETERS.small_items or _looks_geometric(problem)
        self._proof = Proof(part, run, search=self._is_promising)
        self._steps = self._all_steps(problem)
        self._spent = 0.0
        self._checked_set: np.ndarray | None = None
        self._next_cost = next(self._steps, math.inf)

    def take_turn(self) -> None:
        """Take as many steps as the proof's share allows now, which is often none."""
        run = self._run
        if run.best is not self._checked_set and not run.problem.oracle.is_stored:
            self._checked_set = run.best
            submit_ceiling(run.problem, run)
        while self._next_cost < math.inf and self._can_afford(self._next_cost):
            began = run.seconds
            estimate = self._next_cost
            with blas_threads(1):
                self._next_cost = next(self._steps, math.inf)
            self._spent += run.seconds - began if self._is_on_the_clock else estimate
            run.check()

    def _all_steps(self, problem: Problem) -> Steps[None]:
        run = self._run
        if run.problem.oracle.is_stored and problem.n > PARAMETERS.small_items:
            yield from submit_row_bound(run.problem, run)
        if problem.n <= MOST_CORE_ITEMS and fits_in_memory(32 * problem.n**2):
            root = yield from self._proof.root()
            record_root(run)
            yield from self._proof.branch(root, counts_iterations=False)

    def _can_afford(self, cost: float) -> bool:
        run = self._run
        if self._is_on_the_clock:
            elapsed = run.seconds
            left = run.seconds_left
        else:
            elapsed = self._spent + run.iterations * PARAMETERS.seconds_per_iteration
            left = max(run.iterations_left * PARAMETERS.seconds_per_iteration, 1 - elapsed)
        whole = elapsed + left
        to_go = self._proof.seconds_to_go
        if to_go < left / 2:
            return True

        is_out_of_reach = PARAMETERS.out_of_reach * whole < to_go < math.inf
        share = PARAMETERS.least_share if is_out_of_reach else PARAMETERS.full_share
        search_first = PARAMETERS.search_first_share * whole
        if elapsed > search_first and self._is_on_the_clock:
            allowed = share * whole
        elif self._is_promising:
            early_share = share if self._is_on_the_clock else PARAMETERS.least_share
            allowed = min(early_share * whole, PARAMETERS.head_start_seconds + elapsed / 2)
        elif elapsed > min(PARAMETERS.search_first_seconds, search_first):
            allowed = PARAMETERS.least_share * elapsed
        else:
            allowed = 0
        return self._spent + cost <= allowed


def _looks_geometric(problem: Problem) -> bool:
    """Whether a sample is nearly of negative type, as distances between points are."""
    if problem.oracle.is_negative_type:
        return True
    sample = sample_positions(problem.n)
    block = problem.oracle.block(sample, sample)
    scale = np.abs(block).max()
    with blas_threads(1):  # Once woken, BLAS's threads spin for 0.1 s, on the search's cores.
        return bool(scale == 0 or concave_shift(block / scale) > -0.02)
