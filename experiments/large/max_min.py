"""Memory and value of max-min on large data of four kinds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from experiments.common import table
from experiments.data.rows import clustered_embeddings, fingerprints, tf_idf
from experiments.large.files import on_loaded_rows
from experiments.saved_runs import saved

FIGURES = ["building s", "greedy s", "greedy", "auto s", "auto", "bound"]
SOLVE = """
began = time.perf_counter()
problem = mdpkit.Problem.from_points(rows, {m}, {options}, objective="max-min")
built = time.perf_counter() - began
greedy = mdpkit.solve(problem, "greedy", 600)
auto = mdpkit.solve(problem, time_limit={limit})
print(built, greedy.seconds, greedy.objective, auto.seconds, auto.objective, auto.bound)
"""


class Kind(NamedTuple):
    title: str
    generate: Callable[[], np.ndarray]
    m: int
    options: str
    limit: float
    is_mapped: bool = False


KINDS = [
    Kind(
        "1,000,000 points in 10 dimensions",
        lambda: np.random.default_rng(0).random((1_000_000, 10)),
        1000,
        "'euclidean'",
        10,
    ),
    Kind(
        "1,000,000 x 384 float32, mapped, by cosine",
        lambda: clustered_embeddings(1_000_000)[0],
        500,
        "'cosine'",
        30,
        is_mapped=True,
    ),
    Kind(
        "1,000,000 x 2,048 bits, by Tanimoto",
        lambda: fingerprints(1_000_000),
        1000,
        "'tanimoto', packed_bits=True",
        10,
    ),
    Kind("100,000 TF-IDF rows, by cosine", lambda: tf_idf(100_000), 100, "'cosine'", 5),
]


def measured(kind: Kind) -> dict:
    warm_up = "rows = rows[:6000]" + SOLVE.format(m=40, options=kind.options, limit=1)
    code = SOLVE.format(**kind._asdict())
    figures, peak = on_loaded_rows(kind.generate(), warm_up, code, kind.is_mapped)
    return {"data": kind.title, "m": kind.m, **dict(zip(FIGURES, figures, strict=True)), "GB": peak}


def section() -> list[str]:
    return [
        "## Max-min",
        "Each row is one fresh process that loads a file, and runs "
        "`greedy` (farthest-first) and then `auto`. Memory is that process's peak, with Python and the "
        "data, but less the pages of a mapped file.",
        table(saved("large-max-min", map(measured, KINDS))),
    ]
