"""The annealer's outer loop: populations that are founded, bred from and replaced."""

import math
from collections import deque

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.solvers.maxsum.anneal.breeding import Breeder
from mdpkit.solvers.maxsum.population import Population
from mdpkit.solvers.scheduling import SearchPool

_SWEEPS_PER_ITEM = 2.2  # For each item in which two random sets differ.
_LEAST_SWEEPS = 100
_PATIENCE = 9


def breed(
    problem: Problem,
    initial: np.ndarray | None,
    pool: SearchPool,
    *,
    population: int = 8,
    sweeps: int | None = None,
    growth: float = 1.15,
) -> None:
    """Search until the run stops. `mdpkit.solvers.Anneal` describes the parameters."""
    if sweeps is None:
        sweeps = (
            math.ceil(_SWEEPS_PER_ITEM * problem.m * (1 - problem.m / problem.n)) + _LEAST_SWEEPS
        )
    breeder = Breeder(problem, pool)
    # Two threads to a population: with more, most children would start from outdated parents.
    count = (pool.run.threads + 1) // 2
    populations = deque(
        Population(problem.n, population, sweeps, patience=_PATIENCE) for _ in range(count)
    )
    if initial is not None:
        populations[0].admit(breeder.member(initial))
    breeder.start_quick_look(populations[0])
    while True:
        while pool.has_room():
            current = populations.popleft()
            if current.is_spent:
                current = current.successor(growth)
            breeder.start(current)
            populations.append(current)
        breeder.finish()
