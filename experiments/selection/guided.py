"""GuidedSelection against random rows and all rows, its weights, its ways to choose a batch, and its speed."""

import time
from functools import cache
from itertools import product, starmap
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from experiments.common import table
from experiments.saved_runs import saved
from experiments.selection.common import TEN_SETS, TUNING_SETS, at_most
from experiments.timing import seconds
from mdpkit import Problem, solve
from mdpkit.benchmark import Dataset, load_dataset
from mdpkit.selection import GuidedSelection, RandomRemoval, Representatives, batches

MOST_ROWS = 7500
SPLITS = 3
SHARE = 0.1
SKIN_SIZES = (1000, 2000, 0.1)
CLASSIFIERS = {
    "svm": SVC(),
    "forest": RandomForestClassifier(random_state=0),
    "logistic": LogisticRegression(max_iter=500),
}


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    def accuracy(
        self, classifier: str, kept: np.ndarray | slice, weights: np.ndarray | None = None
    ) -> float:
        model = clone(CLASSIFIERS[classifier]).fit(self.X[kept], self.y[kept], weights)
        return 100 * model.score(self.X_test, self.y_test)


def many_classes() -> Dataset:
    """20 classes of four flat clusters each, so that a tenth of the rows is too few."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, 20, MOST_ROWS)
    cluster = rng.integers(0, 4, MOST_ROWS)
    centres = 0.65 * (rng.normal(size=(20, 1, 14)) + rng.normal(size=(20, 4, 14)))
    axes = 0.45 * rng.normal(size=(20, 4, 14, 3))
    offsets = np.einsum("ijk,ik->ij", axes[y, cluster], rng.normal(size=(MOST_ROWS, 3)))
    return Dataset(centres[y, cluster] + offsets + 0.25 * rng.normal(size=offsets.shape), y)


@cache
def split(name: str, seed: int, most_rows: int = MOST_ROWS) -> Split:
    data = at_most(many_classes() if name == "generated" else load_dataset(name), most_rows)
    X, X_test, y, y_test = train_test_split(
        data.X, data.y, test_size=1 / 3, stratify=data.y, random_state=seed
    )
    scaler = StandardScaler().fit(X)
    return Split(scaler.transform(X), y, scaler.transform(X_test), y_test)


def accuracies(seed: int, name: str, classifier: str) -> dict:
    data = split(name, seed)

    def after(selector: object) -> float:
        return data.accuracy(classifier, selector.fit(data.X, data.y).sample_indices_)

    draws = [RandomRemoval(1 - SHARE, random_state=3 * seed + draw) for draw in range(3)]
    return {
        "classifier": classifier,
        "data": name,
        "split": seed,
        "all rows": data.accuracy(classifier, slice(None)),
        "random": np.mean([after(draw) for draw in draws]),
        "representatives": after(Representatives(SHARE, random_state=seed)),
        "guided": after(GuidedSelection(CLASSIFIERS[classifier], SHARE, random_state=seed)),
    }


def with_weights(seed: int, name: str, classifier: str) -> dict:
    data = split(name, seed)
    selector = GuidedSelection(CLASSIFIERS[classifier], SHARE, weighted=True, random_state=seed)
    kept = selector.fit(data.X, data.y).sample_indices_
    equal = selector.sample_weight_
    draws = [RandomRemoval(size=len(kept), random_state=3 * seed + draw) for draw in range(3)]
    random = [draw.fit(data.X, data.y).sample_indices_ for draw in draws]
    classes = np.unique(data.y, return_inverse=True)[1]
    by_class = (np.bincount(classes) / np.bincount(classes[kept]))[classes[kept]]
    nearest = pairwise_distances_argmin(data.X, data.X[kept])
    by_neighbourhood = np.bincount(nearest, minlength=len(kept))
    return {
        "classifier": classifier,
        "data": name,
        "split": seed,
        "all rows": data.accuracy(classifier, slice(None)),
        "all rows, C = 10": data.accuracy(classifier, slice(None), np.full(len(data.y), 10)),
        "random": np.mean([data.accuracy(classifier, rows, equal) for rows in random]),
        "guided": data.accuracy(classifier, kept, equal),
        "by class": data.accuracy(classifier, kept, by_class),
        "by neighbourhood": data.accuracy(classifier, kept, by_neighbourhood),
    }


def by_lowest_margins(current: batches.Round, X: np.ndarray) -> np.ndarray:
    return current.pool[: current.size]


def by_k_means(current: batches.Round, X: np.ndarray) -> np.ndarray:
    rows = current.pool[current.candidates()]
    centres = KMeans(current.size, n_init=1, random_state=0).fit(X[rows]).cluster_centers_
    central = rows[pairwise_distances_argmin(centres, X[rows])]
    return pd.unique(np.concatenate([central, rows]))[: current.size]


def by_max_sum(current: batches.Round, X: np.ndarray) -> np.ndarray:
    """With scores that fall with the margin, and spread as widely as the rows' shares of the sum."""
    candidates = current.candidates()
    rows = current.pool[candidates]
    spread = current.size * current.distances.block(rows, rows).mean(axis=1).std()
    scores = -spread * current.margins[candidates] / (current.margins[candidates].std() or 1)
    problem = Problem.from_points(X[rows], current.size, scores=scores)
    return rows[solve(problem, "tabu", max_iterations=2000).selected]


