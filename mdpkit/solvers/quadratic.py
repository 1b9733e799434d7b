"""The quadratic model, solved by an MIQP solver that Pyomo finds."""

from dataclasses import dataclass

from mdpkit._support.model_sizes import check_model
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.mip import modelling


@dataclass(frozen=True)
class Quadratic:
    """Gurobi, CPLEX or SCIP on the quadratic model, for up to 2,000 items.

    `max_iterations` limits the solver's nodes, which are not reported back.

    Parameters
    ----------
    backend : a solver's name in Pyomo, such as "scip_direct". By default, the first one found.
    warm_start : also run a short tabu search, and return its set if that is better.
    """

    backend: str | None = None
    warm_start: bool = True

    def solve(self, problem: Problem, run: Run) -> None:
        check_model("quadratic", problem.n)
        with modelling.whole_core(problem, run, self.warm_start) as core:
            job = (self.backend, modelling.scaled(core), modelling.settings(run))
            modelling.follow("quadratic", job, core)
