"""What all selectors share: checking the table, and giving it back in the form that it came in."""

import inspect
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import _safe_indexing

from mdpkit._support.memory import check_memory
from mdpkit._support.progress import shown
from mdpkit._support.warning import warn
from mdpkit.selection.validation import (
    CLASS_FREE_METHODS,
    check_carried_target,
    check_n_jobs,
    checked_features,
    checked_labels,
    is_continuous,
    table_shape,
)

_USUAL_NEIGHBOURS = 3  # The k-NN that a selector without its own `k` has in mind.
_LARGE_CLASS_ROWS = 20  # A smaller class that keeps a single row is no surprise.


class Selector(OneToOneFeatureMixin, BaseEstimator):
    """The base of the selectors.

    A selector implements `_select`, and has the parameter `keep_classes`.
    The other hooks have defaults that suit a method on dense numbers.
    """

    keep_classes: bool
    _sampling_type = "bypass"  # Tells imbalanced-learn's ensembles to set no sampling_strategy.
    _needs_labels = True
    _takes_sparse = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the rows to keep, and store their sorted positions in `sample_indices_`.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The features. They are not changed.
        y : array-like of shape (n_rows,)
            Each row's class: numbers, text or one-hot rows. A method that needs no classes also
            takes None, or a continuous target, which it does not look at.

        Returns
        -------
        self
        """
        self.check_parameters()
        features = self._checked_features(X)
        n, self.n_features_in_ = table_shape(X)
        if not self._needs_labels and (y is None or is_continuous(y)):
            if y is not None:
                check_carried_target(y, n)
            labels = np.zeros(n, np.int32)
            self.classes_ = np.array([None])
        else:
            remedy = f"; or select by one of {CLASS_FREE_METHODS}, which carry it along"
            labels, self.classes_ = checked_labels(y, n, remedy)
        self._record_feature_names(X)
        needed = self._working_bytes(n, self.n_features_in_)
        check_memory(needed, f"{type(self).__name__} on {n:,} rows")

        with shown("selecting"):
            self.sample_indices_ = np.sort(self._select(features, labels)).astype(np.int64)
        if self.keep_classes:
            self._warn_of_outvoted_classes(labels)
        return self

    def fit_resample(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        """Choose the rows to keep, and return them.

        Parameters
        ----------
        X, y : array-like
            As in `fit`.

        Returns
        -------
        X_kept, y_kept : array-like
            The kept rows, in order and in the types that they came in. A DataFrame keeps its index.
            Without y, y_kept is None.
        """
        kept = self.fit(X, y).sample_indices_
        return take_rows(X, kept), None if y is None else take_rows(y, kept)

    def check_parameters(self) -> None:
        """Raise InputError for a bad parameter. It needs no data, so a long job can ask first.

        :meta private:
        """
        check_n_jobs(getattr(self, "n_jobs", None))
        self._check_own_parameters()

    def _check_own_parameters(self) -> None:
        pass

    def _checked_features(self, X: Any) -> Any:
        """The features in the form that `_select` takes."""
        return checked_features(X)

    def _working_bytes(self, n: int, columns: int) -> int:
        """About the most memory that `_select` adds, for n rows."""
        return 64 * n

    def _select(self, X: Any, y: np.ndarray) -> np.ndarray:
        """The positions to keep. X must not be changed, and y counts the classes from 0."""
        raise NotImplementedError

    def _rows_to_win_a_vote(self) -> int:
        return int(getattr(self, "k", _USUAL_NEIGHBOURS)) // 2 + 1

    def _with_all_classes(self, X: np.ndarray, y: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """`kept`, and under `keep_classes` enough rows for every class to win a k-NN vote."""
        if not self.keep_classes:
            return kept
        kept = _with_central_rows(X, y, kept, 1)
        if len(kept) >= _USUAL_NEIGHBOURS:  # Two rows of two classes outvote nobody.
            kept = _with_central_rows(X, y, kept, self._rows_to_win_a_vote())
        return kept

    def _warn_of_outvoted_classes(self, y: np.ndarray) -> None:
        sizes = np.bincount(y)
        kept = np.bincount(y[self.sample_indices_], minlength=len(sizes))
        is_outvoted = (kept < np.minimum(self._rows_to_win_a_vote(), sizes)) & (
            sizes >= _LARGE_CLASS_ROWS
        )
        if is_outvoted.any() and len(sizes) > 1 and kept.sum() >= _USUAL_NEIGHBOURS:
            label = is_outvoted.argmax()
            warn(
                f"class {self.classes_.tolist()[label]!r} keeps only {kept[label]} of its "
                f"{sizes[label]:,} rows, so a classifier may never predict it; keep more rows"
            )

    def _record_feature_names(self, X: Any) -> None:
        """As scikit-learn does: only where every column is named by text."""
        names = list(getattr(X, "columns", ()))
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release gets the defaults of the parameters added since."""
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        super().__setstate__(defaults | state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "sampler"
        tags.target_tags.required = self._needs_labels
        tags.input_tags.sparse = self._takes_sparse
        return tags


def take_rows(data: Any, rows: np.ndarray) -> Any:
    """The given rows of an array, list, DataFrame or sparse matrix, in the same type."""
    if sparse.issparse(data):  # Not every sparse format can be indexed.
        return data.tocsr()[rows].asformat(data.format)
    return _safe_indexing(data, rows)


def class_rows(y: np.ndarray) -> list[np.ndarray]:
    """The positions of each class's rows, in order."""
    return np.split(np.argsort(y, kind="stable"), np.cumsum(np.bincount(y))[:-1])


def _with_central_rows(X: np.ndarray, y: np.ndarray, kept: np.ndarray, least: int) -> np.ndarray:
    """Bring each class up to `least` kept rows, where it has them, with those nearest its mean."""
    counts = np.bincount(y[kept], minlength=y.max() + 1)
    parts = [kept]
    for label in np.flatnonzero(counts < least):
        rows = np.flatnonzero(y == label)
        radii = np.square(X[rows] - X[rows].mean(axis=0)).sum(axis=1)
        central_first = rows[np.argsort(radii, kind="stable")[:least]]
        parts.append(central_first[~np.isin(central_first, kept)][: least - counts[label]])
    return np.concatenate(parts)
