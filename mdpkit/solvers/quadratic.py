"""The quadratic model, solved by an MIQP solver that Pyomo finds."""

from dataclasses import dataclass

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.backends.extendable import Extend, Extendable
from mdpkit.solvers.choosing import check_supported


@dataclass(frozen=True)
class Quadratic(Extendable):
    """Gurobi, CPLEX or SCIP on the quadratic model, for up to 2,000 items.

    `max_iterations` limits the solver's nodes, which Pyomo does not report back.

    Parameters
    ----------
    backend : str, optional
        A solver's name in Pyomo, such as "scip_direct". By default, the first that takes the model.
    warm_start : bool
        Also run a short tabu search, and return its set if that is better.
    extend : callable, optional
        As for `MILP`.
    """

    backend: str | None = None
    warm_start: bool = True
    extend: Extend | None = None

    def supports(self, problem: Problem) -> bool:
        """Whether `problem` is max-sum. Any constraints will do."""
        return problem.criterion == "max-sum"

    def solve(self, problem: Problem, run: Run) -> None:
        """See `mdpkit.Solver`."""
        check_supported(self, problem)
        with run.off_the_clock():  # Importing HiGHS is one-off work.
            from mdpkit.solvers.mip import maxsum
        maxsum.solve(
            problem,
            run,
            "quadratic",
            warm_start=self.warm_start,
            extend=self.extend,
            backend=self.backend,
        )
