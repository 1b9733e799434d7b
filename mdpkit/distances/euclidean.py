"""Euclidean and squared Euclidean distances, whose algebra allows shortcuts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import WorkControl, blocks, for_each
from mdpkit.distances.geometry import Geometry
from mdpkit.distances.points import STEPS_PER_BLOCK, Points

_PRODUCT_DIMENSIONS = 96  # From here on, a matrix product beats the direct kernel,
_PRODUCT_SOURCES = 8  # given at least so many sources.
_CACHED_ENTRIES = 1 << 16


class _EuclideanFamily(Points):
    """What the two distances share: in many dimensions, both come from matrix products."""

    def _weighted_sums(
        self, sources: np.ndarray, weights: np.ndarray, control: WorkControl
    ) -> np.ndarray:
        from mdpkit.distances import point_kernels

        if self.dimensions < _PRODUCT_DIMENSIONS or 1 < len(sources) < _PRODUCT_SOURCES:
            return super()._weighted_sums(sources, weights, control)
        points = self.coordinates
        sums = np.empty(len(self))
        if len(sources) == 1:
            form = point_kernels.FORMS.index(self.form)
            parts = self._row_blocks(1)

            def fill(rows: slice) -> None:
                source = points[sources][0]
                point_kernels.long_distances(points[rows], source, weights[0], form, sums[rows])
        else:
            to_sources = self._by_products(points[sources])
            parts = self._row_blocks(len(sources), 4 * STEPS_PER_BLOCK)

            def fill(rows: slice) -> None:
                sums[rows] = to_sources(points[rows]) @ weights

        for_each(fill, parts, control)
        return sums

    def _fill_upper_triangle(self, matrix: np.ndarray, control: WorkControl) -> None:
        if self.dimensions < _PRODUCT_DIMENSIONS:
            return super()._fill_upper_triangle(matrix, control)
        to_all = self._by_products(self.coordinates)

        def fill(rows: slice) -> None:
            matrix[rows] = to_all(self.coordinates[rows])

        for_each(fill, blocks(len(self), self.coordinates.size, STEPS_PER_BLOCK), control)

    def _by_products(self, sources: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from points to their distances to `sources`. Centring first saves digits."""
        from mdpkit.distances import point_kernels

        centre = sources.mean(axis=0)
        centred = sources - centre
        source_norms = squared_radii(sources, centre)

        def to_sources(points: np.ndarray) -> np.ndarray:
            offsets = points - centre
            block = offsets @ centred.T
            norms = np.einsum("ij,ij->i", offsets, offsets)
            point_kernels.products_to_distances(block, points, sources, norms, source_norms)
            return np.sqrt(block, out=block) if self.form == "euclidean" else block

        return to_sources

    def _squared_shares(self, m: int) -> np.ndarray:
        """Around any centre, the squared distances among m points sum to at most m * sum(r^2).

        The origin is the better centre for unit vectors, and the mean for most other data.
        """
        centres = (self.coordinates.mean(axis=0), np.zeros(self.dimensions))
        candidates = [m * squared_radii(self.coordinates, centre) for centre in centres]
        return min(candidates, key=lambda shares: shares[highest(shares, m)].sum())


class Euclidean(_EuclideanFamily):
    """The straight-line distance."""

    form = "euclidean"

    def geometry(self) -> Geometry:
        return Geometry(self.coordinates, norm=2)

    def diversity_shares(self, m: int) -> np.ndarray:
        squares = self._squared_shares(m)
        typical = np.sqrt(squares[highest(squares, m)].sum() / (m * (m - 1) / 2))
        if typical == 0:
            return squares
        return (squares / typical + typical * (m - 1) / 2) / 2  # d <= (d^2 / t + t) / 2 for any t.


class SquaredEuclidean(_EuclideanFamily):
    """The square of the straight-line distance. On a sphere it gives the cosine distance."""

    form = "sqeuclidean"
    is_metric = False

    def largest_through(self, first: Any, second: Any) -> Any:
        return (np.sqrt(first) + np.sqrt(second)) ** 2

    def geometry(self) -> Geometry:
        return Geometry(self.coordinates, norm=2, to_distance=np.square, to_length=np.sqrt)

    def diversity_shares(self, m: int) -> np.ndarray:
        return self._squared_shares(m)

    def _weighted_sums(
        self, sources: np.ndarray, weights: np.ndarray, control: WorkControl
    ) -> np.ndarray:
        """Through the sources' centroid, so that their number hardly matters."""
        if len(sources) <= 2:
            return super()._weighted_sums(sources, weights, control)
        source_points = self.coordinates[sources]
        centre = source_points.mean(axis=0)
        first_moment = weights @ (source_points - centre)
        second_moment = weights @ squared_radii(source_points, centre)
        sums = np.empty(len(self))
        for rows in blocks(len(self), self.dimensions, _CACHED_ENTRIES):
            offsets = self.coordinates[rows] - centre
            radii = np.einsum("ij,ij->i", offsets, offsets)
            sums[rows] = weights.sum() * radii - 2 * offsets @ first_moment
        return sums + second_moment


def squared_radii(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Each point's squared distance to `centre`."""
    radii = np.empty(len(points))
    for rows in blocks(len(points), points.shape[1], _CACHED_ENTRIES):
        offsets = points[rows] - centre
        radii[rows] = np.einsum("ij,ij->i", offsets, offsets)
    return radii
