"""Rows that stand for the rest."""

from typing import Any, Self

import numpy as np
from scipy import sparse

from mdpkit.columns import frames, headings
from mdpkit.distances.base import Distances
from mdpkit.distances.metrics import canonical
from mdpkit.distances.tables import from_points
from mdpkit.distances.validation import checked_matrix
from mdpkit.errors import InputError
from mdpkit.selection.allocation import check_size, kept_counts, rows_for_size
from mdpkit.selection.base import Selector, class_rows
from mdpkit.selection.medoids import find_medoids
from mdpkit.selection.validation import as_generator, finite_numbers

_WORKING_BYTES_PER_ROW = 480  # Three sets of lists of five medoids, and their inverses.


class Representatives(Selector):
    """Keep the rows that stand best for all rows. Labels are optional.

    The sum of each row's distance to its nearest kept row is made small: facility location, or
    k-medoids. Dense regions get more rows, and an outlier is kept only once no other row saves as
    much, where a diverse set would take the outliers first. With labels, each class gets its share
    of the rows, and they stand for it alone.

    No distance matrix is stored, and time grows with n times the number kept. Up to 1,000 rows, the
    search ends where no swap of one kept row for another row helps.

    Parameters
    ----------
    size : int or float, default 0.1
        How many rows to keep, or as a float their share.
    metric : str or callable, optional
        As in `Problem.from_points`, which also says what data each takes: embeddings, which may be
        float32 and memory-mapped, sparse rows, bits, places, or mixed tables. With "precomputed",
        X is a square matrix of distances. By default euclidean, or haversine for a DataFrame of
        latitude and longitude, or tanimoto for one of bit strings.
    packed_bits : bool, optional
        Whether each entry of X is a byte of eight bits, as from `numpy.packbits`.
    keep_classes : bool, default True
        Keep at least one row of every class.
    random_state : int or numpy generator, optional
        Fixes the result.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    sample_indices_ : ndarray
        The sorted positions of the kept rows.
    sample_weight_ : ndarray
        How many rows each of them stands for, itself included.
    assignment_ : ndarray
        For each row, the position in X of the kept row that stands for it, or -1 if its class keeps
        none.

    Examples
    --------
    >>> selector = Representatives(size=2, random_state=0).fit([[0], [1], [2], [7], [8], [9], [8]])
    >>> selector.sample_weight_.tolist()
    [3, 4]
    """

    _needs_labels = False
    _takes_sparse = True

    def __init__(
        self,
        size: float = 0.1,
        *,
        metric: Any = None,
        packed_bits: bool | None = None,
        keep_classes: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.size = size
        self.metric = metric
        self.packed_bits = packed_bits
        self.keep_classes = keep_classes
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the rows to keep, and store their sorted positions in `sample_indices_`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame
            A row per instance. It is not changed.
        y : array-like, optional
            Each row's class.

        Returns
        -------
        self
        """
        if y is None and canonical(self.metric) != "precomputed":
            remedy = "pass it as y or drop it; to measure it, rename it"
            headings.check_no_classes(list(getattr(X, "columns", ())), remedy)
        return super().fit(X, y)

    def fit_resample(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        """Choose the rows to keep, and return them.

        Parameters
        ----------
        X, y
            As in `fit`.

        Returns
        -------
        X_kept, y_kept
            The kept rows, in order and in the types that they came in. Without y, y_kept is None.
        """
        return super().fit_resample(X, y)

    def _check_own_parameters(self) -> None:
        check_size(self.size)

    def _checked_features(self, X: Any) -> Distances:
        metric = canonical(self.metric)
        if metric == "precomputed":
            matrix = checked_matrix(X)
            if np.ndim(X) != 2 or matrix.smallest_possible < 0:
                raise InputError("precomputed distances must be a square matrix, and not negative")
            return matrix
        if metric is None and frames.is_frame(X) and frames.measured_columns(X, None).shape[1] > 2:
            metric = "euclidean"  # Among other features, a place is two more.
        try:
            distances, table = from_points(X, metric, packed_bits=self.packed_bits, copy=False)
        except InputError:
            if metric != "gower" and not sparse.issparse(X):
                _name_unusable_cell(X)
            raise
        is_narrow = table is not None and table.dtype in (np.float16, np.float32)
        return distances.narrowed() if is_narrow else distances

    def _working_bytes(self, n: int, columns: int) -> int:
        return _WORKING_BYTES_PER_ROW * n

    def _select(self, X: Distances, y: np.ndarray) -> np.ndarray:
        members = class_rows(y)
        size = rows_for_size(self.size, len(y), len(members) if self.keep_classes else 1)
        counts = kept_counts([len(rows) for rows in members], size, self.keep_classes)
        rng = as_generator(self.random_state)
        self.assignment_ = np.full(len(y), -1, np.int64)
        for rows, count in zip(members, counts, strict=True):
            if count:
                distances = X if len(members) == 1 else X.take(rows)
                medoids = find_medoids(distances, count, rng, self.n_jobs)
                self.assignment_[rows] = rows[medoids.rows[medoids.assignment]]
        kept, self.sample_weight_ = np.unique(
            self.assignment_[self.assignment_ >= 0], return_counts=True
        )
        return kept


def _name_unusable_cell(X: Any) -> None:
    """Refuse text or a gap in the words that all selectors use, and add this one's own remedy."""
    try:
        finite_numbers(X)
    except InputError as error:
        raise InputError(f'{error}; metric="gower" takes categories and gaps') from None
