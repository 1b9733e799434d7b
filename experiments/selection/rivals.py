"""The comparison that neither paper made: every selector on all 20 sets, with and without label noise."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from experiments.common import RESULTS, table
from experiments.saved_runs import campaign_folder
from experiments.selection.common import (
    NOT_RUN,
    TUNING_SETS,
    FirstFolds,
    at_most,
    cell_means,
    listed,
)
from mdpkit.benchmark import Dataset, evaluate, load_dataset
from mdpkit.benchmark.datasets import NAMES
from mdpkit.benchmark.statistics import SIGNIFICANCE_LEVEL, holm, signed_rank_p
from mdpkit.plots import style


class Protocol(NamedTuple):
    most_rows: int
    large_rows: int  # From so many rows on, a set gets one split in place of the folds.
    folds: int
    noises: tuple[float, ...]


STEP_SECONDS = 200
STRONG_REDUCTION = 0.85
CLASSIFIERS = ["knn", "svm"]
METHODS = {
    **{name: name for name in ("prototype-search", "bdis", "drop3", "ris", "egdis")},
    **{name: name for name in ("enn", "cnn", "icf", "lssm", "lsbo")},
    "repeated enn": "enn:repeat=true",
    "maxdiv, 75% kept": "maxdiv:alpha=0.25",
    "maxdiv by max-min, 75% kept": "maxdiv:alpha=0.25,objective=max-min",
    "mahalanobis, 75% kept": "mahalanobis:alpha=0.25",
    "guided by svm, 10% kept": "guided:estimator=svm",
    "guided by svm with weights, 10% kept": "guided:estimator=svm,weighted=true",
    "guided by knn, 10% kept": "guided:estimator=knn",
    "representatives, 10% kept": "representatives",
    "representatives with weights, 10% kept": "representatives:weighted=true",
    "k-center, 10% kept": "k-center",
    "kennard-stone, 10% kept": "k-center:start=kennard-stone",
    "prototype-search, 10% kept": "prototype-search:size=0.1",
    "maxdiv, 10% kept": "maxdiv:alpha=0.9",
}
USUAL = Protocol(4500, 1000, 5, (0.0, 0.2))
QUICK = Protocol(150, 1000, 2, (0.2,))


def data_sets(names: list[str], most_rows: int) -> dict[str, Dataset]:
    sets = {name: load_dataset(name) for name in names}
    if skin := sets.get("skin"):  # Four rows in five are copies, which would straddle any split.
        rows = np.sort(np.unique(np.column_stack([skin.X, skin.y]), axis=0, return_index=True)[1])
        sets["skin"] = Dataset(skin.X[rows], skin.y[rows])
    return {name: at_most(data, most_rows) for name, data in sets.items()}


def all_runs(protocol: Protocol, sets: dict[str, Dataset]) -> pd.DataFrame:
    """A large set's one split has more test rows than all the folds of most small ones."""
    small = {name: data for name, data in sets.items() if len(data.y) < protocol.large_rows}
    large = {name: data for name, data in sets.items() if name not in small}
    holdout = FirstFolds(StratifiedKFold(3, shuffle=True, random_state=0), 1)
    groups = {"small": (small, {"folds": protocol.folds}), "large": (large, {"cv": holdout})}
    options = {"classifiers": CLASSIFIERS, "label_noise": protocol.noises, "timeout": STEP_SECONDS}
    return pd.concat(
        evaluate(data, METHODS, campaign_folder(f"rivals-{size}"), **splits, **options)
        for size, (data, splits) in groups.items()
        if data
    ).reset_index(drop=True)


def each_set(runs: pd.DataFrame) -> pd.DataFrame:
    """In percent, by classifier, method and data set."""
    keys = ["classifier", "method", "dataset"]
    measures = ("reduction", "accuracy", "random_accuracy")
    cells = 100 * pd.DataFrame({name: cell_means(runs, name, keys) for name in measures})
    cells = cells.sort_index()
    all_rows = cells["accuracy"].xs("all rows", level="method")
    return cells.assign(
        lead=(cells["accuracy"] - cells["random_accuracy"]).round(9),
        change=cells["accuracy"] - all_rows.reindex(cells.index.droplevel("method")).to_numpy(),
    )


def overview(cells: pd.DataFrame) -> pd.DataFrame:
    """One classifier's means over the sets that each method finished, best first."""
    cells = cells.drop("all rows").dropna()
    methods = cells.groupby("method")
    unseen = cells.drop(TUNING_SETS, level="dataset", errors="ignore").groupby("method")
    p = methods["lead"].agg(lambda leads: signed_rank_p(leads.to_numpy()))
    columns = {
        "sets": methods.size(),
        "removed %": methods["reduction"].mean().round(1),
        "against all rows": methods["change"].mean().round(1),
        "over random": methods["lead"].mean().round(1),
        "on the others": unseen["lead"].mean().round(1),
        "sets won": methods["lead"].agg(lambda leads: (leads > 0).sum()),
        "p": holm(p).round(4),
    }
    return pd.DataFrame(columns).sort_values("against all rows", ascending=False)


