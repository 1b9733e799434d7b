"""The textbook linear models, solved by HiGHS."""

from dataclasses import dataclass
from functools import partial

from mdpkit._support.arguments import one_of
from mdpkit._support.model_sizes import check_model
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.mip import modelling

_MODELS = ("glover", "star", "pairwise")


@dataclass(frozen=True)
class MILP:
    """HiGHS on one of the linear models in `mdpkit.formulations`. An iteration is one of its nodes.

    Parameters
    ----------
    model : "glover" (up to 2,000 items), "star" or "pairwise" (up to 500).
    warm_start : start from the result of a short tabu search.
    """

    model: str = "glover"
    warm_start: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", one_of("model", self.model, _MODELS))

    def solve(self, problem: Problem, run: Run) -> None:
        check_model(self.model, problem.n)
        with modelling.whole_core(problem, run, self.warm_start) as core:
            job = (self.model, modelling.scaled(core), run.best, modelling.settings(run))
            modelling.follow("linear", job, core)


glover, star, pairwise = (partial(MILP, model) for model in _MODELS)
