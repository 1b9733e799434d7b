"""Plain, slow references, and the awkward small problems that they are set against."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist, squareform

from mdpkit import Problem
from tests.enumeration import documented_tolerance

KINDS = (
    "integers",
    "reals",
    "negative",
    "points",
    "duplicates",
    "collinear",
    "rounded",
    "equal",
    "sparse",
    "binary",
    "skewed",
)


def awkward_problem(seed, largest=13):
    """Each kind of data in turn, with random scales, offsets, scores and decided items."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    n = int(rng.integers(5, largest + 1))
    m = int(rng.integers(2, n))
    scale = rng.choice([1, 1, 1, 1e-9, 1e9, 1e-100, 1e100])
    offset = rng.choice([0, 0, 0, 1e9, -1e9]) * scale
    options = {"name": f"{kind}-{seed}"}
    if rng.random() < 0.4:
        options["scores"] = rng.choice([rng.normal(size=n), rng.integers(0, 3, n)]) * scale + offset
    if rng.random() < 0.3:
        first, second = rng.choice(n, 2, replace=False)
        options |= {"include": [first], "exclude": [second]}

    points = rng.normal(size=(n, int(rng.integers(1, 5))))
    if kind == "duplicates":
        points = points[rng.integers(0, n // 2, n)]
    elif kind == "collinear":
        points = np.outer(rng.integers(0, 9, n), points[0])
    elif kind == "binary":
        points = rng.integers(0, 2, (n, 5))
    if kind in ("points", "duplicates", "collinear", "binary") and rng.random() < 0.6:
        metrics = ["hamming", "jaccard"] if kind == "binary" else ["euclidean", "manhattan"]
        return Problem.from_points(
            points * (1 if kind == "binary" else scale), m, rng.choice(metrics), **options
        )

    count = n * (n - 1) // 2
    pairs = {
        "integers": rng.integers(0, 10, count),
        "reals": rng.random(count),
        "negative": rng.normal(size=count),
        "rounded": pdist(points).round(1),
        "equal": np.full(count, 3.0),
        "sparse": rng.integers(1, 4, count) * (rng.random(count) < 0.2),
        "skewed": rng.lognormal(0, 2, count),
    }.get(kind, pdist(points))
    return Problem.from_distances(squareform(pairs * scale + offset), m, **options)


class BruteForce:
    """Every feasible set's value, measured without the data's offset."""

    def __init__(self, problem):
        self.problem = problem
        pairs = squareform(problem.distances)
        self._distances = squareform(pairs - pairs.min())
        self._scores = problem.scores - problem.scores.min()
        sets = np.array(list(combinations(range(problem.n), problem.m)))
        x = np.zeros((len(sets), problem.n))
        np.put_along_axis(x, sets, 1, axis=1)
        allowed = x[:, problem.include].all(axis=1) & ~x[:, problem.exclude].any(axis=1)
        x, sets = x[allowed], sets[allowed]
        values = ((x @ self._distances) * x).sum(axis=1) / 2 + x @ self._scores
        self.best, self.worst = sets[values.argmax()], sets[values.argmin()]
        self._top = values.max()
        m = problem.m
        self.spread = self._distances.max() * m * (m - 1) / 2 + self._scores.max() * m

    def shortfall(self, selected):
        """How far a set is from the optimum, as a share of the spread."""
        value = self._distances[np.ix_(selected, selected)].sum() / 2 + self._scores[selected].sum()
        return (self._top - value) / (self.spread or 1)

    def check(self, result, solver="bnb"):
        """The result is feasible, correctly scored, and claims nothing false."""
        problem, selected = self.problem, result.selected.tolist()
        assert selected == sorted(set(selected))
        assert len(selected) == problem.m
        assert set(problem.include) <= set(selected)
        assert not set(problem.exclude) & set(selected)
        exact = exact_objective(problem, selected)
        size = np.abs(problem.distances).max() + np.abs(problem.scores).max()
        assert abs(result.objective - exact) <= 1e-13 * size * problem.m**2
        tolerance = result.tolerance or 0
        if result.status == "optimal":
            assert tolerance <= documented_tolerance(problem, solver)
            # This oracle's own sums are rounded too.
            assert self.shortfall(selected) <= tolerance / (self.spread or 1) + 1e-15
            assert (result.gap, result.bound) == (0, result.objective)
        optimum = exact_objective(problem, self.best)
        slack = tolerance + 1e-15 * size * problem.m**2
        bounds = [point.bound for point in result.trace if point.bound is not None]
        assert all(bound >= optimum - slack for bound in bounds)


def exact_objective(problem, selected):
    terms = [problem.distances[pair] for pair in combinations(selected, 2)]
    return float(sum(map(Fraction, [*terms, *problem.scores[list(selected)]])))
