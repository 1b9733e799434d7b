"""Seeded generators of new instances in the style of MDPLIB's families."""

import numpy as np

from mdpkit._support.arguments import one_of, whole_number
from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_dense
from mdpkit.distances.matrix import Matrix, from_condensed
from mdpkit.model.problem import Problem, assemble

FAMILIES = ("som", "gkd", "mdg-a", "mdg-b", "mdg-c")
_LARGEST_INTEGER = {"som": 9, "mdg-a": 10, "mdg-c": 1000}


def generate(family: str, n: int, m: int, *, seed: int = 0, dimensions: int = 10) -> Problem:
    """Make a new random instance in the style of one of MDPLIB's families.

    Parameters
    ----------
    family : {"som", "gkd", "mdg-a", "mdg-b", "mdg-c"}
        `som`, `mdg-a` and `mdg-c` draw each distance from the integers up to 9, 10 and 1000, and
        `mdg-b` from the reals up to 1000, with two decimals. `gkd` draws points from a cube of
        side 10.
    n, m : int
        The number of items, and how many to choose.
    seed : int
        The same seed gives the same instance.
    dimensions : int
        Of `gkd`'s points.

    Returns
    -------
    Problem

    Examples
    --------
    >>> generate("som", 30, 8, seed=1).name
    'som-like_n30_m8_seed1'
    """
    family = one_of("family", family, FAMILIES)
    n = whole_number("n", n, 1)
    rng = np.random.default_rng(whole_number("the seed", seed))
    name = f"{family}-like_n{n}_m{m}_seed{seed}"
    if family == "gkd":
        shape = (n, whole_number("dimensions", dimensions, 1))
        return Problem.from_points(rng.uniform(0, 10, shape), m, name=name)

    check_dense(n, 16)
    count = n * (n - 1) // 2
    if family == "mdg-b":
        pairs = rng.integers(0, 100_000, count, np.int32, endpoint=True) / 100
    else:
        pairs = rng.integers(0, _LARGEST_INTEGER[family], count, np.int16, endpoint=True)
    return assemble(Matrix(read_only(from_condensed(pairs))), m, name=name)
