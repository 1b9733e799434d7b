"""Names beside points, each on the side where it covers least."""

from collections.abc import Sequence

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from mdpkit.plots.style import literal, without_glyph_warnings

_LONGEST_NAME = 28
_FONT_SIZE = 8.5
_MARKER_POINTS = 6  # The room that a marker takes, from its centre.
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
_GAPS = (7, 20, 36)  # In points. A line joins a name that is not at the first.
_ALIGNMENTS = {1: ("left", "bottom"), 0: ("center", "center"), -1: ("right", "top")}


def name_points(ax: Axes, points: np.ndarray, names: Sequence[object]) -> None:
    """Call it last: where a name fits depends on the finished axes."""
    with without_glyph_warnings():
        ax.figure.draw_without_rendering()  # type: ignore[union-attr]
        pixels_per_point = ax.figure.dpi / 72
        centres = ax.transData.transform(points)
        reach = _MARKER_POINTS * pixels_per_point
        taken = [Bbox([centre - reach, centre + reach]) for centre in centres]
        for point, name in zip(points, map(str, names), strict=True):
            shortened = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."
            taken.append(_place_name(ax, point, literal(" ".join(shortened.split())), taken))


def _place_name(ax: Axes, point: np.ndarray, name: str, taken: list[Bbox]) -> Bbox:
    label = ax.annotate(
        name,
        (point[0], point[1]),
        xytext=(0, 0),
        textcoords="offset points",
        fontsize=_FONT_SIZE,
        path_effects=[patheffects.withStroke(linewidth=2.5, foreground="white")],
        in_layout=False,
    )

    def move(place: tuple[int, tuple[int, int]]) -> Bbox:
        gap, (across, up) = place
        length = np.hypot(across, up)
        label.xyann = (gap * across / length, gap * up / length)
        label.set(ha=_ALIGNMENTS[across][0], va=_ALIGNMENTS[up][1])
        return label.get_window_extent()

    def faults(place: tuple[int, tuple[int, int]]) -> int:
        box = move(place)
        is_inside = all(ax.bbox.contains(x, y) for x, y in box.corners())
        return box.count_overlaps(taken) + 2 * (not is_inside)

    gap, side = min(((gap, side) for gap in _GAPS for side in _SIDES), key=faults)
    box = move((gap, side))
    if gap != _GAPS[0]:
        line = {"arrowstyle": "-", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 3}
        ax.annotate("", label.xy, label.xyann, textcoords="offset points", arrowprops=line)
    return box
