"""`rerank`'s speed and objective, beside maximal marginal relevance (MMR) and pyversity."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyversity
from threadpoolctl import threadpool_limits

import mdpkit
from experiments.common import table
from experiments.reranking.queries import numpy_mmr
from experiments.saved_runs import saved
from experiments.timing import fastest

POOL = 200
DIMENSIONS = 384
PICKS = 10
QUERIES = 40  # For each setting of diversity.
PROOF_SECONDS = 6


def query(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The 200 nearest of 4,000 float32 embeddings in 40 topics, and their cosines to a query."""
    rng = np.random.default_rng(seed)
    decay = np.arange(1, DIMENSIONS + 1) ** -0.5  # Real embeddings use few directions strongly.
    topics = rng.normal(size=(40, DIMENSIONS))
    corpus = (topics[rng.integers(40, size=4001)] + rng.normal(size=(4001, DIMENSIONS))) * decay
    corpus /= np.linalg.norm(corpus, axis=1, keepdims=True)
    relevance = corpus[1:] @ corpus[0]
    nearest = np.argsort(-relevance)[:POOL]
    return corpus[1:][nearest].astype(np.float32), relevance[nearest].astype(np.float32)


def with_pyversity(
    strategy: str, vectors: np.ndarray, relevance: np.ndarray, k: int, diversity: float
):
    return pyversity.diversify(vectors, relevance, k, strategy, diversity=diversity).indices


METHODS = {
    "mdpkit.rerank": mdpkit.rerank,
    "numpy MMR": numpy_mmr,
    **{
        f"pyversity {name}": partial(with_pyversity, name)
        for name in ("mmr", "msd", "dpp", "cover")
    },
}


def as_problem(vectors: np.ndarray, relevance: np.ndarray, diversity: float) -> mdpkit.Problem:
    """The same objective, times the number of pairs over `diversity`, with the top hit kept."""
    weight = (1 - diversity) / diversity * (PICKS - 1) / 2
    return mdpkit.Problem.from_points(
        vectors,
        PICKS,
        "cosine",
        scores=relevance,
        score_weight=weight,
        include=[relevance.argmax()],
    )


def runs() -> Iterator[dict]:
    for diversity in (0.3, 0.5, 0.7):
        times, shortfalls, proved = [], [], 0
        for seed in range(QUERIES):
            vectors, relevance = query(1000 + seed)
            problem = as_problem(vectors, relevance, diversity)
            best = mdpkit.solve(problem, "bnb", time_limit=PROOF_SECONDS)
            proved += best.status == "optimal"
            calls = [partial(f, vectors, relevance, PICKS, diversity) for f in METHODS.values()]
            times.append(fastest(calls))
            values = np.array([problem.objective(call()) for call in calls])
            shortfalls.append(1 - values / max(best.objective, values.max()))
        medians = np.median(times, axis=0)
        for name, median, short in zip(METHODS, medians, np.transpose(shortfalls), strict=True):
            yield {
                "diversity": diversity,
                "method": name,
                "ms": 1e3 * median,
                "times MMR": median / medians[1],
                "best %": 100 * np.mean(short < 1e-7),
                "mean shortfall %": 100 * short.mean(),
                "proved": proved,
            }


@threadpool_limits.wrap(1)
def section() -> list[str]:
    return [
        "## Speed and objective",
        f"{PICKS} of {POOL} generated float32 embeddings in {DIMENSIONS} dimensions, by cosine, for "
        f"{QUERIES} queries at each diversity, on one core. A time is the median over the queries of the least of "
        "five rounds, taken in turns. The best set is the best that any method or `bnb` finds, and the "
        f"last column counts the queries on which `bnb` proves it optimal within {PROOF_SECONDS} s. "
        "The objective is `rerank`'s own, with the top hit kept. Among the others only MSD aims at "
        "it: their shortfall is a different goal as much as a weaker search.",
        table(saved("rerank-speed", runs())),
    ]
