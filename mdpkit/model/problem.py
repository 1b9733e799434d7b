"""The problem: which m of n items have the largest sum of pairwise distances and scores?"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdpkit._support.arguments import whole_number
from mdpkit._support.arrays import MAX_MAGNITUDE, check_finite, numeric_array, read_only
from mdpkit._support.memory import check_dense
from mdpkit.distances import Distances, graphs, validation
from mdpkit.distances.base import mirror_upper
from mdpkit.errors import InputError
from mdpkit.model import items
from mdpkit.model.features import Feature
from mdpkit.model.objectives import MaxSum, Objective

Items = Iterable[Any] | None


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """An immutable, validated maximum diversity problem. Build one with a `from_` method.

    The objective is the sum of the distances between chosen items, each pair once, plus the
    chosen items' scores. Every `from_` method takes these keywords:

    scores
        A number per item, in order, or a mapping from label to number.
    include, exclude
        Items that must or must not be chosen; included items count toward m. Name them by label
        (a DataFrame's index, a graph's nodes) or, unless labels are whole numbers, by position.
    name
        Shown in summaries and reports.

    Attributes
    ----------
    n, m : the number of items, and how many to choose.
    distances : the n-by-n matrix, built on first use.
    scores : a float per item, zero where none was given.
    include, exclude : sorted positions.
    labels : a label per item, or None.
    points : the coordinates that the problem was built from, or None.
    """

    oracle: Distances
    objective_function: Objective
    m: int
    scores: np.ndarray
    include: np.ndarray
    exclude: np.ndarray
    name: str = ""
    labels: tuple[Hashable, ...] | None = None
    points: np.ndarray | None = None

    @classmethod
    def from_distances(
        cls,
        distances: Any,
        m: int,
        *,
        scores: Any = None,
        include: Items = None,
        exclude: Items = None,
        name: str = "",
    ) -> "Problem":
        """From a symmetric matrix with a zero diagonal, or from its condensed form.

        A square matrix of over 5,000 items is shared rather than copied, to save memory: leave it
        unchanged while the problem is in use.
        """
        matrix = validation.checked_matrix(distances)
        labels = _index(distances) if np.ndim(distances) == 2 else None
        return assemble(matrix, m, scores, include, exclude, name, labels)

    @classmethod
    def from_points(
        cls,
        points: Any,
        m: int,
        metric: str | Callable[[np.ndarray, np.ndarray], float] = "euclidean",
        *,
        scores: Any = None,
        include: Items = None,
        exclude: Items = None,
        name: str = "",
    ) -> "Problem":
        """From a table with a row per item.

        euclidean, sqeuclidean, manhattan, cosine, mahalanobis, hamming and jaccard need no matrix,
        and so work at any size. Any other metric of scipy's `pdist` goes through a matrix.
        """
        table = validation.checked_points(points)
        distances = validation.between_points(table, metric)
        return assemble(distances, m, scores, include, exclude, name, _index(points), table)

    @classmethod
    def from_graph(
        cls,
        graph: Any,
        m: int,
        distance: str = "shortest-path",
        *,
        weight: str | None = "weight",
        scores: Any = None,
        include: Items = None,
        exclude: Items = None,
        name: str = "",
    ) -> "Problem":
        """From an undirected networkx graph, whose nodes become the items.

        `distance="edge"` takes each edge's weight, and 0 where there is no edge. An edge without
        the attribute `weight` weighs 1.
        """
        values = mirror_upper(graphs.node_distances(graph, distance, weight))
        matrix = validation.checked_matrix(values)
        return assemble(matrix, m, scores, include, exclude, name or graph.name, tuple(graph))

    @property
    def n(self) -> int:
        """The number of items."""
        return len(self.oracle)

    @property
    def criterion(self) -> str:
        """The objective's name."""
        return self.objective_function.name

    @cached_property
    def features(self) -> frozenset[Feature]:
        """What the problem uses beyond the plain sum with a count. Empty for a plain problem."""
        is_used = {
            Feature.SCORES: self.scores.any(),
            Feature.INCLUDE: self.include.size > 0,
            Feature.EXCLUDE: self.exclude.size > 0,
        }
        return frozenset(feature for feature, used in is_used.items() if used)

    @cached_property
    def distances(self) -> np.ndarray:
        """The read-only n-by-n float64 matrix, built on first use."""
        matrix = self.oracle.matrix()
        if matrix.dtype != np.float64:
            check_dense(self.n)
        return read_only(matrix.astype(np.float64, copy=False))

    def objective(self, selected: Iterable[int]) -> float:
        """The objective of the items at the positions `selected`, in float64."""
        chosen = items.positions(selected, self.n, "the selection")
        return self.objective_function.value(self.oracle, self.scores, chosen)

    def __repr__(self) -> str:
        return f"Problem(name={self.name!r}, n={self.n}, m={self.m})"


