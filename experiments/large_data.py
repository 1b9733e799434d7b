"""The sum on a million embeddings from a file, and both objectives on sparse TF-IDF rows."""

import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from experiments.common import RESULTS, in_fresh_process, table, write_page
from experiments.embeddings import clustered_embeddings

SOLVE = """
import time, numpy as np, mdpkit
{load}
def solve(rows, limit):
    began = time.perf_counter()
    problem = mdpkit.Problem.from_points(rows, {m}, "cosine", objective={objective!r})
    built = time.perf_counter() - began
    return built, mdpkit.solve(problem, time_limit=limit)
built, result = solve(rows, {limit})
status = dict(line.split()[:2] for line in open("/proc/self/status") if line.startswith("Rss"))
close = [seconds for seconds, value, bound in result.trace if bound and bound <= 1.001 * value]
print(built, result.seconds, result.objective, 100 * result.gap, min(close, default="nan"))
print(result.status, int(status["RssFile:"]) * 1024 / 1e9)
"""


def tf_idf(documents: int, words: int = 50_000, length: int = 100) -> sparse.csr_matrix:
    """Documents in 200 topics, each with its own order of words by Zipf's law."""
    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(1, words + 1)
    ranks = rng.choice(words, (documents, length), p=frequencies / frequencies.sum())
    is_topical = rng.random(ranks.shape) < 0.5
    shifts = rng.integers(0, words, 200)[rng.integers(0, 200, (documents, 1))]
    columns = (ranks + is_topical * shifts) % words
    rows = np.repeat(np.arange(documents), length)
    counts = sparse.csr_matrix((np.ones(rows.size), (rows, columns.ravel())), (documents, words))
    return TfidfTransformer().fit_transform(counts)


def measured(name: str, path: Path, m: int, objective: str, limit: float) -> tuple:
    is_mapped = path.suffix == ".npy"
    load = f"import scipy.sparse; rows = scipy.sparse.load_npz({str(path)!r})"
    if is_mapped:
        load = f"rows = np.load({str(path)!r}, mmap_mode='r')"
    # The first run compiles, so that the compiler's memory is not in the second.
    for seconds in (limit / 3, limit):
        words, peak = in_fresh_process(
            SOLVE.format(load=load, m=m, objective=objective, limit=seconds)
        )
    *figures, status, from_files = words
    file_pages = min(float(from_files), path.stat().st_size / 1e9) if is_mapped else 0
    return (name, m, objective, limit, status, *map(float, figures), peak - file_pages)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        embeddings = Path(folder) / "embeddings.npy"
        documents = Path(folder) / "documents.npz"
        np.save(embeddings, clustered_embeddings(1_000_000)[0])
        sparse.save_npz(documents, tf_idf(100_000), compressed=False)
        rows = [
            measured("1,000,000 x 384 float32", embeddings, 500, "max-sum", 30),
            measured("100,000 TF-IDF rows", documents, 100, "max-sum", 10),
            measured("100,000 TF-IDF rows", documents, 100, "max-min", 10),
        ]
    headings = ["data", "m", "objective", "limit s", "status", "building s", "solving s", "value"]
    write_page(
        RESULTS / "large_data.md",
        "Embeddings and sparse rows",
        "large_data",
        "`auto` by cosine, on one core, each in a fresh process, on generated data in clusters. Memory "
        "is the process's peak, less the pages of a mapped file.",
        table(rows, [*headings, "gap %", "s to a gap of 0.1%", "GB"]),
    )


if __name__ == "__main__":
    main()
