"""Any table of points as two coordinates, without a whole copy of it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from mdpkit._support.blocks import blocks
from mdpkit.columns import headings
from mdpkit.distances import Distances
from mdpkit.errors import InputError

_MOST_DRAWN = 20_000  # Of each kind of point.
_MOST_FITTED_ENTRIES = 4_000_000  # Of the sample that principal components are fitted to.
_MOST_LANDMARKS = 500
_MOST_VECTOR_POINTS = 2_000  # More make a PDF slow, and are stored as an image.


class Plane:
    """Two coordinates for each row of a table, and their `names`.

    Attributes
    ----------
    aspect : the length of a unit upwards, over that of one across. None where they are unrelated.
    """

    def __init__(
        self,
        points: Any,
        columns: Sequence[str] | None,
        is_to_scale: bool = False,
        is_map: bool = False,
    ) -> None:
        self._table, columns = _numeric_table(points, columns)
        self.aspect = 1.0 if is_to_scale and self._table.shape[1] > 1 else None
        count, width = self._table.shape
        self._centre = np.zeros(width)
        if width == 1:
            self._axes = np.array([[1.0, 0.0]])
            self.names = ["value" if columns is None else columns[0], "row"]
        elif width == 2:
            self._axes = np.eye(2)
            self.names = columns or ["first coordinate", "second coordinate"]
            if is_map or headings.latitude_and_longitude(self.names):
                self._lay_out_as_map()
        else:
            most = min(_MOST_DRAWN, max(100, _MOST_FITTED_ENTRIES // width))
            sample = self._rows(_even_sample(np.arange(count), most))
            self._centre = np.nan_to_num(np.nanmean(sample, axis=0))
            self._axes = _principal_axes(np.nan_to_num(sample - self._centre))
            self.names = ["principal component 1", "principal component 2"]

    @classmethod
    def of_distances(cls, distances: Distances, unit: str = "") -> "Plane":
        """Classical scaling (Torgerson 1952) of a sample, by which the other items are placed."""
        items = np.arange(len(distances))
        sample = _even_sample(items, _MOST_LANDMARKS)
        squares = distances.block(sample, sample) ** 2
        means = squares.mean(axis=0)
        spreads, axes = np.linalg.eigh((means + means[:, None] - squares - means.mean()) / 2)
        projection = np.zeros((len(sample), 2))
        for column, (spread, axis) in enumerate(zip(spreads[:-3:-1], axes.T[::-1], strict=False)):
            if spread > 1e-12 * spreads[-1] > 0:
                projection[:, column] = axis / (2 * np.sqrt(spread))
        parts = blocks(len(items), len(sample))
        points = [
            (means - distances.block(items[part], sample) ** 2) @ projection for part in parts
        ]
        in_unit = f" ({unit})" if unit else ""
        names = [f"layout by distance, {which} axis{in_unit}" for which in ("first", "second")]
        return cls(np.vstack(points), names, is_to_scale=True)

    def __len__(self) -> int:
        return self._table.shape[0]

    def draw_background(self, ax: Axes) -> None:
        """Draw what lies behind the points. For a table, that is nothing."""

    def scatter(self, ax: Axes, rows: np.ndarray, **look: Any) -> None:
        """Draw these rows or, of very many, an even sample."""
        drawn = _even_sample(rows, _MOST_DRAWN)
        ax.scatter(*self.coordinates(drawn).T, rasterized=len(drawn) > _MOST_VECTOR_POINTS, **look)

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        """A row of two coordinates for each of these rows."""
        plane = np.empty((len(rows), 2))
        width = len(self._centre)
        for part in blocks(len(rows), width):
            centred = self._rows(rows[part]) - self._centre
            # Among many columns a gap stands at the mean. Of two, it leaves the point undrawn.
            plane[part] = (np.nan_to_num(centred) if width > 2 else centred) @ self._axes
        if width == 1:
            plane[:, 1] = rows
        return plane

    def _lay_out_as_map(self) -> None:
        """East is to the right and north is up, in proportion at the middle latitude."""
        order = [0, 1] if headings.is_longitude_first(self.names) else [1, 0]
        self._table = self._rows(np.arange(len(self)))[:, order]
        longitude, latitude = self._table.T
        self.names = [self.names[k] for k in order]
        if np.nanmax(np.abs(latitude)) > 90:  # They need not be degrees.
            return
        if np.ptp(longitude) > 180 > np.ptp(longitude % 360):  # The date line runs through them.
            longitude %= 360
        middle = (np.nanmin(latitude) + np.nanmax(latitude)) / 2
        self.aspect = 1 / max(math.cos(math.radians(middle)), 0.1)
        self.names = [f"{self.names[0]} (degrees east)", f"{self.names[1]} (degrees north)"]

    def _rows(self, rows: np.ndarray) -> np.ndarray:
        part = self._table[rows]
        return np.asarray(part.toarray() if sparse.issparse(part) else part, np.float64)


def _numeric_table(points: Any, columns: Sequence[str] | None) -> tuple[Any, list[str] | None]:
    is_named = columns is not None and (len(columns),) == np.shape(points)[1:]
    names = list(columns) if columns is not None and is_named else None
    if sparse.issparse(points):
        return points.tocsr(), names
    if hasattr(points, "select_dtypes"):
        named = points if names is None else points.set_axis(names, axis=1)
        numbers = named.select_dtypes(["number", "bool"])
        if numbers.empty:
            raise InputError("the table has no numeric column to plot")
        return numbers.to_numpy(np.float64, na_value=np.nan), list(map(str, numbers.columns))
    table = np.asarray(points)
    return table.reshape(len(table), -1), names


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    from sklearn.utils.extmath import randomized_svd

    padded = np.vstack([centred, np.zeros_like(centred[:1])])  # One row has no second component.
    return randomized_svd(padded, 2, random_state=0)[2].T


def _even_sample(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: max(1, math.ceil(len(rows) / most))]
