"""The table that papers print: instances or data sets by methods, with the best in bold."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mdpkit.benchmark.reporting.tables import ReportTable

Digits = Callable[[np.ndarray], list[str]]  # From a row's finite values to their texts.

_LEAST_VALUE_DIGITS = 6
_MOST_VALUE_DIGITS = 12


@dataclass(frozen=True, kw_only=True)
class PaperTable(ReportTable):
    """The first column of `frame` names the rows. Values that are printed alike tie.

    Attributes
    ----------
    methods : list of str
        The columns that compete. NaN is unknown, and an infinite value is the worst.
    slack : DataFrame
        By how much a value may be off, in those columns that were rounded before they came here.
    control : str or None
        The column against which wins are counted. By default, the one that is most often best.
    if_infinite : str
        What stands for such a value.
    """

    methods: list[str]
    digits: Digits
    is_higher_better: bool
    has_mean: bool = False
    slack: pd.DataFrame = field(default_factory=pd.DataFrame)
    control: str | None = None
    if_infinite: str = "never"

    @cached_property
    def cells(self) -> list[tuple[str, ...]]:
        names = self._shown.iloc[:, 0].astype(str)
        return [(name, *row) for name, row in zip(names, self._texts.to_numpy(), strict=True)]

    @cached_property
    def bold(self) -> set[tuple[int, int]]:
        rows, methods = np.nonzero(self._is_best.to_numpy())
        columns = self._shown.columns.get_indexer(self.methods)[methods]
        return set(zip(rows.tolist(), columns.tolist(), strict=True))

    @cached_property
    def footer(self) -> list[tuple[str, ...]]:
        rows: dict[str, dict[str, str]] = {}
        if self.has_mean:
            # Over the rows that all have, or a method would gain by lacking a hard one.
            values = self.frame[self.methods]
            values = values.loc[:, np.isfinite(values).any()]
            complete = values[np.isfinite(values).all(axis=1)]
            if not complete.empty:
                label = "mean" if len(complete) == len(values) else f"mean of {len(complete):,}"
                texts = self.digits(complete.mean().to_numpy())
                rows[label] = dict(zip(complete, texts, strict=True))
        rows["times best"] = self._is_best.sum().astype(str).to_dict()
        records = self.records.drop(self.subject).astype(str)
        label = f"wins/ties/losses vs {self.renamed.get(self.subject, self.subject)}"
        rows[label] = {name: "/".join(counts) for name, counts in records.iterrows()}
        columns = self._shown.columns[1:]
        return [(label, *(row.get(name, "") for name in columns)) for label, row in rows.items()]

    @property
    def caption(self) -> str:
        return (
            f"{self.note} The best of each row is bold, and values that are printed alike tie. "
            "A dash is unknown, and is not counted."
        )

    @cached_property
    def subject(self) -> str:
        """The column against which wins are counted."""
        return self.control if self.control in self.methods else self._is_best.sum().idxmax()

    @cached_property
    def records(self) -> pd.DataFrame:
        """Each column's wins, ties and losses against the subject, on the rows that both have."""
        least, most = self._ranges
        losses = most.lt(least[self.subject], axis=0).sum()
        wins = least.gt(most[self.subject], axis=0).sum()
        shared = least[least[self.subject].notna()].count()
        return pd.DataFrame({"wins": wins, "ties": shared - wins - losses, "losses": losses})

    @cached_property
    def _texts(self) -> pd.DataFrame:
        values = self._shown.iloc[:, 1:].astype(float)
        texts = np.where(values.isna(), "-", self.if_infinite).astype(object)
        for row, own in zip(texts, values.to_numpy(), strict=True):
            if (is_finite := np.isfinite(own)).any():
                row[is_finite] = self.digits(own[is_finite])
        slack = self.slack.reindex(index=values.index, columns=values.columns).astype(float)
        for cell in zip(*np.nonzero(slack.to_numpy() > 0), strict=True):
            known_decimals = max(0, round(-math.log10(2 * slack.iat[cell])))
            if len(texts[cell].partition(".")[2]) > known_decimals:
                texts[cell] = f"{values.iat[cell]:.{known_decimals}f}"
        return pd.DataFrame(texts, values.index, values.columns)

    @cached_property
    def _ranges(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The least and the most that each cell may be worth, where higher is better."""
        printed = self._texts[self.methods].apply(pd.to_numeric, errors="coerce").astype(float)
        worth = printed if self.is_higher_better else -printed
        worth = worth.mask(np.isinf(self.frame[self.methods].astype(float)), -np.inf)
        slack = self.slack.reindex(index=worth.index, columns=worth.columns).astype(float).fillna(0)
        return worth - slack, worth + slack

    @cached_property
    def _is_best(self) -> pd.DataFrame:
        least, most = self._ranges
        return most.ge(least.max(axis=1), axis=0) & (most > -np.inf)


def with_row_names(values: pd.DataFrame, heading: str) -> pd.DataFrame:
    """With the index as the first column, under a heading that no method has."""
    while heading in values:
        heading += " "
    return values.rename_axis(index=heading, columns=None).reset_index()


def with_decimals(count: int) -> Digits:
    """So many decimals."""
    return lambda values: [f"{round(value, count) + 0.0:.{count}f}" for value in values]


def significant(values: np.ndarray) -> list[str]:
    """Three significant digits, or the whole number if that has more."""
    return [f"{value:.{_decimals_for(value, 3)}f}" for value in values]


def whole(values: np.ndarray) -> list[str]:
    """For counts, whose mean over the seeds may have a fraction."""
    return with_decimals(0 if (values % 1 == 0).all() else 1)(values)


def telling(values: np.ndarray) -> list[str]:
    """Six significant digits, or as many more as it takes to tell different values apart."""
    largest = np.abs(values).max()
    finest = np.unique(values.round(_decimals_for(largest, _MOST_VALUE_DIGITS)))
    decimals = 0 if (finest % 1 == 0).all() else _decimals_for(largest, _LEAST_VALUE_DIGITS)
    while len(np.unique(finest.round(decimals))) < len(finest):
        decimals += 1
    return with_decimals(decimals)(values)


def _decimals_for(value: float, digits: int) -> int:
    rounded = abs(float(f"{value:.{digits}g}"))
    return max(0, digits - 1 - math.floor(math.log10(rounded))) if rounded else 0
