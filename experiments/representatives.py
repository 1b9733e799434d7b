"""Representatives on clustered embeddings, and against apricot's facility location."""

import numpy as np
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min
from threadpoolctl import threadpool_limits

from experiments.common import in_fresh_process, seconds, table, write_page
from experiments.embeddings import CLUSTERS, DIMENSIONS, clustered_embeddings
from experiments.studies import Study, at_most
from mdpkit.benchmark import load_dataset
from mdpkit.selection import Representatives

PICKS = 500
FIT = """
import time
from threadpoolctl import threadpool_limits
from experiments.embeddings import clustered_embeddings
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


def main(arguments: list[str] | None = None) -> None:
    study = Study.from_arguments("representatives", arguments)
    sizes = [1200, 12_000] if study.quick else [5000, 50_000, 500_000]
    rows = 1200 if study.quick else 10_000
    names = ["square"] if study.quick else ["embeddings", "letter", "square", "gaussian"]
    scale = study.measured("scale", at_scale, [(size,) for size in sizes])
    with threadpool_limits(1):
        cases = [(name, rows, size) for name in names for size in (100, PICKS)]
        peers = study.measured("apricot", against_apricot, cases)
    if study.only:
        return

    scale["times the row above"] = scale["s"] / scale["s"].shift()
    peers.insert(
        5, "times as fast", peers[["apricot s", "same objective s"]].min(axis=1) / peers["s"]
    )
    write_page(
        study.results / "representatives.md",
        "Representatives",
        "representatives",
        "Each fit has one core, while the other was busy.",
        f"## {PICKS} picks from clustered embeddings",
        f"Float32 rows of {DIMENSIONS} dimensions in {CLUSTERS} clusters of uneven size, with 1% outliers, "
        "by cosine. Memory is the whole process's, with the libraries and the data. The clusters are "
        "round in all dimensions, so a further pick in one saves little. Among few rows it saves less "
        "than an outlier's own distance, and the objective then prefers the outlier.",
        table(scale),
        f"## Against apricot, on {rows:,} rows",
        "The cost is the sum of each row's distance to its nearest kept row, so a negative figure is in "
        "our favour. apricot's facility location is greedy on a full matrix of similarities, which by "
        "default it derives from squared distances. So it is also run, with its lazy greedy, on the "
        "largest distance less each distance, which is our objective. Its times include the matrix, and "
        "the compilation that it repeats in every fit. The ratio is to the faster of its two runs. "
        "`square` is uniform in a plane, and `gaussian` is one normal cloud in 64 dimensions.",
        table(peers),
    )


if __name__ == "__main__":
    main()
