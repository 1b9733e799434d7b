"""The concave relaxation.

With a shift u from `distances.curvature`, linear'x + x'Dx / 2 + u / 2 * sum(x^2 - x) equals the
objective at binary x, and is concave where x sums to k. So each of its tangents is a linear bound,
and the tangent at its maximum is the best one.
"""

from dataclasses import dataclass

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.bounds.base import LinearBound

LEAST_CURVATURE = 1e-30  # Between duplicates there is none, and a step goes as far as it can.
_MOST_ROUNDS = 200
_CONVERGED = 0.01  # The share of the gap to the cutoff that further rounds could still close.


@dataclass
class ConcaveRelaxation:
    """It improves `point` in place."""

    matrix: np.ndarray
    linear: np.ndarray
    k: int
    shift: float
    point: np.ndarray

    def tighten(self, cutoff: float) -> Work[LinearBound]:
        n = len(self.point)
        slopes = np.empty(n)
        steps = min(n + 20, (1 << 24) // n)
        for rounds_left in range(_MOST_ROUNDS, -1, -1):
            rebalance(self.point, self.k)
            base = tangent(self.matrix, self.linear, self.shift, self.point, slopes)
            yield Step(2 * n * steps)
            bound = LinearBound(base, slopes, self.k)
            value = bound.value
            reached = base + self.point @ slopes
            if value <= cutoff or value - reached < _CONVERGED * (value - cutoff):
                break
            if not rounds_left or ascend(self.matrix, self.shift, self.point, slopes, steps) == 0:
                break
        return bound


@kernel
def tangent(
    matrix: np.ndarray, linear: np.ndarray, shift: float, x: np.ndarray, slopes: np.ndarray
) -> float:
    """Put the slopes of the tangent at x in `slopes`, and return its base."""
    for i in range(len(x)):
        slopes[i] = shift * x[i]
    for j in range(len(x)):
        weight = x[j]
        if weight > 0:
            row = matrix[j]
            for i in range(len(x)):
                slopes[i] += weight * row[i]
    base = 0.0
    for i in range(len(x)):
        base -= x[i] * slopes[i] / 2
        slopes[i] += linear[i] - shift / 2
    return base


@kernel
def ascend(matrix: np.ndarray, shift: float, x: np.ndarray, slopes: np.ndarray, steps: int) -> int:
    """Move weight between pairs of items, with exact line search. Returns the steps taken.

    The receiver has the highest slope, and the giver is the one that promises most with it.
    """
    for step in range(steps):
        receiver = steepest_receiver(x, slopes)
        if receiver < 0:
            return step
        row = matrix[receiver]
        top = slopes[receiver]
        promise = 0.0
        giver = -1
        for i in range(len(x)):
            drop = max(top - slopes[i], 0.0) if x[i] > 0 else 0.0
            curvature = max(row[i] - shift, LEAST_CURVATURE)
            if drop * drop > promise * curvature:
                promise = drop * drop / curvature
                giver = i
        if giver < 0:
            return step
        ideal = (top - slopes[giver]) / (2 * max(row[giver] - shift, LEAST_CURVATURE))
        transfer(matrix, shift, x, slopes, receiver, giver, ideal)
    return steps


@kernel
def steepest_receiver(x: np.ndarray, slopes: np.ndarray) -> int:
    """The item with the highest slope of those below 1, or -1."""
    top = -np.inf
    receiver = -1
    for i in range(len(x)):
        slope = slopes[i] if x[i] < 1 else -np.inf
        if slope > top:
            top = slope
            receiver = i
    return receiver


@kernel
def transfer(
    matrix: np.ndarray,
    shift: float,
    x: np.ndarray,
    slopes: np.ndarray,
    receiver: int,
    giver: int,
    wanted: float,
) -> float:
    """Move as much of the `wanted` weight as fits, and update the slopes. Returns the weight."""
    moved = min(wanted, 1 - x[receiver], x[giver])
    x[receiver] = 1.0 if moved == 1 - x[receiver] else x[receiver] + moved
    x[giver] -= moved
    receiver_row = matrix[receiver]
    giver_row = matrix[giver]
    for i in range(len(x)):
        slopes[i] += moved * (receiver_row[i] - giver_row[i])
    slopes[receiver] += moved * shift
    slopes[giver] -= moved * shift
    return moved


@kernel
def rebalance(x: np.ndarray, k: int) -> None:
    """Scale x toward 0 or toward 1 until it sums to k."""
    total = 0.0
    for i in range(len(x)):
        total += x[i]
    for i in range(len(x)):
        if total > k:
            x[i] *= k / total
        elif total < k:
            x[i] = 1 - (1 - x[i]) * ((len(x) - k) / (len(x) - total))
