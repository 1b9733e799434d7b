"""What a report says of a campaign of selection methods."""

import re

import pandas as pd

from mdpkit._support.arguments import one_of
from mdpkit.benchmark.store import Campaign, as_frame
from mdpkit.benchmark.tables import Contents, Picture, Table, failures_table, significance_tables
from mdpkit.errors import InputError
from mdpkit.plots import style
from mdpkit.plots.tradeoffs import plot_boxes, plot_tradeoff

SCORINGS = ("accuracy", "f1", "rmse")
_TIMES = {"selection_seconds": "selection s", "training_seconds": "training s"}
_LEAST_DATASETS = 5  # With fewer, the tests pair folds instead.
_MOST_PANELS = 24
_NOTE = (
    "Means over the data sets of the mean over their folds; sd is the standard deviation over "
    "the folds of the score to its left. Reduction is the share of training rows "
    "removed, and effectiveness is accuracy times reduction. F1 is the rarer class's of two, and "
    "otherwise the mean over the classes. Compare rows only where they cover the same data sets."
)


def contents(campaign: Campaign, scoring: str) -> Contents:
    scoring, runs = one_of("scoring", scoring, SCORINGS), as_frame(campaign)
    measures = [*dict.fromkeys(["accuracy", "f1", scoring]), "reduction", "effectiveness", *_TIMES]
    runs[measures] = runs[measures].astype(float).where(runs["status"] == "ok")
    runs["failed"] = runs["status"] != "ok"
    if scoring == "rmse" and runs["rmse"].isna().all():
        raise InputError("rmse needs class labels that are numbers")

    runs = runs.sort_values("classifier", key=lambda names: names.factorize()[0], kind="stable")
    groups = runs.groupby(["dataset", "classifier", "method"], sort=False)
    cells = groups[measures].mean().assign(folds=groups.size(), failed=groups["failed"].sum())
    cells.insert(measures.index(scoring) + 1, "sd", groups[scoring].std())
    overall = cells.groupby(["classifier", "method"], sort=False)
    counts = {"data sets": overall["accuracy"].count(), "failed": overall["failed"].sum()}
    summary = overall.mean().drop(columns=["folds", "failed"]).assign(**counts)

    details = [Table("datasets", "Each data set", cells.rename(columns=_TIMES).reset_index())]
    details += _class_tables(runs)
    pictures = []
    by_dataset = runs["dataset"].nunique() >= _LEAST_DATASETS
    unit = "data sets" if by_dataset else "folds (which share rows, so read p with caution)"
    for k, (classifier, own) in enumerate(runs.groupby("classifier", sort=False), 1):
        tag = f"{k}-{re.sub('[^a-z0-9]+', '_', str(classifier).lower())[:20]}"  # For file names.
        blocks = ["dataset"] if by_dataset else ["dataset", "repeat", "fold"]
        for measure in (scoring, "effectiveness"):
            scores = (
                own.groupby([*blocks, "method"], sort=False)[measure].mean().unstack(sort=False)
            )
            scores = -scores if measure == "rmse" else scores
            details += significance_tables(
                f"{measure}-{tag}", f"{measure}, {classifier}", scores, unit
            )
        figure, (ax,) = style.panels(size=(7, 4))
        plot_tradeoff(summary.loc[classifier], scoring, ax)
        pictures.append(
            Picture(f"tradeoff-{tag}", f"{classifier}: {scoring} against reduction.", figure)
        )
        pictures.append(
            _boxes(own, scoring, f"boxes-{tag}", f"{classifier}: {scoring} over the folds.")
        )
    details += failures_table(runs, ["dataset", "method", "classifier"])
    overview = Table("summary", "Summary", summary.rename(columns=_TIMES).reset_index(), _NOTE)
    key_columns = ["classifier", "method", scoring, "sd", "reduction", "selection s"]
    if scoring == "accuracy":  # Beside another score, it would seem to be made from that one.
        key_columns.insert(-1, "effectiveness")
    return Contents("Selection methods", overview, pictures, details, key_columns)


def _class_tables(runs: pd.DataFrame) -> list[Table]:
    keys = ["dataset", "class", "classifier", "method"]
    rows = [
        run | counts | {"class": label}
        for run in runs.to_dict("records")
        if isinstance(run.get("by_class"), dict)
        for label, counts in run["by_class"].items()
    ]
    if not rows:
        return []
    counts = pd.DataFrame(rows).sort_values(keys[:2], kind="stable")
    means = counts.groupby(keys, sort=False)[["kept", "tested", "predicted", "right"]].mean()
    rates = means[["kept"]].assign(
        recall=means["right"] / means["tested"],
        precision=means["right"] / means["predicted"],
        f1=2 * means["right"] / (means["tested"] + means["predicted"]),
    )
    note = (
        "The mean number of training rows kept, and scores on the test rows of all folds together."
    )
    return [Table("classes", "Each class", rates.reset_index(), note)]


def _boxes(runs: pd.DataFrame, scoring: str, name: str, caption: str) -> Picture:
    groups = list(runs.groupby("dataset", sort=False))
    if len(groups) > _MOST_PANELS:
        groups = [("all data sets", runs)]
    columns, methods = min(4, len(groups)), runs["method"].unique()
    size = (max(3.2, 7 / columns), 1 + 0.28 * len(methods))
    figure, axes = style.panels(-(-len(groups) // columns), columns, size)
    for ax, (dataset, own) in zip(axes, groups, strict=False):
        plot_boxes(
            {method: own.loc[own["method"] == method, scoring].dropna() for method in methods}, ax
        )
        ax.set(title=style.literal(dataset), xlabel=scoring)
        ax.tick_params(labelleft=axes.index(ax) % columns == 0)
    for ax in axes[len(groups) :]:
        ax.remove()
    return Picture(name, caption, figure)
