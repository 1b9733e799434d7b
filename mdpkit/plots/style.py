"""One look for all figures, and saving them."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from mdpkit.errors import InputError
from mdpkit.io.files import replacing

# Okabe and Ito's palette, which stays distinct under colour blindness, and four of Paul Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C"),
    *("#882255", "#999933", "#332288", "#44AA99"),
)
GREY = "#BBBBBB"
DARK_GREY = "#666666"
_MARKERS = "os^Dv<>PX*ph"
_DASHES = ("-", "--", "-.", ":")
_FORMATS = (".png", ".svg", ".pdf")
_LEGEND_CHARACTERS = 44  # So many fit in a legend's row.
_LEGEND_ROW_INCHES = 0.21


def colour(index: int) -> str:
    """The colour of the series with that number."""
    return COLOURS[index % len(COLOURS)]


def pale_colour(index: int, strength: float) -> str:
    """Its colour mixed with white. A transparent one would add up where points overlap."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour(index)))
    return to_hex((red, green, blue))


def marker(index: int) -> str:
    """Its marker. Once the colours repeat, they get other markers."""
    return _MARKERS[(index + index // len(COLOURS)) % len(_MARKERS)]


def dashes(index: int) -> str:
    """Its line style."""
    return _DASHES[(index + index // len(COLOURS)) % len(_DASHES)]


def curve_style(index: int) -> dict[str, Any]:
    """Keywords for a line that can be told from eleven others, in print and where they overlap."""
    return {
        "color": colour(index),
        "linestyle": dashes(index),
        "marker": marker(index),
        "markersize": 5,
        "markerfacecolor": "white",
        "markevery": (0.02 + 0.2 * (0.382 * index % 1), 0.2),  # Staggered along the line.
    }


def literal(text: object) -> str:
    """A user's text, which matplotlib must not read as mathematics or as a hidden label."""
    escaped = str(text).encode(errors="backslashreplace").decode().replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6, 4)
) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of axes, each of `size` inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [styled(ax) for ax in figure.subplots(rows, columns, squeeze=False).flat]


def styled(ax: Axes | None) -> Axes:
    """`ax` in the common look, or new axes."""
    if ax is None:
        _, (ax,) = panels()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#EEEEEE")
    ax.set_axisbelow(True)
    return ax


def logarithmic_x(ax: Axes, label: str) -> None:
    """Call it last: the ticks suit the span drawn."""
    ax.set(xscale="log", xlabel=label)
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(ticker.NullLocator())


def legend_below(ax: Axes) -> None:
    """Put the legend under the axes, where it hides no curve."""
    ax.legend(
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4,  # In font sizes: room for the axis and its label.
        ncols=_legend_columns(ax.get_legend_handles_labels()[1]),
        handlelength=3,
        columnspacing=1,
        fontsize=9,
    )


def legend_beside(ax: Axes) -> None:
    """Put the legend to the right of the axes, in as many columns as their height calls for."""
    entries = len(ax.get_legend_handles_labels()[1])
    rows = max(1, int(ax.bbox.height / ax.figure.dpi / _LEGEND_ROW_INCHES))
    columns = max(1, math.ceil(entries / rows))
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns)


def legend_inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the legend, for a figure that is to grow by them."""
    legend = ax.get_legend()
    assert legend is not None
    with without_glyph_warnings():
        box = legend.get_window_extent()
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """matplotlib warns for each letter of a name that the font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def check_format(path: Path) -> None:
    """Refuse a name that `save` cannot write."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a plot's name must end in {', '.join(_FORMATS)}")


def save(figure: Figure, path: Path, dpi: int = 130) -> None:
    """Write the figure whole or not at all. A PDF gets the TrueType fonts that publishers ask for."""
    check_format(path)
    with replacing(path) as scratch, rc_context({"pdf.fonttype": 42}), without_glyph_warnings():
        figure.savefig(scratch, dpi=dpi)


def _legend_columns(labels: Sequence[str]) -> int:
    longest = max(map(len, labels), default=1)
    return max(1, min(3, _LEGEND_CHARACTERS // max(1, longest)))
