"""`mdpkit export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import check_outputs, notice
from mdpkit.cli.reading import read_problem, reads_problem

if TYPE_CHECKING:
    from mdpkit.io.options import ReadOptions


@reads_problem
def command(
    source: opt.Source,
    output: Annotated[Path, typer.Option(help="An .lp or .mps file.", metavar="FILE")],
    model: Annotated[
        str, typer.Option(help="glover, star, pairwise or quadratic.", metavar="NAME")
    ] = "glover",
    m: opt.M = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Write a model of the problem for another solver."""
    check_outputs([output], [source])
    problem = read_problem(source, m, reading)

    from mdpkit.formulations import export

    export(problem, output, model)
    notice(f"wrote the {model} model of {problem.name} to {output}")
