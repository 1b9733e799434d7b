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
    significance_tests,
)
from mdpkit.benchmark.reporting.paper import PaperTable, with_decimals, with_row_names
from mdpkit.benchmark.reporting.selector_pictures import noise_pictures, pictures_of_setting
from mdpkit.benchmark.reporting.selector_verdict import selector_verdict
from mdpkit.benchmark.reporting.tables import ReportTable
from mdpkit.benchmark.selectors.evaluation import ALL_ROWS
from mdpkit.benchmark.selectors.leads import FOLD, SETTING, leads, on_shared_folds, scored_runs
from mdpkit.benchmark.statistics import least_rows_for_significance
from mdpkit.errors import InputError

_TIMES = {"selection_seconds": "selection s", "training_seconds": "training s"}
_NOISE = {"label_noise": "noise"}
_LEADS_NOTE = (
    "On each fold the classifier is also trained on random rows, as many of each class as the "
    "method kept. The lead is positive where the method is better. Wins, ties and losses count data "
    "sets; unpaired counts folds that lack a score. p is corrected by Holm's method for the "
    "methods beside it. A test over folds speaks of these data sets only. A method that lacks "
    "some folds shows only its lead."
)
_SUMMARY_NOTE = (
    "Means over the data sets of the mean over their folds, on the folds where every method has a "
    "score; sd is the standard deviation over "
    "the folds of the score to its left. Reduction is the share of training rows removed. "
    "Effectiveness is accuracy times reduction, so random rows get a high one by removing much. "
    "F1 is the rarer class's of two, and otherwise the mean over the classes."
)
_FLIPPED_NOTE = (
    "Labels and rows are counted over all data sets and folds, so the large sets weigh most. "
    "Random rows lose the same share of the flipped labels as of all rows, so a method filters noise "
    "only as far as the first share exceeds the second."
)
_PAPER_NOTE = "The mean over the folds, where the method has a score on all of them."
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
    over_random = leads(runs, scoring)
    pictures: list[Picture] = []
    comparisons: list[Section] = []
    alerts = []
    for number, (classifier, own) in enumerate(runs.groupby("classifier", sort=False), 1):
        tag = f"{number}-{re.sub('[^a-z0-9]+', '_', str(classifier).lower())[:20]}"  # For files.
        pictures += noise_pictures(own, scoring, tag)
        for level, at_level in own.groupby("label_noise"):
            is_one_of_several = runs["label_noise"].nunique() > 1
            name = f"{tag}-noise{100 * level:g}".replace(".", "_") if is_one_of_several else tag
            comparisons += map(Section, _paper_tables(at_level, scoring, name, control))
            comparisons += _tests(at_level, scoring, name, control)
            pictures += pictures_of_setting(at_level, campaign, scoring, name)
            alerts += _unequal_terms(at_level)

    sections = [Section(_summary_table(runs, scoring), pictures)]
    if not over_random.empty:
        sections.insert(0, Section(_leads_table(over_random, scoring)))
    if runs["flipped"].any():
        sections.append(Section(_flipped_table(runs)))
    cells = _each_dataset(runs, scoring).reset_index()
    details = [
        _table("datasets", "Each data set", cells),
        *_class_tables(runs),
        *error_tables(runs, ["dataset", "method", "classifier"], "failures", "Runs that failed"),
    ]
    verdict = selector_verdict(over_random, runs, scoring)
    alerts += environment_alerts(campaign)
    return Contents("Selection methods", verdict, alerts, sections, comparisons, details)


def _table(
    name: str, title: str, frame: pd.DataFrame, note: str = "", brief: Sequence[str] = ()
) -> ReportTable:
    optional = ("label_noise", "unpaired")
    return ReportTable(
        name, title, frame, note, optional=optional, brief=tuple(brief), renamed=_NOISE
    )


def _each_dataset(runs: pd.DataFrame, scoring: str) -> pd.DataFrame:
    columns = [*dict.fromkeys(["accuracy", "f1", scoring]), "reduction", "effectiveness", *_TIMES]
    groups = runs.groupby(["dataset", *SETTING, "method"], sort=False)
    cells = groups[columns].mean().assign(folds=groups.size(), failed=groups["failed"].sum())
    cells.insert(columns.index(scoring) + 1, "sd", groups[scoring].std())
    if runs[f"random_{scoring}"].notna().any():
        cells.insert(columns.index(scoring) + 2, "random rows", groups[f"random_{scoring}"].mean())
    return cells.rename(columns=_TIMES)


def _summary_table(runs: pd.DataFrame, scoring: str) -> ReportTable:
    keys = [*SETTING, "method"]
    failed = runs.groupby(keys, sort=False)["failed"].sum()
    groups = _each_dataset(on_shared_folds(runs), scoring).groupby(keys, sort=False)
    frame = groups.mean().drop(columns=["folds", "failed"]).reindex(failed.index)
    frame["data sets"] = groups.size().reindex(failed.index, fill_value=0)
    frame["failed"] = failed
    brief = [*keys, scoring, "sd", "reduction", "selection s"]
    if scoring == "accuracy":  # Beside another score, it would seem to be made from that one.
        brief.insert(-1, "effectiveness")
    return _table("summary", "Summary", frame.reset_index(), _SUMMARY_NOTE, brief)


