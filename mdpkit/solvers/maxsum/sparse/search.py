"""The searches on a subgraph, as pausable work. Their sets are those of the whole problem."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import blocks
from mdpkit.model.run import Run
from mdpkit.solvers.engine.population import Population, breed
from mdpkit.solvers.engine.threads import SearchPool
from mdpkit.solvers.engine.work import OPERATIONS_PER_STEP, Step, Work
from mdpkit.solvers.maxsum.sparse import annealing, exchanges
from mdpkit.solvers.maxsum.sparse.cuts import MOST_CHARGES, WEIGHT_BITS
from mdpkit.solvers.maxsum.sparse.subgraph import Subgraph
from mdpkit.solvers.maxsum.sparse.walk import INSIDE, OUTSIDE, Walk


@dataclass(frozen=True)
class SearchParameters:
    """Temperatures are in typical weights of an edge within the best set.

    Attributes
    ----------
    first_edges, first_moves_per_item : float
        The first searches make a move for each item to choose, as many as pass over so many edges,
        and so many for each item of the graph.
    exchange_temperatures : (float, float)
        The range from which a search by exchanges draws its first temperature.
    exchange_cooling : float
        Its last temperature is this share of its first.
    annealing_temperatures : (float, float)
        The first and the last, which are also multiplied by the root of the mean degree.
    offers_per_edge : int
        An annealing offers so many flips in the time that an exchange spends on an edge.
    polishing : float
        The exchanges after an annealing, as a share of its moves.
    """

    first_edges: float = 200_000
    first_moves_per_item: float = 0.3
    exchange_temperatures: tuple[float, float] = (0.2, 0.9)
    exchange_cooling: float = 0.15
    annealing_temperatures: tuple[float, float] = (0.18, 0.025)
    offers_per_edge: int = 50
    polishing: float = 0.1


PARAMETERS = SearchParameters()
_COOLING_STAGES = 20
_MOST_SWEEPS_PER_MOVE = 10
_MOST_PEELED_SINGLY = 20_000
_KEPT_BY_A_BATCH = 0.7
_TIE_BREAKING = 1e-9  # Noise on the keys, in typical weights.
_EDGES_PER_FLIP = 10  # A flip costs as much as so many edges, beside its own.


class Landscape(NamedTuple):
    """A subgraph, and what a search should know of it. Values are in its units."""

    graph: Subgraph
    prices: np.ndarray  # Of its rows.
    scale: float  # The typical weight of an edge.
    edges_per_move: float

    @classmethod
    def around(cls, best: np.ndarray, graph: Subgraph, prices: np.ndarray) -> "Landscape":
        """The edges that count are those of `best`. Without any, other values set the scale."""
        edges = graph.problem.oracle.edges()[best]
        inside = np.minimum(np.abs(edges[:, best].data), graph.unit * 2.0**WEIGHT_BITS) / graph.unit
        values = next(filter(np.any, [inside, graph.weights.data, graph.scores, np.ones(1)]))
        sizes = np.abs(values[values != 0])
        scale = float(np.minimum(sizes, 10 * np.median(sizes)).mean())
        return cls(graph, prices.copy(), scale, _EDGES_PER_FLIP + edges.nnz / len(best))

    @property
    def charges(self) -> np.ndarray:
        """What each item costs at the prices."""
        return np.clip(self.graph.rows @ self.prices, -MOST_CHARGES, MOST_CHARGES)


def until_stopped(
    landscape: Callable[[], Landscape], first: np.ndarray | None, run: Run
) -> Work[None]:
    """Breed sets, from `first` on if it is given, and each on the latest `landscape`.

    Those without parents take three starts in turn.
    """
    fresh_starts = cycle(["annealing", "peeling", "best"])

    def search(start: np.ndarray | None, length: int) -> Work[np.ndarray | None]:
        current, moves, seed = landscape(), pool.allot(length), run.next_seed()
        if start is None:
            kind = next(fresh_starts)
            if kind == "annealing":
                return _anneal(current, moves, seed)
            assert run.best is not None
            start = run.best if kind == "best" else current.graph.items
        temperature = math.exp(run.rng.uniform(*np.log(PARAMETERS.exchange_temperatures)))
        return exchange(current, current.graph.project(start), moves, temperature, seed)

    graph, _, _, edges_per_move = landscape()
    length = graph.k + PARAMETERS.first_edges / edges_per_move
    length += PARAMETERS.first_moves_per_item * graph.n
    population = Population(
        graph.problem.n, capacity=4, length=int(length), growth=1.5, patience=2, restart_share=0.3
    )
    with SearchPool(run) as pool:
        yield from breed(population, first, search, graph.problem.objective, pool)


def exchange(
    landscape: Landscape, start: np.ndarray, moves: int, temperature: float, seed: int
) -> Work[np.ndarray | None]:
    """Grow or peel `start` to its size, and cool it from `temperature` in so many moves."""
    graph = landscape.graph
    walk = _walk_from(_thinned(start, landscape), landscape, np.random.default_rng(seed))
    state = exchanges.Exchanges(
        random=np.array([seed], np.uint64),
        penalty=np.array([landscape.scale]),
        best=np.zeros(graph.k, np.int64),
        best_value=np.array([np.iinfo(np.int64).min]),
        journal=np.zeros(exchanges.JOURNAL_LENGTH, np.int64),
        frontier=np.zeros(graph.n, np.int64),
        gains=np.zeros(graph.n, np.int64),
        places=np.full(graph.n, -1, np.int32),
    )
    done = reported = 0
    reported_value = state.best_value[0]
    best = None
    is_finished = False
    while not is_finished:
        cooled = temperature * PARAMETERS.exchange_cooling ** (done / max(moves, 1))
        stage = min(moves - done, 1 + moves // _COOLING_STAGES)
        made = exchanges.search(walk, state, stage, landscape.scale * cooled, OPERATIONS_PER_STEP)
        done += max(made, 0)
        is_finished = made >= 0 and done == moves
        if is_finished or walk.operations[0] >= OPERATIONS_PER_STEP:
            found = graph.lift(state.best) if state.best_value[0] > reported_value else None
            if found is not None and graph.problem.rules and not graph.problem.is_feasible(found):
                found = None  # The rows are a little loose here.
            yield Step(int(walk.operations[0]), done - reported, found)
            walk.operations[0], reported, reported_value = 0, done, state.best_value[0]
            best = best if found is None else found
    return best


def _anneal(landscape: Landscape, moves: int, seed: int) -> Work[np.ndarray | None]:
    graph, prices, scale, edges_per_move = landscape
    network = graph.network
    state = annealing.Annealing(
        neighbours=graph.neighbours,
        rows=network.by_item,
        gains=graph.scores.copy(),
        is_chosen=np.zeros(graph.n, bool),
        slacks=np.append(network.limits, graph.k),
        prices=np.append(prices, np.partition(graph.scores, -graph.k)[-graph.k] + scale),
        random=np.array([seed], np.uint64),
    )
    polishing = math.ceil(PARAMETERS.polishing * moves)
    cooling = moves - polishing
    offers_per_move = PARAMETERS.offers_per_edge * edges_per_move
    sweeps = 1 + int(cooling * min(offers_per_move / graph.n, _MOST_SWEEPS_PER_MOVE))
    first, last = PARAMETERS.annealing_temperatures
    degree = 1 + graph.weights.nnz / graph.n
    for part in blocks(sweeps, 4 * graph.n, OPERATIONS_PER_STEP):
        progress = np.arange(part.start, part.stop) / sweeps
        temperatures = scale * math.sqrt(degree) * (first + (last - first) * progress)
        stiffnesses = temperatures / math.sqrt(graph.k) * (1 + 20 * progress**8)
        counted = cooling * part.stop // sweeps - cooling * part.start // sweeps
        yield Step(annealing.sweep(state, temperatures, stiffnesses), counted)
    start = np.flatnonzero(state.is_chosen)
    landscape = landscape._replace(prices=state.prices[:-1])
    coolest = PARAMETERS.exchange_temperatures[0]
    return (yield from exchange(landscape, start, polishing, coolest, seed))


def _thinned(start: np.ndarray, landscape: Landscape) -> np.ndarray:
    """Peel a huge set in batches, since its heap would not stay in the cache."""
    graph = landscape.graph
    while len(start) > 2 * graph.k + _MOST_PEELED_SINGLY:
        is_inside = np.zeros(graph.n, np.int64)
        is_inside[start] = 1
        keys = (graph.scores - landscape.charges)[start] + graph.weights[start] @ is_inside
        start = start[highest(keys, int(_KEPT_BY_A_BATCH * len(start)))]
    return start


def _walk_from(start: np.ndarray, landscape: Landscape, rng: np.random.Generator) -> Walk:
    graph = landscape.graph
    sides = np.zeros(graph.n, np.int64)
    sides[start] = INSIDE
    charges = landscape.charges.astype(np.int64)
    charges += rng.integers(1 + int(_TIE_BREAKING * landscape.scale), size=graph.n)
    keys = graph.scores + graph.weights @ sides - charges

    # A sorted list is a heap.
    order = np.argsort(keys)
    by_side = {OUTSIDE: order[sides[order] == OUTSIDE][::-1], INSIDE: order[sides[order] == INSIDE]}
    heaps = np.zeros((2, graph.n), np.uint32)
    places = np.zeros(graph.n, np.int32)
    for side, items in by_side.items():
        heaps[side, : len(items)] = items
        places[items] = np.arange(len(items))
    return Walk(
        neighbours=graph.neighbours,
        rows=graph.network.by_item,
        charges=charges,
        keys=keys,
        sides=sides.astype(np.int8),
        heaps=heaps,
        sizes=np.array([graph.n - len(start), len(start)]),
        places=places,
        slacks=graph.network.limits - graph.rows.T @ sides,
        value=np.zeros(1, np.int64),
        operations=np.array([30 * graph.n + graph.weights.nnz]),
    )
