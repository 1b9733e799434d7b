"""What balanced folds do to the bias and the variance of a cross-validated score.

A sample is drawn from a large data set, and the rest stands for new data. The truth of a split is
the mean score there of the models that its folds train.
"""

import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from experiments.common import DATA, table
from experiments.groups.tables import shared_table
from experiments.saved_runs import saved
from mdpkit.benchmark.datasets import load_dataset
from mdpkit.selection import BalancedKFold, balanced_split

SAMPLE_ROWS = 300
NEW_ROWS = 1500
SAMPLES = 30
SEEDS = 3
CELL = ["split", "data", "model", "how"]
CLASSIFIERS = {"linear": LogisticRegression(), "SVM": SVC(), "3-NN": KNeighborsClassifier(3)}
REGRESSORS = {"linear": Ridge(), "SVM": SVR(), "3-NN": KNeighborsRegressor(3)}


def data_sets() -> dict[str, tuple[np.ndarray, np.ndarray, dict]]:
    abalone = shared_table("aba_abalone.csv", header=None).to_numpy()
    banana = load_dataset("banana", DATA)
    X, y = make_friedman1(5000, noise=1, random_state=0)
    return {
        "banana": (banana.X, banana.y, CLASSIFIERS),
        "generated classes": (
            *make_classification(5000, 10, n_informative=6, flip_y=0.1, random_state=0),
            CLASSIFIERS,
        ),
        "abalone": (np.delete(abalone, 4, axis=1), abalone[:, 4], REGRESSORS),
        "Friedman 1": (X, scale(y), REGRESSORS),
    }


def splits(X: np.ndarray, y: np.ndarray, has_classes: bool, seed: int) -> dict[tuple, list]:
    random = list(
        (StratifiedKFold if has_classes else KFold)(shuffle=True, random_state=seed).split(X, y)
    )
    train, test, *_ = balanced_split(pd.DataFrame(X), y, random_state=seed)
    return {
        ("5 folds", "random"): random,
        ("5 folds", "balanced"): list(BalancedKFold(random_state=seed).split(X, y)),
        ("80 to 20", "random"): random[:1],
        ("80 to 20", "balanced"): [(train.index, test.index)],
    }


def scores(name: str, X: np.ndarray, y: np.ndarray, models: dict) -> list[dict]:
    rows = []
    has_classes = is_classifier(models["SVM"])
    for sample, seed in product(range(SAMPLES), range(SEEDS)):
        order = np.random.default_rng(sample).permutation(len(X))
        own, new = order[:SAMPLE_ROWS], order[-NEW_ROWS:]
        for (kind, how), folds in splits(X[own], y[own], has_classes, seed).items():
            for model, (train, test) in product(models, folds):
                fitted = clone(models[model]).fit(X[own[train]], y[own[train]])
                estimate, truth = (
                    100 * fitted.score(X[each], y[each]) for each in (own[test], new)
                )
                row = {"data": name, "split": kind, "how": how, "model": model, "sample": sample}
                rows.append(row | {"seed": seed, "estimate": estimate, "error": estimate - truth})
    return rows


def each_split() -> Iterator[dict]:
    """The means over a split's folds."""
    for name, (X, y, models) in data_sets().items():
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            folds = pd.DataFrame(scores(name, scale(X), y, models))
        means = folds.groupby([*CELL, "sample", "seed"], sort=False, as_index=False).mean()
        yield from means.round(3).to_dict("records")


def summary(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    splits = runs.set_index([*CELL, "sample"])
    variances = splits.groupby([*CELL, "sample"], sort=False)["estimate"].var()
    figures = {
        "bias": splits["error"].groupby(keys, sort=False).mean(),
        "sd over seeds": variances.groupby(keys, sort=False).mean() ** 0.5,
        "RMS error": (splits["error"] ** 2).groupby(keys, sort=False).mean() ** 0.5,
    }
    return pd.DataFrame(figures).round(2).reset_index()


def section() -> list[str]:
    runs = saved("folds", each_split())
    return [
        "## Balanced folds and a model's score",
        f"From each of four data sets, {SAMPLES} samples of {SAMPLE_ROWS} rows are each split with "
        f"{SEEDS} seeds. The error is the split's score less that of the same fitted models on "
        f"{NEW_ROWS:,} other rows, in points of accuracy or of R². The bias is its mean. The random "
        "splits are stratified where there are classes. Abalone's target is its fifth column, a weight.",
        table(summary(runs, ["split", "how"])),
        "### By model",
        table(
            summary(runs, ["split", "model", "how"]).sort_values(["split", "model"], kind="stable")
        ),
        "### By data set",
        table(
            summary(runs, ["split", "data", "how"]).sort_values(["split", "data"], kind="stable")
        ),
    ]
