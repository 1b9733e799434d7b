"""Layouts that list only the entries that are not 0: OR-Library's quadratic programs, and QSC."""

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_dense
from mdpkit.distances.base import mirror_upper
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.instances import triples
from mdpkit.io.instances.lines import Lines

_ORLIB_M = {2500: 1000}  # MDPLIB gives an m to the b2500 set alone.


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
    weights = triples.upper_triangle(n, triples.exactly(count, body), 1, 0.0)
    return Contents(checked_matrix(read_only(2 * mirror_upper(weights))), m=_ORLIB_M.get(n))


def is_qsc(body: list[Lines]) -> bool:
    """Whether the lines after the first are `n count`, and then triples."""
    return bool(body) and body[0].values.shape == (1, 2) and all(r.width == 3 for r in body[1:2])


def read_qsc(m: int, body: list[Lines], format: str | None) -> Contents:
    """Each entry counts once, and one on the diagonal is a score."""
    n, count = body[0].sizes()
    check_dense(n)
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
    matrix = triples.upper_triangle(n, entries, first, 0.0)
    scores = matrix.diagonal().copy()
    return Contents(checked_matrix(read_only(mirror_upper(matrix))), m=m, scores=scores)
