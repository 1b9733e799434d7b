"""Recursive 2-means on rows that are kept in cluster order.

Invariant: a cluster is a range of `Rows`, and within it the rows keep their original order. A
split depends only on its range and the seed, so clusters can be split in any order, on any thread.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import allocating_kernel, kernel
from mdpkit._native.random_streams import random_bits

SAMPLE_ROWS = 256  # The centres are fitted to an even sample, as in faiss.
MOST_ROUNDS = 10


class Rows(NamedTuple):
    points: np.ndarray
    labels: np.ndarray
    origins: np.ndarray  # Each row's position in the user's table.


@kernel
def is_pure(labels: np.ndarray, start: int, stop: int) -> bool:
    row = start + 1
    while row < stop and labels[row] == labels[start]:
        row += 1
    return row == stop


@kernel
def _nearer_second(points: np.ndarray, row: int, centres: np.ndarray) -> bool:
    side = 0.0
    for axis in range(points.shape[1]):
        side += (points[np.uint64(row), axis] - centres[2, axis]) * centres[3, axis]
    return side > 0


@kernel
def _set_boundary(centres: np.ndarray) -> None:
    """Rows 0 and 1 are the centres; 2 and 3 become their midpoint and their difference."""
    for axis in range(centres.shape[1]):
        centres[2, axis] = (centres[0, axis] + centres[1, axis]) / 2
        centres[3, axis] = centres[1, axis] - centres[0, axis]


@kernel
def _seed_centres(
    points: np.ndarray, start: int, stop: int, bits: int, centres: np.ndarray
) -> bool:
    """A random row, and the first different one from another random row on, if there is one."""
    size = stop - start
    first, offset = start + bits % size, (bits >> 31) % size
    for step in range(size):
        second, differs = start + (offset + step) % size, False
        for axis in range(points.shape[1]):
            centres[0, axis], centres[1, axis] = points[first, axis], points[second, axis]
            differs |= centres[0, axis] != centres[1, axis]
        if differs:
            return True
    return False


@kernel
def _fit_centres(points: np.ndarray, start: int, stop: int, centres: np.ndarray) -> None:
    """Lloyd's rounds. Rows 4 and 5 of `centres` gather the sums."""
    stride = -(-(stop - start) // SAMPLE_ROWS)
    _set_boundary(centres)
    for _ in range(MOST_ROUNDS):
        for axis in range(points.shape[1]):
            centres[4, axis] = centres[5, axis] = 0.0
        seconds = total = 0
        for row in range(start, stop, stride):
            side = _nearer_second(points, row, centres)
            seconds, total = seconds + side, total + 1
            for axis in range(points.shape[1]):
                centres[np.uint64(4 + side), axis] += points[np.uint64(row), axis]
        if seconds == 0 or seconds == total:
            return
        moved = False
        for axis in range(points.shape[1]):
            first, second = centres[4, axis] / (total - seconds), centres[5, axis] / seconds
            moved |= (first != centres[0, axis]) | (second != centres[1, axis])
            centres[0, axis], centres[1, axis] = first, second
        if not moved:
            return
        _set_boundary(centres)


@kernel
def _partition(rows: Rows, spare: Rows, start: int, stop: int, centres: np.ndarray) -> int:
    """Move the rows nearer the second centre to the back, and return where they begin."""
    points, labels, origins = rows
    spare_points, spare_labels, spare_origins = spare
    front = back = start
    for row in range(start, stop):  # Each row is written to both sides, which avoids a branch.
        side = _nearer_second(points, row, centres)
        r, f, b = np.uint64(row), np.uint64(front), np.uint64(back)
        for axis in range(points.shape[1]):
            spare_points[b, axis] = points[f, axis] = points[r, axis]
        spare_labels[b] = labels[f] = labels[r]
        spare_origins[b] = origins[f] = origins[r]
        front, back = front + (not side), back + side
    for row in range(front, stop):
        r, b = np.uint64(row), np.uint64(row - front + start)
        for axis in range(points.shape[1]):
            points[r, axis] = spare_points[b, axis]
        labels[r], origins[r] = spare_labels[b], spare_origins[b]
    return front


@allocating_kernel
def split(
    rows: Rows, spare: Rows, begins: np.ndarray, start: int, stop: int, seed: int, fully: bool
) -> int:
    """Split a mixed range in two, and with `fully` its parts too, marking where clusters begin.

    Returns where the last split fell, or `start` if there was none.
    """
    centres, state = np.empty((6, rows.points.shape[1])), np.empty(1, np.uint64)
    middle, stops = start, [stop]
    while stops:
        stop = stops[-1]
        cut = stop
        if not is_pure(rows.labels, start, stop):
            state[0] = seed ^ (start << 31 | stop)
            if _seed_centres(rows.points, start, stop, random_bits(state), centres):
                _fit_centres(rows.points, start, stop, centres)
                cut = _partition(rows, spare, start, stop, centres)
        if start < cut < stop:
            begins[cut], middle = True, cut
            if not fully:
                break
            stops.append(cut)
        else:
            start = stops.pop()
    return middle


@allocating_kernel
def describe(
    rows: Rows, edges: np.ndarray, pure: np.ndarray, central: np.ndarray, clusters: np.ndarray
) -> None:
    """For each cluster, whether it has one label, and its row nearest the mean; for each row, its cluster."""
    points, mean = rows.points, np.empty(rows.points.shape[1])
    for cluster in range(len(pure)):
        start, stop = edges[cluster], edges[cluster + 1]
        pure[cluster] = is_pure(rows.labels, start, stop)
        for axis in range(len(mean)):
            mean[axis] = 0.0
        for row in range(start, stop):
            clusters[rows.origins[row]] = cluster
            for axis in range(len(mean)):
                mean[axis] += points[row, axis]
        nearest, size = np.inf, stop - start
        for row in range(start, stop):
            squared = 0.0
            for axis in range(len(mean)):
                squared += (points[row, axis] - mean[axis] / size) ** 2
            if squared < nearest * (1 - 1e-9):  # Of rows that tie, as any two do, the earlier.
                nearest, central[cluster] = squared, rows.origins[row]
