"""Peeling a large matrix without constraints: `constructions.by_dropping`, compiled."""

from collections.abc import Callable

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._support.arrays import highest
from mdpkit._support.blocks import blocks
from mdpkit.model.problem import Problem

_ENTRIES_PER_PASS = 1 << 24  # Read between two looks at the clock.


def peeled(problem: Problem, stop: Callable[[], bool]) -> np.ndarray:
    """Drop the worst item until m are left. After `stop`, the best are kept as they stand."""
    n = problem.n
    matrix = problem.oracle.matrix()
    priorities = np.full(simd.padded(n), -np.inf)
    priorities[:n] = -problem.scores
    for rows in blocks(n, n, _ENTRIES_PER_PASS):
        _subtract_rows(matrix[rows], priorities)
        if stop():
            break
    for drops in blocks(n - problem.m, n, _ENTRIES_PER_PASS):
        if stop():
            break
        _drop(matrix, priorities, drops.stop - drops.start)
    left = np.flatnonzero(priorities > -np.inf)
    return left[highest(-priorities[left], problem.m)]


@kernel
def _subtract_rows(rows: np.ndarray, priorities: np.ndarray) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for item in range(len(row)):
            priorities[item] -= row[item]


@kernel
def _drop(matrix: np.ndarray, priorities: np.ndarray, count: int) -> None:
    """Each item of the highest priority in turn goes to minus infinity. Ties go to the first."""
    for _ in range(count):
        worst = 0
        for first in range(0, len(priorities), simd.LANES):
            to_beat = simd.splat(priorities[worst], priorities)
            beaten = simd.at_least(to_beat, simd.load(priorities, first))
            rivals = ~beaten & ((1 << simd.LANES) - 1)
            while rivals:
                item = first + simd.lowest_bit(rivals)
                rivals &= rivals - 1
                worst = item if priorities[item] > priorities[worst] else worst
        row = matrix[worst]
        for item in range(len(row)):
            priorities[item] += row[item]
        priorities[worst] = -np.inf
