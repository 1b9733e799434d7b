"""`mdpkit verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import notice, print_fields
from mdpkit.cli.reading import open_source, reads_problem
from mdpkit.errors import InputError, located

if TYPE_CHECKING:
    from mdpkit.io.options import ReadOptions


@reads_problem
def command(
    source: opt.Source,
    solution: Annotated[Path, typer.Argument(help="From `solve --output`, or a list of indices.")],
    one_based: Annotated[bool, typer.Option("--one-based", help="Indices start at 1.")] = False,
    m: opt.M = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Rescore a solution. Exits with 1 if the file claims another objective."""
    from mdpkit.cli.summary import objective_fields
    from mdpkit.io.solutions import read_solution
    from mdpkit.mdplib import reference
    from mdpkit.model.budget import reaches
    from mdpkit.model.problem import feasible

    given = read_solution(solution)
    contents = open_source(source, reading)
    if m is None and (given.n is not None or contents.m is None):
        m = len(given.selected)
    with located(source):
        problem = contents.problem(m, reading)
    with located(solution):
        if given.n not in (None, problem.n):
            raise InputError(f"it solves a problem of {given.n} items, and this has {problem.n}")
        if not one_based and problem.n in given.selected and 0 not in given.selected:
            raise InputError(f"it holds {problem.n}; if its indices start at 1, add --one-based")
        indices = [index - 1 for index in given.selected] if one_based else given.selected
        objective = problem.objective(feasible(problem, indices, "the solution"))

    title = {"problem": f"{problem.name} (n = {problem.n:,}, m = {problem.m:,})"}
    print_fields(title | {"solution": "feasible"} | objective_fields(objective, reference(problem)))
    claim = given.objective
    if claim is not None and not (reaches(objective, claim) and reaches(claim, objective)):
        notice(f"error: {solution} claims {claim:.12g}, but its set is worth {objective:.12g}")
        if contents.points is not None:
            notice("give the --metric, --scale, --columns and --scores that it was solved with")
        raise typer.Exit(1)
