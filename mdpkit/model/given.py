"""What the user gave about the items, which a problem on only some of them still refers to."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdpkit._support.arrays import read_only


@dataclass(frozen=True, eq=False)
class GivenItems:
    """The user's labels and points, and the positions in them of a problem's items.

    `positions` is None for all of them. Nothing is copied until it is asked for, as the points
    may be a file far larger than memory.
    """

    labels: tuple[Hashable, ...] | None = None
    points: Any = None
    positions: np.ndarray | None = None

    def subset(self, items: np.ndarray) -> "GivenItems":
        """The same, for only some of the present items."""
        positions = items if self.positions is None else self.positions[items]
        return replace(self, positions=read_only(positions))

    def present_labels(self) -> tuple[Hashable, ...] | None:
        if self.labels is None or self.positions is None:
            return self.labels
        return tuple(self.labels[position] for position in self.positions.tolist())

    def present_points(self) -> Any:
        if self.points is None or self.positions is None:
            return self.points
        return self.points[self.positions]
