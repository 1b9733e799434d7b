"""Distances between rows of coordinates, computed when they are needed."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from mdpkit._support.arrays import count_repeated_rows
from mdpkit._support.blocks import WorkControl, blocks, for_each
from mdpkit._support.memory import check_memory
from mdpkit.distances.base import Distances, Index
from mdpkit.distances.geometry import Geometry

STEPS_PER_BLOCK = 1 << 26  # Coordinates compared between two looks at the clock.


@dataclass(frozen=True, eq=False)
class Points(Distances):
    """Float64 coordinates under a formula of negative type, which a subclass names in `form`."""

    coordinates: np.ndarray
    form: ClassVar[str]  # As scipy's `cdist` and `point_kernels.FORMS` name it.
    is_negative_type = True
    is_metric = True

    def __len__(self) -> int:
        return len(self.coordinates)

    @property
    def dimensions(self) -> int:
        return self.coordinates.shape[1]

    def block(self, rows: Index, columns: Index) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(self.coordinates[rows], self.coordinates[columns], self.form)

    def take(self, items: np.ndarray) -> Self:
        check_memory(len(items) * self.coordinates[:1].nbytes, f"a copy of {len(items):,} points")
        return replace(self, coordinates=self.coordinates[items])

    def diversity_shares(self, m: int) -> np.ndarray:
        # By the triangle inequality, through the first point.
        return (m - 1) * self.block(slice(0, 1), slice(None))[0]

    def count_repeats(self, items: np.ndarray) -> int:
        return count_repeated_rows(self.coordinates[items])

    def content(self) -> tuple[Any, ...]:
        return [self.form], self.coordinates[:2].round(6)

    def _weighted_sums(
        self, sources: np.ndarray, weights: np.ndarray, control: WorkControl
    ) -> np.ndarray:
        from mdpkit.distances import point_kernels

        sums = np.empty(len(self))
        source_points = self.coordinates[sources]
        form = point_kernels.FORMS.index(self.form)

        def fill(rows: slice) -> None:
            point_kernels.weighted_sums(
                self.coordinates[rows], source_points, weights, form, sums[rows]
            )

        for_each(fill, self._row_blocks(len(sources)), control)
        return sums

    def _row_blocks(self, sources: int, steps: int = STEPS_PER_BLOCK) -> list[slice]:
        """Slices of the points that each take about `steps` to compare with so many sources."""
        return list(blocks(len(self), (sources + 16) * max(self.dimensions, 16), steps))


class Manhattan(Points):
    """The sum of the coordinates' absolute differences."""

    form = "cityblock"

    def geometry(self) -> Geometry:
        return Geometry(self.coordinates, norm=1)


class Hamming(Points):
    """The share of the coordinates that differ. They must be whole numbers."""

    form = "hamming"


class Jaccard(Points):
    """For coordinates of 0 and 1: of those that are 1 in either point, the share that differ."""

    form = "jaccard"
