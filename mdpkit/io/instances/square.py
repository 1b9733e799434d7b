"""A full matrix under a line with its size, and the CDP's, which has capacities above it."""

from mdpkit._support.arrays import read_only
from mdpkit.distances.base import Distances
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.instances.lines import Lines
from mdpkit.model.constraints import Total


def is_matrix(n: int, body: list[Lines]) -> bool:
    """Whether each line has n numbers. For three items, the lines may be pairs instead."""
    return [run.width for run in body] == [n] and (n != 3 or not body[0].values.diagonal().any())


def read_matrix(n: int, m: int | None, body: list[Lines]) -> Contents:
    """The lines are the matrix's rows."""
    return Contents(_matrix(n, body[0]), m=m)


def is_cdp(n: int, body: list[Lines]) -> bool:
    """Whether a single number stands above lines of n."""
    return [run.width for run in body] == [1, n] and len(body[0]) == 1


def read_cdp(n: int, body: list[Lines]) -> Contents:
    """Capacitated dispersion: the capacity that is needed, each item's, and then the matrix."""
    needed, rows = body
    capacity = Total(rows.values[0].copy(), at_least=float(needed.values[0, 0]), name="capacity")
    return Contents(_matrix(n, rows[1:]), own_constraints=[capacity])


def _matrix(n: int, rows: Lines) -> Distances:
    if len(rows) != n:
        cause = "the file is truncated: " if len(rows) < n else ""
        raise InputError(f"{cause}the matrix has {len(rows):,} rows for {n:,} items")
    return checked_matrix(read_only(rows.values))
