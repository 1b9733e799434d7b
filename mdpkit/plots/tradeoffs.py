"""Selection methods compared over folds and data sets."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mdpkit.plots.style import colour, literal, marker


def plot_tradeoff(means: Any, metric: str, ax: Axes) -> None:
    """From a DataFrame with a row per method, and the columns `reduction` and `metric`."""
    for k, (name, row) in enumerate(means.iterrows()):
        ax.plot(
            row["reduction"],
            row[metric],
            marker(k),
            color=colour(k),
            markersize=8,
            label=literal(name),
        )
    ax.set(xlabel="rows removed", ylabel=metric)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def plot_boxes(samples: Mapping[str, Any], ax: Axes, colours: int | None = None) -> None:
    """With `colours`, the boxes come in groups of that many."""
    drawn = ax.boxplot(
        [list(values) for values in samples.values()],
        tick_labels=list(map(literal, samples)),
        orientation="horizontal",
        patch_artist=True,
        widths=0.6,
        medianprops={"color": "black"},
        flierprops={"markersize": 3},
    )
    for k, box in enumerate(drawn["boxes"]):
        box.set_facecolor((colour(k % (colours or len(samples))), 0.6))
    ax.invert_yaxis()
