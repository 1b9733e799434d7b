"""The solver `greedy`: one construction, its bound, and swaps if they are asked for."""

from mdpkit.model.objectives.max_min import MaxMin, all_ceilings
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.farthest.construction import StrictLimit, farthest_first
from mdpkit.solvers.maxmin.constructions.swaps import swap_until_stuck
from mdpkit.solvers.maxmin.start import by_dropping, repaired, submit_bound
from mdpkit.solvers.rules.requirements import Requirements


def solve(problem: Problem, run: Run, form: str, swaps: bool) -> None:
    """Build one set, by adding or by dropping, and bound the optimum."""
    ceilings = MaxMin.of(problem).item_ceilings
    requirements = Requirements.of(problem)
    limit = StrictLimit(run, counts_iterations=True)
    selected = run.initial if swaps else None
    picks = None
    if selected is None:
        if form == "add":
            picks = farthest_first(problem.oracle, ceilings, requirements, limit)
            selected = picks.items
        else:
            selected = by_dropping(problem, requirements, run, limit)
        run.offer(selected)
    submit_bound(problem, run, picks if requirements.is_plain else None)
    if run.best is None and not run.should_stop():
        run.offer(repaired(problem, requirements, selected, run))
    if swaps and run.best is not None and not run.should_stop():
        swap_until_stuck(problem.oracle, all_ceilings(problem), requirements, run.best, run)