def _leads_table(over_random: pd.DataFrame, scoring: str) -> ReportTable:
    names = {"score": scoring, "random": "random rows", "error": "standard error", "p": "p, Holm"}
    is_uneven = over_random["data sets"].nunique() > 1
    coverage = ["data sets"] if is_uneven else []
    # A mean without the hard folds would flatter. The lead is paired, and so stays fair.
    over_random = over_random.drop(columns="setting")
    over_random.loc[over_random["unpaired"] > 0, ["score", "random"]] = math.nan
    return _table(
        "random",
        "Against as many random rows of each class",
        over_random.rename(columns=names),
        _LEADS_NOTE,
        brief=(*SETTING, "method", *coverage, scoring, "random rows", "lead", "p, Holm"),
    )


def _flipped_table(runs: pd.DataFrame) -> ReportTable:
    """A selection serves all classifiers, and counts once."""
    keys = ["label_noise", "method"]
    runs = runs[(runs["label_noise"] > 0) & (runs["method"] != ALL_ROWS)]
    counted_runs = runs.dropna(subset="flipped_removed").drop_duplicates([*keys, *FOLD])
    columns = ["flipped", "flipped_removed", "rows", "kept"]
    groups = counted_runs.groupby(keys, sort=False)
    sums = groups[columns].sum().astype(int)
    table = {
        "data sets": groups["dataset"].nunique(),
        "flipped": sums["flipped"],
        "removed": sums["flipped_removed"],
        "flipped removed %": 100 * sums["flipped_removed"] / sums["flipped"],
        "rows removed %": 100 * (1 - sums["kept"] / sums["rows"]),
    }
    frame = pd.DataFrame(table).reset_index()
    return _table("flipped", "Flipped labels that were removed", frame, _FLIPPED_NOTE, list(frame))


def _paper_tables(
    runs: pd.DataFrame, scoring: str, tag: str, control: str | None
) -> list[PaperTable]:
    tables = []
    folds = runs.drop_duplicates(FOLD).groupby("dataset").size()
    for measure, own in {scoring: runs, "reduction": runs[runs["method"] != ALL_ROWS]}.items():
        if own["method"].nunique() < 2:
            continue
        groups = own.groupby(["dataset", "method"])[measure]
        is_complete = groups.count().unstack().eq(folds, axis=0)
        means = groups.mean().unstack().where(is_complete)
        means = means.reindex(index=own["dataset"].unique(), columns=own["method"].unique())
        is_share = measure != "rmse"
        heading = f"{measure.capitalize()}, %" if is_share else "RMSE"
        table = PaperTable(
            f"paper-{measure}-{tag}",
            f"{heading}: {runs['setting'].iloc[0]}",
            with_row_names(100 * means if is_share else means, "data set"),
            _PAPER_NOTE,
            methods=list(means),
            digits=with_decimals(2 if is_share else 3),
            is_higher_better=is_share,
            has_mean=True,
            control=control,
        )
        tables.append(table)
    return tables


def _unequal_terms(runs: pd.DataFrame) -> list[str]:
    """Alerts on the methods that lack scores in one setting, and on what the means leave out."""
    scored = runs[~runs["failed"]]
    folds = scored.groupby(FOLD).ngroups
    counts = scored.groupby("method", sort=False).size()
    setting = runs["setting"].iloc[0]
    alerts = [
        f"With {setting}, {method} failed on every fold."
        for method in runs["method"].unique()
        if method not in counts
    ]
    if (lacking := counts.index[counts < folds]).empty:
        return alerts
    shared = on_shared_folds(runs)
    return [
        *alerts,
        f"With {setting}, some folds have no score for {listed(lacking)}. So the "
        f"means of all methods are over the other {shared.groupby(FOLD).ngroups:,} of {folds:,} "
        f"folds, in {shared['dataset'].nunique():,} of {counted(scored['dataset'].nunique(), 'data set')}. "
        "For means over more, choose the methods with `mdpkit report --method`.",
    ]


def _tests(runs: pd.DataFrame, scoring: str, tag: str, control: str | None) -> list[Section]:
    blocks = ["dataset"]
    unit = "data sets"
    if runs["dataset"].nunique() < least_rows_for_significance(1):
        blocks = FOLD
        unit = "folds (which share rows, so read p with caution)"
    tests = []
    # All rows have an effectiveness of zero by definition, so beating that shows nothing.
    for measure, own in {scoring: runs, "effectiveness": runs[runs["method"] != ALL_ROWS]}.items():
        scores = own.groupby([*blocks, "method"])[measure].mean().unstack()
        scores = scores.reindex(columns=own["method"].unique()) * (-1 if measure == "rmse" else 1)
        title = f"{measure}, {runs['setting'].iloc[0]}"
        tests += significance_tests(f"{measure}-{tag}", title, scores.round(12), unit, control)
    return tests


def _class_tables(runs: pd.DataFrame) -> list[ReportTable]:
    keys = ["dataset", "class", *SETTING, "method"]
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
    return [_table("classes", "Each class", rates.reset_index(), _CLASSES_NOTE)]
