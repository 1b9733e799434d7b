"""Seeded sparse graphs, with ugly weights or with communities."""

import numpy as np
from scipy import sparse

from mdpkit import Problem, Quota, Total

WEIGHTS = {
    "uniform": lambda rng, size: rng.random(size),
    "ones": lambda rng, size: np.ones(size),
    "thirds": lambda rng, size: rng.integers(1, 4, size) / 3,
    "whole": lambda rng, size: rng.integers(-3, 9, size).astype(float),
    "signed": lambda rng, size: rng.normal(size=size),
    "negative": lambda rng, size: -rng.random(size),
    "wide": lambda rng, size: rng.normal(size=size) * 10 ** rng.uniform(-12, 12, size),
    "rewards": lambda rng, size: rng.random(size) + 1e12 * (rng.random(size) < 0.2),
    "penalties": lambda rng, size: rng.random(size) - 1e18 * (rng.random(size) < 0.3),
    "near ties": lambda rng, size: 1 + 1e-10 * rng.random(size),
    "huge whole": lambda rng, size: 1e13 + rng.integers(0, 3, size),
    "tiny": lambda rng, size: 1e-200 * rng.normal(size=size),
}


def _graph(n, first, second, weights, rng):
    pairs = np.unique(np.sort([first, second], axis=0), axis=1)
    pairs = pairs[:, pairs[0] != pairs[1]]
    upper = sparse.csr_array((WEIGHTS[weights](rng, pairs.shape[1]), tuple(pairs)), shape=(n, n))
    return upper + upper.T


def random_graph(n, degree, weights, rng):
    return _graph(n, *rng.integers(n, size=(2, int(n * degree / 2))), weights, rng)


def communities(n, rng):
    """Groups of 2 to about 12 items, each with a strength of its own, and weak edges between them."""
    groups = rng.integers(n // 6, size=n)
    members = sparse.csr_array((rng.uniform(0.5, 1, n // 6)[groups], (np.arange(n), groups)))
    inside = sparse.triu(members @ members.T, 1).tocsr()
    inside.data *= rng.random(inside.nnz) / np.sqrt(np.bincount(groups)[groups[inside.indices]])
    return inside + inside.T + 0.03 * random_graph(n, 2, "uniform", rng)


def rows_for(n, m, rng):
    """Rules that usually bind, and now and then cannot all be kept."""
    values = rng.normal(size=n) * rng.choice([1, 1e-9, 1e9])
    return [
        Quota(np.arange(n) % 3, at_least=m // 3, at_most=-(-m // 3)),
        Total(rng.integers(0, 9, n), at_most=int(3.5 * m)),
        Total(values, at_least=values[rng.permutation(n)[:m]].sum()),
    ]


def small_graph_problem(seed, constrained):
    """Each kind of weights in turn, some with scores or decided items."""
    rng = np.random.default_rng(seed)
    kind = list(WEIGHTS)[seed % len(WEIGHTS)]
    n = int(rng.integers(6, 13))
    m = int(rng.integers(2, n))
    options = {"name": f"{kind}-{seed}"}
    if rng.random() < 0.4:
        options["scores"] = WEIGHTS[rng.choice([kind, "signed", "wide"])](rng, n)
    if rng.random() < 0.3:
        decided = rng.choice(n, 3, replace=False)
        options |= {"include": decided[: rng.integers(3)], "exclude": decided[2:]}
    if kind == "penalties":  # An included item's edges join the scores, which 1e18 would wipe out.
        options.pop("include", None)
    if constrained:
        options["constraints"] = [rule for rule in rows_for(n, m, rng) if rng.random() < 0.6]
    return Problem.from_distances(random_graph(n, rng.uniform(0, 6), kind, rng), m, **options)
