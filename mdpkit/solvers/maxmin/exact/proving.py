"""Native branch and bound, from the first set to the proof."""

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxmin import clustering
from mdpkit.solvers.maxmin.turns import Sharing, Turns, start_with_a_bound

# A tree is far slower than the search at finding a better set, so the search never quite stops.
_SHARING = Sharing(early=3, late=10, without_a_set=3)


def solve(problem: Problem, run: Run, warm_start: bool) -> None:
    """Refute the incumbent's threshold. Without `warm_start`, the tree alone improves it."""
    if clustering.suits(problem):
        return clustering.prove(problem, run, warm_start)
    start_with_a_bound(problem, run)
    run.count_nodes(0)
    turns = Turns(problem, run, "nodes")
    if warm_start:
        if run.start is None or run.objective + run.constant > run.start.objective:
            run.note_start("greedy")
        turns.search_until_stalled()
    turns.prover.bound_at_root()
    if warm_start:
        turns.alternate(_SHARING)
    while not run.should_stop():
        turns.prover.take_turn()
