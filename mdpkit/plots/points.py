"""Points in a plane, with the selected ones marked."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mdpkit.plots.style import DARK_GREY, GREY, colour, literal, marker, styled

_MOST_DRAWN = 20_000
_MOST_CLASSES_IN_LEGEND = 12


def plot_points(points: Any, selected: Any, classes: Any = None, ax: Axes | None = None) -> Axes:
    """All points, with those at the positions `selected` in colour.

    More than two columns are shown by their first two principal components, and of a large set
    an even sample is drawn. With `classes`, the selected points are the kept rows of each class.
    """
    ax = styled(ax)
    plane, names = _plane(np.asarray(points, np.float64))
    chosen = np.zeros(len(plane), bool)
    chosen[np.asarray(selected, np.int64)] = True
    size = float(np.clip(600 / np.sqrt(len(plane)), 4, 30))

    def draw(rows: np.ndarray, **look: Any) -> None:
        drawn = plane[rows][:: -(-max(1, rows.sum()) // _MOST_DRAWN)]
        ax.scatter(*drawn.T, rasterized=len(drawn) > 2000, **look)

    left_out = "not chosen" if classes is None else "removed"
    draw(
        ~chosen,
        s=size,
        color=GREY if len(plane) > 200 else DARK_GREY,
        marker="x",
        linewidths=0.7,
        label=left_out,
    )
    if classes is None:
        draw(chosen, s=max(size, 18), color=colour(1), linewidths=0, label="chosen")
    else:
        labels = np.asarray(classes)
        kinds = np.unique(labels)
        for k, kind in enumerate(kinds):
            label = f"kept: {literal(kind)}" if len(kinds) <= _MOST_CLASSES_IN_LEGEND else None
            look = {"color": colour(k), "marker": marker(k), "linewidths": 0, "label": label}
            draw(chosen & (labels == kind), s=max(size, 10), **look)
    ax.set(xlabel=names[0], ylabel=names[1])
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _plane(points: np.ndarray) -> tuple[np.ndarray, tuple[str, str]]:
    if points.shape[1] == 1:
        return np.column_stack([points[:, 0], np.arange(len(points))]), ("value", "row")
    if points.shape[1] == 2:
        return points, ("first coordinate", "second coordinate")
    sample = points[:: -(-len(points) // _MOST_DRAWN)]
    centre = sample.mean(axis=0)
    axes = np.linalg.svd(sample - centre, full_matrices=len(sample) < 2)[2][:2].T
    return points @ axes - centre @ axes, ("principal component 1", "principal component 2")
