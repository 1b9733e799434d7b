"""One look for all figures, and saving them."""

from pathlib import Path

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdpkit.errors import InputError
from mdpkit.io.files import replacing

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C")
GREY, DARK_GREY = "#BBBBBB", "#666666"
_MARKERS = "os^Dv<>PX"
_DASHES = ("-", "--", "-.", ":")
_FORMATS = (".png", ".svg", ".pdf")


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def dashes(index: int) -> str:
    return _DASHES[(index + index // len(COLOURS)) % len(_DASHES)]


def literal(text: object) -> str:
    """A user's text, which matplotlib must not read as mathematics or as a hidden label."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6, 4)
) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of axes, each of `size` inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [styled(ax) for ax in figure.subplots(rows, columns, squeeze=False).flat]


def styled(ax: Axes | None) -> Axes:
    if ax is None:
        return panels()[1][0]
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#EEEEEE")
    ax.set_axisbelow(True)
    return ax


def logarithmic_x(ax: Axes, label: str) -> None:
    """Call it last: the ticks suit the span drawn."""
    ax.set(xscale="log", xlabel=label)
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())


def legend_below(ax: Axes) -> None:
    longest = max(map(len, ax.get_legend_handles_labels()[1]), default=1)
    columns = max(1, min(3, 40 // longest))
    ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=columns)


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a plot's name must end in {', '.join(_FORMATS)}")


def save(figure: Figure, path: Path, dpi: int = 130) -> None:
    check_format(path)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=dpi)
