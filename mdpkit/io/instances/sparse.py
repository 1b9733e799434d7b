"""Layouts that list only the entries that are not 0: OR-Library's quadratic programs, and QSC."""

from typing import Any, TextIO

from mdpkit._support.memory import check_memory
from mdpkit.distances.edges import Edges
from mdpkit.distances.validation import check_graph_size, checked_edges
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.instances import triples
from mdpkit.io.instances.lines import Lines, numbers_in

_ORLIB_M = {2500: 1000}  # MDPLIB gives an m to the b2500 set alone.
_BYTES_PER_ENTRY = 120  # While it is read and checked.


def check_size(n: int, count: int) -> None:
    """Refuse a header that announces more than memory holds, before the entries are read."""
    check_graph_size(n)
    check_memory(count * _BYTES_PER_ENTRY, f"a graph of {count:,} edges")


def qsc_sizes(stream: TextIO) -> tuple[int, int] | None:
    """`n count`, if that is the next line of numbers. The stream stays where it is."""
    start = stream.tell()
    sizes = next(filter(None, map(numbers_in, iter(stream.readline, ""))), [])
    stream.seek(start)
    is_qsc = len(sizes) == 2 and all(size.is_integer() for size in sizes)
    return (int(sizes[0]), int(sizes[1])) if is_qsc else None


def is_orlib(n: int, count: int | None, body: list[Lines]) -> bool:
    """`n count` looks like `n m`: tell them apart by what a truncated MDPLIB file cannot have."""
    if not count or not body or body[0].width != 3 or body[0].values[:, :2].min() < 1:
        return False
    entries = body[0].values
    has_diagonal = entries[entries[:, 0] == entries[:, 1], 2].any()
    lists_every_pair = len(entries) >= n * (n - 1) // 2 and len(entries) != count
    return bool(has_diagonal) or (count > n and not lists_every_pair)


def read_orlib(n: int, count: int | None, body: list[Lines]) -> Contents:
    """As MDPLIB reads b2500: without the diagonal, and with each weight doubled."""
    if count is None:
        raise InputError("an OR-Library file starts with `n count`")
    weights = triples.sparse_triangle(n, triples.exactly(count, body), 1)
    return Contents(_without_diagonal(2 * weights), m=_ORLIB_M.get(n))


def is_qsc(body: list[Lines]) -> bool:
    """Whether the lines after the first are `n count`, and then triples."""
    return bool(body) and body[0].values.shape == (1, 2) and all(r.width == 3 for r in body[1:2])


def read_qsc(m: int, body: list[Lines], format: str | None) -> Contents:
    """Each entry counts once, and one on the diagonal is a score."""
    n, count = body[0].sizes()
    if n == 0:
        raise InputError(f"line {body[0].positions[0]}: the header says that there are no items")
    entries = triples.exactly(count, body[1:])
    indices = entries.values[:, :2]
    if format in ("qsc0", "qsc1"):
        first = int(format[-1])
    elif (indices == 0).any():
        first = 0
    elif (indices == n).any():
        first = 1
    else:
        raise InputError("its indices may start from 0 or 1; say which with --format qsc0 or qsc1")
    weights = triples.sparse_triangle(n, entries, first)
    return Contents(_without_diagonal(weights), m=m, scores=weights.diagonal())


def _without_diagonal(triangle: Any) -> Edges:
    from scipy.sparse import triu

    return checked_edges(triu(triangle, 1))
