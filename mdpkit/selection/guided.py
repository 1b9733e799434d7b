"""Instance selection by the user's own classifier."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mdpkit._support.arguments import whole_number
from mdpkit._support.progress import ignore, reporting_to, with_progress
from mdpkit._support.threads import blas_threads
from mdpkit.distances.base import Distances
from mdpkit.distances.tables import from_points
from mdpkit.errors import InputError
from mdpkit.selection import batches
from mdpkit.selection.allocation import check_size, kept_counts, rows_for_size
from mdpkit.selection.base import Selector, class_rows
from mdpkit.selection.calling import with_settings
from mdpkit.selection.classifiers import (
    as_classifier,
    check_takes_weights,
    steps_of,
)
from mdpkit.selection.guide import CLASS_ROWS_TO_FIT, Guide, screened_margins
from mdpkit.selection.medoids import find_medoids
from mdpkit.selection.validation import as_generator


@dataclass(frozen=True)
class GuidedParameters:
    """Tuning values, beside those of `guide` and `batches`."""

    doubt: float = 0.5  # A label is wrong if it loses by this share of a typical margin.
    start_share: float = 0.2  # Of the size, taken as each class's medoids,
    most_start_share: float = 0.5  # or up to this share, to give each class enough for a fit.
    start_sample: int = 1000  # They are found among so many rows, or five for each.
    pool_rows: int = 4000  # A round scores so many hard rows, and at least as many others.


_PARAMETERS = GuidedParameters()


class GuidedSelection(Selector):
    """Keep the rows that a given classifier learns most from.

    Two copies of the classifier first screen each other's rows, and those whose labels are clearly
    wrong are set aside. Each class's medoids fill a fifth of the size. Each round then fits the
    classifier to the rows so far, and adds a spread-out batch of those with the lowest margins.
    The classifier is never fitted to more rows than `size`, or about 1,500 if that is more.

    The kept rows lie near the boundaries, so the classifier's probabilities are not calibrated on
    them, and they are no test set.

    Parameters
    ----------
    estimator : classifier, pipeline or str, optional
        Anything with `decision_function` or `predict_proba`, or a name: "svm" (the default),
        "forest", "logistic" or "knn". It is cloned, and seeded where its `random_state` is None.
        A pipeline's transformers are fitted once, to all rows, so X may hold whatever they take.
    size : int or float, default 0.1
        How many rows to keep, or as a float their share.
    weighted : bool, default False
        Let the kept rows weigh as much as all rows, in equal parts, both while guiding and in
        `sample_weight_`. Without that, an SVM or a logistic regression on a tenth of the rows is
        regularised ten times as strongly. Pass the weights to the final fit, or let
        `SelectingClassifier` do so: imbalanced-learn's pipeline does not.
    rounds : int, default 12
        More rounds make smaller batches, and cost a fit each.
    metric : str or callable, optional
        Spreads a batch, in the features that the classifier sees; as in `Problem.from_points`.
        By default Euclidean, or Gower's where the classifier takes categories or gaps.
    keep_classes : bool, default True
        Keep at least one row of every class, however small the size.
    random_state : int or numpy generator, optional
        Fixes the result.

    Attributes
    ----------
    sample_indices_ : ndarray
        The sorted positions of the kept rows.
    sample_weight_ : ndarray or None
        With `weighted`, the weight of each of them.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> X, y = load_digits(return_X_y=True)
    >>> X_kept, y_kept = GuidedSelection(SVC(), size=0.1, random_state=0).fit_resample(X, y)
    >>> len(X_kept), SVC().fit(X_kept, y_kept).score(X, y) > 0.95
    (180, True)
    """

    _takes_sparse = True

    def __init__(
        self,
        estimator: Any = None,
        size: float = 0.1,
        *,
        weighted: bool = False,
        rounds: int = 12,
        metric: Any = None,
        keep_classes: bool = True,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.size = size
        self.weighted = weighted
        self.rounds = rounds
        self.metric = metric
        self.keep_classes = keep_classes
        self.random_state = random_state

    def _check_own_parameters(self) -> None:
        check_size(self.size)
        whole_number("rounds", self.rounds, 1)
        classifier = steps_of(self.guiding_classifier())[-1]
        if not (hasattr(classifier, "decision_function") or hasattr(classifier, "predict_proba")):
            raise InputError(
                f"guided needs a classifier with decision_function or predict_proba, and "
                f"{type(classifier).__name__} has neither; wrap a classifier in "
                "CalibratedClassifierCV, or use representatives"
            )
        if "precomputed" in (getattr(classifier, name, None) for name in ("kernel", "metric")):
            raise InputError(
                "guided needs a classifier that takes features, not a precomputed matrix"
            )
        if self.weighted:
            check_takes_weights(classifier)

    def guiding_classifier(self) -> Any:
        """What `estimator` stands for.

        :meta private:
        """
        return as_classifier("svm" if self.estimator is None else self.estimator)

    def _checked_features(self, X: Any) -> Any:
        return X  # The estimator decides what it takes.

    def _working_bytes(self, n: int, columns: int) -> int:
        return 96 * n

    def _select(self, X: Any, y: np.ndarray) -> np.ndarray:
        class_count = len(self.classes_)
        size = rows_for_size(self.size, len(y), class_count if self.keep_classes else 1)
        rng = as_generator(self.random_state)
        estimator = with_settings(
            self.guiding_classifier(), random_state=int(rng.integers(1 << 31))
        )
        weight = len(y) / size if self.weighted else None
        self.sample_weight_ = None if weight is None else np.full(size, weight)
        guide = Guide(estimator, X, y, self.classes_, weight)
        screened = screened_margins(guide, y, rng) if class_count > 1 else np.ones(len(y))
        distances = self._distances(guide.features)

        start_size = _start_size(size, class_count) if class_count > 1 else size
        counts = kept_counts(np.bincount(y).tolist(), start_size, start_size >= class_count)
        with reporting_to(ignore):
            kept = _class_medoids(distances, y, screened, counts, rng)

        pool = _Pool(screened, size, self.rounds, rng)
        rounds = min(int(self.rounds), size - len(kept))
        for rounds_left in with_progress("adding rows", range(rounds, 0, -1), rounds):
            batch_size = (size - len(kept)) // rounds_left
            rows = pool.next_rows(kept, batch_size)
            found = guide.relative_margins(kept, rows, may_fail=rounds_left > 1)
            if found is None:  # Too few rows for this classifier so far.
                kept = np.concatenate([kept, rows[:batch_size]])
                continue
            pool.record(rows, found.values)
            order = np.argsort(found.values, kind="stable")
            current = batches.Round(
                distances=distances,
                labels=y,
                kept=kept,
                pool=rows[order],
                margins=found.values[order],
                rivals=found.rivals[order],
                size=batch_size,
                rng=rng,
            )
            with reporting_to(ignore), blas_threads(1):
                kept = np.concatenate([kept, self._choose_batch(current, guide.is_smooth)])
        return kept

    def _choose_batch(self, current: batches.Round, is_smooth: bool) -> np.ndarray:
        return batches.by_influence(current) if is_smooth else batches.by_medoids(current)

    def _distances(self, features: Any) -> Distances:
        if self.metric is not None:
            return from_points(features, self.metric, copy=False)[0]
        is_mixed = not sparse.issparse(features) and _has_categories_or_gaps(features)
        if is_mixed:
            return from_points(pd.DataFrame(features), "gower")[0]
        return from_points(features, "euclidean", copy=False)[0]


class _Pool:
    """The rows that a round scores: all, or the hardest so far and the next share of the others."""

    def __init__(
        self, screened: np.ndarray, size: int, rounds: int, rng: np.random.Generator
    ) -> None:
        typical = np.median(np.abs(screened)) or 1.0
        least = min(-_PARAMETERS.doubt * typical, np.sort(screened)[-size])  # Enough must pass.
        self._trusted = rng.permutation(np.flatnonzero(screened >= least))
        self._margins = screened / typical
        self._others = max(_PARAMETERS.pool_rows, math.ceil(len(self._trusted) / rounds))
        self._rng = rng

    def next_rows(self, kept: np.ndarray, batch_size: int) -> np.ndarray:
        """In random order, so that equal margins favour no part of the table."""
        free = self._trusted[~np.isin(self._trusted, kept)]
        hard = max(_PARAMETERS.pool_rows, 2 * batch_size)
        if len(free) > hard + self._others:
            hardest = free[np.argpartition(self._margins[free], hard)[:hard]]
            self._trusted = np.roll(free, -self._others)
            free = np.union1d(hardest, free[: self._others])
        return self._rng.permutation(free)

    def record(self, rows: np.ndarray, values: np.ndarray) -> None:
        self._margins[rows] = values


def _has_categories_or_gaps(features: Any) -> bool:
    if isinstance(features, pd.DataFrame):
        is_numeric = all(map(pd.api.types.is_numeric_dtype, features.dtypes))
        return not is_numeric or bool(features.isna().any(axis=None))
    values = np.asarray(features)
    return values.dtype.kind not in "biuf" or bool(np.isnan(values.min()))


def _start_size(size: int, class_count: int) -> int:
    for_classes = min(CLASS_ROWS_TO_FIT * class_count, _PARAMETERS.most_start_share * size)
    return min(size, round(max(_PARAMETERS.start_share * size, for_classes, class_count)))


def _class_medoids(
    distances: Distances,
    y: np.ndarray,
    screened: np.ndarray,
    counts: list[int],
    rng: np.random.Generator,
) -> np.ndarray:
    """So many medoids of each class, among its rows that the screening classified correctly."""
    kept = []
    for rows, count in zip(class_rows(y), counts, strict=True):
        if count:
            least = min(0.0, np.sort(screened[rows])[-count])
            sample = rng.permutation(rows[screened[rows] >= least])
            sample = sample[: max(_PARAMETERS.start_sample, 5 * count)]
            kept.append(sample[find_medoids(distances.take(sample), count, rng).rows])
    return np.concatenate(kept)
