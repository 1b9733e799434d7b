"""What a report says of a campaign of selection methods."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from mdpkit._support.words import counted
from mdpkit.benchmark.campaign.store import Campaign
from mdpkit.benchmark.reporting.contents import (
    Contents,
    Picture,
    Section,
    chosen_runs,
    environment_alerts,
    error_tables,
    listed,
    significance_tables,
)
from mdpkit.benchmark.reporting.selector_verdict import selector_verdict
from mdpkit.benchmark.reporting.tables import ReportTable
from mdpkit.benchmark.selectors.evaluation import ALL_ROWS
from mdpkit.benchmark.selectors.leads import FOLD, estimate, leads, on_shared_folds, scored_runs
from mdpkit.benchmark.statistics import least_rows_for_significance
from mdpkit.errors import InputError
from mdpkit.plots import style
from mdpkit.plots.tradeoffs import plot_boxes, plot_tradeoff

_TIMES = {"selection_seconds": "selection s", "training_seconds": "training s"}
_TRADEOFF_INCHES = (5, 4)  # Without the legend.
_MOST_PANELS = 24
_MOST_PANEL_COLUMNS = 4
_LEADS_NOTE = (
    "On each fold the classifier is also trained on random rows, as many of each class as the "
    "method kept. The lead is positive where the method is better. Wins, ties and losses count data "
    "sets; unpaired counts folds that lack a score. p is corrected by Holm's method for the "
    "classifier's methods. A test over folds speaks of these data sets only. A method that lacks "
    "some folds shows only its lead."
)
_SUMMARY_NOTE = (
    "Means over the data sets of the mean over their folds, on the folds where every method has a "
    "score; sd is the standard deviation over "
    "the folds of the score to its left. Reduction is the share of training rows removed. "
    "Effectiveness is accuracy times reduction, so random rows get a high one by removing much. "
    "F1 is the rarer class's of two, and otherwise the mean over the classes."
)
_CLASSES_NOTE = (
    "The mean number of training rows kept, and scores on the test rows of all folds together. "
    "Where a method can prove its choice for a class optimal, proved % is the share of such folds."
)


def selector_contents(
    campaign: Campaign, scoring: str, methods: Sequence[str] | None, control: str | None
) -> Contents:
    """The report on `methods`, whose verdict, tests and figures go by `scoring`."""
    runs = chosen_runs(scored_runs(campaign), "method", methods, control)
    if scoring == "rmse" and runs["rmse"].isna().all() and not runs["failed"].all():
        raise InputError("rmse needs class labels that are numbers; give another --scoring")
    cells = _each_dataset(runs, scoring)
    over_random = leads(runs, scoring)
    pictures: list[Picture] = []
    alerts = []
    details = [ReportTable("datasets", "Each data set", cells.reset_index()), *_class_tables(runs)]
    for number, (classifier, own) in enumerate(runs.groupby("classifier", sort=False), 1):
        tag = f"{number}-{re.sub('[^a-z0-9]+', '_', str(classifier).lower())[:20]}"  # For files.
        details += _test_tables(own, scoring, tag, control)
        pictures += _pictures(own, scoring, tag)
        alerts += _unequal_terms(own)
    keys = ["dataset", "method", "classifier"]
    details += error_tables(runs, keys, "failures", "Runs that failed")

    sections = [Section(_summary_table(runs, scoring), pictures)]
    if not over_random.empty:
        sections.insert(0, Section(_leads_table(over_random, scoring)))
    verdict = selector_verdict(over_random, runs, scoring)
    alerts += environment_alerts(campaign)
    return Contents("Selection methods", verdict, alerts, sections, details)


def _each_dataset(runs: pd.DataFrame, scoring: str) -> pd.DataFrame:
    columns = [*dict.fromkeys(["accuracy", "f1", scoring]), "reduction", "effectiveness", *_TIMES]
    groups = runs.groupby(["dataset", "classifier", "method"], sort=False)
    cells = groups[columns].mean().assign(folds=groups.size(), failed=groups["failed"].sum())
    cells.insert(columns.index(scoring) + 1, "sd", groups[scoring].std())
    if runs[f"random_{scoring}"].notna().any():
        cells.insert(columns.index(scoring) + 2, "random rows", groups[f"random_{scoring}"].mean())
    return cells.rename(columns=_TIMES)


def _summary_table(runs: pd.DataFrame, scoring: str) -> ReportTable:
    keys = ["classifier", "method"]
    failed = runs.groupby(keys, sort=False)["failed"].sum()
    groups = _each_dataset(on_shared_folds(runs), scoring).groupby(keys, sort=False)
    frame = groups.mean().drop(columns=["folds", "failed"]).reindex(failed.index)
    frame["data sets"] = groups.size().reindex(failed.index, fill_value=0)
    frame["failed"] = failed
    brief = ["classifier", "method", scoring, "sd", "reduction", "selection s"]
    if scoring == "accuracy":  # Beside another score, it would seem to be made from that one.
        brief.insert(-1, "effectiveness")
    return ReportTable("summary", "Summary", frame.reset_index(), _SUMMARY_NOTE, brief=tuple(brief))


def _leads_table(over_random: pd.DataFrame, scoring: str) -> ReportTable:
    names = {"score": scoring, "random": "random rows", "error": "standard error", "p": "p, Holm"}
    is_uneven = over_random["data sets"].nunique() > 1
    coverage = ["data sets"] if is_uneven else []
    # A mean without the hard folds would flatter. The lead is paired, and so stays fair.
    over_random = over_random.copy()
    over_random.loc[over_random["unpaired"] > 0, ["score", "random"]] = math.nan
    return ReportTable(
        "random",
        "Against random rows of the same size",
        over_random.rename(columns=names),
        _LEADS_NOTE,
        optional=("unpaired",),
        brief=("classifier", "method", *coverage, scoring, "random rows", "lead", "p, Holm"),
    )


def _unequal_terms(runs: pd.DataFrame) -> list[str]:
    """Alerts on the methods that lack scores with one classifier, and on what the means leave out."""
    scored = runs[~runs["failed"]]
    folds = scored.groupby(FOLD).ngroups
    counts = scored.groupby("method", sort=False).size()
    classifier = runs["classifier"].iloc[0]
    alerts = [
        f"With {classifier}, {method} failed on every fold."
        for method in runs["method"].unique()
        if method not in counts
    ]
    if (lacking := counts.index[counts < folds]).empty:
        return alerts
    shared = on_shared_folds(runs)
    return [
        *alerts,
        f"With {classifier}, some folds have no score for {listed(lacking)}. So the "
        f"means of all methods are over the other {shared.groupby(FOLD).ngroups:,} of {folds:,} "
        f"folds, in {shared['dataset'].nunique():,} of {counted(scored['dataset'].nunique(), 'data set')}. "
        "For means over more, choose the methods with `mdpkit report --method`.",
    ]


def _test_tables(
    runs: pd.DataFrame, scoring: str, tag: str, control: str | None
) -> list[ReportTable]:
    blocks = ["dataset"]
    unit = "data sets"
    if runs["dataset"].nunique() < least_rows_for_significance(1):
        blocks = FOLD
        unit = "folds (which share rows, so read p with caution)"
    tables = []
    # All rows have an effectiveness of zero by definition, so beating that shows nothing.
    for measure, own in {scoring: runs, "effectiveness": runs[runs["method"] != ALL_ROWS]}.items():
        scores = own.groupby([*blocks, "method"])[measure].mean().unstack()
        scores = scores.reindex(columns=own["method"].unique()) * (-1 if measure == "rmse" else 1)
        title = f"{measure}, {runs['classifier'].iloc[0]}"
        tables += significance_tables(f"{measure}-{tag}", title, scores, unit, control)
    return tables


def _class_tables(runs: pd.DataFrame) -> list[ReportTable]:
    keys = ["dataset", "class", "classifier", "method"]
    rows = [
        run | counts | {"class": label}
        for run in runs.to_dict("records")
        if isinstance(run.get("by_class"), dict)
        for label, counts in run["by_class"].items()
    ]
    if not rows:
        return []
    counts = pd.DataFrame(rows).sort_values(["dataset", "class"], kind="stable")
    means = counts.groupby(keys, sort=False)[["kept", "tested", "predicted", "right"]].mean()
    rates = means[["kept"]].assign(
        recall=means["right"] / means["tested"],
        precision=means["right"] / means["predicted"],
        f1=2 * means["right"] / (means["tested"] + means["predicted"]),
    )
    if "proved" in counts:
        is_proved = counts["proved"].astype(float)
        rates["proved %"] = 100 * is_proved.groupby([counts[key] for key in keys]).mean()
    return [ReportTable("classes", "Each class", rates.reset_index(), _CLASSES_NOTE)]


def _pictures(runs: pd.DataFrame, scoring: str, tag: str) -> list[Picture]:
    """One classifier's figures. Whatever pools the data sets is drawn from the shared folds."""
    methods = runs["method"].unique().tolist()
    shared = on_shared_folds(runs)
    boxed = shared if runs["dataset"].nunique() > _MOST_PANELS else runs
    return [
        draw(own, methods, scoring, tag)
        for draw, own in ((_tradeoff, shared), (_boxes, boxed))
        if not own.empty
    ]


