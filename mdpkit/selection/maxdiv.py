"""Instance selection by maximum diversity."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdpkit._support.arguments import whole_number
from mdpkit.distances.metrics import whiten
from mdpkit.errors import located
from mdpkit.model.problem import Problem
from mdpkit.model.result import Result
from mdpkit.selection.allocation import exact_share, removals
from mdpkit.selection.base import Selector, class_rows, generator
from mdpkit.selection.work import mapped
from mdpkit.solvers.maxsum.greedy import farthest_pair
from mdpkit.solvers.solve import as_solver, solve

_LEAST_ROWS = 100  # A smaller class gets the budget of this many rows.


class MaxDivSelec(Selector):
    """Remove from each class its most diverse rows (Ton, Aloise and Contardo, 2022).

    Where one row is to go, it is the earlier end of the farthest pair. Where a class has so few
    rows that all its Mahalanobis distances are equal, Euclidean distance decides.

    Parameters
    ----------
    alpha : the share of rows removed, from 0 to below 1.
    remove : in place of alpha, how many rows each class loses: a mapping, or a list by sorted class.
    metric : as in `Problem.from_points`, measured within each class.
    solver : as in `mdpkit.solve`. The default proves the optimum where that is cheap.
    iterations_per_row : the solver's budget for each row of a class, of which at least 100 are
        counted. No clock is used, so `random_state` fixes the result.
    keep_classes : leave at least one row of every class.
    random_state : a seed or a numpy generator.
    n_jobs : how many classes are solved at once; -1 uses all cores.

    Attributes
    ----------
    results_ : each class's `Result`, whose `labels` are the removed rows' positions in X.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> selector = MaxDivSelec(alpha=0.25, random_state=0).fit(*load_iris(return_X_y=True))
    >>> len(selector.sample_indices_), selector.results_[0].status
    (112, 'optimal')
    """

    def __init__(
        self,
        alpha: float = 0.25,
        *,
        remove: Any = None,
        metric: Any = "mahalanobis",
        solver: Any = "auto",
        iterations_per_row: int = 100,
        keep_classes: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha, self.remove, self.metric, self.solver = alpha, remove, metric, solver
        self.iterations_per_row, self.keep_classes = iterations_per_row, keep_classes
        self.random_state, self.n_jobs = random_state, n_jobs

    def _check_parameters(self) -> None:
        exact_share(self.alpha)
        as_solver(self.solver)
        whole_number("iterations_per_row", self.iterations_per_row, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        counts = removals(y, self.classes_, self.alpha, self.remove, self.keep_classes)
        seeds = generator(self.random_state).integers(1 << 31, size=len(counts)).tolist()
        classes, members = self.classes_.tolist(), class_rows(y)

        def solve_class(c: int) -> Result:
            rows = members[c]
            with located(f"class {classes[c]!r}"):
                problem = self._problem(X[rows], counts[c])
                budget = self.iterations_per_row * max(len(rows), _LEAST_ROWS)
                result = solve(problem, self.solver, max_iterations=budget, seed=seeds[c])
            return replace(result, labels=rows[result.selected].tolist())

        results = mapped("solving classes", solve_class, range(len(classes)), self.n_jobs)
        self.results_ = dict(zip(classes, results, strict=True))
        removed = [rows[result.selected] for rows, result in zip(members, results, strict=True)]
        return np.delete(np.arange(len(y)), np.concatenate(removed))

    def _problem(self, points: np.ndarray, count: int) -> Problem:
        metric = self.metric
        if metric == "mahalanobis":
            whitened, metric = whiten(points), "euclidean"
            points = whitened if whitened.shape[1] < len(points) - 1 else points
        problem = Problem.from_points(points, count, metric)
        if count == 1 < len(points):
            return Problem.from_points(points, 1, metric, include=farthest_pair(problem)[:1])
        return problem
