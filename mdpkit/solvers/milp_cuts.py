"""The tangent-cut model, solved by HiGHS on the core that fixing leaves."""

from dataclasses import dataclass

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.backends.extendable import Extend, Extendable
from mdpkit.solvers.choosing import check_supported


@dataclass(frozen=True)
class MILPCuts(Extendable):
    """Fix what the concave bound can, and let HiGHS prove the remaining core with tangent cuts.

    A short native search finds the points for the first tangents; the proof of the core is
    HiGHS's own. An iteration is one of its nodes. With a core of over 2,000 items, it finishes
    with the root's bound.

    Parameters
    ----------
    warm_start : bool
        Improve the incumbent by short tabu searches at the root.
    extend : callable, optional
        As for `MILP`. Linear programs that heed the added rows then take the native code's place,
        and the problem may have up to 2,000 items.
    """

    warm_start: bool = True
    extend: Extend | None = None

    def supports(self, problem: Problem) -> bool:
        """Whether `problem` is max-sum. Any constraints will do."""
        return problem.criterion == "max-sum"

    def solve(self, problem: Problem, run: Run) -> None:
        """See `mdpkit.Solver`."""
        check_supported(self, problem)
        with run.off_the_clock():  # Importing HiGHS is one-off work.
            from mdpkit.solvers.mip import cut_loop
        cut_loop.solve(problem, run, warm_start=self.warm_start, extend=self.extend)
