"""A problem's points with a chosen set, and how that set stands against the problem's rules."""

import numpy as np
from matplotlib.axes import Axes

from mdpkit.model.constraints import Quota
from mdpkit.model.features import Feature
from mdpkit.model.notable_limits import notable_limits
from mdpkit.model.problem import Problem
from mdpkit.plots.names import name_points
from mdpkit.plots.plane import Plane
from mdpkit.plots.points import draw_points
from mdpkit.plots.style import legend_beside, literal, styled

_MOST_RULES_SHOWN = 12
_MOST_ITEMS_NAMED = 60
_MOST_ITEMS_FOR_CLOSEST_PAIR = 2_000


def plot_solution(
    problem: Problem, selected: np.ndarray, ax: Axes, plane: Plane | None = None
) -> None:
    """Name the chosen items, colour them by the first quota's groups, and list each rule's use.

    Included and excluded items are marked, and so is the closest pair that counts.
    """
    plane = plane or Plane(problem.points, None, is_to_scale=True)
    quota = next((each for each in problem.constraints if isinstance(each, Quota)), None)
    groups = None if quota is None else np.array([str(group) for group in quota.groups])
    draw_points(styled(ax), plane, selected, groups, left_out="not chosen", chosen="chosen")
    for items, label, marker in (
        (problem.include, "included", "o"),
        (problem.exclude, "excluded", "s"),
    ):
        if items.size:
            look = {"marker": marker, "facecolors": "none", "edgecolors": "black", "s": 110}
            plane.scatter(ax, items, linewidths=0.8, label=label, **look)

    ax.ticklabel_format(useOffset=False, scilimits=(-5, 9))
    plane.draw_background(ax)

    watches_pairs = problem.features & {Feature.MAX_MIN, Feature.SEPARATION}
    if watches_pairs and 2 <= len(selected) <= _MOST_ITEMS_FOR_CLOSEST_PAIR:
        distance, pair = _closest_pair(problem, selected)
        label = f"closest pair: {distance:.6g}"
        ax.plot(*plane.coordinates(pair).T, color="black", linewidth=1, label=label)
    legend_beside(ax)

    usage, left_out = notable_limits(problem, selected, _MOST_RULES_SHOWN)
    lines = [literal(use) for use in usage]
    if left_out:
        lines.append(f"and {left_out:,} more limits")
    if lines:
        ax.annotate(
            "\n".join(lines),
            (0, 0),
            xytext=(0, -40),
            xycoords="axes fraction",
            textcoords="offset points",
            va="top",
            fontsize=8,
            annotation_clip=False,
        )
    if len(selected) <= _MOST_ITEMS_NAMED:
        ax.margins(0.08)
        names = selected if problem.labels is None else [problem.labels[k] for k in selected]
        name_points(ax, plane.coordinates(selected), list(names))


def _closest_pair(problem: Problem, selected: np.ndarray) -> tuple[float, np.ndarray]:
    distances = problem.oracle.block(selected, selected)
    np.fill_diagonal(distances, np.inf)
    if not (is_exempt := problem.pairs.are_exempt(selected, selected)).all():
        distances[is_exempt] = np.inf
    pair = np.unravel_index(distances.argmin(), distances.shape)
    return float(distances[pair]), selected[list(pair)]