def by_max_min(current: batches.Round, X: np.ndarray) -> np.ndarray:
    rows = current.pool[current.candidates()]
    problem = Problem.from_points(X[rows], current.size, objective="max-min")
    return rows[solve(problem, "tabu", max_iterations=2000).selected]


BATCH_RULES = {
    "influence": lambda current, X: batches.by_influence(current),
    "medoids": lambda current, X: batches.by_medoids(current),
    "k-means": by_k_means,
    "lowest margins": by_lowest_margins,
    "max-sum": by_max_sum,
    "max-min": by_max_min,
}


def with_batch_rule(rule: str, name: str, classifier: str) -> dict:
    data = split(name, SPLITS)

    class Variant(GuidedSelection):
        def _choose_batch(self, current: batches.Round, is_smooth: bool) -> np.ndarray:
            return BATCH_RULES[rule](current, data.X)

    kept = Variant(CLASSIFIERS[classifier], SHARE, random_state=0).fit(data.X, data.y)
    accuracy = data.accuracy(classifier, kept.sample_indices_)
    return {"batch": rule, "data": name, "classifier": classifier, "accuracy": accuracy}


def selection_seconds(name: str, classifier: str) -> dict:
    data = split(name, 0)
    selector = GuidedSelection(CLASSIFIERS[classifier], SHARE, random_state=0)
    GuidedSelection(rounds=1).fit(data.X[:300], data.y[:300])  # Loads the compiled code.
    elapsed = seconds(lambda: selector.fit(data.X, data.y))
    return {"data": name, "rows": len(data.y), "classifier": classifier, "s": elapsed}


