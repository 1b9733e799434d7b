"""A few members that stand for a whole cluster, when asking how far it reaches."""

from typing import NamedTuple, Protocol

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._support.arrays import read_only
from mdpkit.distances import Distances
from mdpkit.distances.geometry import ROUNDING_MARGIN, Geometry

MAX_WITNESSES = 24
_METRIC_OF_NORM = {1: "cityblock", 2: "euclidean", np.inf: "chebyshev"}


class Outline(NamedTuple):
    """No member is farther from any item than some witness is, with that witness's radius added."""

    witnesses: np.ndarray
    radii: np.ndarray


class Outlines(NamedTuple):
    """A row for each cluster, of which the first `counts` entries are its outline."""

    witnesses: np.ndarray
    radii: np.ndarray
    counts: np.ndarray

    @classmethod
    def empty(cls, capacity: int) -> "Outlines":
        shape = (capacity, MAX_WITNESSES)
        return cls(np.zeros(shape, np.int64), np.zeros(shape), np.zeros(capacity, np.int64))

    def get(self, cluster: int) -> Outline:
        count = self.counts[cluster]
        return Outline(self.witnesses[cluster, :count], self.radii[cluster, :count])

    def put(self, cluster: int, outline: Outline) -> None:
        self.counts[cluster] = count = len(outline.witnesses)
        self.witnesses[cluster, :count] = outline.witnesses
        self.radii[cluster, :count] = outline.radii


