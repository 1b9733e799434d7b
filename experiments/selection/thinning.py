"""Thinning's time and memory on one core, beside the loop that a user would write."""

from itertools import starmap

import numpy as np
from scipy.spatial import KDTree

from experiments.common import table
from experiments.data.rows import CLUSTERS, DIMENSIONS, clustered_embeddings
from experiments.saved_runs import saved
from experiments.timing import in_fresh_process

EMBEDDINGS = 100_000
POINTS = 1_000_000
CASES = [
    *(("embeddings", distance) for distance in (0.05, 0.17, 0.3)),
    *(("plane", distance) for distance in (1e-5, 1e-3, 3e-2)),
]
FIT = """
import time, zlib, numpy as np
from threadpoolctl import threadpool_limits
from experiments.selection.thinning import by_plain_loop, rows_of
from mdpkit.selection import Thinning
threadpool_limits(1)
X, metric = rows_of({data!r})
start = time.perf_counter()
kept = {call}
print(time.perf_counter() - start, len(kept), zlib.crc32(np.array(kept, np.int64)))
"""


def rows_of(data: str) -> tuple[np.ndarray, str]:
    if data == "embeddings":
        return clustered_embeddings(EMBEDDINGS)[0], "cosine"
    return np.random.default_rng(0).random((POINTS, 2)), "euclidean"


def by_plain_loop(X: np.ndarray, distance: float) -> list[int]:
    """Each kept point strikes out its neighbours, which a k-d tree finds."""
    tree = KDTree(X)
    is_open = np.ones(len(X), bool)
    kept = []
    for row in range(len(X)):
        if is_open[row]:
            kept.append(row)
            is_open[tree.query_ball_point(X[row], distance)] = False
    return kept


def thinned(data: str, distance: float) -> dict:
    call = f"Thinning({distance}, metric=metric).fit(X).sample_indices_"
    (elapsed, kept, digest), peak = in_fresh_process(FIT.format(data=data, call=call))
    run = {"data": data, "distance": distance, "kept": int(kept), "s": float(elapsed)}
    run["peak GB"] = peak
    if data == "plane":
        call = f"by_plain_loop(X, {distance})"
        (elapsed, _, plain_digest), _ = in_fresh_process(FIT.format(data=data, call=call))
        assert digest == plain_digest
        run["plain loop s"] = float(elapsed)
    return run


def section() -> list[str]:
    return [
        "## Thinning",
        f"Each fit has one core, in a fresh process. The embeddings are {EMBEDDINGS:,} float32 rows of "
        f"{DIMENSIONS} dimensions in {CLUSTERS} clusters, by cosine. Two rows of a cluster are about 0.2 "
        "apart, so 0.17 is near the worst case: half the rows are kept, and no pair can be ruled out "
        f"by a few of its coordinates. The plane has {POINTS:,} uniform points in a unit square. Memory "
        "is the whole process's, with the libraries and the data.",
        "In the plain loop, each kept point strikes out its neighbours by scipy's k-d tree. It keeps the "
        "same rows, and does not say which stands for which.",
        table(saved("thinning-fit", starmap(thinned, CASES))),
    ]
