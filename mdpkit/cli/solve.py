"""`mdpkit solve`."""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import check_outputs, console, print_fields
from mdpkit.cli.reading import open_source, reads_problem
from mdpkit.errors import InputError, located
from mdpkit.registry import SOLVERS

if TYPE_CHECKING:
    from mdpkit.io.options import ReadOptions
    from mdpkit.io.reader import Contents
    from mdpkit.mdplib import Reference
    from mdpkit.model.problem import Problem
    from mdpkit.model.result import Progress, Result

_SOLVER_HELP = f"{', '.join(SOLVERS)}. Parameters follow a colon: obma:population=20."
_OUTPUT_HELP = "Write the chosen rows of a table. Otherwise, or to a .json name, the solution."


@reads_problem
def command(
    source: opt.Source,
    m: opt.M = None,
    solver: Annotated[str, typer.Option(help=_SOLVER_HELP, metavar="NAME")] = "auto",
    time_limit: opt.TimeLimit = None,
    max_iterations: opt.MaxIterations = None,
    target: opt.Target = None,
    seed: opt.Seed = 0,
    threads: opt.Threads = 1,
    *,
    reading: "ReadOptions",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    output: Annotated[Path | None, typer.Option(help=_OUTPUT_HELP, metavar="FILE")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the search.", metavar="FILE")] = None,
) -> None:
    """Solve one instance, distance matrix or table of points."""
    from mdpkit.cli.summary import distance_fields, result_fields
    from mdpkit.mdplib.catalogue import reference, target_value

    check_outputs([output, plot], [source])
    if plot is not None:
        from mdpkit.plots.style import check_format

        check_format(plot)
    contents = open_source(source, reading)
    with located(source):
        problem = contents.problem(m, reading)
    opt.note_missing_header(contents.table if contents.points is not None else None, reading.header)
    if output is not None and output.suffix.lower() == ".npy" and contents.points is None:
        raise InputError(f"{output}: this problem has no points to write; use a .json name")
    known = reference(problem)
    goal = target_value(opt.parsed_target(target), problem, known)

    from mdpkit.benchmark.program import solver_or_program
    from mdpkit.solvers import solve

    # Collecting the libraries' objects, above all at exit, is an eighth of a small solve. A user's
    # solver loads after this, so its files still close.
    gc.freeze()
    algorithm = solver_or_program(solver)
    try:
        with _live_progress(known) as show:
            result = solve(
                problem, algorithm, time_limit, max_iterations, goal, seed, threads, None, show
            )
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "result"):
            raise
        result = interrupt.result

    best_known = None if known is None else known.value
    run = {"name": problem.name, "n": problem.n, "m": problem.m, "solver": solver, "seed": seed}
    fields = run | result.to_dict() | {"best_known": best_known}
    fields["best_known_verified"] = None if known is None else known.verified
    if as_json:
        typer.echo(json.dumps(fields))
    else:
        title = {"problem": f"{problem.name} (n = {problem.n:,}, m = {problem.m:,})"}
        print_fields(
            title
            | distance_fields(contents, reading)
            | {"solver": solver}
            | result_fields(result, known)
        )
    if output is not None:
        _write(contents, result, fields, output)
    if plot is not None:
        _draw(problem, result, best_known, plot)
    if result.stop_reason == "interrupt":
        raise typer.Exit(130)


@contextmanager
def _live_progress(known: "Reference | None") -> Iterator[Callable[["Progress"], None]]:
    from mdpkit.cli.summary import progress_line

    screen, announced = console(stderr=True), False
    with screen.status("starting") if screen.is_terminal else nullcontext() as status:

        def show(progress: "Progress") -> None:
            nonlocal announced
            if progress.compiling and not announced:
                announced = True
                screen.print("Compiling for this machine. This happens once, and is not timed.")
            if status is not None:
                status.update(progress_line(progress, known))

        yield show


def _write(contents: "Contents", result: "Result", fields: dict[str, Any], path: Path) -> None:
    import numpy as np

    from mdpkit.io.files import replacing
    from mdpkit.io.solutions import write_solution

    if path.suffix.lower() == ".npy" and contents.points is not None:
        with replacing(path) as scratch, scratch.open("wb") as stream:
            np.save(stream, contents.points[result.selected])
    elif contents.table and contents.points is not None and path.suffix.lower() != ".json":
        contents.table.write(result.selected, path)
    else:
        write_solution({key: value for key, value in fields.items() if key != "trace"}, path)


def _draw(problem: "Problem", result: "Result", best_known: float | None, path: Path) -> None:
    from mdpkit.plots import plot_convergence, plot_points, style

    figure, axes = style.panels(1, 1 if problem.points is None else 2)
    plot_convergence(result, best_known, axes[0])
    if problem.points is not None:
        plot_points(problem.points, result.selected, ax=axes[1])
    figure.suptitle(
        style.literal(f"{problem.name}: {problem.m:,} of {problem.n:,}, {result.status}")
    )
    style.save(figure, path)