def on_large_set(name: str, size: object) -> dict:
    data = split(name, 0, most_rows=10**6)
    GuidedSelection(rounds=1).fit(data.X[::50], data.y[::50])
    start = time.perf_counter()
    kept = np.arange(len(data.y))
    if size != "all":
        kept = GuidedSelection(SVC(), size, random_state=0).fit(data.X, data.y).sample_indices_
    model = SVC().fit(data.X[kept], data.y[kept])
    elapsed = time.perf_counter() - start
    random = np.random.default_rng(0).permutation(len(data.y))[: len(kept)]
    return {
        "rows": len(kept),
        "s": elapsed,
        "accuracy": 100 * model.score(data.X_test, data.y_test),
        "random rows": None if size == "all" else data.accuracy("svm", random),
    }


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Means over the splits and sets, with the standard error of the lead over the splits."""
    is_tuned = runs["data"].isin(TUNING_SETS)
    groups = {"all": runs, "used for the defaults": runs[is_tuned], "the others": runs[~is_tuned]}
    rows = []
    for classifier, (sets, part) in product(runs["classifier"].unique(), groups.items()):
        own = part[part["classifier"] == classifier]
        if len(own):
            by_split = own.groupby("split").mean(numeric_only=True)
            lead = by_split["guided"] - by_split["random"]
            loss = by_split["all rows"] - by_split["guided"]
            extra = {"over random": lead.mean(), "error": lead.sem(), "under all rows": loss.mean()}
            rows.append({"classifier": classifier, "sets": sets, **by_split.mean(), **extra})
    return pd.DataFrame(rows).round(2)


def by_set(runs: pd.DataFrame) -> pd.DataFrame:
    means = runs.groupby(["classifier", "data"], sort=False).mean()
    return means.drop(columns="split").round(2).reset_index()


def section(quick: bool = False) -> list[str]:
    """`quick` makes a small trial that needs no data."""
    names = ["iris"] if quick else TEN_SETS
    tuning = ["iris"] if quick else [*TUNING_SETS, "generated"]
    classifiers = ["svm"] if quick else list(CLASSIFIERS)
    rules = list(BATCH_RULES)[:4] if quick else BATCH_RULES
    large = "moons" if quick else "skin"
    sizes = ["all", *([100] if quick else SKIN_SIZES)]
    with threadpool_limits(1):
        runs = saved(
            "guided-accuracy", starmap(accuracies, product(range(SPLITS), names, classifiers))
        )
        penalised = [name for name in classifiers if name != "forest"]
        weighted = saved(
            "guided-weights", starmap(with_weights, product(range(SPLITS), names, penalised))
        )
        variants = saved(
            "guided-batch", starmap(with_batch_rule, product(rules, tuning, classifiers))
        )
        times = saved("guided-seconds", starmap(selection_seconds, product(names, classifiers[:2])))
        at_scale = saved("guided-large", starmap(on_large_set, product([large], sizes)))

    by_rule = variants.pivot_table("accuracy", "batch", "classifier", sort=False)
    at_scale["times as fast"] = at_scale["s"][0] / at_scale["s"]
    slowest = times.loc[times["s"].idxmax()]
    return [
        f"## Accuracy with {SHARE:.0%} of the rows",
        f"In percent, on a stratified sample of at most {MOST_ROWS:,} rows of each set, with a third held "
        f"out, as the mean of {SPLITS} splits. Z-scores are fitted on the training rows. The classifiers "
        "have scikit-learn's defaults, and each guides its own selection. Random is the mean of three "
        "draws by class, and the error is the standard error of the lead over the splits. The defaults "
        f"were chosen on other splits of {', '.join(TUNING_SETS)} and one generated set.",
        table(summary(runs)),
        table(by_set(runs)),
        "## With weights",
        "The same splits, with `weighted=True`: each kept row has the weight 10, and so has each random "
        "row. For these classifiers that is the same as C = 10, which suits some sets better than the "
        "default of 1 whatever the rows. So all rows are also shown with C = 10. The last two ways to "
        "weigh the guided rows are not in the package: in the final fit, each class gets its whole "
        "weight back, or each kept row gets that of the rows nearest to it. Equal weights do not "
        "change a forest.",
        table(summary(weighted)),
        table(by_set(weighted)),
        "## Ways to choose a round's batch",
        "Mean accuracy on one split of the sets used for the defaults. All but the lowest margins choose "
        "among four times as many candidates. Max-sum, with the margin as the score, and max-min are "
        "solved by `tabu`. GuidedSelection uses influence for a classifier with a decision function, "
        "and medoids for one with only probabilities. The best here: "
        + ", ".join(f"{rule} for {name}" for name, rule in by_rule.idxmax().items())
        + ". One split is noisy, so small differences mean little.",
        table(by_rule.round(2).reset_index()),
        "## Seconds to select",
        "On one core. The slowest is "
        f"{slowest['s']:.1f} s, for the {slowest['classifier']} on {slowest['data']}.",
        table(times.pivot_table("s", ["data", "rows"], "classifier", sort=False).reset_index()),
        f"## An SVM on all of {large}",
        "A third is held out, and the time is that of selecting and then fitting, on one core. The first "
        "row fits on all training rows. Four rows in five of Skin are copies, so many test rows are also "
        "training rows.",
        table(at_scale),
    ]
