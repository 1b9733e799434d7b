"""`tabu`, `bnb` and `auto`: the constructions, and then search and proof by their shares."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mdpkit._native.helpers import compile_ahead
from mdpkit.distances.geometry import ROUNDING_MARGIN
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.scheduler import ALL, Activity, take_turns
from mdpkit.solvers.engine.settling import until_settled
from mdpkit.solvers.engine.work import Work, as_long_as, finish, record
from mdpkit.solvers.graphs.trees import tree
from mdpkit.solvers.maxmin.climbing import PATIENCE, Climb
from mdpkit.solvers.maxmin.clustering.pools import PoolSearch, SearchParameters
from mdpkit.solvers.maxmin.clustering.proof import ClusterProof, ProofParameters
from mdpkit.solvers.maxmin.prover import Prover
from mdpkit.solvers.maxmin.start import first_set, start
from mdpkit.solvers.maxmin.thresholds import Thresholds
from mdpkit.solvers.rules.requirements import Requirements

_MAX_MATRIX_POINTS = 1_500
_MAX_MATRIX_POINTS_IN_SPACE = 5_000  # Outside the plane, clusters gain less over a matrix.
_STALLED_MOVES_PER_ITEM = 10  # A search has stalled after so many without an improvement.
_WHILE_IMPROVING = 0.1  # The proof then gets only this part of its share.
_EARLY_OPERATIONS = 3e9


class ProofShare(NamedTuple):
    """Against a stalled search's 1: early on, later, and while no set keeps the rules."""

    early: float
    late: float
    without_a_set: float = 1.0


def tabu(problem: Problem, run: Run, moves: int) -> None:
    """Search until the run stops, afresh after each `moves` without an improvement."""
    if not _suits_clusters(problem):
        start(problem, run)
        solver = _OnMatrix(problem, run, moves)
        finish(solver.in_turns(solver.prover.steps(), ProofShare(early=0, late=0)), run)
    elif (selected := first_set(problem, run)) is not None and not run.should_stop():
        finish(PoolSearch(problem, run, selected, SearchParameters(moves=moves)).steps(), run)


def auto(problem: Problem, run: Run) -> None:
    """Search, and prove where that is within reach."""
    if _suits_clusters(problem):
        work = _on_clusters(problem, run, search_share=1.0)
        return finish(until_settled(work, run, lambda: _is_few_in_the_plane(problem)), run)
    has_rows = problem.rules.row_count > 0
    compile_ahead(tree.rehearse_simple_tree if has_rows else tree.rehearse_cover_tree)
    with _with_a_bound(problem, run):
        start(problem, run)
    solver = _OnMatrix(problem, run)
    proof = solver.prover.escalating_steps() if has_rows else solver.prover.steps()
    work = solver.in_turns(proof, ProofShare(early=1, late=0.5))
    finish(until_settled(work, run, solver.prover.is_in_reach), run)


def bnb(problem: Problem, run: Run, warm_start: bool) -> None:
    """Refute the incumbent's threshold. Without `warm_start`, the tree alone improves it."""
    if _suits_clusters(problem):
        return finish(_on_clusters(problem, run, search_share=0.5 if warm_start else 0.0), run)
    compile_ahead(tree.rehearse_row_tree if problem.rules.row_count else tree.rehearse_cover_tree)
    run.counted = {"nodes"}
    with _with_a_bound(problem, run):
        start(problem, run)
    run.count_nodes(0)
    solver = _OnMatrix(problem, run)
    try:
        if warm_start:
            if run.start is None or run.objective + run.constant > run.start.objective:
                run.note_start("greedy")
            finish(as_long_as(lambda _: not solver.has_stalled, solver.search()), run)
        finish(solver.prover.root(), run)
    finally:
        if math.isfinite(run.bound):
            run.submit_root_bound(run.bound)
    # A tree is far slower than the search at finding a better set, so the search never quite stops.
    share = ProofShare(early=3, late=10, without_a_set=3)
    proof = solver.prover.steps()
    finish(solver.in_turns(proof, share) if warm_start else proof, run)


def _suits_clusters(problem: Problem) -> bool:
    """Whether to solve `problem` without a matrix."""
    if problem.oracle.is_stored or problem.n <= _MAX_MATRIX_POINTS:
        return False
    return problem.n > _MAX_MATRIX_POINTS_IN_SPACE or _is_few_in_the_plane(problem)


def _is_few_in_the_plane(problem: Problem) -> bool:
    """Clusters prove many such problems within seconds."""
    geometry = problem.oracle.geometry()
    return geometry is not None and geometry.dimensions == 2 and problem.sizes[-1] <= 30


@contextmanager
def _with_a_bound(problem: Problem, run: Run) -> Iterator[None]:
    """A limit may cut the constructions' own bound short. One row then gives a weak one."""
    try:
        yield
    finally:
        if run.bound == math.inf and problem.sizes[0] >= 2:
            distances = problem.oracle
            reach = distances.block(slice(0, 1), slice(None)).max()
            through_first = distances.largest_through(reach, reach) * ROUNDING_MARGIN
            run.submit_bound(distances.largest_possible if distances.is_stored else through_first)


def _on_clusters(problem: Problem, run: Run, search_share: float) -> Work[None]:
    """The longer the search finds nothing, the less of `search_share` it gets."""
    run.counted = {"moves", "nodes"}  # The proof may give up, or go on for long without a node.
    with _with_a_bound(problem, run):
        selected = first_set(problem, run)
    if selected is None or run.should_stop():
        raise BudgetSpent
    run.note_start("greedy")
    search = PoolSearch(problem, run, selected, SearchParameters())

    def share() -> float:
        if search_share and search.descents == 0:  # The proof needs a good threshold.
            return ALL
        return search_share / (1 + search.fruitless_descents)

    proof = ClusterProof(problem, run, ProofParameters())
    return take_turns(Activity(proof.steps()), Activity(search.steps(), share))


class _OnMatrix:
    """One problem's search and proof. The search starts afresh after `patience` fruitless moves."""

    def __init__(self, problem: Problem, run: Run, patience: int = PATIENCE) -> None:
        thresholds = Thresholds(problem, run)
        requirements = Requirements.of(problem)
        self.prover = Prover(thresholds, requirements, run)
        self._run = run
        self._stall = _STALLED_MOVES_PER_ITEM * problem.n
        self._climb = Climb(
            thresholds, requirements, run.rng, threads=run.threads, patience=patience
        )
        if run.best is None and not problem.rules:
            run.submit(range(requirements.fewest))
        run.submit_bound(thresholds.largest_value)

    @property
    def has_stalled(self) -> bool:
        return self._climb.stalled_moves >= self._stall

    def search(self) -> Work[None]:
        """It never ends. Where its moves are not the iterations, its sets are warm starts."""
        run = self._run
        climb = self._climb
        while True:
            if run.objective > climb.value:
                climb.adopt(run.best)
            step = climb.step(min(self._stall + climb.stalled_moves, run.moves_left))
            recorded = record(step, run)
            if step.found is not None and "moves" not in run.counted:
                run.note_start("tabu")
            yield recorded

    def in_turns(self, proving: Work[None], share: ProofShare) -> Work[None]:
        """Search and proof. Turns go by counted work, so every run can be repeated."""

        def proof_share() -> float:
            if self._run.best is None:
                return share.without_a_set
            usual = share.early if search.spent + proof.spent < _EARLY_OPERATIONS else share.late
            return usual if self.has_stalled else _WHILE_IMPROVING * usual

        search = Activity(self.search())
        proof = Activity(proving, proof_share)
        return take_turns(search, proof)
