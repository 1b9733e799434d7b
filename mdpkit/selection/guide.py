"""The classifier that guides a selection, and the margins that it gives to rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from mdpkit._support.blocks import blocks
from mdpkit.errors import InputError
from mdpkit.selection.base import class_rows, take_rows
from mdpkit.selection.classifiers import (
    Margins,
    fit_weighted,
    margins,
    steps_of,
)
from mdpkit.selection.validation import finite_numbers


@dataclass(frozen=True)
class GuideParameters:
    """Tuning values."""

    screening_rows: int = 1500  # Each copy that screens the labels is fitted to so many rows,
    screening_class_rows: int = 20  # and to at least so many of each class that has them.
    margin_quantile: float = 0.6  # Of the kept rows' margins: the typical one.
    margin_rows: int = 500  # It is measured on so many of them.


CLASS_ROWS_TO_FIT = 5  # Most classifiers need so many rows of each class.
_PARAMETERS = GuideParameters()
_SCORES_PER_BLOCK = 1 << 22


class Guide:
    """The user's classifier, and the features that it sees."""

    def __init__(
        self, estimator: Any, X: Any, y: np.ndarray, classes: np.ndarray, weight: float | None
    ) -> None:
        *transformers, self._classifier = steps_of(estimator)
        self._weight = weight
        self._y = y
        self._classes = pd.Index(classes)
        self._targets = classes[y]  # Its class_weight may name them.
        for transformer in transformers:
            X = transformer.fit_transform(X, self._targets)
        self.features = _plain_table(X)
        self.is_smooth = hasattr(self._classifier, "decision_function")
        if hasattr(self._classifier, "decision_function_shape"):
            # An SVM's scores for one class against the rest only count votes.
            self._classifier.set_params(decision_function_shape="ovo", break_ties=False)

    def margins(self, training: np.ndarray, rows: np.ndarray) -> Margins:
        """The margins of `rows`, after a fit to `training`, which has a row of every class."""
        model = clone(self._classifier, safe=False)
        weights = None if self._weight is None else np.full(len(training), self._weight)
        fit_weighted(model, take_rows(self.features, training), self._targets[training], weights)
        codes = self._classes.get_indexer(model.classes_)
        positions = np.argsort(codes)[self._y[rows]]
        parts = [
            margins(model, take_rows(self.features, rows[part]), positions[part])
            for part in blocks(len(rows), len(codes) ** 2, _SCORES_PER_BLOCK)
        ]
        values, rivals = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Margins(np.nan_to_num(values), codes[rivals])

    def relative_margins(
        self, kept: np.ndarray, rows: np.ndarray, may_fail: bool
    ) -> Margins | None:
        """In units of what a row's margin typically becomes once it is kept."""
        sample = kept[:: math.ceil(len(kept) / _PARAMETERS.margin_rows)]
        try:
            found = self.margins(kept, np.concatenate([sample, rows]))
        except ValueError as error:
            if may_fail:
                return None
            raise InputError(
                f"the estimator fails on {len(kept):,} rows ({error}); give a larger size"
            ) from None
        unit = np.quantile(np.abs(found.values[: len(sample)]), _PARAMETERS.margin_quantile) or 1.0
        return Margins(found.values[len(sample) :] / unit, found.rivals[len(sample) :])


def screened_margins(guide: Guide, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's margin under a copy that has not seen it, unless its class is too small to halve."""
    share = _PARAMETERS.screening_rows / len(y)
    members = [rng.permutation(rows) for rows in class_rows(y)]
    screened = np.empty(len(y))
    for half in (0, 1):
        training = []
        for rows in members:
            own = rows if len(rows) < 2 * CLASS_ROWS_TO_FIT else rows[half::2]
            training.append(own[: max(_PARAMETERS.screening_class_rows, round(share * len(rows)))])
        others = np.concatenate([rows[1 - half :: 2] for rows in members])
        if len(others) == 0:
            continue
        try:
            screened[others] = guide.margins(np.concatenate(training), others).values
        except (ValueError, TypeError) as error:
            if not sparse.issparse(guide.features):
                finite_numbers(guide.features)  # It names the cell, if one is the cause.
            raise InputError(f"the estimator refuses the data: {error}") from None
    return screened


def _plain_table(X: Any) -> Any:
    """X in a form whose rows can be taken, and that scikit-learn's classifiers accept."""
    if sparse.issparse(X):
        return X.tocsr()
    if not isinstance(X, pd.DataFrame):
        return X
    if any(isinstance(dtype, pd.SparseDtype) for dtype in X.dtypes):
        return X.to_numpy()
    return X.rename(columns=str)  # Names must be all text, or none.
