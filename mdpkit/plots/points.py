"""Points in a plane, with the selected ones marked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mdpkit.plots.plane import Plane
from mdpkit.plots.style import (
    DARK_GREY,
    GREY,
    colour,
    legend_beside,
    literal,
    marker,
    pale_colour,
    styled,
)

_MOST_CLASSES_IN_COLOUR = 12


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
        A label per row. Up to twelve classes get colours, which are pale for the removed rows.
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
    grey, strength = (GREY, 0.4) if len(plane) > 100 else (DARK_GREY, 0.8)
    others = np.flatnonzero(~is_chosen)
    as_left_out = {"s": size, "marker": "x", "linewidths": 0.7}
    as_chosen = {"s": max(size, 24), "linewidths": 0, "zorder": 2}
    labels = np.asarray(classes)
    kinds: Any = [] if classes is None else np.unique(labels[is_chosen])
    if not 0 < len(kinds) <= _MOST_CLASSES_IN_COLOUR:
        plane.scatter(ax, others, color=grey, label=left_out, **as_left_out)
        plane.scatter(ax, np.flatnonzero(is_chosen), color=colour(1), label=chosen, **as_chosen)
    else:
        unlisted = others[~np.isin(labels[others], kinds)]
        plane.scatter(ax, unlisted, color=grey, label=left_out, **as_left_out)
        for index, kind in enumerate(kinds):
            own = others[labels[others] == kind]
            plane.scatter(ax, own, color=pale_colour(index, strength), **as_left_out)
            look = {"color": colour(index), "marker": marker(index)} | as_chosen
            rows = np.flatnonzero(is_chosen & (labels == kind))
            plane.scatter(ax, rows, label=f"{chosen}: {literal(kind)}", **look)
    ax.set(xlabel=literal(plane.names[0]), ylabel=literal(plane.names[1]))
    if plane.aspect is not None:
        ax.set_aspect(plane.aspect, adjustable="datalim")
