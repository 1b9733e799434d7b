"""What a set must keep: its size, quotas and totals."""

from typing import NamedTuple

import numpy as np

from mdpkit.model.problem import Problem


class Requirements(NamedTuple):
    """The rows of a problem, in the form that kernels read.

    Attributes
    ----------
    fewest, most : int
        Limits on the number of items.
    groups : ndarray of int32, shape (quotas, n)
        Each item's group under each quota. Groups are numbered across all quotas.
    group_fewest, group_most : ndarray of int64
        Limits on each group's number of items.
    costs : ndarray, shape (totals, n)
    budgets : ndarray, shape (totals,)
        A set x must keep `costs @ x <= budgets`. A lower limit is a negated row.
    """

    fewest: int
    most: int
    groups: np.ndarray
    group_fewest: np.ndarray
    group_most: np.ndarray
    costs: np.ndarray
    budgets: np.ndarray

    @classmethod
    def of_size(cls, n: int, m: int) -> "Requirements":
        """Any m of n items."""
        no_limits = np.empty(0, np.int64)
        no_groups = np.empty((0, n), np.int32)
        return cls(m, m, no_groups, no_limits, no_limits, np.empty((0, n)), np.empty(0))

    @classmethod
    def of(cls, problem: Problem) -> "Requirements":
        """All of the problem's rules but those on pairs, which belong in the conflict graph."""
        rules = problem.rules
        if rules.row_count == 0:
            return cls.of_size(problem.n, problem.sizes[0])
        most = problem.sizes[-1]
        rows = rules.matrix.tocsr()

        groups = []
        group_fewest: list[float] = []
        group_most: list[float] = []
        for source in np.unique(rules.source[rules.is_quota]):
            listed = np.flatnonzero(rules.source == source)
            # A last group, without limits, takes the items that the quota does not name.
            group_of = np.full(problem.n, len(group_fewest) + len(listed))
            entries = rows[listed].tocoo()
            is_member = entries.data != 0
            group_of[entries.col[is_member]] = len(group_fewest) + entries.row[is_member]
            groups.append(group_of)
            group_fewest += [*np.ceil(rules.lower[listed]), 0]
            group_most += [*np.floor(rules.upper[listed]), most]

        totals = np.flatnonzero(~rules.is_quota)
        values = rows[totals].toarray()
        budgets = np.concatenate([rules.upper[totals], -rules.lower[totals]])
        is_limited = budgets < np.inf
        return cls(
            fewest=problem.sizes[0],
            most=most,
            groups=np.array(groups, np.int32).reshape(len(groups), problem.n),
            group_fewest=np.maximum(group_fewest, 0).astype(np.int64),
            group_most=np.minimum(group_most, most).astype(np.int64),
            costs=np.vstack([values, -values])[is_limited],
            budgets=budgets[is_limited],
        )

    @property
    def is_plain(self) -> bool:
        """Whether any `fewest` items will do."""
        return len(self.groups) == 0 and len(self.costs) == 0

    def take(self, items: np.ndarray) -> "Requirements":
        """The same limits, on `items` alone."""
        return self._replace(
            groups=self.groups.take(items, axis=1), costs=self.costs.take(items, axis=1)
        )

    def on_dropped_items(self) -> "Requirements":
        """The same limits, as limits on the items that are left out. The size must be fixed."""
        n = self.groups.shape[1]
        sizes = self.group_counts(np.arange(n))
        return Requirements(
            fewest=n - self.most,
            most=n - self.fewest,
            groups=self.groups,
            group_fewest=np.maximum(sizes - self.group_most, 0),
            group_most=sizes - self.group_fewest,
            costs=-self.costs,
            budgets=self.budgets - self.costs.sum(axis=1),
        )

    def cost_units(self) -> np.ndarray:
        """A typical cost in each row, which a few huge ones do not sway."""
        sizes = [np.abs(row[row != 0]) for row in self.costs]
        return np.array([np.median(row) if len(row) else 1.0 for row in sizes])

    def group_counts(self, selected: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups[:, selected].ravel(), minlength=len(self.group_most))

    def allow(self, selected: np.ndarray) -> bool:
        counts = self.group_counts(selected)
        return bool(
            self.fewest <= len(selected) <= self.most
            and np.all((self.group_fewest <= counts) & (counts <= self.group_most))
            and np.all(self.costs[:, selected].sum(axis=1) <= self.budgets)
        )
