"""The sentences at the top of a comparison of selection methods: which beat random rows."""

import pandas as pd

from mdpkit.benchmark.reporting.contents import counted, listed
from mdpkit.benchmark.selectors.evaluation import ALL_ROWS
from mdpkit.benchmark.statistics import SIGNIFICANCE_LEVEL


def selector_verdict(leads: pd.DataFrame, runs: pd.DataFrame, scoring: str) -> list[str]:
    """A paragraph for each classifier, and one on the tests."""
    paragraphs = [
        f"With {classifier}: {' '.join(_sentences(own, scoring))}"
        for classifier, own in leads.groupby("classifier", sort=False)
    ]
    if paragraphs:
        unit = "RMSE" if scoring == "rmse" else f"points of {scoring}"
        paragraphs.append(
            f"Each figure is the method's lead in {unit}, with its standard error, over random rows "
            f"that keep as many of each class. Significance is by {listed(leads['test'].unique())}, "
            f"at {SIGNIFICANCE_LEVEL:.0%} with Holm's correction."
        )
    scored = runs.loc[~runs["failed"] & (runs["method"] != ALL_ROWS), "method"].unique()
    if unmatched := [name for name in scored if name not in set(leads["method"])]:
        paragraphs.append(
            f"No verdict on {listed(unmatched)}: the runs hold no scores of random rows of the same "
            "size, and effectiveness alone favours whatever removes most. `evaluate` adds them in "
            "a new folder."
        )
    return paragraphs


def _sentences(leads: pd.DataFrame, scoring: str) -> list[str]:
    leads = leads.sort_values("lead", ascending=False, kind="stable")
    is_significant = leads["p"] < SIGNIFICANCE_LEVEL
    groups = {
        "significantly better than random rows": is_significant & (leads["lead"] > 0),
        "significantly worse than random rows": is_significant & (leads["lead"] <= 0),
        "not significantly different from random rows": ~is_significant & leads["p"].notna(),
        "not tested, which takes more than one fold": leads["p"].isna(),
    }
    sentences = []
    for standing, belongs in groups.items():
        if methods := [_with_lead(row, scoring) for _, row in leads[belongs].iterrows()]:
            sentences.append(
                f"{listed(methods)} {'is' if len(methods) == 1 else 'are'} {standing}."
            )
    return sentences


def _with_lead(row: pd.Series, scoring: str) -> str:
    factor, decimals = (1, 3) if scoring == "rmse" else (100, 1)
    text = f"{factor * row['lead']:+.{decimals}f}"
    if pd.notna(row["error"]):
        text += f" ± {factor * row['error']:.{decimals}f}"
    if row["unpaired"]:
        text += f", without {counted(row['unpaired'], 'fold')}"
    return f"{row['method']} ({text})"
