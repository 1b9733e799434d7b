"""Search and proof on many points, alone or taking turns."""

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxmin.clustering.pools import PoolSearch, SearchParameters
from mdpkit.solvers.maxmin.clustering.proof import ClusterProof, ProofParameters
from mdpkit.solvers.maxmin.greedy import solving as greedy

_MAX_MATRIX_POINTS = 1_500
_MAX_MATRIX_POINTS_IN_SPACE = 5_000  # Outside the plane, clusters gain less over a matrix.


def suits(problem: Problem) -> bool:
    """Whether to solve `problem` without a matrix."""
    if problem.oracle.is_stored or problem.n <= _MAX_MATRIX_POINTS:
        return False
    if problem.n > _MAX_MATRIX_POINTS_IN_SPACE:
        return True
    geometry = problem.oracle.geometry()
    return geometry is not None and geometry.dimensions == 2 and problem.sizes[-1] <= 30


def search(problem: Problem, run: Run, moves: int | None = None) -> None:
    """Search until a limit. The search on a pool ends after `moves` moves without a gain."""
    parameters = SearchParameters() if moves is None else SearchParameters(moves=moves)
    start = greedy.first_set(problem, run)
    if start is not None and not run.should_stop():
        for _ in PoolSearch(problem, run, start, parameters).steps():
            run.check()


def prove(problem: Problem, run: Run, warm_start: bool = True) -> None:
    """Prove, with the search beside it unless `warm_start` is false."""
    _take_turns(problem, run, search_share=0.5 if warm_start else 0.0)


def solve(problem: Problem, run: Run) -> None:
    """Search and prove. The longer the search finds nothing, the less of the time it gets."""
    _take_turns(problem, run, search_share=1.0)


def _take_turns(problem: Problem, run: Run, search_share: float) -> None:
    """`search_share` is the search's work for each unit of the proof's, while it is gaining."""
    start = greedy.first_set(problem, run)
    if start is None or run.should_stop():
        return
    run.note_start("greedy")
    searcher = PoolSearch(problem, run, start, SearchParameters())
    search_steps = searcher.steps()
    while search_share and searcher.descents == 0:  # The proof needs a good threshold.
        next(search_steps)

    lead = 0.0
    for work in ClusterProof(problem, run, ProofParameters()).steps():
        lead += search_share * work
        while lead > 0 and not run.should_stop():
            lead -= next(search_steps) * (1 + searcher.fruitless_descents)
    while not run.should_stop():
        next(search_steps)