class Outliner(Protocol):
    """Makes outlines, and bounds the distances between them."""

    def ordered(self, items: np.ndarray) -> np.ndarray:
        """`items` in the order that `outline` expects of members."""

    def outline(self, members: np.ndarray) -> Outline:
        """A single witness of radius 0 means that all members lie at one place."""

    def lengths(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A block of numbers that are in the order of the distances, and unrounded if possible."""

    def reach(self, outlines: Outlines, cluster: int, others: np.ndarray) -> np.ndarray:
        """For each of `others`, a bound on the distances from its members to those of `cluster`."""


def outliner_of(distances: Distances) -> Outliner:
    geometry = distances.geometry()
    return Hulls(geometry) if geometry and geometry.dimensions == 2 else Balls(distances)


class Hulls:
    """In the plane, under any norm, the farthest member is a corner of the convex hull."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._points = read_only(geometry.coordinates)
        # Scaled without rounding, so that a product of two steps stays within range.
        _, exponent = np.frexp(np.abs(geometry.coordinates).max())
        self._scaled = np.ldexp(geometry.coordinates, -exponent)

    def ordered(self, items: np.ndarray) -> np.ndarray:
        x, y = self._geometry.coordinates[items].T
        return items[np.argsort(x + 1j * y)]  # By x, and then by y.

    def outline(self, members: np.ndarray) -> Outline:
        corners = np.empty(2 * len(members), np.int64)
        count = _convex_hull(self._scaled.take(members, axis=0), corners)
        corners = members[corners[:count]]
        if count <= MAX_WITNESSES:
            return Outline(corners, np.zeros(count))
        witnesses = corners[:: -(-count // MAX_WITNESSES)]
        lengths = self.lengths(corners, witnesses)
        radii = np.zeros(len(witnesses))
        np.maximum.at(radii, lengths.argmin(axis=1), lengths.min(axis=1))
        return Outline(witnesses, radii)

    def reach(self, outlines: Outlines, cluster: int, others: np.ndarray) -> np.ndarray:
        lengths = np.empty(len(others))
        _longest(self._points, float(self._geometry.norm), *outlines, cluster, others, lengths)
        return self._geometry.largest_distance(lengths)

    def lengths(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        points = self._points
        metric = _METRIC_OF_NORM[self._geometry.norm]
        return cdist(points.take(rows, axis=0), points.take(columns, axis=0), metric)


class Balls:
    """For any distances: balls around farthest-first members. A small cluster is its own outline.

    Where no triangle inequality holds, only those small clusters have a useful bound.
    """

    def __init__(self, distances: Distances) -> None:
        self._distances = distances
        self._zero_is_same_place = bool(distances.largest_through(0.0, 0.0) == 0)

    def ordered(self, items: np.ndarray) -> np.ndarray:
        return items

    def outline(self, members: np.ndarray) -> Outline:
        if len(members) <= MAX_WITNESSES:
            return Outline(members, np.zeros(len(members)))
        inside = self._distances.take(members)
        gaps = np.full(len(members), np.inf)
        ball_of = np.zeros(len(members), np.int64)
        centres: list[int] = []
        while len(centres) < MAX_WITNESSES and gaps[centre := int(gaps.argmax())] > 0:
            row = inside.block(slice(centre, centre + 1), slice(None))[0]
            ball_of[row < gaps] = len(centres)
            np.minimum(gaps, row, out=gaps)
            centres.append(centre)
        radii = np.full(len(centres), 0.0 if self._zero_is_same_place else np.finfo(float).tiny)
        np.maximum.at(radii, ball_of, gaps)
        return Outline(members[centres], radii)

    def reach(self, outlines: Outlines, cluster: int, others: np.ndarray) -> np.ndarray:
        own = outlines.get(cluster)
        counts = outlines.counts[others]
        is_used = np.arange(outlines.radii.shape[1]) < counts[:, None]
        block = self._distances.block(own.witnesses, outlines.witnesses[others][is_used])
        if own.radii.any():
            block = self._widened(block, own.radii[:, None])
        by_witness = self._widened(block.max(axis=0), outlines.radii[others][is_used])
        return np.maximum.reduceat(by_witness, np.cumsum(counts) - counts)

    def lengths(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._distances.block(rows, columns)

    def _widened(self, distances: np.ndarray, radii: np.ndarray) -> np.ndarray:
        widened = self._distances.largest_through(distances, radii) * ROUNDING_MARGIN
        return np.where(radii > 0, widened, distances)


@kernel
def _longest(
    points: np.ndarray,
    norm: float,
    witnesses: np.ndarray,
    radii: np.ndarray,
    counts: np.ndarray,
    cluster: int,
    others: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """In the plane, the longest length from a witness of `cluster` to one of each of `others`,
    with both radii added."""
    for index in range(len(others)):
        other = np.uint64(others[index])
        longest = 0.0
        for i in range(counts[other]):
            far = np.uint64(witnesses[other, i])
            for j in range(counts[cluster]):
                near = np.uint64(witnesses[cluster, j])
                x = abs(points[far, 0] - points[near, 0])
                y = abs(points[far, 1] - points[near, 1])
                length = np.sqrt(x * x + y * y) if norm == 2 else x + y if norm == 1 else max(x, y)
                longest = max(longest, length + radii[other, i] + radii[cluster, j])
        lengths[index] = longest


@kernel
def _convex_hull(points: np.ndarray, corners: np.ndarray) -> int:
    """Andrew's monotone chain, on points sorted by x and then y. Returns the number of corners."""
    last = len(points) - 1
    corners[0] = 0
    if points[0, 0] == points[last, 0] and points[0, 1] == points[last, 1]:
        return 1
    count = 1
    fixed = 1  # The lower chain may not be undone by the upper one.
    for step in range(1, 2 * last + 1):
        point = last - abs(last - step)
        while count > fixed and not _turns_left(
            points, corners[count - 2], corners[count - 1], point
        ):
            count -= 1
        if step < 2 * last:
            corners[count] = point
            count += 1
        if step == last:
            fixed = count
    return count


@kernel
def _turns_left(points: np.ndarray, a: int, b: int, c: int) -> bool:
    left = (points[b, 0] - points[a, 0]) * (points[c, 1] - points[a, 1])
    right = (points[b, 1] - points[a, 1]) * (points[c, 0] - points[a, 0])
    return left > right
