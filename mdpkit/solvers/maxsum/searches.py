"""The searches that run until they are stopped: that of `tabu`, and that of `auto`."""

from collections.abc import Callable

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.population import Population, breed, random_set, submit_random_set
from mdpkit.solvers.engine.threads import SearchPool
from mdpkit.solvers.engine.work import Work, finish
from mdpkit.solvers.maxsum.annealing.search import anneal
from mdpkit.solvers.maxsum.parts import MOST_MATRIX_POINTS, search_by_parts
from mdpkit.solvers.maxsum.start import first_set, submit_constructions
from mdpkit.solvers.maxsum.tabu.spaces import space_of

_FIRST_MOVES = 500
_FIRST_MOVES_PER_CHOSEN_ITEM = 10


def solve_by_tabu(problem: Problem, run: Run, moves: int) -> None:
    """Search for `moves` swaps from one random set after another."""
    is_repair_needed = problem.rules and run.initial is None
    start = first_set(problem, run) if is_repair_needed else submit_random_set(run)
    if problem.oracle.is_sparse and problem.n > MOST_MATRIX_POINTS:
        from mdpkit.solvers.maxsum.sparse.solving import search_alone

        if not problem.rules:
            submit_constructions(problem, run)
        finish(search_alone(problem, run), run)
    elif problem.rules and not problem.oracle.is_stored and problem.n > MOST_MATRIX_POINTS:
        finish(search_by_parts(problem, run), run)
    else:
        finish(_restarts(problem, start, moves, run), run)


def population_search(
    problem: Problem, start: np.ndarray | None, run: Run, lift: Callable[[np.ndarray], np.ndarray]
) -> Work[None]:
    """Breed sets of `problem`, which `lift` maps to the run's. Annealing knows no constraints."""
    with SearchPool(run, lift) as pool:
        yield from (_breed_by_tabu if problem.rules else anneal)(problem, start, pool)


def _restarts(problem: Problem, start: np.ndarray, moves: int, run: Run) -> Work[None]:
    space = space_of(problem, run)
    with SearchPool(run) as pool:
        while True:
            while pool.has_room():
                pool.start(space.tabu_search(start, pool.allot(moves), run.next_seed(), eager=True))
                start = random_set(run.rng, space.n, space.m)
            yield from pool.oldest()


def _breed_by_tabu(problem: Problem, start: np.ndarray | None, pool: SearchPool) -> Work[None]:
    run = pool.run
    space = space_of(problem, run)

    def search(start: np.ndarray | None, moves: int) -> Work[np.ndarray | None]:
        start = random_set(run.rng, space.n, space.m) if start is None else start
        return space.tabu_search(start, pool.allot(moves), run.next_seed())

    moves = _FIRST_MOVES + _FIRST_MOVES_PER_CHOSEN_ITEM * problem.m
    population = Population(problem.n, capacity=8, length=moves, growth=1.3, patience=2)
    return breed(population, start, search, space.value, pool)
