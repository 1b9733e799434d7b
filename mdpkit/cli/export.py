"""`mdpkit export`."""

from pathlib import Path
from typing import Annotated

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import check_outputs, notice


def command(
    source: opt.Source,
    output: Annotated[Path, typer.Option(help="An .lp or .mps file.", metavar="FILE")],
    model: Annotated[
        str, typer.Option(help="glover, star, pairwise or quadratic.", metavar="NAME")
    ] = "glover",
    m: opt.M = None,
    metric: opt.Metric = None,
    scale: opt.PointScale = None,
    format: opt.Format = None,
    id: opt.Id = None,
    columns: opt.Columns = None,
    ignore: opt.Ignore = None,
    scores: opt.Scores = None,
    header: opt.Header = None,
    include: opt.Include = None,
    exclude: opt.Exclude = None,
) -> None:
    """Write a model of the problem for another solver."""
    check_outputs([output], [source])
    reading = opt.read_options(format, metric, scale, id, columns, ignore, scores, header)
    contents = opt.open_source(source, reading)
    problem = opt.posed(source, contents, m, include, exclude)

    from mdpkit.formulations import export

    export(problem, output, model)
    notice(f"wrote the {model} model of {problem.name} to {output}")