def _tradeoff(runs: pd.DataFrame, methods: list[str], scoring: str, tag: str) -> Picture:
    columns = {"reduction": "reduction", scoring: scoring, "random": f"random_{scoring}"}
    points: dict[str, dict[str, float]] = {}
    for method in methods:
        points[method] = {}
        for name, column in columns.items():
            mean, error, _ = estimate(runs[runs["method"] == method], column)
            points[method] |= {name: mean, f"{name} error": error}
    figure, (ax,) = style.panels(size=_TRADEOFF_INCHES)
    plot_tradeoff(pd.DataFrame.from_dict(points, orient="index"), scoring, ax)
    figure.set_figwidth(figure.get_figwidth() + style.legend_inches(ax)[0])
    caption = (
        f"{runs['classifier'].iloc[0]}: {scoring} against reduction, over "
        f"{counted(runs['dataset'].nunique(), 'data set')}. Bars are one standard error over the "
        "folds, corrected for the rows that they share."
    )
    return Picture(f"tradeoff-{tag}", caption, figure)


def _boxes(runs: pd.DataFrame, methods: list[str], scoring: str, tag: str) -> Picture:
    groups = list(runs.groupby("dataset", sort=False))
    if len(groups) > _MOST_PANELS:
        groups = [("all data sets", runs)]
    columns = min(_MOST_PANEL_COLUMNS, len(groups))
    size = (max(3.2, 7 / columns), 1 + 0.28 * len(methods))
    figure, axes = style.panels(math.ceil(len(groups) / columns), columns, size)
    for position, (ax, (dataset, own)) in enumerate(zip(axes, groups, strict=False)):
        plot_boxes({name: own.loc[own["method"] == name, scoring].dropna() for name in methods}, ax)
        ax.set(title=style.literal(dataset), xlabel=scoring)
        ax.tick_params(labelleft=position % columns == 0)
    for ax in axes[len(groups) :]:
        ax.remove()
    caption = f"{runs['classifier'].iloc[0]}: {scoring} over the folds."
    return Picture(f"boxes-{tag}", caption, figure)