def verdict(means: pd.DataFrame) -> dict[str, str]:
    """What one overview says, among the methods that finished every set."""

    def best(part: pd.DataFrame) -> str:
        changes = part["against all rows"]
        return f"{changes.idxmax()} ({changes.max():+.1f})" if len(part) else "none"

    complete = means[means["sets"] == means["sets"].max()]
    significant = complete[complete["p"] < SIGNIFICANCE_LEVEL]
    return {
        "best": best(complete),
        f"best with {STRONG_REDUCTION:.0%} removed": best(
            complete[complete["removed %"] >= 100 * STRONG_REDUCTION]
        ),
        "beat random rows": "; ".join(significant.index[significant["over random"] > 0]) or "none",
        "lose to them": "; ".join(significant.index[significant["over random"] < 0]) or "none",
    }


def draw(cells: dict[float, pd.DataFrame], path: Path) -> None:
    first = next(iter(cells.values())).loc[CLASSIFIERS[0]].drop("all rows")
    kept = (100 - first["reduction"].groupby("method").mean()).sort_values(ascending=False)
    labels = [f"{name.split(',')[0]} ({share:.0f}%)" for name, share in kept.items()]
    rows = np.arange(len(kept))
    figure, axes = style.panels(1, len(CLASSIFIERS), (5.5, 8))
    for ax, classifier in zip(axes, CLASSIFIERS, strict=True):
        ax.axvline(0, color=style.DARK_GREY, linewidth=1)
        for k, (noise, own) in enumerate(cells.items()):
            leads = own["lead"].xs(classifier).groupby("method").agg(["mean", "sem"])
            ax.errorbar(
                leads.loc[kept.index, "mean"],
                rows + 0.25 * ((len(cells) - 1) / 2 - k),
                xerr=leads.loc[kept.index, "sem"],
                fmt=style.marker(k),
                color=style.colour(k),
                label=f"{noise:.0%} of labels flipped",
            )
        ax.set(title=classifier, xlabel="points of accuracy over as many random rows")
        ax.set_yticks(rows, labels)
        ax.label_outer()
    axes[0].set_ylabel("method (rows kept on clean labels)")
    style.legend_below(axes[0])
    style.save(figure, path)


def described(protocol: Protocol) -> str:
    return (
        f"Each set is cut to a stratified sample of at most {protocol.most_rows:,} rows. "
        f"Sets under {protocol.large_rows:,} rows get stratified {protocol.folds}-fold "
        "cross-validation, and larger ones one stratified split, with a third held out. Only Skin's "
        "distinct rows count. Z-scores are fitted on the training rows, and the classifiers are 3-NN and "
        f"scikit-learn's default SVM. A selection or a fit is not run past {STEP_SECONDS} s. Where a "
        "method has weights, the SVM gets them, also on its random rows; 3-NN takes none. `thinning` is "
        "left out, since its distance depends on the data."
    )


def section(quick: bool = False) -> list[str]:
    """`quick` makes a small trial that needs no data."""
    protocol = QUICK if quick else USUAL
    sets = data_sets(["iris"] if quick else list(NAMES[:20]), protocol.most_rows)
    runs = all_runs(protocol, sets)
    cells = {noise: each_set(own) for noise, own in runs.groupby("label_noise")}
    draw(cells, RESULTS / "rivals.png")
    figures = pd.concat(cells, names=["noise"]).drop(columns=["lead", "change"])
    figures.round(2).to_csv(RESULTS / "rivals.csv", na_rep=NOT_RUN)

    verdicts = []
    parts = []
    for classifier in CLASSIFIERS:
        for noise, own in cells.items():
            means = overview(own.loc[classifier])
            verdicts.append({"classifier": classifier, "flipped": f"{noise:.0%}"} | verdict(means))
            parts.append(f"### {classifier}, with {noise:.0%} of training labels flipped")
            parts.append(table(means.reset_index()))
    return [
        f"## Accuracy on {len(sets)} data sets",
        described(protocol),
        "Figures are points of accuracy, averaged over the sets that a method finished. Random rows are "
        "one draw, on each fold, of as many rows of each class as the method kept. p is Wilcoxon's over "
        "the sets, corrected by Holm's method for the table's methods. The defaults of `guided` were "
        f'chosen on {listed(TUNING_SETS)}, and "on the others" is the lead over random rows without those. '
        "The defaults of `prototype-search` were chosen with those and five more of the sets in view. "
        "[rivals.csv](rivals.csv) has each set's figures.",
        "![Each method's lead over random rows, with its standard error over the sets](rivals.png)",
        "### Which method for which purpose",
        "The best mean against training on all rows, and the methods that differ from random rows at "
        f"the {SIGNIFICANCE_LEVEL:.0%} level.",
        table(pd.DataFrame(verdicts)),
        *parts,
    ]
