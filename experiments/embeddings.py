"""Generated embeddings. It imports only numpy, so that it adds nothing to a measured process."""

import numpy as np

CLUSTERS = 100
DIMENSIONS = 384
_ROWS_AT_ONCE = 1000


def clustered_embeddings(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Float32 rows in clusters of uneven size, and each row's cluster, or -1 for the 1% outliers."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((CLUSTERS, DIMENSIONS), np.float32)
    clusters = rng.choice(CLUSTERS, rows, p=rng.dirichlet(np.full(CLUSTERS, 2.0)))
    clusters[rng.random(rows) < 0.01] = -1
    X = rng.standard_normal((rows, DIMENSIONS), np.float32)
    for start in range(0, rows, _ROWS_AT_ONCE):
        part = X[start : start + _ROWS_AT_ONCE]
        own = clusters[start : start + _ROWS_AT_ONCE, None]
        part[:] = np.where(own < 0, 2 * part, centres[own[:, 0]] + 0.5 * part)
    return X, clusters
