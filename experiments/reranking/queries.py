"""`rerank` beside maximal marginal relevance (MMR) on real queries, and the choice of its default."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

import mdpkit
from experiments.common import DATA, RESULTS, table
from mdpkit.plots import style
from mdpkit.solvers.reranking import rescaled

PICKS = 10
POOL = 100
OTHER_POOLS = (30, 400)
CANDIDATES = (0.3, 0.35, 0.4, 0.45, 0.5)  # For the default.
SWEEP = (0, 0.2, 0.3, 0.4, 0.45, 0.5, 0.6, 0.7)
PRECISION, MEAN, LEAST = "precision at 10", "mean distance", "least distance"
DEFAULT, MMR = "`rerank`, default", "MMR, 0.5"
# Each keeps the order of the cosines, which are sorted.
SCALES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cosines": lambda cosines: cosines,
    "like BM25: 30 cosine": lambda cosines: 30 * cosines,
    "like logits: 15 cosine - 11": lambda cosines: 15 * cosines - 11,
    "the probabilities of those logits": lambda cosines: expit(15 * cosines - 11),
    "rank fusion: 1 / (60 + rank)": lambda cosines: 1 / (61 + np.arange(len(cosines))),
    "the top hit boosted by 1000": lambda cosines: cosines + 1000 * (cosines == cosines[0]),
}

Method = Callable[[np.ndarray, np.ndarray, int], np.ndarray | list[int]]


def numpy_mmr(vectors: np.ndarray, relevance: np.ndarray, k: int, diversity: float) -> list[int]:
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    picks = [int(relevance.argmax())]
    similarity = np.full(len(unit), -np.inf, unit.dtype)
    while len(picks) < k:
        similarity = np.maximum(similarity, unit @ unit[picks[-1]])
        values = (1 - diversity) * relevance - diversity * similarity
        values[picks] = -np.inf
        picks.append(int(values.argmax()))
    return picks


def rerank_rescaled(
    vectors: np.ndarray, relevance: np.ndarray, k: int, diversity: float
) -> np.ndarray:
    """What the default does, with another `diversity`."""
    to_top = 1 - vectors @ vectors[relevance.argmax()]
    return mdpkit.rerank(vectors, rescaled(relevance, to_top), k, diversity)


METHODS: dict[str, Method] = {DEFAULT: mdpkit.rerank, MMR: partial(numpy_mmr, diversity=0.5)}
FIXED = {"`rerank`, 0.4": partial(mdpkit.rerank, diversity=0.4)}


@dataclass(frozen=True)
class Queries:
    """Unit vectors of a corpus and of queries to it, with their intents."""

    corpus: np.ndarray
    corpus_intents: np.ndarray
    vectors: np.ndarray
    intents: np.ndarray

    def measures(self, method: Method, pool: int = POOL, scale: str = "cosines") -> pd.DataFrame:
        """A row for each query, whose pool is its nearest sentences."""
        rows = []
        for query, intent in zip(self.vectors, self.intents, strict=True):
            cosines = (self.corpus @ query).astype(float)
            nearest = np.argsort(-cosines)[:pool]
            picks = nearest[method(self.corpus[nearest], SCALES[scale](cosines[nearest]), PICKS)]
            vectors, intents = self.corpus[picks], self.corpus_intents[picks]
            distances = (1 - vectors @ vectors.T)[np.triu_indices(PICKS, 1)]
            rows.append(
                {
                    PRECISION: np.mean(intents == intent),
                    MEAN: distances.mean(),
                    LEAST: distances.min(),
                    "intents": len(set(intents)),
                    "top hit kept %": 100 * (nearest[0] in picks),
                }
            )
        return pd.DataFrame(rows)

    def means(self, method: Method, pool: int = POOL, scale: str = "cosines") -> dict[str, float]:
        return self.measures(method, pool, scale).mean().to_dict()


def halves() -> tuple[Queries, Queries]:
    """The queries for choosing the default, and those for the report. They share no intent."""
    data = np.load(DATA / "datasets" / "banking77.npz")
    corpus, vectors = (data[key].astype(np.float32) for key in ("X", "X_test"))
    for rows in (corpus, vectors):
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    intents = data["y_test"]
    is_even = np.unique(intents, return_inverse=True)[1] % 2 == 0
    even, odd = (Queries(corpus, data["y"], vectors[h], intents[h]) for h in (is_even, ~is_even))
    return even, odd


def at_the_default(queries: Queries) -> list[str]:
    methods = METHODS | {
        "relevance alone": partial(mdpkit.rerank, diversity=0),
        "`rerank`, 0.5, `keep_top=0`": partial(mdpkit.rerank, diversity=0.5, keep_top=0),
    }
    measures = {name: queries.measures(method) for name, method in methods.items()}
    leads = (measures[DEFAULT] - measures[MMR]).groupby(queries.intents).mean()
    differences = ", ".join(
        f"{leads[name].mean():+.3f} ({leads[name].sem():.3f}) in {name}"
        for name in (PRECISION, MEAN, LEAST)
    )
    return [
        table(pd.DataFrame({"method": name, **rows.mean()} for name, rows in measures.items())),
        f"The default less MMR, with the standard error over the intents: {differences}.",
    ]


def trade_off(queries: Queries) -> list[str]:
    curves = pd.DataFrame(
        {"method": name, "diversity": diversity}
        | queries.means(partial(method, diversity=diversity))
        for name, method in {"rerank": mdpkit.rerank, "MMR": numpy_mmr}.items()
        for diversity in SWEEP
    ).drop(columns="top hit kept %")
    default = queries.means(mdpkit.rerank)
    ours, theirs = (curve for _, curve in curves.groupby("method", sort=False))
    figure, axes = style.panels(1, 3, size=(4, 3.6))
    comparisons = []
    for ax, measure in zip(axes, (MEAN, LEAST, "intents"), strict=True):
        ax.plot(ours[measure], ours[PRECISION], "o-", label="rerank")
        ax.plot(theirs[measure], theirs[PRECISION], "s-", label="MMR")
        ax.plot(default[measure], default[PRECISION], "k*", markersize=13, label="rerank's default")
        ax.set(xlabel=measure, ylabel=PRECISION)
        equal = np.interp(-default[PRECISION], -theirs[PRECISION], theirs[measure])
        winner = "MMR" if equal > default[measure] else "`rerank`"
        comparisons.append((measure, default[measure], equal, winner))
    axes[0].legend()
    style.save(figure, RESULTS / "rerank.png")
    return [
        "`rerank` raises the mean distance, and MMR keeps each pick from its nearest. Here MMR is "
        "interpolated to the precision of `rerank`'s default:",
        table(comparisons, ["measure", DEFAULT, "MMR", "more diverse"]),
        "![Precision against three measures of diversity](rerank.png)",
        table(curves),
    ]


def other_pools(queries: Queries) -> str:
    rows = (
        {"pool": pool, "method": name} | queries.means(method, pool)
        for pool in OTHER_POOLS
        for name, method in METHODS.items()
    )
    return table(pd.DataFrame(rows).drop(columns="top hit kept %"))


def other_scales(queries: Queries) -> str:
    rows = (
        {"relevance": scale, "method": name} | queries.means(method, scale=scale)
        for scale in SCALES
        for name, method in (METHODS | FIXED).items()
    )
    return table(pd.DataFrame(rows)[["relevance", "method", PRECISION, MEAN]])


def choice(queries: Queries) -> list[str]:
    mmr = queries.means(METHODS[MMR])
    ours = {each: queries.means(partial(rerank_rescaled, diversity=each)) for each in CANDIDATES}
    chosen = min(each for each, means in ours.items() if means[MEAN] >= mmr[MEAN])
    rows = [{"method": f"`rerank`, rescaled, {each}"} | means for each, means in ours.items()]
    return [
        f"On the other {len(queries.intents)} queries. The default is the lowest `diversity`, after "
        f"rescaling, whose mean distance reaches that of MMR at 0.5. That is {chosen}.",
        table(pd.DataFrame([*rows, {"method": MMR} | mmr])[["method", PRECISION, MEAN]]),
    ]


@threadpool_limits.wrap(1)
def section() -> list[str]:
    choosing, reporting = halves()
    return [
        "## Real queries",
        "The sentences are customers' questions from BANKING77 (Casanueva et al. 2020, CC BY 4.0), "
        f"embedded by all-MiniLM-L6-v2. Each method picks {PICKS} of a query's {POOL} nearest among "
        f"{len(reporting.corpus):,} sentences, with the cosine as the relevance. Precision is the "
        "share of picks with the query's intent. The distances are cosine distances among the "
        "picks, and `intents` counts their different intents. MMR is maximal marginal relevance, "
        "and the number beside a method is its `diversity`. Figures are means over "
        f"{len(reporting.intents)} queries, whose intents had no part in the choice of the "
        "default's value. This is one corpus and one model.",
        *at_the_default(reporting),
        "### The trade-off",
        *trade_off(reporting),
        "### Smaller and larger pools",
        other_pools(reporting),
        "### Relevance on other scales",
        "The cosines are transformed, so these rows try a score's scale and shape, and not another "
        "retriever. The default rescales the relevance. A given `diversity` and MMR take it as it is.",
        other_scales(reporting),
        "### Choosing the default",
        *choice(choosing),
    ]
