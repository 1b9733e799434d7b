"""Solvers compared over many runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mdpkit.plots.style import colour, dashes, legend_below, literal, logarithmic_x

_SHORTEST = 1e-5  # Seconds. A logarithmic axis has no zero.


def plot_time_to_target(times: Mapping[str, np.ndarray], ax: Axes) -> None:
    """`times` holds each run's seconds to the target, and infinity for a miss."""
    _shares({name: np.maximum(values, _SHORTEST) for name, values in times.items()}, ax)
    logarithmic_x(ax, "seconds")
    ax.set_ylabel("runs at the target")


def plot_performance_profile(times: Any, ax: Axes) -> None:
    """Dolan and Moré's profile, from a DataFrame with a row per instance and a column per solver."""
    seconds = times.clip(lower=_SHORTEST)
    ratios = seconds.div(seconds.min(axis=1), axis=0).fillna(np.inf)
    _shares({name: ratios[name].to_numpy() for name in ratios}, ax)
    logarithmic_x(ax, "time to target, as a multiple of the fastest")
    ax.set_ylabel("instances")


def plot_gap_curves(curves: Mapping[str, Sequence[np.ndarray]], ax: Axes) -> None:
    """Each run's curve has a row of (seconds, gap in percent) for each improvement."""
    moments = np.concatenate(
        [[_SHORTEST], *(run[:, 0] for runs in curves.values() for run in runs)]
    )
    grid = np.geomspace(_SHORTEST, 2 * moments.max(), 300)
    least = 0.01
    for k, (name, runs) in enumerate(curves.items()):
        steps = [
            np.append(np.nan, run[:, 1])[np.searchsorted(run[:, 0], grid, "right")] for run in runs
        ]
        mean = np.mean(steps, axis=0) if steps else np.full(len(grid), np.nan)
        least = min(least, mean[mean > 1e-5].min(initial=1))
        ax.step(grid, mean, where="post", color=colour(k), linestyle=dashes(k), label=literal(name))
    threshold = 10 ** np.floor(np.log10(least))
    ax.set_yscale("symlog", linthresh=threshold)
    logarithmic_x(ax, "seconds")
    ax.set_ylabel("mean gap, %")
    ax.set_ylim(bottom=-0.2 * threshold)
    legend_below(ax)


def _shares(samples: Mapping[str, np.ndarray], ax: Axes) -> None:
    finite = np.concatenate([values[np.isfinite(values)] for values in samples.values()])
    first, last = (finite.min() / 1.3, finite.max() * 2) if finite.size else (1, 10)
    for k, (name, values) in enumerate(samples.items()):
        reached = np.sort(values[np.isfinite(values)])
        shares = np.append(np.arange(len(reached) + 1), len(reached)) / len(values)
        look: dict[str, Any] = {"color": colour(k), "linestyle": dashes(k), "label": literal(name)}
        ax.step([first, *reached, last], shares, where="post", **look)
    ax.set_ylim(-0.03, 1.03)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(ax)
