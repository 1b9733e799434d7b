"""Representatives on clustered embeddings, and against apricot's facility location."""

from itertools import starmap

import numpy as np
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min
from threadpoolctl import threadpool_limits

from experiments.common import table
from experiments.data.rows import CLUSTERS, DIMENSIONS, clustered_embeddings
from experiments.saved_runs import saved
from experiments.selection.common import at_most
from experiments.timing import in_fresh_process, seconds
from mdpkit.benchmark import load_dataset
from mdpkit.selection import Representatives

PICKS = 500
FIT = """
import time
from threadpoolctl import threadpool_limits
from experiments.data.rows import clustered_embeddings
from mdpkit.selection import Representatives
threadpool_limits(1)
X, clusters = clustered_embeddings({rows})
Representatives(5, metric="cosine").fit(X[:1200])
print(next(line for line in open("/proc/self/status") if line.startswith("VmRSS")).split()[1])
start = time.perf_counter()
kept = Representatives({picks}, metric="cosine", random_state=0).fit(X).sample_indices_
print(time.perf_counter() - start, len(set(clusters[kept]) - {{-1}}), sum(clusters[kept] < 0))
"""


def at_scale(rows: int) -> dict:
    in_fresh_process(FIT.format(rows=min(rows, 40_000), picks=2))  # Compiles, if need be.
    (before, elapsed, touched, outliers), peak = in_fresh_process(
        FIT.format(rows=rows, picks=PICKS)
    )
    return {
        "rows": rows,
        "s": float(elapsed),
        "peak GB": peak,
        "GB before the fit": int(before) * 1024 / 1e9,
        "clusters touched": int(touched),
        "outliers kept": int(outliers),
    }


def comparison_data(name: str, rows: int) -> tuple[np.ndarray, str]:
    rng = np.random.default_rng(0)
    if name == "embeddings":
        return clustered_embeddings(rows)[0], "cosine"
    if name == "gaussian":
        return rng.normal(size=(rows, 64)), "euclidean"
    if name == "square":
        return rng.random((rows, 2)), "euclidean"
    return at_most(load_dataset(name), rows).X, "euclidean"


def against_apricot(name: str, rows: int, size: int) -> dict:
    from apricot import FacilityLocationSelection

    X, metric = comparison_data(name, rows)
    theirs = FacilityLocationSelection(size, metric="precomputed", optimizer="lazy")
    as_shipped = FacilityLocationSelection(size, metric=metric)
    ours = Representatives(size, metric=metric, random_state=0)

    def on_our_objective() -> None:
        distances = pairwise_distances(X, metric=metric).astype(np.float64, copy=False)
        theirs.fit(np.subtract(distances.max(), distances, out=distances))

    def cost(kept: np.ndarray) -> float:
        return float(pairwise_distances_argmin_min(X, X[kept], metric=metric)[1].sum(dtype=float))

    Representatives(5, metric=metric).fit(X[:1200])
    times = {
        "s": seconds(lambda: ours.fit(X)),
        "apricot s": seconds(lambda: as_shipped.fit(X)),
        "same objective s": seconds(on_our_objective),
    }
    own_cost = cost(ours.sample_indices_)
    return {"data": name, "size": size, **times} | {
        "cost against apricot %": 100 * (own_cost / cost(as_shipped.ranking) - 1),
        "against the same objective %": 100 * (own_cost / cost(theirs.ranking) - 1),
    }


def section(quick: bool = False) -> list[str]:
    """`quick` makes a small trial that needs no data."""
    sizes = [1200, 12_000] if quick else [5000, 50_000, 500_000]
    rows = 1200 if quick else 10_000
    names = ["square"] if quick else ["embeddings", "letter", "square", "gaussian"]
    scale = saved("representatives-scale", starmap(at_scale, [(size,) for size in sizes]))
    with threadpool_limits(1):
        cases = [(name, rows, size) for name in names for size in (100, PICKS)]
        peers = saved("representatives-apricot", starmap(against_apricot, cases))

    scale["times the row above"] = scale["s"] / scale["s"].shift()
    peers.insert(
        5, "times as fast", peers[["apricot s", "same objective s"]].min(axis=1) / peers["s"]
    )
    return [
        f"## Representatives: {PICKS} picks from clustered embeddings",
        f"Each fit has one core. The data is float32 rows of {DIMENSIONS} dimensions in "
        f"{CLUSTERS} clusters of uneven size, with 1% outliers, "
        "by cosine. Memory is the whole process's, with the libraries and the data. The clusters are "
        "round in all dimensions, so a further pick in one saves little. Among few rows it saves less "
        "than an outlier's own distance, and the objective then prefers the outlier.",
        table(scale),
        f"## Representatives against apricot, on {rows:,} rows",
        "The cost is the sum of each row's distance to its nearest kept row, so a negative figure is in "
        "our favour. apricot's facility location is greedy on a full matrix of similarities, which by "
        "default it derives from squared distances. So it is also run, with its lazy greedy, on the "
        "largest distance less each distance, which is our objective. Its times include the matrix, and "
        "the compilation that it repeats in every fit. The ratio is to the faster of its two runs. "
        "`square` is uniform in a plane, and `gaussian` is one normal cloud in 64 dimensions.",
        table(peers),
    ]
