"""The Geo and Glover sets: n, the number of dimensions, and a line `index x1 ... xd` for each point."""

from itertools import islice
from typing import TextIO

import numpy as np

from mdpkit.distances.tables import from_points
from mdpkit.errors import InputError
from mdpkit.io.contents import Contents
from mdpkit.io.instances.lines import Lines, check_count, numbers_in


def starts_here(stream: TextIO) -> bool:
    """Whether the next lines are a dimension and a point, which need no room for a matrix."""
    start = stream.tell()
    rows = list(islice(filter(None, map(numbers_in, iter(stream.readline, ""))), 2))
    stream.seek(start)
    return len(rows) == 2 and rows[0] == [len(rows[1]) - 1]


def is_geo(body: list[Lines]) -> bool:
    """Whether the lines after n are a dimension, and then points that are numbered in order."""
    if len(body) < 2 or body[0].values.tolist() != [[body[1].width - 1]]:
        return False
    indices = body[1].values[:, 0]
    return indices[0] in (0, 1) and bool((np.diff(indices) > 0).all())


def read(n: int, body: list[Lines]) -> Contents:
    """The distances are Euclidean, and not rounded."""
    _, listed, *rest = body
    dimensions = listed.width - 1
    if rest:
        raise InputError(
            f"line {rest[0].positions[0]}: expected an index and {dimensions} coordinates, "
            f"found {rest[0].width} numbers"
        )
    check_count(len(listed), n, "points")
    distances, points = from_points(listed.values[:, 1:], "euclidean")
    return Contents(distances, points=points, measure=f"euclidean on {dimensions} coordinates")
