"""One fold of a cross-validation: preparing its training rows, and scoring predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdpkit._support.scaling import scaler
from mdpkit.benchmark.datasets import Dataset


@dataclass(frozen=True)
class Fold:
    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def prepared(
    dataset: Dataset, train: np.ndarray, test: np.ndarray, scale: str, label_noise: float, seed: int
) -> Fold:
    """The scaler is fitted to the training rows alone, and only their labels are flipped."""
    scaling, labels = scaler(scale), dataset.y[train]
    X_train = scaling.fit_transform(dataset.X[train])
    if label_noise and len(classes := dataset.classes) > 1:
        rng = np.random.default_rng(seed)
        rows = rng.choice(len(labels), round(label_noise * len(labels)), replace=False)
        others = np.searchsorted(classes, labels[rows]) + rng.integers(1, len(classes), len(rows))
        labels[rows] = classes[others % len(classes)]
    return Fold(X_train, labels, scaling.transform(dataset.X[test]), dataset.y[test])


def scores(dataset: Dataset, truth: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """F1 is the positive class's where there is one, and otherwise the mean over the classes."""
    right = truth == predicted

    def f1(label: object) -> float:
        named = int(np.sum(truth == label) + np.sum(predicted == label))
        return 2 * int(np.sum(right & (truth == label))) / max(1, named)

    averaged = np.union1d(truth, predicted) if dataset.positive is None else [dataset.positive]
    numeric = truth.dtype.kind in "iuf"
    return {
        "accuracy": float(right.mean()),
        "f1": float(np.mean([f1(label) for label in averaged])),
        "rmse": float(np.sqrt(np.mean((truth - predicted.astype(float)) ** 2)))
        if numeric
        else None,
    }


def class_counts(
    dataset: Dataset, kept: np.ndarray, truth: np.ndarray, predicted: np.ndarray
) -> dict[str, dict[str, int]]:
    """Counts and not rates, since a fold may test no row of a rare class."""
    labels = {
        "kept": kept,
        "tested": truth,
        "predicted": predicted,
        "right": truth[truth == predicted],
    }
    return {
        str(label): {
            name: int(np.sum(np.asarray(values) == label)) for name, values in labels.items()
        }
        for label in dataset.classes
    }
