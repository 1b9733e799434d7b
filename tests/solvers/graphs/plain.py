"""Seeded graphs, and their largest independent sets by plain branching."""

import numpy as np
from scipy.spatial.distance import pdist, squareform


def random_graph(rng, largest):
    """Geometric or not, and from a few conflicts per item to dense."""
    n = int(rng.integers(10, largest))
    dimensions = rng.choice([0, 2, 3, 8])
    pairs = pdist(rng.random((n, dimensions))) if dimensions else rng.random(n * (n - 1) // 2)
    density = min(0.8, rng.choice([3, 5, 8, 15]) / n)
    return squareform(pairs <= np.quantile(pairs, density))


def independence_number(is_conflict):
    """By plain branching, with sets as integers."""
    rows = [sum(1 << int(other) for other in np.flatnonzero(row)) for row in is_conflict]
    known = {0: 0}

    def largest(free):
        if free not in known:
            items = [item for item in range(len(rows)) if free >> item & 1]
            fewest = min(items, key=lambda item: (rows[item] & free).bit_count())
            choices = [item for item in items if item == fewest or rows[fewest] >> item & 1]
            known[free] = 1 + max(largest(free & ~rows[item] & ~(1 << item)) for item in choices)
        return known[free]

    return largest((1 << len(rows)) - 1)
