"""The constructions and the cuts on a sparse graph, and then search and proof share the time."""

from dataclasses import dataclass

import numpy as np

from mdpkit._native.helpers import compile_ahead
from mdpkit.distances.edges import Edges
from mdpkit.model.problem import Problem, assemble
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.model.run import Run
from mdpkit.solvers.engine.scheduler import Activity, take_turns
from mdpkit.solvers.engine.work import Work
from mdpkit.solvers.maxsum.exact.proof import record_root
from mdpkit.solvers.maxsum.sparse import search
from mdpkit.solvers.maxsum.sparse.proof import CutProof
from mdpkit.solvers.maxsum.sparse.subgraph import Subgraph

_PROMISING_GAP = 0.1  # As a share of the best set's edges.
_LEAST_SHARE = 0.1  # Of any other proof, against the search's 1.
_PROOF_HEAD_START = 1e7  # In operations. Most trees need no more.


@dataclass
class GraphSolver:
    """Solves `problem`, whose distances are sparse.

    Attributes
    ----------
    constructs, searches : bool
        Whether constructions, and a search, help the tree to find sets.
    is_timed : bool
        Whether turns go by the clock.
    is_promising : bool
        Whether the cuts have left a small gap, or have yet to tell.
    """

    problem: Problem
    constructs: bool
    searches: bool
    is_timed: bool
    is_promising: bool = True

    def steps(self, run: Run) -> Work[None]:
        """Until the proof. The run must have a set."""
        compile_ahead(_rehearse_search)
        problem = self.problem
        proof = CutProof(problem, run, self.constructs)
        try:
            is_open = yield from proof.root()
        finally:
            record_root(run)
            if self.constructs and not self.searches:
                run.note_start("cuts")
        if not is_open:
            return
        assert run.best is not None
        narrow_gap = _PROMISING_GAP * abs(problem.diversity(run.best))

        def share() -> float:
            self.is_promising = run.bound - run.objective <= narrow_gap
            return 1.0 if self.is_promising else _LEAST_SHARE

        activities = [Activity(proof.branch(), share, share() * _PROOF_HEAD_START)]
        if self.searches:
            first = run.best if self.is_promising else None  # Annealing loses its communities.
            activities.append(Activity(search.until_stopped(lambda: proof.landscape, first, run)))
        yield from take_turns(*activities, clock=(lambda: run.seconds) if self.is_timed else None)


def search_alone(problem: Problem, run: Run) -> Work[None]:
    """The search without any cut. The run must have a set."""
    assert run.best is not None
    graph = Subgraph.whole(problem, run.best)
    landscape = search.Landscape.around(run.best, graph, np.zeros(len(graph.network.limits)))
    return search.until_stopped(lambda: landscape, run.best, run)


def _rehearse_search() -> None:
    problem = assemble(Edges.of_pairs(3, np.array([0]), np.array([1]), np.ones(1)), 2)
    graph = Subgraph.whole(problem, np.arange(2))
    landscape = search.Landscape.around(np.arange(2), graph, np.zeros(0))
    next(search.exchange(landscape, NO_ITEMS, 0, 1.0, 0))
