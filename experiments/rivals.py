"""The comparison that neither paper made: every selector on all 20 sets, with and without label noise."""

from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.under_sampling import EditedNearestNeighbours
from sklearn.model_selection import StratifiedKFold

from experiments.common import table, write_page
from experiments.studies import CELL_SECONDS, NOT_RUN, FirstFolds, Study, cell_means
from mdpkit.benchmark import Dataset, evaluate, load_dataset
from mdpkit.benchmark.datasets import NAMES
from mdpkit.plots import style


class WilsonEditing(EditedNearestNeighbours):
    """imbalanced-learn's majority vote takes only numbers as labels."""

    def fit_resample(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, codes = np.unique(y, return_inverse=True)
        kept, kept_codes = super().fit_resample(X, codes)
        return kept, labels[kept_codes]


FOLDS, LARGE_ROWS = 5, 5000
NOISES = (0.0, 0.1, 0.2)
STEP_SECONDS = CELL_SECONDS / len(NOISES)
CLASSIFIERS = ["knn", "svm"]
SIZED = {
    "maxdiv": "maxdiv:alpha={alpha}",
    "mahalanobis": "mahalanobis:alpha={alpha}",
    "random": "random:alpha={alpha}",
    "prototype-search": "prototype-search:size={size}",
}
METHODS = {
    **{name: name for name in ("prototype-search", "bdis", "drop3", "ris", "egdis")},
    "enn": "experiments.rivals.WilsonEditing:sampling_strategy=all,kind_sel=mode",
    "cnn": "imblearn.under_sampling.CondensedNearestNeighbour",
    **{
        f"{name}, {alpha:.0%} removed": spec.format(alpha=alpha, size=round(1 - alpha, 2))
        for alpha in (0.25, 0.9)
        for name, spec in SIZED.items()
    },
}


def overview(runs: pd.DataFrame) -> pd.DataFrame:
    """Each method against all rows on the same sets, since the slowest methods finish fewer sets."""
    keys = ["classifier", "method", "dataset"]
    accuracy = cell_means(runs, "accuracy", keys).unstack("dataset", sort=False)
    change = 100 * accuracy.sub(accuracy.xs("all rows", level="method"), level="classifier")
    own = runs[runs["classifier"] == "knn"]
    columns = {
        measure: cell_means(own, measure, keys[1:]).groupby("method", sort=False).mean()
        for measure in ("reduction", "selection_seconds")
    }
    for classifier in CLASSIFIERS:
        columns[f"{classifier} change"] = change.loc[classifier].mean(axis=1).round(2)
        columns[f"{classifier} sets"] = change.loc[classifier].count(axis=1)
    return (
        pd.DataFrame(columns).rename(columns={"selection_seconds": "selection s"}).drop("all rows")
    )


def each_set(runs: pd.DataFrame) -> pd.DataFrame:
    keys = ["dataset", "method"]
    accuracy = cell_means(runs, "accuracy", [*keys, "classifier"]).unstack(sort=False)
    reduction = cell_means(runs[runs["classifier"] == "knn"], "reduction", keys)
    return accuracy.add_suffix(" accuracy").assign(reduction=reduction)


def guide(overviews: dict[float, pd.DataFrame]) -> list[tuple]:
    """For each purpose, the best mean change in accuracy among methods that finished every set."""
    rows = []
    for noise in (NOISES[0], NOISES[-1]):
        for purpose, least in (("any reduction", 0), ("at least 85% removed", 0.85)):
            eligible = overviews[noise][overviews[noise]["reduction"] >= least]
            best = []
            for name in CLASSIFIERS:
                finished = eligible[f"{name} sets"]
                changes = eligible.loc[finished == finished.max(), f"{name} change"]
                best.append(f"{changes.idxmax()} ({changes.max():+.1f})")
            rows.append((f"{noise:.0%} of labels flipped", purpose, *best))
    return rows


def draw(overviews: dict[float, pd.DataFrame], path: Path) -> None:
    clean = overviews[NOISES[0]].sort_values("reduction")
    labels = [f"{name.split(',')[0]} ({share:.0%})" for name, share in clean["reduction"].items()]
    rows = np.arange(len(clean))
    figure, axes = style.panels(1, len(CLASSIFIERS), (5.5, 6))
    for ax, classifier in zip(axes, CLASSIFIERS, strict=True):
        ax.axvline(0, color=style.DARK_GREY, linewidth=1)
        for k, (noise, means) in enumerate(overviews.items()):
            ax.plot(
                means.loc[clean.index, f"{classifier} change"],
                rows + 0.2 * (1 - k),
                style.marker(k),
                color=style.colour(k),
                label=f"{noise:.0%} flipped",
            )
        ax.set(title=classifier, xlabel="change in accuracy against all rows, in points")
        ax.set_yticks(rows, labels)
        ax.label_outer()
    axes[0].set_ylabel("method (rows removed on clean labels)")
    style.legend_below(axes[0])
    style.save(figure, path)


def data_sets(study: Study) -> dict[str, Dataset]:
    sets = {name: load_dataset(name) for name in (["iris"] if study.quick else NAMES[:20])}
    if skin := sets.get("skin"):  # Four rows in five are copies, which would straddle any split.
        rows = np.sort(np.unique(np.column_stack([skin.X, skin.y]), axis=0, return_index=True)[1])
        sets["skin"] = Dataset(skin.X[rows], skin.y[rows])
    return sets


def with_noise(study: Study, sets: dict[str, Dataset], noise: float) -> pd.DataFrame:
    """A large set's one split has more test rows than all the folds of most small ones."""
    small = {name: data for name, data in sets.items() if len(data.y) < LARGE_ROWS}
    large = {name: data for name, data in sets.items() if name not in small}
    holdout = FirstFolds(StratifiedKFold(3, shuffle=True, random_state=0), 1)
    groups = {
        "small": (small, {"folds": 2 if study.quick else FOLDS}),
        "large": (large, {"cv": holdout}),
    }
    options = {
        "classifiers": CLASSIFIERS,
        "label_noise": noise,
        "timeout": STEP_SECONDS,
        "jobs": -1,
    }
    return pd.concat(
        evaluate(data, METHODS, study.campaigns / f"{size}-{noise}", **splitting, **options)
        for size, (data, splitting) in groups.items()
        if data
    ).reset_index(drop=True)


def main(arguments: list[str] | None = None) -> None:
    study = Study.from_arguments("rivals", arguments)
    sets, overviews, by_set, parts = data_sets(study), {}, {}, []
    for noise in NOISES:
        runs = with_noise(study, sets, noise)
        overviews[noise], by_set[noise] = overview(runs), each_set(runs)
        parts += [
            f"## {noise:.0%} of training labels flipped",
            table(overviews[noise].reset_index(names="method")),
        ]
    draw(overviews, study.results / "rivals.png")
    pd.concat(by_set, names=["noise"]).round(4).to_csv(study.results / "rivals.csv", na_rep=NOT_RUN)
    write_page(
        study.results / "rivals.md",
        "Every selector on 20 data sets",
        "rivals",
        f"Sets under {LARGE_ROWS:,} rows get stratified {FOLDS}-fold cross-validation, and larger "
        "ones one stratified split, with a third held out. Skin is cut to its distinct rows. "
        "Z-scores are fitted on the training rows, and the classifiers are 3-NN and scikit-learn's "
        "default SVM. A change is in points of accuracy against training on all rows, averaged over "
        "the sets that the method finished, which the tables count. The three noise levels share "
        f"ten minutes, so a selection or a fit is not run past {STEP_SECONDS:.0f} s. "
        "[rivals.csv](rivals.csv) has each set's figures.",
        "ENN and CNN are imbalanced-learn's: ENN edits every class by a majority vote, and CNN has "
        "its defaults, which leave the smallest class whole. BDIS and RIS can keep fewer than three "
        "rows of a class, which 3-NN then outvotes, and a few such sets weigh on their means.",
        "![Each method's change in accuracy](rivals.png)",
        *parts,
        "## Which method for which purpose",
        "- For k-NN, take `prototype-search`, or `drop3` on a small clean set.\n"
        "- For an SVM, no method clearly beats all rows. If you must shrink, give `prototype-search` a "
        "`size`; on clean labels a random sample is nearly as good, and much faster.\n"
        "- For millions of rows, `bdis` is fast enough. Check it against a random sample, which did "
        "better on these sets with clean labels.\n"
        "- With noisy labels, ENN helps k-NN at a mild reduction, and `maxdiv` a little. Avoid "
        "`egdis`, which keeps the wrong labels as boundary rows.",
        "The best mean change among the methods that finished every set is below. "
        "Check on your own data with `mdpkit evaluate`.",
        table(guide(overviews), ["labels", "purpose", "for k-NN", "for an SVM"]),
    )


if __name__ == "__main__":
    main()
