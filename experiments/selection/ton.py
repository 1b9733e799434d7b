"""Ton, Aloise and Contardo (2022), with the protocol of the authors' own program."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from experiments.common import RESULTS, table
from experiments.saved_runs import campaign_folder
from experiments.selection.common import (
    beside,
    listed,
)
from mdpkit.benchmark import Dataset, evaluate, load_dataset
from mdpkit.plots import plot_points, style
from mdpkit.plots.tradeoffs import plot_boxes
from mdpkit.selection import MahalanobisRemoval, MaxDivSelec, RandomRemoval
from mdpkit.solvers import OBMA


class Printed(NamedTuple):
    metric: str
    table_2: tuple[float, float, float]
    counts: tuple[str, str, str]  # Different/better, for each of COMPARISONS.
    positive: object = None


PRINTED = {
    "iris": Printed("accuracy", (0.961, 0.961, 0.964), ("5/4", "7/5", "1/1")),
    "seeds": Printed("accuracy", (0.920, 0.930, 0.922), ("4/4", "2/2", "0/0")),
    "dermatology": Printed("accuracy", (0.954, 0.956, 0.959), ("5/5", "6/6", "0/0")),
    "ionosphere": Printed("f1", (0.716, 0.722, 0.707), ("9/9", "9/9", "0/0"), "b"),
    "breast_cancer_wisconsin": Printed("f1", (0.946, 0.953, 0.953), ("8/8", "8/8", "1/0"), 4),
    "mammographic": Printed("f1", (0.771, 0.789, 0.792), ("8/4", "6/4", "7/3"), 1),
    "contraceptive": Printed("accuracy", (0.458, 0.483, 0.502), ("9/9", "8/8", "8/8")),
    "abalone": Printed("rmse", (2.856, 2.801, 2.692), ("9/9", "9/9", "3/0")),
}
CONTRACEPTIVE_AS_STORED = "2/0"  # The last of its printed counts is a misprint for this.
COMPARISONS = (("MaxDivSelec", "Random"), ("Mahalanobis", "Random"), ("MaxDivSelec", "Mahalanobis"))
FAMILIES = ("MaxDivSelec", "Mahalanobis", "Random")
ALPHAS = (0.125, 0.25, 0.5)
CLASSIFIERS = {str(k): f"knn:n_neighbors={k}" for k in (3, 5, 10)}


@dataclass(frozen=True)
class AuthorsFolds:
    """Training rows are grouped by class, smallest first, which decides k-NN's ties."""

    repeats: int = 10

    def split(self, X: np.ndarray, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for repeat in range(self.repeats):
            for train, test in KFold(5, shuffle=True, random_state=221 + repeat).split(X):
                _, classes, sizes = np.unique(y[train], return_inverse=True, return_counts=True)
                yield train[np.lexsort((classes, sizes[classes]))], test


def prepared(name: str, for_selection: bool) -> Dataset:
    """Scaling before the split leaks test data. It is done only because the authors did."""
    data = load_dataset(name)
    if name == "iris":
        return Dataset(PCA(2).fit_transform(data.X) if for_selection else data.X, data.y)
    return Dataset(scale(data.X), data.y, PRINTED[name].positive)


def methods(random_seeds: int) -> dict[str, object]:
    named: dict[str, object] = {}
    for alpha in ALPHAS:
        shared = {"alpha": alpha, "keep_classes": False}
        named[f"MaxDivSelec {alpha}"] = MaxDivSelec(solver=OBMA(moves=400), **shared)
        named[f"Exact {alpha}"] = MaxDivSelec(**shared)
        named[f"Mahalanobis {alpha}"] = MahalanobisRemoval(**shared)
        for seed in range(random_seeds):
            named[f"Random {alpha} {seed}"] = RandomRemoval(random_state=seed, **shared)
    return named


def scored(runs: pd.DataFrame) -> pd.DataFrame:
    """With each data set's own metric as `score`, and as `merit`, where higher is better."""
    metrics = runs["dataset"].map(lambda name: PRINTED[name].metric)
    score = np.select(
        [metrics == "f1", metrics == "rmse"], [runs["f1"], runs["rmse"]], runs["accuracy"]
    ).astype(float)
    return runs.assign(score=score, merit=np.where(metrics == "rmse", -score, score))


def table_2(names: list[str], folder: object, repeats: int = 10) -> pd.DataFrame:
    data, everything = {name: prepared(name, False) for name in names}, {"all": RandomRemoval(0)}
    options = {
        "classifiers": CLASSIFIERS,
        "cv": AuthorsFolds(repeats),
        "scale": "none",
        "baseline": False,
    }
    runs = scored(evaluate(data, everything, folder, **options))
    return runs.pivot_table("score", "dataset", "classifier", sort=False)


def counts(folds: pd.DataFrame, first: str, second: str) -> str:
    """Of the nine settings, in how many the two differ at the 5% level, and in how many the first is better."""
    different = better = 0
    for _, setting in folds.groupby(["alpha", "classifier"]):
        lead = (setting[first] - setting[second]).round(12)
        if lead.any() and wilcoxon(lead, zero_method="zsplit").pvalue < 0.05:
            different += 1
            better += wilcoxon(lead, zero_method="zsplit", alternative="greater").pvalue < 0.05
    return f"{different}/{better}"


def draw_example() -> int:
    """Returns how many rows one method removes and the other keeps."""
    rng = np.random.default_rng(0)
    X, y = (
        np.vstack([rng.normal(0, 0.5, (40, 2)), rng.normal(-3, 1, (40, 2))]),
        np.repeat([1, 2], 40),
    )
    figure, axes = style.panels(1, 2, (5.5, 4))
    selectors = (MaxDivSelec(0.125, random_state=0), MahalanobisRemoval(0.125))
    for number, ax, selector in zip((1, 2), axes, selectors, strict=True):
        plot_points(X, selector.fit(X, y).sample_indices_, y, ax).set_title(
            f"Figure {number}: {type(selector).__name__}"
        )
    style.save(figure, RESULTS / "ton-1-2.png")
    return len(np.setdiff1d(*(selector.sample_indices_ for selector in selectors)))


def draw_scores(scores: pd.DataFrame, baseline: pd.DataFrame) -> None:
    sets = list(scores.groupby("dataset", sort=False))
    boxes, box_axes = style.panels(-(-len(sets) // 4), min(4, len(sets)), (3.4, 3.2))
    means, mean_axes = style.panels(-(-len(sets) // 4), min(4, len(sets)), (3.4, 3.2))
    for (name, own), box_ax, ax in zip(sets, box_axes, mean_axes, strict=False):
        samples = {
            f"{family}, {1 - alpha:.1%}": own.xs(alpha, level="alpha")[family]
            for alpha, family in product(ALPHAS, FAMILIES)
        }
        plot_boxes(samples, box_ax, len(FAMILIES))
        box_ax.set(title=name, xlabel=PRINTED[name].metric)
        box_ax.tick_params(labelleft=box_axes.index(box_ax) % 4 == 0)
        lines = own.groupby(["classifier", "alpha"], sort=False).mean()
        for (k, family), (position, neighbours) in product(
            enumerate(FAMILIES), enumerate(CLASSIFIERS)
        ):
            look = {"marker": style.marker(k), "color": style.colour(k), "markersize": 4}
            ax.plot(
                position + np.array([-0.25, 0, 0.25]),
                lines.loc[neighbours, family],
                label=None if position else family,
                **look,
            )
        spans = np.arange(3)
        ax.hlines(baseline.loc[name], spans - 0.35, spans + 0.35, "black", ":", label="all rows")
        ax.set(
            title=name,
            ylabel=PRINTED[name].metric,
            xticks=spans,
            xticklabels=[f"K = {k}" for k in CLASSIFIERS],
        )
    means.legend(
        *mean_axes[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4,
        frameon=False,
    )
    style.save(boxes, RESULTS / "ton-3.png")
    style.save(means, RESULTS / "ton-4.png")


def section(quick: bool = False) -> list[str]:
    """`quick` makes a small trial that needs no data."""
    names, repeats, seeds = (["iris"], 1, 2) if quick else (list(PRINTED), 10, 20)
    unreduced = table_2(names, campaign_folder("ton-table-2"), repeats)
    data = {name: prepared(name, True) for name in names}
    options = {"classifiers": CLASSIFIERS, "cv": AuthorsFolds(repeats), "scale": "none", "jobs": -1}
    runs = scored(evaluate(data, methods(seeds), campaign_folder("ton-selection"), **options))
    baseline = runs[runs["method"] == "all rows"].pivot_table(
        "score", "dataset", "classifier", sort=False
    )
    runs = runs[runs["method"] != "all rows"]
    words = runs["method"].str.split()
    runs = runs.assign(family=words.str[0], alpha=words.str[1].astype(float))
    keys = ["dataset", "alpha", "classifier", "fold"]
    merits, scores = (
        runs.pivot_table(column, keys, "family", sort=False) for column in ("merit", "score")
    )
    differing_rows = draw_example()
    draw_scores(scores, baseline)

    second, tests, worst, exact = [], [], [], []
    differing_counts = 0
    for name, folds in merits.groupby("dataset", sort=False):
        printed, lowest = PRINTED[name], folds.groupby(["alpha", "classifier"]).min()
        second.append(
            [
                name,
                printed.metric,
                *map(beside, unreduced.loc[name], (f"{v:.3f}" for v in printed.table_2)),
            ]
        )
        both = list(
            zip((counts(folds, *pair) for pair in COMPARISONS), printed.counts, strict=True)
        )
        tests.append([name, *(f"{ours} ({theirs})" for ours, theirs in both)])
        differing_counts += sum(ours != theirs for ours, theirs in both)
        own = runs[runs["dataset"] == name]
        draws = own[own["family"] == "Random"].groupby(["alpha", "classifier"])["merit"].min()
        holds = [(lowest["MaxDivSelec"] >= rival).sum() for rival in (lowest["Random"], draws)]
        worst.append([name, *lowest[list(FAMILIES)].min().abs(), abs(draws.min()), *holds])
        proved = own.loc[own["family"] == "Exact", "proved_share"].mean()
        lead = folds["Exact"] - folds["MaxDivSelec"]
        exact.append(
            [
                name,
                100 * proved,
                100 * (lead != 0).mean(),
                lead.mean(),
                counts(folds, "Exact", "MaxDivSelec"),
            ]
        )
    printed = np.array([PRINTED[name].table_2 for name in unreduced.index])
    gaps = (unreduced - printed).abs().max(axis=1)
    *_, against_mean, against_draws = pd.DataFrame(worst).sum()
    changed = [name for name, _, share, *_ in exact if share]
    different = [name for name, *_, tally in exact if tally != "0/0"]
    return [
        "The printed figure stands in brackets beside ours. The protocol is that "
        "of the authors' program: z-scores over "
        "each whole set, ten shuffles of five folds, and Random averaged over 20 "
        "seeds. Iris is unscaled in Table 2, and "
        "reduced to two principal components elsewhere. MaxDivSelec runs OBMA with tabu searches of 400 moves, and 100 "
        "moves for each row of a class (at least 10,000).",
        "## Figures 1 and 2\n\nThe paper's two Gaussians, drawn afresh. On this draw the methods "
        f"differ in {differing_rows} of the removed rows; on the paper's in two.\n\n![Removed rows](ton-1-2.png)",
        "## Table 2: k-NN on all rows",
        table(second, ["data", "metric", "K = 3", "K = 5", "K = 10"]),
        f"The largest difference is {gaps.max():.3f}, on {gaps.idxmax()}. Where a set has many equal "
        "rows, the order in which k-NN meets tied neighbours counts.",
        "## Figure 3: scores by the share of rows kept\n\nA box pools the 50 folds and the three K."
        "\n\n![Box plots](ton-3.png)",
        "## Figure 4: mean scores\n\nWithin each K, alpha is 0.125, 0.25 and 0.5.\n\n![Means](ton-4.png)",
        "## Tables 3 and 4: Wilcoxon tests\n\nOf the nine settings of K and alpha: "
        "in how many the methods differ, and in "
        "how many of those the first is better.",
        table(tests, ["data", *(f"{a} against {b}" for a, b in COMPARISONS)]),
        f"Ours differ from the printed counts in {differing_counts} of {len(COMPARISONS) * len(tests)}. "
        f"For Contraceptive in Table 4, the authors' own result files give {CONTRACEPTIVE_AS_STORED}. "
        "Each counts p-values against 5%, so it moves with the random draws, "
        "which are not the authors', and with how ties between equally diverse rows fall.",
        "## Worst cases\n\nThe worst score on any fold. The paper says that MaxDivSelec's is never "
        "worse than Random's, and the last two columns count the settings, of nine, in which that "
        f"holds. Against Random's single draws it holds in {against_draws} of {9 * len(worst)}. Against "
        f"their mean, whose extremes are milder, it holds in {against_mean}.",
        table(worst, ["data", *FAMILIES, "one draw", "holds: mean", "holds: one draw"]),
        "## Does a proven optimum change the score?\n\nThis is MaxDivSelec with its default "
        f"solver, against OBMA. Sets where a score changes: {listed(changed)}. Sets where that is "
        f"significant: {listed(different)}. Equal rows can make several removals equally diverse.",
        table(
            exact, ["data", "classes proved %", "scores changed %", "mean gain", "different/better"]
        ),
    ]
