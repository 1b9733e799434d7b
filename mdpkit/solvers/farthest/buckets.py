"""Farthest-first traversal in few dimensions, where a pick changes only the gaps near it.

The points are sorted into the leaves of a k-d tree, here called buckets. A pick skips each bucket
whose box is farther away than its largest gap. Points are held in tiles of `LANES`, axis by axis,
and under the 2-norm every length is held squared.
"""

import math

import numpy as np

from mdpkit._native import simd
from mdpkit._native.jit import kernel
from mdpkit._native.simd import LANES, load, splat, store
from mdpkit.distances.geometry import Geometry
from mdpkit.solvers.farthest.nearest import extended

_BUCKET_POINTS = 512  # At most, on average. Smaller buckets skip more, but cost more to fill.
_SAMPLED_PER_BUCKET = 8  # The tree is built on a sample.
_DESCENDING_TOGETHER = 256  # Points go down the tree side by side, so that their loads overlap.


class BucketTraversal:
    """The points of `geometry` as `Candidates`, by their gaps."""

    def __init__(self, geometry: Geometry, ceilings: np.ndarray | None) -> None:
        self._geometry = geometry
        self._norm = float(geometry.norm)
        self._power = 2 if geometry.norm == 2 else 1
        self._points = points = geometry.coordinates.view()
        points.flags.writeable = False  # One signature for the kernels.

        depth = max(1, math.ceil(math.log2(len(points) / _BUCKET_POINTS)))
        buckets = np.zeros(len(points), np.uint32)
        _descend(points, *_median_splits(points, depth), depth, buckets)
        sizes = np.bincount(buckets, minlength=simd.padded(2**depth))
        self._starts = np.concatenate([[0], np.cumsum(-(-sizes // LANES) * LANES)])
        self._items = np.full(self._starts[-1], -1)  # In each slot; a bucket ends in empty ones.
        self._tiles = np.empty((len(self._items) // LANES, geometry.dimensions * LANES))
        _fill(points, buckets, self._starts[:-1].copy(), self._items, self._tiles)
        self._buckets = buckets

        self._lanes = np.empty(LANES)
        self._lows = np.zeros((len(sizes) // LANES, geometry.dimensions * LANES))
        self._highs = np.zeros_like(self._lows)
        _find_boxes(self._tiles, self._items, self._starts, self._lows, self._highs, self._lanes)

        if ceilings is None:
            self._gaps = np.full(len(self._items), np.inf)
        else:
            self._gaps = (geometry.to_length(ceilings) ** self._power)[self._items]
        self._gaps[self._items < 0] = -np.inf
        self._largest_gaps = np.where(sizes > 0, np.inf, -np.inf)
        if ceilings is not None:
            self._update_largest_gaps()

    def best(self) -> tuple[int, float]:
        bucket = self._largest_gaps.argmax()
        if self._largest_gaps[bucket] == -np.inf:
            return 0, -np.inf
        start = self._starts[bucket]
        slot = start + self._gaps[start : self._starts[bucket + 1]].argmax()
        length = self._gaps[slot] ** (1 / self._power)
        return int(self._items[slot]), float(self._geometry.largest_distance(length))

    def add(self, item: int) -> None:
        bucket = self._buckets[item]
        slots = slice(self._starts[bucket], self._starts[bucket + 1])
        self._gaps[slots.start + (self._items[slots] == item).argmax()] = -np.inf
        self._largest_gaps[bucket] = np.inf  # It is computed anew.
        _lower_gaps(
            self._points[item],
            self._norm,
            self._tiles,
            self._starts,
            self._lows,
            self._highs,
            self._gaps,
            self._largest_gaps,
            self._lanes,
        )

    def close(self, is_closed: np.ndarray) -> None:
        self._gaps[is_closed[self._items]] = -np.inf
        self._update_largest_gaps()

    def known_priorities(self) -> np.ndarray:
        gaps = np.empty(len(self._points) + 1)  # The last takes the empty slots.
        gaps[self._items] = self._gaps
        return gaps[:-1]

    def _update_largest_gaps(self) -> None:
        filled = np.flatnonzero(np.diff(self._starts))
        self._largest_gaps[filled] = np.maximum.reduceat(self._gaps, self._starts[filled])


def _median_splits(points: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """The axis and the cut of each node of a k-d tree. Node k has the children 2k and 2k + 1."""
    rng = np.random.default_rng(0)  # The tree decides only the speed, and the order of ties.
    sample = points[rng.integers(len(points), size=_SAMPLED_PER_BUCKET << depth)].T
    axes = np.zeros(2**depth, np.uint32)
    cuts = np.zeros(2**depth)
    for level in range(depth):
        nodes = np.arange(2**level)
        by_node = np.ascontiguousarray(sample).reshape(len(sample), len(nodes), -1)
        widest = np.ptp(by_node, axis=2).argmax(axis=0)
        values = by_node[widest, nodes]
        middle = values.shape[1] // 2
        order = np.argpartition(values, middle, axis=1)
        axes[len(nodes) + nodes] = widest
        cuts[len(nodes) + nodes] = values[nodes, order[:, middle]]
        sample = sample.take((order + nodes[:, None] * values.shape[1]).ravel(), axis=1)
    return axes, cuts


@kernel
def _descend(
    points: np.ndarray, axes: np.ndarray, cuts: np.ndarray, depth: int, buckets: np.ndarray
) -> None:
    """Write each point's leaf into `buckets`."""
    for start in range(0, len(points), _DESCENDING_TOGETHER):
        rows = points[start : start + _DESCENDING_TOGETHER]
        nodes = buckets[start : start + _DESCENDING_TOGETHER]
        for i in range(len(nodes)):
            nodes[i] = 1
        for _ in range(depth):
            for i in range(len(nodes)):
                node = nodes[i]
                nodes[i] = 2 * node + (rows[i, axes[node]] >= cuts[node])
        for i in range(len(nodes)):
            nodes[i] -= 1 << depth


@kernel
def _fill(
    points: np.ndarray,
    buckets: np.ndarray,
    next_slots: np.ndarray,
    items: np.ndarray,
    tiles: np.ndarray,
) -> None:
    """Give each point the next slot of its bucket."""
    for item in range(len(points)):
        slot = next_slots[buckets[item]]
        next_slots[buckets[item]] = slot + 1
        items[np.uint64(slot)] = item
        tile = tiles[np.uint64(slot // LANES)]
        for axis in range(points.shape[1]):
            tile[np.uint64(axis * LANES + slot % LANES)] = points[item, axis]


@kernel
def _find_boxes(
    tiles: np.ndarray,
    items: np.ndarray,
    starts: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    lanes: np.ndarray,
) -> None:
    """Write the corners of each bucket's box. Empty slots get copies of a point beside them."""
    for bucket in range(len(starts) - 1):
        first = starts[bucket] // LANES
        last = starts[bucket + 1] // LANES - 1
        if last < first:
            continue
        for offset in range(0, tiles.shape[1], LANES):
            for lane in range(LANES):
                if items[last * LANES + lane] < 0:
                    tiles[last, offset + lane] = tiles[last, offset]
            low = high = load(tiles[last], offset)
            for tile in range(first, last):
                low = simd.minimum(low, load(tiles[tile], offset))
                high = simd.maximum(high, load(tiles[tile], offset))
            place = offset + bucket % LANES
            lows[bucket // LANES, place] = -_largest_lane(splat(0.0, lanes) - low, lanes)
            highs[bucket // LANES, place] = _largest_lane(high, lanes)


@kernel
def _lower_gaps(
    pick: np.ndarray,
    norm: float,
    tiles: np.ndarray,
    starts: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    gaps: np.ndarray,
    largest_gaps: np.ndarray,
    lanes: np.ndarray,
) -> None:
    """Lower the gaps to the lengths to `pick`, in the buckets where any can change."""
    zero = splat(0.0, gaps)
    for group in range(len(lows)):
        to_boxes = zero
        for axis in range(len(pick)):
            below = load(lows[group], axis * LANES) - splat(pick[axis], gaps)
            above = splat(pick[axis], gaps) - load(highs[group], axis * LANES)
            to_boxes = extended(to_boxes, simd.maximum(simd.maximum(below, above), zero), norm)
        reached = ~simd.at_least(to_boxes, load(largest_gaps, group * LANES)) & ((1 << LANES) - 1)
        while reached:
            bucket = group * LANES + simd.lowest_bit(reached)
            reached &= reached - 1
            largest = splat(-np.inf, gaps)
            for slot in range(starts[bucket], starts[bucket + 1], LANES):
                tile = tiles[slot // LANES]
                lengths = zero
                for axis in range(len(pick)):
                    steps = load(tile, axis * LANES) - splat(pick[axis], gaps)
                    lengths = extended(lengths, steps, norm)
                lowered = simd.minimum(load(gaps, slot), lengths)
                store(gaps, slot, lowered)
                largest = simd.maximum(largest, lowered)
            largest_gaps[bucket] = _largest_lane(largest, lanes)


@kernel
def _largest_lane(vector: simd.Vector, lanes: np.ndarray) -> float:
    store(lanes, 0, vector)
    largest = lanes[0]
    for lane in range(1, LANES):
        largest = max(largest, lanes[lane])
    return largest
