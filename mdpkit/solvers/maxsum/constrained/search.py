"""Tabu search under constraints, on a matrix."""

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.constrained.start import first_set
from mdpkit.solvers.maxsum.greedy import search_matrix
from mdpkit.solvers.maxsum.parts import MOST_MATRIX_POINTS, search_by_parts
from mdpkit.solvers.maxsum.population import Member, Population
from mdpkit.solvers.maxsum.tabu.float_space import FloatSpace
from mdpkit.solvers.maxsum.tabu.limits import UpperRows, no_limits
from mdpkit.solvers.maxsum.tabu.search import last_found, restart_for_ever, warm_moves
from mdpkit.solvers.scheduling import SearchPool, random_set

_POPULATION = 8
_GROWTH = 1.3  # Each population searches so many times as long as the last.
_FIRST_MOVES = 500
_FIRST_MOVES_PER_CHOSEN_ITEM = 10


def solve(problem: Problem, run: Run, moves: int) -> None:
    """Search for `moves` swaps from one random set after another; among many points, by parts."""
    start = first_set(problem, run) if run.initial is None else run.initial
    if problem.oracle.is_stored or problem.n <= MOST_MATRIX_POINTS:
        restart_for_ever(constrained_space(problem, run), start, moves, run)
    else:
        search_by_parts(problem, run)


def improve(
    problem: Problem, run: Run, start: np.ndarray | None = None, moves: int | None = None
) -> np.ndarray | None:
    """The best feasible set of a short search, or None. It submits and counts nothing.

    `problem` may be a part of the run's, and `start` may break its constraints.
    """
    if problem.m in (0, problem.n):
        only_set = np.arange(problem.m)
        return only_set if problem.rules.allow(problem.oracle, only_set) else None
    if start is None:
        start = random_set(run.rng, problem.n, problem.m)
    moves = warm_moves(problem.n) // 4 if moves is None else moves
    seed = int(run.rng.integers(1 << 63))
    return last_found(constrained_space(problem, run).tabu_search(start, moves, seed), run)


def breed(problem: Problem, start: np.ndarray | None, pool: SearchPool) -> None:
    """Search from random sets, and then from blends of the best, until the run stops."""
    rng = pool.run.rng
    space = constrained_space(problem, pool.run)
    moves = _FIRST_MOVES + _FIRST_MOVES_PER_CHOSEN_ITEM * problem.m
    population = Population(problem.n, _POPULATION, moves)
    while True:
        while pool.has_room():
            if population.is_spent:
                population = population.successor(_GROWTH)
            if start is None:
                votes = rng.random(problem.n)
                for parent in population.next_parents(rng, both=True):
                    votes[parent.selected] += 1
                start = highest(votes, problem.m)
            pool.start(space.tabu_search(start, pool.allot(population.length), pool.seed()))
            start = None
        if len(found := pool.finish()):
            population.admit(Member(space.value(found), found))


def constrained_space(problem: Problem, run: Run) -> FloatSpace:
    """The space of the whole problem, with its constraints."""
    rules = problem.rules
    return FloatSpace(
        search_matrix(problem.oracle, rules, run),
        problem.scores,
        problem.m,
        limits=UpperRows(rules).limits(np.arange(problem.n), NO_ITEMS)
        if rules
        else no_limits(problem.n),
        check=run.check,
        is_feasible=lambda selected: rules.allow(problem.oracle, selected),
    )
