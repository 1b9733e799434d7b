"""Recursive 2-means on rows that are kept in cluster order.

Invariant: a cluster is a range of `ClusteredRows`, and within it the rows keep their original order. A
split depends only on its range and the seed, so clusters can be split in any order, on any thread.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import allocating_kernel, kernel
from mdpkit._native.random_streams import random_bits

SAMPLE_ROWS = 256  # The centres are fitted to an even sample, as in faiss.
MOST_ROUNDS = 10

# The rows of `centres`: the two centres, the boundary between them, and each side's sum.
_FIRST, _SECOND, _MIDPOINT, _DIRECTION, _FIRST_SUM, _SECOND_SUM = range(6)


class ClusteredRows(NamedTuple):
    """The table, reordered so that each cluster's rows are adjacent."""

    points: np.ndarray
    labels: np.ndarray
    origins: np.ndarray  # Each row's position in the user's table.


@kernel
def is_pure(labels: np.ndarray, start: int, stop: int) -> bool:
    """Whether the range has one label."""
    row = start + 1
    while row < stop and labels[row] == labels[start]:
        row += 1
    return row == stop


@kernel
def _nearer_second(points: np.ndarray, row: int, centres: np.ndarray) -> bool:
    side = 0.0
    for axis in range(points.shape[1]):
        side += (points[np.uint64(row), axis] - centres[_MIDPOINT, axis]) * centres[
            _DIRECTION, axis
        ]
    return side > 0


@kernel
def _set_boundary(centres: np.ndarray) -> None:
    for axis in range(centres.shape[1]):
        centres[_MIDPOINT, axis] = (centres[_FIRST, axis] + centres[_SECOND, axis]) / 2
        centres[_DIRECTION, axis] = centres[_SECOND, axis] - centres[_FIRST, axis]


@kernel
def _seed_centres(
    points: np.ndarray, start: int, stop: int, bits: int, centres: np.ndarray
) -> bool:
    """A random row, and the first different one from another random row on, if there is one."""
    size = stop - start
    first = start + bits % size
    offset = (bits >> 31) % size
    for step in range(size):
        second = start + (offset + step) % size
        differs = False
        for axis in range(points.shape[1]):
            centres[_FIRST, axis] = points[first, axis]
            centres[_SECOND, axis] = points[second, axis]
            differs |= centres[_FIRST, axis] != centres[_SECOND, axis]
        if differs:
            return True
    return False


@kernel
def _fit_centres(points: np.ndarray, start: int, stop: int, centres: np.ndarray) -> None:
    """Lloyd's rounds, on an even sample of the range."""
    stride = -(-(stop - start) // SAMPLE_ROWS)
    _set_boundary(centres)
    for _ in range(MOST_ROUNDS):
        for axis in range(points.shape[1]):
            centres[_FIRST_SUM, axis] = centres[_SECOND_SUM, axis] = 0.0
        second_count = total = 0
        for row in range(start, stop, stride):
            side = _nearer_second(points, row, centres)
            second_count += side
            total += 1
            for axis in range(points.shape[1]):
                centres[np.uint64(_FIRST_SUM + side), axis] += points[np.uint64(row), axis]
        if second_count == 0 or second_count == total:
            return
        moved = False
        for axis in range(points.shape[1]):
            first = centres[_FIRST_SUM, axis] / (total - second_count)
            second = centres[_SECOND_SUM, axis] / second_count
            moved |= (first != centres[_FIRST, axis]) | (second != centres[_SECOND, axis])
            centres[_FIRST, axis] = first
            centres[_SECOND, axis] = second
        if not moved:
            return
        _set_boundary(centres)


@kernel
def _partition(
    rows: ClusteredRows, spare: ClusteredRows, start: int, stop: int, centres: np.ndarray
) -> int:
    """Move the rows nearer the second centre to the back, and return where they begin."""
    points, labels, origins = rows
    spare_points, spare_labels, spare_origins = spare
    front = back = start
    for row in range(start, stop):  # Each row is written to both sides, which avoids a branch.
        side = _nearer_second(points, row, centres)
        source = np.uint64(row)  # Unsigned, so that numba tests for no negative index.
        in_front = np.uint64(front)
        in_spare = np.uint64(back)
        for axis in range(points.shape[1]):
            spare_points[in_spare, axis] = points[in_front, axis] = points[source, axis]
        spare_labels[in_spare] = labels[in_front] = labels[source]
        spare_origins[in_spare] = origins[in_front] = origins[source]
        front += not side
        back += side
    for row in range(front, stop):
        target = np.uint64(row)
        in_spare = np.uint64(row - front + start)
        for axis in range(points.shape[1]):
            points[target, axis] = spare_points[in_spare, axis]
        labels[target] = spare_labels[in_spare]
        origins[target] = spare_origins[in_spare]
    return front


@allocating_kernel
def split(
    rows: ClusteredRows,
    spare: ClusteredRows,
    begins: np.ndarray,
    start: int,
    stop: int,
    seed: int,
    fully: bool,
) -> int:
    """Split a mixed range in two, and with `fully` its parts too, marking where clusters begin.

    Returns where the last split fell, or `start` if there was none.
    """
    centres = np.empty((_SECOND_SUM + 1, rows.points.shape[1]))
    state = np.empty(1, np.uint64)
    middle = start
    stops = [stop]
    while stops:
        stop = stops[-1]
        cut = stop
        if not is_pure(rows.labels, start, stop):
            state[0] = seed ^ (start << 31 | stop)
            if _seed_centres(rows.points, start, stop, random_bits(state), centres):
                _fit_centres(rows.points, start, stop, centres)
                cut = _partition(rows, spare, start, stop, centres)
        if start < cut < stop:
            begins[cut] = True
            middle = cut
            if not fully:
                break
            stops.append(cut)
        else:
            start = stops.pop()
    return middle


@allocating_kernel
def describe(
    rows: ClusteredRows,
    edges: np.ndarray,
    pure: np.ndarray,
    central: np.ndarray,
    clusters: np.ndarray,
) -> None:
    """For each cluster, whether it has one label, and its row nearest the mean; for each row, its cluster."""
    points = rows.points
    total = np.empty(points.shape[1])
    for cluster in range(len(pure)):
        start = edges[cluster]
        stop = edges[cluster + 1]
        pure[cluster] = is_pure(rows.labels, start, stop)
        for axis in range(len(total)):
            total[axis] = 0.0
        for row in range(start, stop):
            clusters[rows.origins[row]] = cluster
            for axis in range(len(total)):
                total[axis] += points[row, axis]
        nearest = np.inf
        size = stop - start
        for row in range(start, stop):
            squared = 0.0
            for axis in range(len(total)):
                squared += (points[row, axis] - total[axis] / size) ** 2
            if squared < nearest * (1 - 1e-9):  # Of rows that tie, as any two do, the earlier.
                nearest = squared
                central[cluster] = rows.origins[row]
