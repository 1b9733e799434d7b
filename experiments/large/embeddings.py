"""The sum on a million embeddings from a file, and on sparse TF-IDF rows."""

from collections.abc import Iterator

from scipy import sparse

from experiments.common import table
from experiments.data.rows import clustered_embeddings, tf_idf
from experiments.large.files import on_loaded_rows
from experiments.saved_runs import saved

SOLVE = """
began = time.perf_counter()
problem = mdpkit.Problem.from_points(rows, {m}, "cosine")
built = time.perf_counter() - began
result = mdpkit.solve(problem, time_limit={limit})
close = [seconds for seconds, value, bound in result.trace if bound and bound <= 1.001 * value]
print(built, result.seconds, result.objective, 100 * result.gap, min(close, default="nan"))
"""
FIGURES = ["building s", "solving s", "value", "gap %", "s to a gap of 0.1%"]


def runs() -> Iterator[dict]:
    for name, rows, m, limit in [
        ("1,000,000 x 384 float32, mapped", clustered_embeddings(1_000_000)[0], 500, 30),
        ("100,000 TF-IDF rows", tf_idf(100_000), 100, 10),
    ]:
        warm_up, code = (SOLVE.format(m=m, limit=each) for each in (limit / 3, limit))
        figures, peak = on_loaded_rows(rows, warm_up, code, not sparse.issparse(rows))
        yield {"data": name, "m": m, **dict(zip(FIGURES, figures, strict=True)), "GB": peak}


def section() -> list[str]:
    return [
        "## The sum on embeddings and sparse rows",
        "`auto` by cosine, on data in clusters, each in a fresh process. Memory is the process's peak, "
        "less the pages of a mapped file.",
        table(saved("large-embeddings", runs())),
    ]
