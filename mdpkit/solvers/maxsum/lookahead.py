"""Which items may join a partial set, so that its quotas and totals can still be met."""

from typing import NamedTuple

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit.model.constraints.rules import Rules


class _Quota(NamedTuple):
    rows: np.ndarray
    groups: np.ndarray  # For each item, its place in `rows`, or len(rows) if it is in none.


class _Total(NamedTuple):
    row: int
    values: np.ndarray
    smallest: np.ndarray  # The items of the lowest values, from the lowest,
    largest: np.ndarray  # and those of the highest, from the highest.


class Lookahead:
    """Judges each constraint by itself, so only its verdict on a set's last item is exact.

    With `dropping`, the set is that of the `size` items to leave out.
    """

    def __init__(self, rules: Rules, size: int, dropping: bool = False) -> None:
        self._rules = rules
        self._lower = rules.lower
        self._upper = rules.upper
        self._quotas: list[_Quota] = []
        self._totals: list[_Total] = []
        if rules.row_count == 0:
            return
        by_row = rules.matrix.tocsr()
        if dropping:
            of_all_items = by_row.sum(axis=1)
            self._lower = of_all_items - rules.upper
            self._upper = of_all_items - rules.lower
        for source in np.unique(rules.source[rules.is_quota]):
            rows = np.flatnonzero(rules.source == source)
            members = by_row[rows].tocoo()
            groups = np.full(by_row.shape[1], len(rows), np.min_scalar_type(len(rows)))
            groups[members.col] = members.row
            self._quotas.append(_Quota(rows, groups))
        for row in np.flatnonzero(~rules.is_quota).tolist():
            values = by_row[[row]].toarray()[0]
            self._totals.append(_Total(row, values, _ranked(-values, size), _ranked(values, size)))

    def allows(
        self, items: np.ndarray | slice, members: np.ndarray, left: int
    ) -> np.ndarray | bool:
        """Which of `items` may join `members`, when `left` more are to join in all."""
        totals = self._rules.totals(members)
        allowed: np.ndarray | bool = True
        for quota in self._quotas:
            counts = totals[quota.rows]
            lacking = np.maximum(np.ceil(self._lower[quota.rows] - counts), 0)
            has_spare = lacking.sum() < left
            is_open = (counts + 1 <= self._upper[quota.rows]) & (has_spare | (lacking > 0))
            allowed = allowed & np.append(is_open, has_spare)[quota.groups[items]]
        for total in self._totals:
            least = most = totals[total.row]
            if left > 1:
                least += total.values[_without(total.smallest, members)[: left - 1]].sum()
                most += total.values[_without(total.largest, members)[: left - 1]].sum()
            values = total.values[items]
            allowed = allowed & (values <= self._upper[total.row] - least)
            allowed = allowed & (values >= self._lower[total.row] - most)
        return allowed

    def best_of_each_group(self, keys: np.ndarray, count: int) -> np.ndarray:
        """At most `count` items: from each group of each quota, those of the highest `keys`."""
        parts = [np.empty(0, np.int64)]
        share = count // max(1, len(self._quotas))
        for quota in self._quotas:
            order = np.argsort(quota.groups, kind="stable")
            groups = np.split(order, np.flatnonzero(np.diff(quota.groups[order])) + 1)
            per_group = max(1, share // len(groups))
            best = np.concatenate([items[highest(keys[items], per_group)] for items in groups])
            parts.append(best[highest(keys[best], share)])
        return np.concatenate(parts)


def _ranked(values: np.ndarray, count: int) -> np.ndarray:
    top = highest(values, count)
    return top[np.argsort(-values[top], kind="stable")]


def _without(items: np.ndarray, members: np.ndarray) -> np.ndarray:
    return items[~np.isin(items, members)]
