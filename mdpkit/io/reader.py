"""`read`: from a file of any supported kind to a Problem."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from mdpkit._support.arguments import one_of
from mdpkit.errors import InputError, located
from mdpkit.io import files
from mdpkit.io.contents import Contents
from mdpkit.io.instances import layouts, tsplib
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables import formats, text
from mdpkit.io.tables.large_matrices import read_large_matrix
from mdpkit.io.tables.measuring import table_contents
from mdpkit.model.problem import Items, Problem

FORMATS = (*layouts.FORMATS, "matrix", "points")
# The endings by which a file in a folder is taken for a problem.
SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".sparse", ".mdp", ".tsp", *formats.BINARY_SUFFIXES)


def read(
    path: files.PathLike,
    m: int | None = None,
    *,
    format: str | None = None,
    metric: str | None = None,
    scale: str | None = None,
    id: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    scores: str | None = None,
    header: bool | None = None,
    include: Items = None,
    exclude: Items = None,
    objective: str = "max-sum",
    constraints: Iterable[Any] | None = None,
    score_weight: float = 1.0,
    min_per: Mapping[str, int] | None = None,
    max_per: Mapping[str, int] | None = None,
    min_total: Mapping[str, float] | None = None,
    max_total: Mapping[str, float] | None = None,
    min_distance: float | None = None,
    distinct: bool = False,
    encoding: str | None = None,
    sheet: str | int | None = None,
    packed_bits: bool = False,
) -> Problem:
    """Read an instance file, a square matrix, or a table with a row for each item.

    A table may be text (CSV, TSV, ARFF), .xlsx, .parquet, .npy or a sparse .npz. Its columns are
    given by name, in any letter case, or by number from 1. The keywords are the command line's
    options.

    Parameters
    ----------
    path : str or path
        The file. Text may be compressed as .gz, .xz or .bz2.
    m : int, optional
        How many items to choose. It overrides the file's. Under max-min it may be left out where
        constraints settle the size; a CDP or GDP file then brings its own.
    format : str, optional
        Settles an ambiguous file: mdplib, orlib, qsc0, qsc1, tsplib, pmed, matrix or points.
    metric : str, optional
        For points, as in `Problem.from_points`. Euclidean by default.
    scale : {"standard", "minmax", "none"}, optional
        For columns in different units. The distances are between the scaled points, and
        `Problem.points` stays as in the file.
    id : str, optional
        The column of labels.
    columns, ignore : list of str, optional
        The columns that are coordinates, or those that are not. "3-8" and "age:hours" are ranges.
        By default, all that no other keyword uses.
    scores : str, optional
        The column of scores.
    header : bool, optional
        Whether a table's first row names its columns. Detected by default.
    include, exclude : list, optional
        Items by id if there is an id column, and otherwise by position from 0.
    objective : {"max-sum", "max-min"}
        Whether the sum of the distances or the smallest is to be large.
    constraints : list of Quota, Total, Separation or Distinct, optional
        Added to those that the following keywords set.
    score_weight : float
        The scores' weight in the objective.
    min_per, max_per : dict, optional
        Quotas. `{"region": 2}` holds for each group in that column, and `{"region:north": 3}`
        for one.
    min_total, max_total : dict, optional
        Limits on a column's sum over the chosen rows, such as `{"cost": 400}`.
    min_distance : float, optional
        Every chosen pair is at least this far apart.
    distinct : bool
        No chosen pair is at distance 0.
    encoding : str, optional
        Of a text file, if it is not UTF-8.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    packed_bits : bool
        Each number is a byte of eight bits, as from `numpy.packbits`.

    Returns
    -------
    Problem
        Named after the file. A .npy file stays mapped: leave it unchanged while in use.

    Examples
    --------
    >>> read("instances/sites.csv", 5, id="name", columns=["x", "y"], objective="max-min").n
    80
    """
    keywords = dict(locals())
    del keywords["path"], keywords["m"]
    options = ReadOptions.of(**keywords)
    contents = read_contents(Path(path), options)
    with located(path):
        return contents.problem(m, options)


def read_contents(path: Path, options: ReadOptions) -> Contents:
    """What the file at `path` holds."""
    if options.format is not None:
        options = replace(options, format=one_of("format", options.format, FORMATS))
    elif options.implies_points:
        options = replace(options, format="points")

    if formats.is_text(path, options):
        with files.reading(path, options.encoding) as stream:
            contents = _text_contents(stream, options)
    else:
        table = formats.read_table(path, options)
        with located(path):
            contents = table_contents(table, options)
    return replace(contents, name=files.problem_name(path))


def _text_contents(stream: TextIO, options: ReadOptions) -> Contents:
    needs_table = options.implies_points or options.named_columns
    layout = options.format
    if layout not in layouts.FORMATS and tsplib.is_tsplib(stream):
        layout = "tsplib"
    elif layout is None and not needs_table and options.header is None:
        layout = layouts.recognise(stream)
    stream.seek(0)

    if layout is None or layout in ("matrix", "points"):
        matrix = read_large_matrix(stream, options)
        stream.seek(0)
        return matrix or table_contents(text.read_text_table(stream, options), options)
    if needs_table:
        raise InputError("an instance file has distances, and takes no metric, scale or columns")
    return layouts.read_instance(stream, options.format if layout == "numbers" else layout)
