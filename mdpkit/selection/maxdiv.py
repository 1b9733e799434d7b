"""Instance selection by maximum diversity."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mdpkit._support.arguments import one_of, whole_number
from mdpkit._support.warning import warn
from mdpkit.columns import frames, headings
from mdpkit.distances.metrics import canonical, whiten
from mdpkit.distances.tables import check_not_packed
from mdpkit.errors import DataWarning, located
from mdpkit.model.problem import Problem
from mdpkit.model.result import Result
from mdpkit.selection.allocation import USUAL_ALPHA, check_amount, removals
from mdpkit.selection.base import Selector, class_rows, take_rows
from mdpkit.selection.parallel import map_in_threads
from mdpkit.selection.validation import as_generator, checked_features
from mdpkit.solvers.choosing import as_solver
from mdpkit.solvers.maxsum.constructions import farthest_pair
from mdpkit.solvers.solve import solve

_LEAST_BUDGETED_ROWS = 100  # A smaller class gets the budget of this many rows.


class MaxDivSelec(Selector):
    """Remove from each class its most diverse rows (Ton, Aloise and Contardo, 2022).

    Where one row is to go, it is the earlier end of the farthest pair. Where a class has so few
    rows that all its Mahalanobis distances are equal, Euclidean distance decides.

    Parameters
    ----------
    alpha : float, default 0.25
        The share of rows removed, from 0 to below 1.
    remove : mapping or list, optional
        In place of `alpha`, what each class loses: an int is a count, and a float a share of the
        class. A mapping spares the classes that it leaves out. A list follows the sorted classes.
    size : int or float, optional
        In place of `alpha`, the rows to keep: an int is a count, and a float a share.
    metric : str or callable, default "mahalanobis"
        As in `Problem.from_points`, measured within each class. Sparse features need a metric that
        takes them, and a table with categories or gaps needs "gower".
    objective : {"max-sum", "max-min"}, default "max-sum"
        The paper's sum removes the rim of each class. Max-min removes rows evenly from all over it.
    solver : str or solver, default "auto"
        As in `mdpkit.solve`. The default proves the optimum where that is cheap. A `DataWarning`
        names the classes for which a solver that can prove has not.
    iterations_per_row : int, default 100
        The solver's budget for each distinct row of a class, of which at least 100 are counted. No
        clock is used, so `random_state` fixes the result.
    keep_classes : bool, default True
        Leave at least one row of every class.
    random_state : int or numpy generator, optional
        Fixes the result.
    n_jobs : int, optional
        How many classes are solved at once; -1 uses all cores.

    Attributes
    ----------
    sample_indices_ : ndarray
        The sorted positions of the kept rows.
    results_ : dict
        Each class's `Result`, whose `labels` are the removed rows' positions in X.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> selector = MaxDivSelec(alpha=0.25, random_state=0).fit(*load_iris(return_X_y=True))
    >>> len(selector.sample_indices_), selector.results_[0].status
    (112, 'optimal')
    """

    def __init__(
        self,
        alpha: float = USUAL_ALPHA,
        *,
        remove: Any = None,
        size: float | None = None,
        metric: Any = "mahalanobis",
        objective: str = "max-sum",
        solver: Any = "auto",
        iterations_per_row: int = 100,
        keep_classes: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.remove = remove
        self.size = size
        self.metric = metric
        self.objective = objective
        self.solver = solver
        self.iterations_per_row = iterations_per_row
        self.keep_classes = keep_classes
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_own_parameters(self) -> None:
        check_amount(self)
        one_of("objective", self.objective, ("max-sum", "max-min"))
        as_solver(self.solver)
        whole_number("iterations_per_row", self.iterations_per_row, 1)

    def _checked_features(self, X: Any) -> Any:
        metric = canonical(self.metric)
        if sparse.issparse(X) and metric != "mahalanobis":
            return X  # Each class's problem checks its own rows.
        if metric == "gower":  # The columns' roles and types are decided once, from all rows.
            frame = frames.measured_columns(pd.DataFrame(X), metric)
            return frame.set_axis(range(frame.shape[1]), axis=1)
        check_not_packed(X, metric)
        if metric == "haversine" and frames.is_frame(X):
            X = frames.measured_columns(X, metric)
            X = X.iloc[:, ::-1] if headings.is_longitude_first(list(X.columns)) else X
        return checked_features(X)

    def _working_bytes(self, n: int, columns: int) -> int:
        copies = 7 if canonical(self.metric) == "mahalanobis" else 0  # Other metrics check theirs.
        return n * (copies * 8 * columns + 64)

    def _select(self, X: Any, y: np.ndarray) -> np.ndarray:
        counts = removals(self, y)
        seeds = as_generator(self.random_state).integers(1 << 31, size=len(counts)).tolist()
        classes = self.classes_.tolist()
        members = class_rows(y)

        def solve_class(label: int) -> Result:
            rows = members[label]
            with located(f"class {classes[label]!r}"):
                problem = self._build_problem(take_rows(X, rows), counts[label])
                budget = self._budget(problem)
                result = solve(problem, self.solver, max_iterations=budget, seed=seeds[label])
            return replace(result, labels=rows[result.selected].tolist())

        # `solve` warns when it picks repeated rows. Here they are removed, which is welcome.
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            labels = range(len(classes))
            results = map_in_threads("solving classes", solve_class, labels, self.n_jobs)
        self.results_ = dict(zip(classes, results, strict=True))
        _warn_of_unproved(self.results_)
        removed = [row for result in results for row in result.labels]
        return np.delete(np.arange(len(y)), np.array(removed, np.int64))

    def _budget(self, problem: Problem) -> int:
        """Copies of a row add no choices, so they earn no iterations."""
        distinct = problem.n - problem.oracle.count_repeats(np.arange(problem.n))
        return int(self.iterations_per_row) * max(distinct, _LEAST_BUDGETED_ROWS)

    def _build_problem(self, points: Any, count: int) -> Problem:
        metric = canonical(self.metric)
        if metric == "mahalanobis":
            metric = "euclidean"
            whitened = whiten(points)
            if whitened.shape[1] < len(points) - 1:  # At full rank, all the distances are equal.
                points = whitened
        if count >= 2:
            return Problem.from_points(points, count, metric, objective=self.objective)
        problem = Problem.from_points(points, count, metric)
        if count == 1 < problem.n:
            return Problem.from_points(points, 1, metric, include=farthest_pair(problem)[:1])
        return problem


def _warn_of_unproved(results: dict[Any, Result]) -> None:
    """The method is defined by the optimum. A solver that gives no bound never promised that."""
    gaps = {label: result.gap for label, result in results.items() if result.gap}
    if gaps:
        widest = max(gaps, key=lambda label: gaps[label])
        warn(
            f"the removed rows are not proved the most diverse in {len(gaps)} of {len(results)} "
            f"classes, with a gap of up to {100 * gaps[widest]:.2g}% (class {widest!r}); "
            "to search longer, raise iterations_per_row"
        )
