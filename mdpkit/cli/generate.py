"""`mdpkit generate`."""

from pathlib import Path
from typing import Annotated

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import check_outputs, notice
from mdpkit.errors import InputError

_NAME_HELP = "A family (som, gkd, mdg-a, mdg-b, mdg-c), or an MDPLIB name such as MDG-a_21."
_OUTPUT_HELP = (
    "In the MDPLIB layout, or QSC's for a graph. Compressed if it ends in .gz, .xz or .bz2."
)


def command(
    name: Annotated[str, typer.Argument(help=_NAME_HELP)],
    output: Annotated[Path, typer.Option(help=_OUTPUT_HELP, metavar="FILE")],
    n: Annotated[int | None, typer.Option("-n", help="How many items.", metavar="N")] = None,
    m: Annotated[int | None, typer.Option("-m", help="How many to choose.", metavar="M")] = None,
    seed: opt.Seed = 0,
    dimensions: Annotated[int, typer.Option(help="Of gkd's points.", metavar="N")] = 10,
) -> None:
    """Write a new random instance, or one of MDPLIB's, to a file."""
    from mdpkit.io import write
    from mdpkit.mdplib import catalogue, families

    if name.lower() in families.FAMILIES or n is not None:
        if n is None or m is None:
            raise InputError(f"a new {name} instance needs both -n and -m")
        check_outputs([output])
        problem = families.generate(name, n, m, seed=seed, dimensions=dimensions)
    else:
        check_outputs([output], catalogue.stored_files().values())
        problem = catalogue.load(name, m)
    write(problem, output)
    notice(f"wrote {problem.name} to {output}")
