"""Limits on how many items are chosen from each group."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from mdpkit._support.arguments import whole_number
from mdpkit._support.arrays import read_only
from mdpkit._support.words import counted
from mdpkit.columns.categories import check_series
from mdpkit.distances import Distances
from mdpkit.errors import InfeasibleError, InputError
from mdpkit.model import items
from mdpkit.model.constraints.base import Constraint, Usage, default_name, limits_in_words
from mdpkit.model.constraints.rules import Rules
from mdpkit.model.features import Feature
from mdpkit.model.pairs import CountedPairs

Limit = int | Mapping[Any, int] | None
_GROUPS_SHOWN = 10


class _LimitedGroups(NamedTuple):
    """The groups that have a limit, each of which becomes a row."""

    labels: list[Hashable]
    row_of_item: np.ndarray  # -1 for an item in a group without a limit.


@dataclass(frozen=True, eq=False)
class Quota(Constraint):
    """At least, or at most, so many chosen items from each group. Several quotas may overlap.

    Parameters
    ----------
    groups : array-like, pandas.Series or mapping
        Each item's group. A Series or a mapping is matched to the items' labels.
    at_least, at_most : int or mapping, optional
        A number holds for each group. A mapping from group to number holds for the groups named.
        A named group must have an item, unless its limit is 0.
    name : str, optional
        Shown in summaries and errors. By default the Series' name.

    Examples
    --------
    >>> from mdpkit import Problem, Quota, solve
    >>> each_region = Quota(["west", "east", "east", "west"], at_least=1)
    >>> solve(Problem.from_points([0, 1, 3, 9], 2, constraints=[each_region])).selected.tolist()
    [1, 3]
    """

    groups: Any = field(repr=False)
    at_least: Limit = None
    at_most: Limit = None
    name: str = field(default="", kw_only=True)
    feature = Feature.QUOTA

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", str(self.name or default_name(self.groups, "the quota")))
        if self.at_least is None and self.at_most is None:
            raise InputError(f"{self.name} has no limit; give at_least, at_most or both")
        for side in ("at_least", "at_most"):
            limit = _checked_limit(getattr(self, side), f"{side} for {self.name}")
            object.__setattr__(self, side, limit)

    def aligned(self, labels: Sequence[Hashable] | None, n: int) -> Self:
        import pandas as pd

        what = f"groups of {self.name}"
        check_series(self.groups, "group")
        groups = items.in_order(self.groups, labels, n, what)
        try:
            groups = pd.Series(groups)
            codes, found = pd.factorize(groups)
        except (TypeError, ValueError):
            raise InputError(f"the {what} must hold one label for each item") from None
        present = found.tolist()
        blank = [code for code, group in enumerate(present) if not str(group).strip()]
        if (missing := np.flatnonzero(np.isin(codes, [-1, *blank]))).size:
            raise InputError(f"{self.name} has no group for item {items.shown(missing[0], labels)}")
        if unknown := self._misnamed_groups(present):
            listed = ", ".join(map(repr, present[:_GROUPS_SHOWN]))
            more = ", ..." if len(present) > _GROUPS_SHOWN else ""
            raise InputError(f"{self.name} has no group {unknown[0]!r}; it has {listed}{more}")
        return replace(self, groups=read_only(groups.to_numpy(copy=True)))

    @cached_property
    def rules(self) -> Rules:
        from scipy import sparse

        groups, row_of_item = self._limited
        is_limited = row_of_item >= 0
        starts = np.concatenate([[0], np.cumsum(is_limited)])
        entries = (np.ones(starts[-1]), row_of_item[is_limited], starts)
        return Rules(
            matrix=sparse.csc_array(entries, shape=(len(groups), len(row_of_item))),
            lower=np.array([_limit_of(self.at_least, group, -np.inf) for group in groups], float),
            upper=np.array([_limit_of(self.at_most, group, np.inf) for group in groups], float),
            names=tuple(f"{self.name} {group!r}" for group in groups),
            is_quota=np.ones(len(groups), bool),
        )

    def usage(self, distances: Distances, selected: np.ndarray, pairs: CountedPairs) -> list[Usage]:
        counts = self.rules.totals(selected)
        is_kept = self.rules.rows_kept(counts)
        return [
            Usage(
                name=self.rules.names[row],
                value=int(counts[row]),
                lower=_limit_of(self.at_least, group, None),
                upper=_limit_of(self.at_most, group, None),
                is_kept=bool(is_kept[row]),
            )
            for row, group in enumerate(self._limited.labels)
        ]

    def restricted(self, chosen: np.ndarray, free: np.ndarray) -> Self:
        used = self.rules.totals(chosen)

        def left(limits: np.ndarray) -> dict[Hashable, int]:
            # Every group is named, so that one with no free item keeps its row.
            rests = zip(self._limited.labels, limits - used, strict=True)
            return {group: max(0, int(rest)) for group, rest in rests if np.isfinite(rest)}

        rest = replace(
            self,
            groups=read_only(self.groups[free]),
            at_least=left(self.rules.lower),
            at_most=left(self.rules.upper),
        )
        limited = self._limited._replace(row_of_item=self._limited.row_of_item[free])
        object.__setattr__(rest, "_limited", limited)
        if (used > self.rules.upper).any():  # No limit below 0 can be stated, so set the rows.
            object.__setattr__(rest, "rules", replace(rest.rules, upper=self.rules.upper - used))
        return rest

    def sizes(self, chosen: np.ndarray, free: np.ndarray) -> range:
        rules = self.rules
        taken = rules.totals(chosen)
        available = taken + rules.totals(free)
        fewest = np.maximum(rules.lower, taken)
        most = np.minimum(rules.upper, available)
        if (impossible := np.flatnonzero(fewest > most)).size:
            row = impossible[0]
            needs = f"needs {counted(fewest[row], 'item')}"
            if taken[row] > rules.upper[row]:
                reason = f"allows {counted(most[row], 'item')}, but has {taken[row]:.0f}"
            elif rules.lower[row] > rules.upper[row]:
                reason = f"{needs}, but allows only {rules.upper[row]:.0f}"
            else:
                reason = f"{needs}, but only {most[row]:.0f} can be chosen"
            raise InfeasibleError(f"{rules.names[row]} {reason}")
        chosen_without_limit = len(chosen) - taken.sum()
        all_without_limit = len(chosen) + len(free) - available.sum()
        return range(
            int(fewest.sum() + chosen_without_limit), int(most.sum() + all_without_limit) + 1
        )

    def limits(self) -> list[Hashable]:
        return list(self._limited.labels)

    def only(self, limits: Collection[Hashable]) -> Self:
        def kept(limit: Limit) -> Limit:
            by_group = {group: _limit_of(limit, group, None) for group in limits}
            return {group: count for group, count in by_group.items() if count is not None}

        if len(limits) == len(self._limited.labels):
            return self
        return replace(self, at_least=kept(self.at_least), at_most=kept(self.at_most))

    def in_full(self) -> str:
        def words(group: Hashable) -> str:
            sides = (self.at_least, self.at_most)
            return limits_in_words(*(_limit_of(side, group, None) for side in sides))

        groups = self._limited.labels
        if len(groups) > 1 and not self._named_limits():
            return f"{self.name} ({words(groups[0])} in each group)"
        listed = [f"{group!r} ({words(group)})" for group in groups[:_GROUPS_SHOWN]]
        if len(groups) > _GROUPS_SHOWN:
            listed.append(f"{len(groups) - _GROUPS_SHOWN:,} more groups")
        return f"{self.name} {', '.join(listed)}"

    def _named_limits(self) -> list[tuple[Hashable, int]]:
        mappings = [limit for limit in (self.at_least, self.at_most) if isinstance(limit, Mapping)]
        return [entry for mapping in mappings for entry in mapping.items()]

    def _misnamed_groups(self, present: list[Hashable]) -> list[Hashable]:
        """The named groups that have no item. A limit of 0 on one holds, unless it is a slip of
        letter case or type for a group that has."""
        known = set(present)
        absent = [(group, limit) for group, limit in self._named_limits() if group not in known]
        spellings = set(map(_spelling, present)) if absent else set()
        return [group for group, limit in absent if limit > 0 or _spelling(group) in spellings]

    @cached_property
    def _limited(self) -> _LimitedGroups:
        import pandas as pd

        codes, found = pd.factorize(pd.Series(self.groups))
        present = found.tolist()
        limits_all = isinstance(self.at_least, int) or isinstance(self.at_most, int)
        named = {group for group, _ in self._named_limits()}
        is_limited = np.array([limits_all or group in named for group in present], bool)
        row_of_code = np.where(is_limited, np.cumsum(is_limited) - 1, -1)
        groups = [present[code] for code in np.flatnonzero(is_limited)]
        return _LimitedGroups(groups, row_of_code[codes])


def _spelling(group: Hashable) -> str:
    return str(group).strip().casefold()


def _checked_limit(limit: Any, what: str) -> Limit:
    if limit is None:
        return None
    if hasattr(limit, "items"):
        return {group: whole_number(f"{what} {group!r}", count) for group, count in limit.items()}
    return whole_number(what, limit)


def _limit_of(limit: Limit, group: Hashable, default: Any) -> Any:
    if isinstance(limit, Mapping):
        return limit.get(group, default)
    return default if limit is None else limit
