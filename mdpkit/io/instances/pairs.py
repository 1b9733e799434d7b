"""Every pair on a line: MDPLIB's layout and Ran's. Coordinates, or the GDP's limits, may follow."""

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit.distances.base import Distances, mirror_upper
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.instances import triples
from mdpkit.io.instances.lines import Lines
from mdpkit.model.constraints import Total


def read(n: int, m: int | None, body: list[Lines]) -> Contents:
    """Indices may start at 0 or 1, and no pair may be missing."""
    count = n * (n - 1) // 2
    pairs, rest = triples.leading(body)
    if m is None and not rest and len(pairs) == count + n and not _are_pairs(pairs[count:], n):
        rest = [pairs[count:]]  # Points in three dimensions.
        pairs = pairs[:count]

    shapes = [run.values.shape for run in rest]
    is_gdp = shapes == [(n, 4), (1, 3)]
    has_points = m is None and len(rest) == 1 and len(rest[0]) == n
    if rest and not (is_gdp or has_points):
        raise triples.wrong_width(rest[0])
    if len(pairs) < count:
        raise InputError(
            f"the file is truncated, or lacks lines: {n:,} items have {count:,} pairs, "
            f"and it lists {len(pairs):,}"
        )
    return Contents(
        _matrix(n, pairs),
        m=m,
        points=rest[0].values if has_points else None,
        own_constraints=_gdp_limits(*rest) if is_gdp else (),
    )


def _matrix(n: int, pairs: Lines) -> Distances:
    first = int(len(pairs) > 0 and pairs.values[:, 0].min() > 0 and pairs.values[:, 1].min() > 0)
    matrix = triples.upper_triangle(n, pairs, first)
    if (items := np.flatnonzero(np.nan_to_num(matrix.diagonal()))).size:
        raise InputError(f"item {items[0] + first} has a distance to itself that is not 0")
    if np.isnan(mirror_upper(matrix)).any():
        i, j = np.argwhere(np.isnan(matrix))[0] + first
        raise InputError(f"the pair {i} {j} is missing")
    return checked_matrix(read_only(matrix))


def _gdp_limits(sites: Lines, limits: Lines) -> list[Total]:
    """Generalised dispersion: `i fixed_cost unit_cost capacity` for each site, and then `K1 K2 B`.

    The unit costs and K2 belong to a model with variable costs, which is not this one.
    """
    _, costs, _, capacities = sites.values[sites.values[:, 0].argsort(kind="stable")].T
    budget, _, needed = limits.values[0].tolist()
    return [
        Total(capacities, at_least=needed, name="capacity"),
        Total(costs, at_most=budget, name="cost"),
    ]


def _are_pairs(lines: Lines, n: int) -> bool:
    indices = lines.values[:, :2]
    return bool(((indices % 1 == 0) & (indices >= 0) & (indices <= n)).all())
