"""`mdpkit solve`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mdpkit.cli import options as opt
from mdpkit.cli.output import check_outputs, notice, print_fields
from mdpkit.cli.reading import build_subset_problem, input_files, open_source, reads_problem
from mdpkit.cli.searching import live_progress, until_interrupted
from mdpkit.errors import InputError
from mdpkit.registry import SOLVERS

if TYPE_CHECKING:
    from mdpkit.io.contents import Contents
    from mdpkit.io.options import ReadOptions
    from mdpkit.model.problem import Problem
    from mdpkit.model.result import Result

_SOLVER_HELP = f"{', '.join(SOLVERS)}. Their parameters are listed below."
_OUTPUT_HELP = "Write the chosen rows of a table. Otherwise, or to a .json name, the solution."
_PLOT_HELP = "Draw the items, with the chosen ones named."
_VERBOSE_HELP = "Also show the warm start, the root bound and the nodes."
_TOP_HELP = "List the K best distinct sets, all within the time limit."


@reads_problem
def command(
    source: opt.Source,
    m: opt.M = None,
    solver: Annotated[str, typer.Option(help=_SOLVER_HELP, metavar="NAME")] = "auto",
    time_limit: opt.TimeLimit = None,
    max_iterations: opt.MaxIterations = None,
    target: opt.Target = None,
    gap: opt.Gap = None,
    patience: opt.Patience = None,
    seed: opt.Seed = 0,
    threads: opt.Threads = 1,
    *,
    reading: "ReadOptions",
    top: Annotated[int | None, typer.Option(help=_TOP_HELP, metavar="K")] = None,
    as_json: opt.AsJson = False,
    verbose: Annotated[bool, typer.Option("--verbose", help=_VERBOSE_HELP)] = False,
    output: Annotated[Path | None, typer.Option(help=_OUTPUT_HELP, metavar="FILE")] = None,
    plot: Annotated[Path | None, typer.Option(help=_PLOT_HELP, metavar="FILE")] = None,
    convergence: Annotated[
        Path | None, typer.Option(help="Draw the search.", metavar="FILE")
    ] = None,
) -> None:
    """Solve one instance, distance matrix, list of pairs or table of points."""
    from mdpkit.cli.summary import Summary
    from mdpkit.mdplib.catalogue import reference, target_value

    check_outputs([output, plot, convergence], input_files(source, reading))
    for figure in filter(None, (plot, convergence)):
        from mdpkit.cli import drawing
        from mdpkit.plots.style import check_format

        check_format(figure)
    contents = open_source(source, reading)
    problem = build_subset_problem(source, contents, m, reading)
    write = None if output is None else _writer(contents, output)
    plane = None if plot is None else drawing.plane_for(contents, reading)
    known = reference(problem)

    with live_progress(known) as show:
        results = _search(
            problem,
            solver,
            top,
            time_limit=time_limit,
            max_iterations=max_iterations,
            target=target_value(opt.parsed_target(target), problem.name, known),
            gap=opt.parsed_gap(gap),
            patience=patience,
            seed=seed,
            threads=threads,
            callback=show,
        )

    summary = Summary(problem, contents, known)
    record = summary.record(results, solver, seed, is_ranking=top is not None)
    record["reading"] = reading.with_lists_split(problem.labels).given()
    if as_json:
        typer.echo(json.dumps(record))
    else:
        print_fields(summary.of_solve(results, solver, verbose))
    if write is not None:
        write(results[0], record)
    if plot is not None:
        drawing.draw_solution(summary, results[0], plane, plot)
    if convergence is not None:
        drawing.draw_convergence(summary, results[0], convergence)
    if results[0].stop_reason == "interrupt":
        raise typer.Exit(130)
    if top is not None and len(results) < top:
        notice(f"note: only {len(results):,} of {top:,} sets exist, or were found in time")


def _search(problem: "Problem", solver: str, top: int | None, **options: Any) -> list["Result"]:
    from mdpkit.solvers import best_sets, solve

    if top is None:
        return until_interrupted(solver, lambda algorithm: [solve(problem, algorithm, **options)])
    return until_interrupted(
        solver, lambda algorithm: best_sets(problem, top, algorithm, **options)
    )


def _writer(contents: "Contents", path: Path) -> Callable[["Result", dict[str, Any]], None]:
    """What `--output` writes depends on the input and the name. A mismatch is refused at once."""
    import numpy as np

    from mdpkit.io.solutions import write_solution
    from mdpkit.io.tables.arrays import ArrayTable
    from mdpkit.io.tables.base import save_as_text

    suffix = path.suffix.lower()
    table = contents.table
    if isinstance(table, ArrayTable):
        table = table if suffix in (".npy", ".npz", ".mtx") else contents.attributes
    elif suffix == ".npy" and isinstance(contents.points, np.ndarray):
        table = ArrayTable(contents.points)
    if table is not None and suffix != ".json":
        table.check_output(path)
        return lambda result, _: table.write(result.selected, path)
    if suffix in (".csv", ".tsv"):
        return lambda result, _: save_as_text([["item"], *([str(k)] for k in result.labels)], path)
    if suffix in (".npy", ".npz", ".xlsx", ".parquet"):
        raise InputError(f"{path}: this problem has no points to write; use a .json or .csv name")
    return lambda _, record: write_solution(record, path)
