"""The two classic greedy constructions, and best-improvement swaps."""

from dataclasses import dataclass

from mdpkit._support.arguments import one_of
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum import baseline as maxsum_greedy


@dataclass(frozen=True)
class Greedy:
    """Build one set item by item, at any n.

    An iteration is one item added or dropped, or one swap. If a limit falls during the
    construction, the items with the best gains complete it.

    Parameters
    ----------
    form : "add" starts from the farthest pair and adds the best item; "drop" starts from all
        items and drops the worst. Among over 5,000 points, three sweeps stand in for the search
        over all pairs.
    swaps : then make the best swap until none improves. From `initial`, only this step runs.
    """

    form: str = "add"
    swaps: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "form", one_of("greedy form", self.form, ["add", "drop"]))

    def supports(self, problem: Problem) -> bool:
        return problem.criterion == "max-sum"

    def solve(self, problem: Problem, run: Run) -> None:
        maxsum_greedy.solve(problem, run, self.form, self.swaps)
