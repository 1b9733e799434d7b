"""`mdpkit select`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mdpkit.cli import options as opt
from mdpkit.cli import row_files
from mdpkit.cli.output import check_outputs, notice, print_table
from mdpkit.cli.reading import open_labelled, reads_training_set
from mdpkit.errors import InputError, located

if TYPE_CHECKING:
    import numpy as np

    from mdpkit.io.options import ReadOptions
    from mdpkit.io.tables.labelled import Labelled
    from mdpkit.model.result import Result

# For each flag that only some methods take, those methods.
_METHODS_WITH = {
    "alpha": "maxdiv, mahalanobis and random",
    "size": "guided, representatives, k-center, prototype-search, maxdiv, mahalanobis and random",
    "min_distance": "thinning",
    "metric": "representatives, k-center, thinning, guided and maxdiv",
    "packed_bits": "representatives, k-center and thinning",
    "include": "representatives and k-center",
    "ranking": "representatives and k-center",
    "weights": "guided, representatives and thinning",
    "keepers": "representatives and thinning",
}

TableFile = Annotated[
    Path, Argument(help="A CSV, TSV, UCI, KEEL, ARFF, Excel, Parquet, .npy or sparse .npz file.")
]
Output = Annotated[Path, Option(help="The kept rows, in the input's format.", metavar="FILE")]
Label = Annotated[
    str | None,
    Option(help=f"{opt.LABEL_HELP} A continuous target is carried along.", metavar="COLUMN"),
]
Method = Annotated[
    str | None,
    Option(
        help=f"{opt.METHOD_HELP} Default: maxdiv, or without --label representatives.",
        metavar="NAME",
    ),
]
Size = Annotated[
    str | None,
    Option(
        help=f"The rows to keep: a count, or a share such as 0.1. For {_METHODS_WITH['size']}.",
        metavar="N",
    ),
]
Metric = Annotated[
    str | None,
    Option(help=f"For {_METHODS_WITH['metric']}: as in `mdpkit solve`.", metavar="NAME"),
]
PackedBits = Annotated[
    bool | None,
    Option(
        "--packed-bits/--no-packed-bits",
        help=f"For {_METHODS_WITH['packed_bits']}: each byte is 8 bits.",
    ),
]
MinDistance = Annotated[
    float | None,
    Option(help="For thinning: kept rows are at least D apart. Default: copies go.", metavar="D"),
]
Include = Annotated[
    list[str] | None,
    Option(
        help=f"For {_METHODS_WITH['include']}: rows to keep anyway, which count toward --size. "
        "Their positions from 0, or a file of those, such as an earlier --ranking.",
        metavar="A,B|FILE",
    ),
]


def _side_file(name: str, holds: str) -> Any:
    return Annotated[
        Path | None, Option(help=f"For {_METHODS_WITH[name]}: {holds}", metavar="FILE")
    ]


Ranking: Any = _side_file("ranking", "the kept rows' positions from 0, the most useful first.")
Weights: Any = _side_file("weights", "each kept row's weight for training, one a line.")
Keepers: Any = _side_file("keepers", "a CSV file of each row and the kept row that stands for it.")


@reads_training_set
def command(
    table: TableFile,
    output: Output,
    label: Label = None,
    method: Method = None,
    alpha: opt.Alpha = None,
    size: Size = None,
    min_distance: MinDistance = None,
    include: Include = None,
    metric: Metric = None,
    packed_bits: PackedBits = None,
    seed: opt.Seed = 0,
    *,
    reading: "ReadOptions",
    as_classes: opt.AsClasses = False,
    scale: opt.Scale = None,
    drop_missing: opt.DropMissing = False,
    jobs: Annotated[int, Option(help="Threads; -1 uses all cores.", metavar="N")] = -1,
    ranking: Ranking = None,
    weights: Weights = None,
    keepers: Keepers = None,
    plot: Annotated[Path | None, Option(help="Draw kept and removed rows.", metavar="FILE")] = None,
) -> None:
    """Choose a smaller training set, or the rows that stand for the rest."""
    from mdpkit._support.scaling import scaler
    from mdpkit.distances.metrics import canonical
    from mdpkit.io.tables.base import abridged
    from mdpkit.io.tables.points import warn_of_units
    from mdpkit.selection import RIS, MahalanobisRemoval, RandomRemoval
    from mdpkit.selection.any_metric import AnyMetricSelector
    from mdpkit.selection.calling import as_selector, class_results, kept_rows, with_settings
    from mdpkit.selection.validation import CLASS_FREE_METHODS, is_continuous

    side_files = {"ranking": ranking, "weights": weights, "keepers": keepers}
    inputs = [table, *([Path(label)] if label else []), *row_files.files_among(include or [])]
    check_outputs([output, *side_files.values(), plot], inputs)
    if plot is not None:
        from mdpkit.plots.style import check_format

        check_format(plot)
    method = method or ("representatives" if label is None else "maxdiv")
    selector = with_settings(as_selector(method), random_state=seed, n_jobs=jobs)
    flags = {
        "alpha": alpha,
        "size": _parsed_size(size),
        "min_distance": min_distance,
        "include": None if include is None else row_files.read_positions(include),
        "metric": metric,
        "packed_bits": packed_bits,
    }
    if alpha is not None and size is not None:
        raise InputError("give --size or --alpha, not both")
    _check_side_files(selector, method, side_files)
    if weights is not None and hasattr(selector, "weighted"):
        selector.weighted = True
    _apply_flags(selector, method, flags)
    if label is None and not isinstance(selector, AnyMetricSelector | RandomRemoval):
        raise InputError(f"{method} needs --label; {CLASS_FREE_METHODS} work without one")

    scaling = scaler(scale or "none")
    is_scaled = replace(reading, scale=scale).is_scaled
    metric = canonical(getattr(selector, "metric", None))
    if is_scaled and (metric in ("gower", "haversine", "precomputed") or packed_bits):
        raise InputError("--scale would change what these distances mean; leave it out")
    mixed = metric == "gower" or (isinstance(selector, RandomRemoval) and not (is_scaled or plot))
    reading = replace(reading, metric=metric, packed_bits=packed_bits)
    data = open_labelled(table, label, reading, drop_missing, mixed)
    data.check_output(output)
    if getattr(selector, "include", None) is not None:
        selector.include = row_files.among_those_read(selector.include, data.is_read)
    if isinstance(selector, AnyMetricSelector):
        selector.metric = metric or ("euclidean" if is_scaled else data.metric)
        metric = selector.metric

    with located(table):
        X = _scaled(data.X, scaling) if is_scaled else data.X
        if mixed:  # The columns were chosen by now, and their names must not be judged again.
            X = X.set_axis(range(X.shape[1]), axis=1)
        kept = kept_rows(selector, X, data.labels(as_classes))
    names = data.columns if data.table.has_header else []
    features = abridged(names, 12) or f"{data.X.shape[1]:,} columns"
    notice(f"distance: {metric} on {features}" if metric else f"features: {features}")
    if scale is None and not isinstance(selector, RIS | MahalanobisRemoval | RandomRemoval):
        warn_of_units(data.X, data.columns, metric or "euclidean")
    data.write(kept, output)
    row_files.write(selector, data, **side_files)
    if is_continuous(data.labels(as_classes)):
        notice(
            "the target is continuous, and played no part; if it holds classes, say --as-classes"
        )
        data = replace(data, y=None)
    _print_counts(data.y, X.shape[0], kept, class_results(selector))
    held = getattr(selector, "include", None)
    new = "" if held is None else f": {len(held):,} included, and {len(kept) - len(held):,} new"
    notice(f"wrote {len(kept):,} rows to {output}{new}")
    if plot is not None:
        title = f"{table.name}: {method} keeps {len(kept):,} of {X.shape[0]:,}"
        _draw(data.X if mixed or X.shape[1] == 2 else X, data, kept, title, plot)


def _parsed_size(text: str | None) -> int | float | None:
    if text is None:
        return None
    try:
        if text.strip().endswith("%"):
            return float(text.strip()[:-1]) / 100
        return int(text) if text.strip().isdecimal() else float(text)
    except ValueError:
        raise InputError(f"--size must be a count, or a share such as 0.1; not {text!r}") from None


def _apply_flags(selector: Any, method: str, flags: dict[str, Any]) -> None:
    """Set the parameters whose flags were given, and check them before the table is read."""
    from mdpkit.selection.calling import as_selector

    for name, value in flags.items():
        if value is not None:
            if not hasattr(selector, name):
                raise InputError(f"{method} has no {name}; it is for {_METHODS_WITH[name]}")
            setattr(selector, name, value)
    as_selector(selector)


def _check_side_files(selector: Any, method: str, paths: dict[str, Path | None]) -> None:
    from mdpkit.selection import GuidedSelection, KCenter, Representatives, Thinning

    givers = {
        "ranking": (Representatives, KCenter),
        "weights": (GuidedSelection, Representatives, Thinning),
        "keepers": (Representatives, Thinning),
    }
    for name, path in paths.items():
        if path is not None and not isinstance(selector, givers[name]):
            raise InputError(f"{method} gives no {name}; --{name} is for {_METHODS_WITH[name]}")


def _scaled(X: Any, scaling: Any) -> Any:
    from mdpkit.selection.validation import finite_numbers

    if hasattr(X, "tocsr"):
        raise InputError("--scale would make sparse rows dense; leave it out")
    return scaling.fit_transform(finite_numbers(X))


def _print_counts(
    y: "np.ndarray | None", n: int, kept: "np.ndarray", results: "dict[Any, Result]"
) -> None:
    import numpy as np

    counts: list[tuple[object, int, int]] = []
    if y is not None:
        classes, codes, before = np.unique(y, return_inverse=True, return_counts=True)
        after = np.bincount(codes[kept], minlength=len(classes))
        counts += zip(classes, before, after, strict=True)
    counts.append(("all", n, len(kept)))
    rows = [[name, f"{old:,}", f"{new:,}", f"{new / old:.1%}"] for name, old, new in counts]
    headings = ["class", "before", "after", "kept"]
    if results:
        proved = sum(result.status == "optimal" for result in results.values())
        proofs = [*(_proof(results[name]) for name, *_ in rows[:-1]), f"{proved} of {len(results)}"]
        headings.append("proved optimal")
        rows = [[*row, proof] for row, proof in zip(rows, proofs, strict=True)]
    print_table(headings, rows)


def _proof(result: "Result") -> str:
    if result.status == "optimal":
        return "yes"
    return "no" if result.gap is None else f"no, gap {100 * result.gap:.3g}%"


def _draw(X: Any, data: "Labelled", kept: "np.ndarray", title: str, path: Path) -> None:
    from mdpkit.plots import plot_points, style

    figure, (ax,) = style.panels(size=(7.5, 5))
    plot_points(X, kept, data.y, ax, columns=data.columns).set_title(style.literal(title))
    style.save(figure, path)
