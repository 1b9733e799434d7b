"""Generated problems of many kinds, to check that a solver's settings are not tied to MDPLIB."""

import numpy as np
from scipy.spatial.distance import pdist

from mdpkit import Problem


def kinds(n: int = 2000, seed: int = 0) -> dict[str, Problem]:
    rng, count, m = np.random.default_rng(seed), n * (n - 1) // 2, n // 10
    groups = rng.integers(0, 20, n)
    same_group = pdist(groups[:, None]) == 0
    blobs = rng.normal(size=(n, 10)) + 4 * rng.normal(size=(20, 10))[groups]
    sphere = rng.normal(size=(n, 50))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    matrix, points = Problem.from_distances, Problem.from_points
    return {
        "normal, offset 1e6": matrix(rng.normal(1e6, 1, count), m),
        "skewed (lognormal)": matrix(rng.lognormal(0, 1.5, count), m),
        "sparse (1%)": matrix(rng.integers(1, 101, count) * (rng.random(count) < 0.01), m),
        "sparse graph (0.5%, unit)": matrix(rng.random(count) < 0.005, m),
        "planted groups": matrix(rng.random(count) + 0.05 * same_group, m),
        "with scores": matrix(rng.random(count), m, scores=rng.normal(0, 15, n)),
        "m = 10": matrix(rng.random(count), 10),
        "m = n - 100": matrix(rng.random(count), n - 100),
        "Euclidean clusters": points(blobs, m),
        "Euclidean sphere": points(sphere, m),
        "Hamming": points(rng.integers(0, 2, (n, 64)), m, "hamming"),
    }
