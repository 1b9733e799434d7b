"""Points in a plane, with the selected ones marked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mdpkit.plots.plane import Plane
from mdpkit.plots.style import DARK_GREY, GREY, colour, legend_beside, literal, marker, styled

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
    words = ("not chosen", "chosen") if classes is None else ("removed", "kept")
    draw_points(ax, Plane(points, columns), selected, classes, left_out=words[0], chosen=words[1])
    legend_beside(ax)
    return ax


def draw_points(
    ax: Axes, plane: Plane, selected: Any, classes: Any, *, left_out: str, chosen: str
) -> None:
    """Draw the points, labelled for a legend with the words `left_out` and `chosen`."""
    is_chosen = np.zeros(len(plane), bool)
    is_chosen[np.asarray(selected, np.int64)] = True
    size = float(np.clip(600 / np.sqrt(len(plane)), 4, 30))
    grey = GREY if len(plane) > 100 else DARK_GREY
    others = np.flatnonzero(~is_chosen)
    plane.scatter(ax, others, s=size, color=grey, marker="x", linewidths=0.7, label=left_out)
    if classes is None:
        rows = np.flatnonzero(is_chosen)
        plane.scatter(ax, rows, s=max(size, 18), color=colour(1), linewidths=0, label=chosen)
    else:
        labels = np.asarray(classes)
        kinds = np.unique(labels)
        for index, kind in enumerate(kinds):
            label = f"{chosen}: {literal(kind)}" if len(kinds) <= _MOST_CLASSES_IN_LEGEND else None
            look = {"color": colour(index), "marker": marker(index), "linewidths": 0}
            rows = np.flatnonzero(is_chosen & (labels == kind))
            plane.scatter(ax, rows, s=max(size, 10), label=label, **look)
    ax.set(xlabel=literal(plane.names[0]), ylabel=literal(plane.names[1]))
    if plane.aspect is not None:
        ax.set_aspect(plane.aspect, adjustable="datalim")
