"""Points in a plane, with the selected ones marked."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from mdpkit._support.blocks import blocks
from mdpkit.errors import InputError
from mdpkit.plots.style import DARK_GREY, GREY, colour, legend_beside, literal, marker, styled

_MOST_DRAWN = 20_000  # Of each kind of point.
_MOST_FITTED_ENTRIES = 4_000_000  # Of the sample that principal components are fitted to.
_MOST_VECTOR_POINTS = 2_000  # More make a PDF slow, and are stored as an image.
_MOST_CLASSES_IN_LEGEND = 12


def plot_points(
    points: Any,
    selected: Any,
    classes: Any = None,
    ax: Axes | None = None,
    *,
    columns: Sequence[str] | None = None,
) -> Axes:
    """Draw all points, with the selected ones in colour.

    More than two columns are shown by their first two principal components. Of a large set, an
    even sample is drawn, and no whole copy is made.

    Parameters
    ----------
    points : array, DataFrame or sparse matrix
        A row per item. Of a DataFrame, the numeric columns are used.
    selected : array-like of int
        Positions, such as `Result.selected`.
    classes : array-like, optional
        A label per row. The selected points are then the kept rows of each class.
    ax : matplotlib.axes.Axes, optional
    columns : list of str, optional
        Names for the axes. By default a DataFrame's own. A latitude is drawn upwards.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_points([[0, 0], [1, 2], [3, 1]], [0, 2], columns=["east", "north"]).get_xlabel()
    'east'
    """
    ax = styled(ax)
    table, columns = _numeric_table(points, columns)
    count = table.shape[0]
    is_chosen = np.zeros(count, bool)
    is_chosen[np.asarray(selected, np.int64)] = True
    plane = _Plane(table, columns)
    size = float(np.clip(600 / np.sqrt(count), 4, 30))

    def draw(is_drawn: np.ndarray, **look: Any) -> None:
        rows = _even_sample(np.flatnonzero(is_drawn), _MOST_DRAWN)
        ax.scatter(*plane.coordinates(rows).T, rasterized=len(rows) > _MOST_VECTOR_POINTS, **look)

    grey = GREY if count > 200 else DARK_GREY
    left_out = "not chosen" if classes is None else "removed"
    draw(~is_chosen, s=size, color=grey, marker="x", linewidths=0.7, label=left_out)
    if classes is None:
        draw(is_chosen, s=max(size, 18), color=colour(1), linewidths=0, label="chosen")
    else:
        labels = np.asarray(classes)
        kinds = np.unique(labels)
        for index, kind in enumerate(kinds):
            label = f"kept: {literal(kind)}" if len(kinds) <= _MOST_CLASSES_IN_LEGEND else None
            look = {"color": colour(index), "marker": marker(index), "linewidths": 0}
            draw(is_chosen & (labels == kind), s=max(size, 10), label=label, **look)
    ax.set(xlabel=literal(plane.names[0]), ylabel=literal(plane.names[1]))
    legend_beside(ax)
    return ax


class _Plane:
    """Two coordinates for each row of a table, and their `names`."""

    def __init__(self, table: Any, columns: Sequence[str] | None) -> None:
        self._table = table
        count, width = table.shape
        self._centre = np.zeros(width)
        if width == 1:
            self._axes = np.array([[1.0, 0.0]])
            self.names = ["value" if columns is None else columns[0], "row"]
        elif width == 2:
            names = columns or ["first coordinate", "second coordinate"]
            is_latitude_first = str(names[0]).lower() in ("lat", "latitude")
            order = [1, 0] if is_latitude_first else [0, 1]
            self._axes = np.eye(2)[:, order]
            self.names = [names[k] for k in order]
        else:
            most = min(_MOST_DRAWN, max(100, _MOST_FITTED_ENTRIES // width))
            sample = self._rows(_even_sample(np.arange(count), most))
            self._centre = np.nan_to_num(np.nanmean(sample, axis=0))
            self._axes = _principal_axes(np.nan_to_num(sample - self._centre))
            self.names = ["principal component 1", "principal component 2"]

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        plane = np.empty((len(rows), 2))
        width = len(self._centre)
        for part in blocks(len(rows), width):
            centred = self._rows(rows[part]) - self._centre
            # Among many columns a gap stands at the mean. Of two, it leaves the point undrawn.
            plane[part] = (np.nan_to_num(centred) if width > 2 else centred) @ self._axes
        if width == 1:
            plane[:, 1] = rows
        return plane

    def _rows(self, rows: np.ndarray) -> np.ndarray:
        part = self._table[rows]
        return np.asarray(part.toarray() if sparse.issparse(part) else part, np.float64)


def _numeric_table(points: Any, columns: Sequence[str] | None) -> tuple[Any, list[str] | None]:
    names = None if columns is None else list(columns)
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
