"""What all selectors share: checking the table, and giving it back in the form that it came in."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from mdpkit._support.arguments import whole_number
from mdpkit._support.arrays import check_finite, numeric_array
from mdpkit.errors import InputError

_MAX_FEATURE = 1e100


class Selector(BaseEstimator):
    """A method implements `_check_parameters` and `_select`, and has the parameter `keep_classes`."""

    keep_classes: bool

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the rows to keep, and store their sorted positions in `sample_indices_`."""
        self._check_parameters()
        features = checked_features(X)
        labels, self.classes_ = checked_labels(y, len(features))
        self.n_features_in_ = features.shape[1]
        kept = self._select(features, labels)
        if self.keep_classes:
            kept = np.concatenate([kept, _for_lost_classes(features, labels, kept)])
        self.sample_indices_ = np.sort(kept).astype(np.int64)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The kept rows of X and y, in order. A DataFrame keeps its index and dtypes."""
        kept = self.fit(X, y).sample_indices_
        return _safe_indexing(X, kept), _safe_indexing(y, kept)

    def _check_parameters(self) -> None:
        """Apart from the data, so that a campaign can refuse a mistake before it starts."""

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The positions to keep. X is float64 and must not be changed; y counts classes from 0."""
        raise NotImplementedError


def checked_features(X: Any) -> np.ndarray:
    names = getattr(X, "columns", None)
    if isinstance(X, pd.DataFrame) and X.isna().any(axis=None):
        raise _missing(X.isna().to_numpy(), names)
    try:
        values = numeric_array(X, "features")
    except InputError as error:
        remedy = "; encode or drop that column" if "real numbers" in str(error) else ""
        raise InputError(f"{error}{remedy}") from None
    if values.ndim != 2 or values.size == 0:
        raise InputError(f"X must be a table with a row per instance, not of shape {values.shape}")
    if np.isnan(values.min()):
        raise _missing(np.isnan(values), names)
    check_finite(values, "feature", _MAX_FEATURE)
    return np.require(values, np.float64, ["C", "W"])


def checked_labels(y: Any, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class, counted from 0, and the sorted classes."""
    labels = np.asarray(y)
    if labels.shape not in ((n,), (n, 1)):
        raise InputError(f"y must hold one label for each of {n:,} rows, not {labels.shape}")
    codes, classes = pd.factorize(labels.ravel(), sort=True)
    if codes.min() < 0:
        raise InputError(f"the label of row {codes.argmin()} is missing; drop that row")
    if fractions := [c for c in classes.tolist() if isinstance(c, float) and not c.is_integer()]:
        raise InputError(
            f"the target is continuous (it holds {fractions[0]}), and instance selection needs "
            "classes; group it into classes first"
        )
    return codes.astype(np.int32), classes


def generator(random_state: Any) -> np.random.Generator:
    """From None, a whole number, or either of numpy's kinds of generator."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        whole_number("random_state", random_state)
    return np.random.default_rng(random_state)


def class_rows(y: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(y, kind="stable"), np.cumsum(np.bincount(y))[:-1])


def _for_lost_classes(X: np.ndarray, y: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """For each class without a kept row, the row nearest its mean."""
    rescued = []
    for lost in np.setdiff1d(np.arange(y.max() + 1), y[kept]):
        rows = np.flatnonzero(y == lost)
        rescued.append(rows[np.square(X[rows] - X[rows].mean(axis=0)).sum(axis=1).argmin()])
    return np.array(rescued, np.int64)


def _missing(is_missing: np.ndarray, names: Any) -> InputError:
    row, column = np.argwhere(is_missing)[0]
    name = column if names is None else repr(names[column])
    return InputError(
        f"row {row}, column {name}: the value is missing; drop such rows (dropna) or fill them in "
        "(SimpleImputer)"
    )
