"""Paired tests on a table with a row per instance or data set, and a column per method."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats


def wilcoxon(scores: pd.DataFrame) -> pd.DataFrame:
    """Two-sided signed-rank tests between all pairs of columns, where higher is better.

    A row for each pair: `first`, `second`, the first's `wins`, `ties` and `losses`, `p`, and
    `p_holm`, which is corrected for the number of pairs. Rows with a missing score are left out,
    and so are pairs that share no row.
    """
    rows = []
    for first, second in combinations(scores.columns, 2):
        lead = (scores[first] - scores[second]).dropna().to_numpy()
        if not lead.size:
            continue
        p = float(stats.wilcoxon(lead).pvalue) if lead.any() else 1.0
        rows.append((first, second, (lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum(), p))
    table = pd.DataFrame(rows, columns=["first", "second", "wins", "ties", "losses", "p"])
    ascending = table["p"].sort_values()
    table["p_holm"] = (ascending * np.arange(len(table), 0, -1)).cummax().clip(upper=1)
    return table


def friedman(scores: pd.DataFrame) -> float:
    """The p-value that all columns rank alike, over the complete rows. NaN with under 3 columns."""
    complete = scores.dropna()
    if complete.shape[1] < 3 or complete.empty:
        return float("nan")
    if (complete.nunique(axis=1) == 1).all():
        return 1.0
    return float(stats.friedmanchisquare(*complete.to_numpy().T).pvalue)


def nemenyi(scores: pd.DataFrame) -> pd.DataFrame:
    """A square table of the p-values that two columns' mean ranks are equal."""
    rows, k = scores.dropna().shape
    ranks = mean_ranks(scores).to_numpy()
    spans = np.abs(ranks[:, None] - ranks) / np.sqrt(k * (k + 1) / (12 * max(rows, 1)))
    p = stats.studentized_range.sf(spans, k, np.inf)
    return pd.DataFrame(p, index=scores.columns, columns=scores.columns)


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Rank 1 is the highest score."""
    return scores.dropna().rank(axis=1, ascending=False).mean()
