"""The figures of `mdpkit solve`."""

from pathlib import Path

import numpy as np

from mdpkit.cli.summary import Summary
from mdpkit.columns import headings
from mdpkit.errors import located
from mdpkit.io.contents import Contents
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import Remedies, Table
from mdpkit.model.result import Result
from mdpkit.plots import plot_convergence, style
from mdpkit.plots.graph import Neighbourhood
from mdpkit.plots.plane import Plane
from mdpkit.plots.solution import plot_solution

_REMEDIES = Remedies("the plot needs numbers here", "the plot needs every item's position")
_PLANE_METRICS = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "mahalanobis")


def plane_for(contents: Contents, reading: ReadOptions) -> Plane | None:
    """Where to draw the items: at their points, their attributes' coordinates, or by distance.

    None for a graph without coordinates, whose layout depends on the chosen set.
    """
    if contents.metric == "haversine":
        names = list(contents.columns)
        is_named = headings.latitude_and_longitude(names) or headings.is_longitude_first(names)
        return Plane(contents.points, names if is_named else ["latitude", "longitude"], is_map=True)
    if contents.attributes is not None and (columns := _coordinates(contents.attributes)):
        with located(reading.attributes):
            points = contents.attributes.numbers(columns, _REMEDIES)
        return Plane(points, contents.attributes.named(columns), is_to_scale=True)
    if contents.metric in _PLANE_METRICS:
        is_to_scale = not reading.is_scaled and contents.metric != "mahalanobis"
        if is_to_scale or np.shape(contents.points)[1] <= 2:
            return Plane(contents.points, contents.columns or None, is_to_scale=is_to_scale)
    if contents.distances.is_sparse:
        return None
    return Plane.of_distances(contents.distances, contents.unit)


def draw_solution(summary: Summary, result: Result, plane: Plane | None, path: Path) -> None:
    """The items, with the chosen ones named."""
    figure, (ax,) = style.panels(size=(9, 6.5))
    problem = summary.problem
    what = "smallest distance" if problem.criterion == "max-min" else "sum of distances"
    what += " and scores" if problem.scores.any() else ""
    unit = f" {summary.contents.unit}" if summary.contents.unit and "scores" not in what else ""
    proof = "proved optimal" if result.status == "optimal" else "not proved optimal"
    value = (
        f"{result.objective:,.0f}" if abs(result.objective) >= 1e4 else f"{result.objective:.5g}"
    )
    title = f"{problem.name}: {len(result.selected):,} of {problem.n:,} chosen"
    ax.set_title(style.literal(f"{title}\n{what} {value}{unit}, {proof}"))
    if plane is None:
        plane = Neighbourhood(summary.contents.distances.edges(), result.selected)
    plot_solution(problem, result.selected, ax, plane)
    style.save(figure, path)


def draw_convergence(summary: Summary, result: Result, path: Path) -> None:
    """The objective and the bound against time."""
    figure, (ax,) = style.panels(size=(6.5, 4.5))
    plot_convergence(result, None if summary.known is None else summary.known.value, ax)
    ax.set_title(style.literal(f"{summary.problem.name}: {result.status}"))
    style.save(figure, path)


def _coordinates(table: Table) -> list[int]:
    if place := headings.latitude_and_longitude(table.names):
        return list(place)
    axes = list(map(headings.axis, table.names))
    return [axes.index("x"), axes.index("y")] if {"x", "y"} <= set(axes) else []
