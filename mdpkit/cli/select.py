"""`mdpkit select`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import check_outputs, notice, print_table, progress_bar
from mdpkit.errors import InputError, located


def command(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, UCI, KEEL or ARFF file.")],
    label: opt.Label,
    output: Annotated[Path, typer.Option(help="The kept rows, as typed.", metavar="FILE")],
    method: Annotated[str, typer.Option(help=opt.METHOD_HELP, metavar="NAME")] = "maxdiv",
    alpha: opt.Alpha = None,
    seed: opt.Seed = 0,
    header: opt.Header = None,
    ignore: opt.Ignore = None,
    scale: opt.Scale = "none",
    drop_missing: opt.DropMissing = False,
    jobs: Annotated[int, typer.Option(help="Threads; -1 uses all cores.", metavar="N")] = -1,
    plot: Annotated[
        Path | None, typer.Option(help="Draw kept and removed rows.", metavar="FILE")
    ] = None,
) -> None:
    """Choose a smaller training set from a labelled table."""
    import numpy as np

    from mdpkit._support.scaling import scaler
    from mdpkit.plots.style import check_format
    from mdpkit.selection.calling import as_selector, kept_rows, with_settings
    from mdpkit.selection.progress import reporting_to

    check_outputs([output, plot], [table])
    if plot is not None:
        check_format(plot)
    selector, scaling = as_selector(method), scaler(scale)
    if alpha is not None and not hasattr(selector, "alpha"):
        raise InputError(f"{method} has no alpha; it is for maxdiv, mahalanobis and random")
    selector = with_settings(selector, random_state=seed, n_jobs=jobs)
    if alpha is not None:
        selector.alpha = alpha
    data = opt.open_labelled(table, label, ignore, header, drop_missing)
    X = scaling.fit_transform(data.X)
    with located(table), progress_bar("selecting") as show, reporting_to(show):
        kept = kept_rows(selector, X, data.y)
    data.write(kept, output)

    counts = [(c, (data.y == c).sum(), (data.y[kept] == c).sum()) for c in np.unique(data.y)]
    counts.append(("all", len(X), len(kept)))
    rows = [(name, f"{old:,}", f"{new:,}", f"{new / old:.1%}") for name, old, new in counts]
    print_table(["class", "before", "after", "kept"], rows)
    notice(f"wrote {len(kept):,} rows to {output}")
    if plot is not None:
        _draw(X, data.y, kept, f"{table.name}: {method} keeps {len(kept):,} of {len(X):,}", plot)


def _draw(X: Any, y: Any, kept: Any, title: str, path: Path) -> None:
    from mdpkit.plots import plot_points, style

    figure, (ax,) = style.panels(size=(7.5, 5))
    plot_points(X, kept, y, ax).set_title(style.literal(title))
    style.save(figure, path)
