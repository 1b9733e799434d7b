"""The picture in docs/objectives.md: both objectives on the same points."""

import numpy as np
from matplotlib.figure import Figure

import mdpkit
from experiments.common import ROOT
from mdpkit.plots.plane import Plane
from mdpkit.plots.solution import plot_solution


def main() -> None:
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 400)
    points = np.sqrt(rng.random((400, 1))) * np.column_stack([1.4 * np.cos(angles), np.sin(angles)])
    figure = Figure((10, 4.4), layout="constrained")
    for objective, ax in zip(["max-sum", "max-min"], figure.subplots(1, 2), strict=True):
        problem = mdpkit.Problem.from_points(points, 16, objective=objective)
        result = mdpkit.solve(problem, time_limit=60)
        plot_solution(problem, result.selected, ax, Plane(points, None))
        for name in list(ax.texts):
            name.remove()
        ax.set_aspect("equal")
        ax.set_axis_off()
        ax.get_legend().remove()
        distances = problem.distances[np.ix_(result.selected, result.selected)]
        pairs = distances[np.triu_indices(problem.m, 1)]
        ax.set_title(
            f"{objective}, {result.status}\n"
            f"mean distance {pairs.mean():.2f}, smallest {pairs.min():.2f}"
        )
    figure.savefig(ROOT / "docs" / "objectives.png", dpi=100)


if __name__ == "__main__":
    main()
