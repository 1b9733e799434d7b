"""Annealing, with recombination of the annealed sets."""

from dataclasses import dataclass

from mdpkit._support.arguments import number, whole_number
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.anneal.search import breed
from mdpkit.solvers.scheduling import SearchPool, first_set


@dataclass(frozen=True)
class Anneal:
    """Cool a population from random sets, and breed from it. This is `auto`'s search for the sum.

    A founder is cooled by simulated bifurcation or annealing, and improved by tabu search. A child is
    a tabu search from one member or a blend of two, or an annealing of the few items in doubt. Once
    children stop improving the population, a new one starts, with longer searches. Temperatures come
    from the problem's own statistics. An iteration is one sweep over the items, or one tabu swap.

    Parameters
    ----------
    population : int
        How many sets are kept.
    sweeps : int or None
        The length of the first population's coolings, which also sets that of its tabu searches.
        With None it grows with m, as in `auto`.
    growth : float
        By what factor each population's searches are longer than the last's.
    """

    population: int = 8
    sweeps: int | None = 1200
    growth: float = 1.15

    def __post_init__(self) -> None:
        whole_number("population", self.population, 1)
        if self.sweeps is not None:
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
