"""The choice of a space, and the short searches that give exact solvers their start."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from mdpkit._support.blocks import WorkControl
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Step
from mdpkit.solvers.maxsum.constructions import search_matrix
from mdpkit.solvers.maxsum.tabu.float_space import FloatSpace
from mdpkit.solvers.maxsum.tabu.integer_space import IntegerSpace
from mdpkit.solvers.maxsum.tabu.limits import UpperRows, no_limits

SwapSpace = IntegerSpace | FloatSpace

_WARM_MOVES_PER_ITEM = 40
_MOST_WARM_MOVES = 10_000
_COST_OF_RULES = 4  # A move under rules takes about so many times as long.
_MOST_WARM_STEPS = 16  # Among ties a move must look at most pairs, and then these end it first.


def swap_space(
    distances: np.ndarray, scores: np.ndarray, m: int, check: Callable[[], None] = lambda: None
) -> SwapSpace:
    """The fastest space that keeps apart the values which this problem's search must tell apart."""
    space = IntegerSpace.of(distances, scores, m, check)
    return space or FloatSpace(distances, scores, m, limits=no_limits(len(distances)), check=check)


def space_of(problem: Problem, control: WorkControl) -> SwapSpace:
    """The space of the whole problem, with its constraints."""
    rules = problem.rules
    matrix = search_matrix(problem.oracle, rules, control)
    if not rules:
        return swap_space(matrix, problem.scores, problem.m, control.check)
    return FloatSpace(
        matrix,
        problem.scores,
        problem.m,
        limits=UpperRows(rules).limits(np.arange(problem.n), NO_ITEMS),
        check=control.check,
        is_feasible=lambda selected: rules.allow(problem.oracle, selected),
    )


def warm_start(matrix: np.ndarray, scores: np.ndarray, start: np.ndarray, run: Run) -> np.ndarray:
    """A short search without constraints. It submits nothing, and counts no iterations."""
    space = swap_space(matrix, scores, len(start), run.check)
    search = space.tabu_search(start, _warm_moves(len(matrix)), run.next_seed())
    found = last_found(islice(search, _MOST_WARM_STEPS), run)
    return start if found is None else found


def warm_start_under_rules(problem: Problem, start: np.ndarray, run: Run) -> np.ndarray | None:
    """The same, or None if it finds no feasible set.

    `problem` may be a part of the run's, and `start` may break its constraints.
    """
    if problem.m in (0, problem.n):
        return start if problem.rules.allow(problem.oracle, start) else None
    moves = _warm_moves(problem.n) // _COST_OF_RULES
    return last_found(space_of(problem, run).tabu_search(start, moves, run.next_seed()), run)


def last_found(search: Iterator[Step], run: Run, first_only: bool = False) -> np.ndarray | None:
    """The best set of `search`, which ends early if the run's time does, or at its first set."""
    found = None
    for step in search:
        if step.found is not None:
            found = step.found
        if run.seconds_left == 0 or (first_only and found is not None):
            break
    return found


def _warm_moves(n: int) -> int:
    return min(_WARM_MOVES_PER_ITEM * n, _MOST_WARM_MOVES)