def assemble(
    distances: Distances,
    m: int | None,
    scores: Any = None,
    include: Items = None,
    exclude: Items = None,
    name: str = "",
    labels: Sequence[Hashable] | None = None,
    points: np.ndarray | None = None,
) -> Problem:
    """A Problem on distances that are already checked."""
    n = len(distances)
    if m is None:
        raise InputError("m, the number of items to choose, is missing; give it with -m (or m=)")
    if (m := whole_number("m", m)) > n:
        raise InputError(f"m is {m}, but there are only {n} items")
    included = items.named(include, labels, n, "include")
    excluded = items.named(exclude, labels, n, "exclude")
    if (both := np.intersect1d(included, excluded)).size:
        item = int(both[0]) if labels is None else labels[both[0]]
        raise InputError(f"item {item!r} is both included and excluded")
    if len(included) > m:
        raise InputError(f"{len(included)} items are included, but m is {m}")
    if n - len(excluded) < m:
        raise InputError(f"m is {m}, but only {n - len(excluded)} items are not excluded")
    arrays = (_checked_scores(scores, labels, n), included, excluded)
    linear, included, excluded = map(read_only, arrays)
    labels = None if labels is None else tuple(labels)
    return Problem(distances, MaxSum(), m, linear, included, excluded, str(name), labels, points)


def feasible(problem: Problem, selected: Iterable[int], what: str) -> np.ndarray:
    """`selected` as sorted positions, if it solves `problem`."""
    chosen = items.positions(selected, problem.n, what)
    if len(chosen) != problem.m:
        raise InputError(f"{what} has {len(chosen)} items, but m is {problem.m}")
    if problem.include.size and (missing := np.setdiff1d(problem.include, chosen)).size:
        raise InputError(f"{what} lacks item {missing[0]}, which is included")
    if problem.exclude.size and (barred := np.intersect1d(problem.exclude, chosen)).size:
        raise InputError(f"{what} holds item {barred[0]}, which is excluded")
    return chosen


def improvement(problem: Problem, old: np.ndarray, new: np.ndarray) -> float:
    """The objective of `new` less that of `old`, with no digits lost to an offset in the data."""
    return problem.objective_function.improvement(problem.oracle, problem.scores, old, new)


def _index(table: Any) -> list[Hashable] | None:
    return table.index.tolist() if hasattr(table, "iloc") else None


def _checked_scores(scores: Any, labels: Sequence[Hashable] | None, n: int) -> np.ndarray:
    if scores is None:
        return np.zeros(n)
    in_order = hasattr(scores, "iloc") and (labels is None or _index(scores) == list(labels))
    if hasattr(scores, "keys") and not in_order:
        try:
            scores = [scores[label] for label in labels or range(n)]
        except KeyError as error:
            raise InputError(f"the scores have no entry for item {error}") from None
    values = numeric_array(scores, "scores").astype(np.float64)
    if values.shape != (n,):
        raise InputError(f"scores must hold a number for each of {n} items, not {values.shape}")
    check_finite(values, "score", MAX_MAGNITUDE)
    return values
