"""Figures show the right points under the right names, for every kind of table."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from scipy import sparse
from scipy.spatial.distance import pdist

from mdpkit import Problem, Quota, Total
from mdpkit.plots import plot_points, style
from mdpkit.plots.graph import Neighbourhood
from mdpkit.plots.solution import plot_solution


def chosen_points(ax):
    return ax.collections[1].get_offsets().data


def test_axes_have_the_columns_names_with_latitude_upwards():
    table = pd.DataFrame({"name": list("abc"), "Lat": [50, 51, 52], "lon": [3, 4, 9]})
    ax = plot_points(table, [2])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("lon (degrees east)", "Lat (degrees north)")
    assert chosen_points(ax).tolist() == [[9, 52]]


@pytest.mark.parametrize("kind", [np.float32, sparse.csr_array])
def test_points_on_a_plane_in_many_dimensions_keep_their_distances(kind):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 2)) @ rng.normal(size=(2, 40)) + 5
    ax = plot_points(kind(points), range(10))
    assert pdist(chosen_points(ax)) == pytest.approx(pdist(points[:10]), rel=1e-5)


def test_a_solution_shows_its_groups_its_closest_pair_and_its_rules():
    quota = Quota(list("wwee"), at_least=1, name="side")
    points = [[0, 0], [1, 0], [5, 0], [5, 3]]
    problem = Problem.from_points(points, 3, objective="max-min", constraints=[quota], exclude=[1])
    _, (ax,) = style.panels()
    plot_solution(problem, np.array([0, 2, 3]), ax)
    labels = ["not chosen", "chosen: e", "chosen: w", "excluded", "closest pair: 3"]
    assert ax.get_legend_handles_labels()[1] == labels
    assert ax.lines[0].get_xydata().tolist() == [[5, 0], [5, 3]]
    assert "is 2 (at least 1)" in ax.texts[0].get_text()


def test_a_solution_shows_its_budget_beside_many_groups():
    rules = [Quota(range(20), at_most=1), Total(np.ones(20), at_most=2, name="cost")]
    _, (ax,) = style.panels()
    plot_solution(Problem.from_points(np.eye(20), 2, constraints=rules), np.array([0, 19]), ax)
    assert ax.texts[0].get_text().endswith("cost is 2 (at most 2)\nand 18 more limits")


def test_a_large_graph_shows_the_chosen_their_neighbours_and_the_edges_among_them():
    path = Problem.from_distances(sparse.diags_array(np.ones(99_999), offsets=1), 3)
    chosen = np.array([500, 501, 90_000])
    plane = Neighbourhood(path.oracle.edges(), chosen)
    _, (ax,) = style.panels()
    plot_solution(path, chosen, ax, plane)
    others, own, edges = ax.collections
    assert np.array_equal(own.get_offsets(), plane.coordinates(chosen))
    assert np.array_equal(others.get_offsets(), plane.coordinates(np.r_[499, 502, 89_999, 90_001]))
    expected = [plane.coordinates(np.r_[k, k + 1]) for k in (499, 500, 501, 89_999, 90_000)]
    assert np.array_equal(edges.get_segments(), expected)


def test_twelve_curves_differ_in_colour_and_in_marker():
    looks = [style.curve_style(index) for index in range(12)]
    assert len({look["color"] for look in looks}) == len({look["marker"] for look in looks}) == 12


def test_crowded_removed_rows_stay_paler_than_the_kept():
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    figure = plot_points(points, [0], np.zeros(len(points), int)).figure
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[..., :3] / 255
    in_full_colour = (np.abs(pixels - to_rgb(style.colour(0))) < 0.1).all(axis=2)
    assert 0 < in_full_colour.sum() < 100  # The kept row and its marker in the legend.
