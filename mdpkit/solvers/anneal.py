"""Simulated annealing by single flips, with recombination of the annealed sets."""

from dataclasses import dataclass

from mdpkit._support.arguments import number, whole_number
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.anneal.search import breed
from mdpkit.solvers.scheduling import SearchPool, first_set


@dataclass(frozen=True)
class Anneal:
    """Anneal a population from random sets, and breed from it.

    A child is a tabu search from a blend of two members, or a short cooling of the few items in
    doubt. Once children stop improving the population, a new one starts, with slower cooling.
    Temperatures come from the problem's own statistics. Where tabu search makes better founders
    than annealing, as on points or with a small m, it takes over most of those too.
    An iteration is one sweep over the items, or one tabu swap.

    Parameters
    ----------
    population : how many sets are annealed and kept.
    sweeps : the length of the first population's coolings.
    growth : by what factor each population cools more slowly than the last.
    """

    population: int = 8
    sweeps: int = 1200
    growth: float = 1.15

    def __post_init__(self) -> None:
        whole_number("population", self.population, 1)
        whole_number("sweeps", self.sweeps, 1)
        number("growth", self.growth, 1, 10)

    def solve(self, problem: Problem, run: Run) -> None:
        first_set(problem, run)
        with SearchPool(run) as pool:
            breed(
                problem,
                run.initial,
                pool,
                population=self.population,
                sweeps=self.sweeps,
                growth=self.growth,
            )
