"""Which rows to label, in two batches: real sentences, and a classifier trained on the picks."""

import warnings
from collections.abc import Callable
from functools import cache
from itertools import product, starmap

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin
from threadpoolctl import threadpool_limits

from experiments.common import DATA, table
from experiments.saved_runs import saved
from mdpkit import Problem, solve
from mdpkit.selection import KCenter, Representatives

BATCH = 100
SEEDS = 10
C = 100

Picker = Callable[[np.ndarray, list[int], int], list[int]]


@cache
def sentences() -> dict[str, np.ndarray]:
    data = dict(np.load(DATA / "datasets" / "banking77.npz"))
    return data | {name: data[name].astype(np.float32) for name in ("X", "X_test")}


def at_random(X: np.ndarray, held: list[int], seed: int) -> list[int]:
    return np.random.default_rng(seed).choice(len(X), BATCH, replace=False).tolist()


def by_k_means(X: np.ndarray, held: list[int], seed: int) -> list[int]:
    centres = KMeans(BATCH, n_init=1, random_state=seed).fit(X).cluster_centers_
    return pairwise_distances_argmin(centres, X).tolist()


def by_max_min(X: np.ndarray, held: list[int], seed: int) -> list[int]:
    problem = Problem.from_points(X, len(held) + BATCH, "cosine", objective="max-min", include=held)
    return solve(problem, time_limit=1, seed=seed).selected.tolist()


def by_plain_greedy(X: np.ndarray, held: list[int], seed: int) -> list[int]:
    matrix = pairwise_distances(X, metric="cosine")
    picks = list(held)
    nearest = matrix[picks].min(axis=0, initial=np.inf)
    for _ in range(BATCH):
        picks.append(int(np.minimum(matrix, nearest).sum(axis=1).argmin()))
        nearest = np.minimum(nearest, matrix[picks[-1]])
    return picks


def by_selector(kind: type) -> Picker:
    def pick(X: np.ndarray, held: list[int], seed: int) -> list[int]:
        selector = kind(len(held) + BATCH, include=held, metric="cosine", random_state=seed)
        return selector.fit(X).ranking_.tolist()

    return pick


def among_the_rest(picker: Picker) -> Picker:
    """A method that knows nothing of the labelled rows, but is not offered them."""

    def pick(X: np.ndarray, held: list[int], seed: int) -> list[int]:
        rest = np.delete(np.arange(len(X)), held)
        return [*held, *rest[picker(X[rest], [], seed)].tolist()]

    return pick


METHODS = {
    "Representatives": by_selector(Representatives),
    "plain greedy": by_plain_greedy,
    "Representatives, among the rest": among_the_rest(by_selector(Representatives)),
    "k-means, among the rest": among_the_rest(by_k_means),
    "random": among_the_rest(at_random),
    "KCenter": by_selector(KCenter),
    "max-min": by_max_min,
}


def accuracy(rows: list[int] | slice) -> float:
    data = sentences()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of the many classes.
        model = LogisticRegression(C=C, max_iter=1000).fit(data["X"][rows], data["y"][rows])
    return 100 * model.score(data["X_test"], data["y_test"])


def two_batches(method: str, seed: int) -> dict:
    first = METHODS[method](sentences()["X"], [], seed)
    both = METHODS[method](sentences()["X"], first, seed)
    assert set(first) < set(both) and len(set(both)) <= 2 * BATCH
    return {"method": method, "first": accuracy(first), "both": accuracy(both)}


def section() -> list[str]:
    with threadpool_limits(1):
        runs = saved("labelling-batches", starmap(two_batches, product(METHODS, range(SEEDS))))
    columns = {
        "first batch": ("first", "mean"),
        "both batches": ("both", "mean"),
        "worst seed": ("both", "min"),
        "best seed": ("both", "max"),
    }
    return [
        "## Which rows to label",
        "The rows are 3,000 customers' questions with 77 intents, from BANKING77 (Casanueva et al. "
        f"2020, CC BY 4.0), embedded by all-MiniLM-L6-v2. Each method picks {BATCH} rows without seeing "
        f"a label, and then {BATCH} more. A logistic regression with C = {C} is trained on the picks. "
        f"The figures are its accuracy on 1,540 other questions, in percent, as the mean of {SEEDS} "
        f"seeds. On all rows it reaches {accuracy(slice(None)):.1f}. This is one corpus and one model.",
        "`Representatives`, `KCenter` and max-min, which `auto` solves for a second, get the first "
        "batch as `include`. So does the plain greedy, which adds the row that saves most distance, on "
        'a full matrix. A method "among the rest" only leaves the first batch out. k-means takes the '
        "row nearest each centre.",
        table(runs.groupby("method", sort=False).agg(**columns).round(1).reset_index()),
    ]
