"""OR-Library's p-median graphs: `n edges m`, and `i j length` for each edge, from 1."""

from collections.abc import Iterable
from typing import TextIO

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_dense
from mdpkit.distances.base import mirror_upper
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.instances import triples
from mdpkit.io.instances.lines import Lines, remaining_numbers

_OPENING_EDGES = [[1, 2], [2, 3], [3, 4]]  # Each of Beasley's graphs starts with a path.
_FEWEST_COUNTED_EDGES = 10  # A smaller table of points could have the right length by chance.


def is_pmed(first_rows: list[list[float]], other_lines: Iterable[str]) -> bool:
    """Whether rows of three numbers are such a graph, rather than points in three dimensions."""
    if len(first_rows) < 2 or any(len(row) != 3 for row in first_rows):
        return False
    n, edge_count, m = first_rows[0]
    ends = [row[:2] for row in first_rows[1:]]
    if not (m.is_integer() and 1 <= m <= n <= edge_count + 1):
        return False
    if not all(end.is_integer() and 1 <= end <= n for edge in ends for end in edge):
        return False
    if ends[: len(_OPENING_EDGES)] == _OPENING_EDGES:
        return True
    listed = len(ends) + sum(1 for line in other_lines if line.strip())
    return listed == edge_count >= _FEWEST_COUNTED_EDGES


def read(header: Lines, stream: TextIO) -> Contents:
    """The distances are the lengths of shortest paths. Of an edge listed twice, the last counts."""
    from scipy.sparse import csgraph, csr_array

    if header.width != 3 or header.sizes()[0] == 0:
        raise InputError(f"line {header.positions[0]}: a p-median file starts with `n edges m`")
    n, edge_count, m = header.sizes()
    check_dense(n)
    edges = triples.exactly(edge_count, remaining_numbers(stream, int(header.positions[0])))
    if (negative := np.flatnonzero(edges.values[:, 2] < 0)).size:
        raise InputError(f"line {edges.positions[negative[0]]}: an edge's length is negative")

    cells, last = np.unique(triples.flat_indices(n, edges, 1)[::-1], return_index=True)
    rows, columns = np.array(np.divmod(cells, n), np.int32)
    graph = csr_array((edges.values[::-1, 2][last], (rows, columns)), shape=(n, n))
    paths = csgraph.shortest_path(graph, method="D", directed=False)
    if (unreached := np.flatnonzero(np.isinf(paths[0]))).size:
        raise InputError(f"the graph is disconnected: no path joins 1 and {unreached[0] + 1}")
    return Contents(checked_matrix(read_only(mirror_upper(paths))), m=m, measure="shortest paths")
