"""The annealer's outer loop: populations that are founded, bred from and replaced."""

from collections import deque

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.solvers.maxsum.anneal.breeding import Breeder
from mdpkit.solvers.maxsum.population import Population
from mdpkit.solvers.scheduling import SearchPool


def breed(
    problem: Problem,
    initial: np.ndarray | None,
    pool: SearchPool,
    *,
    population: int = 8,
    sweeps: int = 1200,
    growth: float = 1.15,
) -> None:
    """Search until the run stops. `mdpkit.solvers.Anneal` describes the parameters."""
    breeder = Breeder(problem, pool)
    # Two threads to a population: with more, most children would start from outdated parents.
    count = (pool.run.threads + 1) // 2
    populations = deque(Population(problem.n, population, sweeps) for _ in range(count))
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
