"""Adding and peeling on a large matrix without constraints: the sets of `constructions`, sooner."""

from collections.abc import Callable

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._support.arrays import highest, read_only
from mdpkit._support.blocks import blocks
from mdpkit.model.problem import Problem

_ENTRIES_PER_PASS = 1 << 24  # Read between two looks at the clock.


def by_adding(problem: Problem, pair: np.ndarray, stop: Callable[[], bool]) -> np.ndarray:
    """Start from `pair`, and add the best item until there are m."""
    matrix = read_only(problem.oracle.matrix())
    gains = problem.scores + matrix[pair[0]] + matrix[pair[1]]
    gains[pair] = -np.inf
    return np.flatnonzero(_are_taken(matrix, gains, problem.m - 2, stop))


def by_dropping(problem: Problem, stop: Callable[[], bool]) -> np.ndarray:
    """Start from all items, and drop the worst until m are left."""
    matrix = read_only(problem.oracle.matrix())
    merits = -problem.scores
    for rows in blocks(problem.n, problem.n, _ENTRIES_PER_PASS):
        _subtract_rows(matrix[rows], merits)
        if stop():
            break
    return np.flatnonzero(~_are_taken(matrix, merits, problem.n - problem.m, stop))


def _are_taken(
    matrix: np.ndarray, priorities: np.ndarray, count: int, stop: Callable[[], bool]
) -> np.ndarray:
    """Take `count` more items. After `stop`, the rest go by their priorities as they stand."""
    n = len(matrix)
    padded = np.full(simd.padded(n), -np.inf)
    padded[:n] = priorities
    for part in blocks(count, n, _ENTRIES_PER_PASS):
        if stop():
            padded[highest(padded, count - part.start)] = -np.inf
            break
        _take(matrix, padded, part.stop - part.start)
    return padded[:n] == -np.inf


@kernel
def _subtract_rows(rows: np.ndarray, priorities: np.ndarray) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for item in range(len(row)):
            priorities[item] -= row[item]


@kernel
def _take(matrix: np.ndarray, priorities: np.ndarray, count: int) -> None:
    """The first item of the highest priority adds its row to them, and goes to minus infinity."""
    for _ in range(count):
        best = 0
        for first in range(0, len(priorities), simd.LANES):
            to_beat = simd.splat(priorities[best], priorities)
            beaten = simd.at_least(to_beat, simd.load(priorities, first))
            rivals = ~beaten & ((1 << simd.LANES) - 1)
            while rivals:
                item = first + simd.lowest_bit(rivals)
                rivals &= rivals - 1
                best = item if priorities[item] > priorities[best] else best
        row = matrix[best]
        for item in range(len(row)):
            priorities[item] += row[item]
        priorities[best] = -np.inf
