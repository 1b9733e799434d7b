"""Chen, Cao, Xing and Liang (2022). The protocol is partly inferred from the printed baselines."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from experiments.common import RESULTS, table
from experiments.saved_runs import campaign_folder
from experiments.selection.common import (
    CELL_SECONDS,
    TEN_SETS,
    FirstFolds,
    beside,
    cell_means,
    listed,
)
from mdpkit.benchmark import Dataset, evaluate, friedman, load_dataset, nemenyi
from mdpkit.plots import plot_points, style
from mdpkit.selection import BDIS
from mdpkit.selection.calling import as_selector, with_settings

METHODS = {
    "EGDIS": "egdis:keep_classes=false",
    "RIS": "ris:threshold=0,keep_classes=false",
    "RS20": "random:alpha=0.8,by_class=false,keep_classes=false",
    "RS10": "random:alpha=0.9,by_class=false,keep_classes=false",
    "BDIS": "bdis:keep_classes=false",
}
BDIS_VARIANTS = {
    "faiss splitter": f"{METHODS['BDIS']},splitter=faiss",
    "no upper threshold": f"{METHODS['BDIS']},k2=none",
}
CLASSIFIERS = {
    "SVM": "svm:gamma=2",
    "RF": "forest:max_depth=5,n_estimators=10,max_features=1",
    "KNN": "knn",
}
SCALABLE = ["RS20", "RS10", "BDIS"]
UNREDUCED_FOLDS = 2
AGREEMENT = 0.05  # In effectiveness.

# As printed. A row runs through the classifiers, and within each through the methods, in the order above.
# OM is out of memory, and OT over 48 hours.
ACCURACY = {
    "moons": ".970 .960 .971 .972 .969 .943 .945 .943 .951 .947 .920 .925 .960 .964 .963",
    "circles": ".940 .939 .945 .946 .948 .917 .900 .925 .924 .924 .871 .897 .936 .936 .944",
}
REDUCTION = {"moons": ".836 .904 .778 .889 .975", "circles": ".828 .856 .778 .889 .957"}
EFFECTIVENESS = {
    "moons": ".811 .868 .756 .862 .946 .789 .854 .739 .842 .919 .769 .836 .750 .856 .935",
    "circles": ".778 .803 .735 .841 .907 .759 .770 .720 .821 .884 .721 .767 .728 .832 .903",
    "optdigits": ".084 .088 .080 .101 .091 .643 .482 .631 .691 .691 .809 .831 .774 .857 .877",
    "ringnorm": ".347 .304 .399 .450 .430 .347 .304 .711 .802 .758 .660 .514 .522 .557 .581",
    "satimage": ".189 .182 .197 .213 .203 .673 .591 .670 .747 .754 .683 .634 .695 .764 .791",
    "thyroid": ".760 .710 .742 .833 .816 .808 .721 .748 .840 .823 .679 .679 .745 .833 .822",
    "banana": ".688 .639 .722 .809 .823 .650 .611 .692 .773 .783 .637 .616 .707 .790 .817",
    "letter": ".081 .033 .084 .063 .061 .370 .326 .425 .455 .481 .659 .678 .696 .713 .752",
    "magic": ".257 .380 .520 .585 .587 .477 .473 .616 .694 .689 .464 .422 .624 .696 .722",
    "penbased": ".085 .099 .083 .099 .097 .706 .760 .693 .773 .809 .811 .908 .786 .873 .921",
    "texture": ".831 .828 .783 .865 .910 .674 .566 .646 .704 .715 .812 .833 .770 .843 .900",
    "twonorm": ".465 .356 .400 .450 .472 .820 .655 .743 .822 .860 .869 .642 .768 .864 .910",
    "shuttle": ".714 OM .629 .707 .780 .903 OM .795 .893 .951 .903 OM .797 .896 .953",
    "skin": "OM OM .684 .752 .793 OM OM .780 .872 .943 OM OM .792 .895 .958",
    "mean of the first ten": ".379 .362 .401 .447 .449 .617 .549 .657 .730 .736 .708 .676 .709 .779 .809",
}
NEMENYI = {"SVM": ".078 .002 .078 .900", "RF": ".008 .001 .005 .900", "KNN": ".002 .001 .002 .564"}
FRIEDMAN = {"SVM": "7e-07", "RF": "1.3e-05", "KNN": "5e-06"}
# Not printed: the mean 3-NN effectiveness of the authors' published BDIS on the first ten sets.
AUTHORS_PROGRAM = ".790"
LARGE_SECONDS = {
    "60,000": "1.445 0.601 0.134 0.062 0.037 0.019 0.167 0.163 0.176",
    "600,000": "135.5 50.61 2.796 0.611 0.284 0.077 1.445 1.423 1.325",
    "6,000,000": "15828 5377 54.06 11.38 4.395 0.772 16.57 15.02 13.62",
    "60,000,000": "OT OT 3843 161.4 77.28 8.427 202.1 171.5 152.0",
}
LARGE_EFFECTIVENESS = {
    "60,000": ".762 .856 .926 .745 .838 .899 .752 .845 .926",
    "600,000": ".761 .857 .933 .746 .841 .911 .754 .847 .932",
    "6,000,000": ".760 .855 .935 .746 .837 .913 .752 .847 .935",
    "60,000,000": "OT OT .937 .744 .837 .917 .756 .848 .937",
}
SHUTTLE = {
    ("accuracy", "before"): ".837 .837 .837 .837 .837 .837 .836 .837 .837 .837",
    ("accuracy", "after"): ".837 .837 .837 .837 .837 .837 .836 .836 .836 .837",
    ("training_seconds", "before"): "526 524 532 526 524 528 525 525 531 532",
    ("training_seconds", "after"): ".001 .002 .001 .002 .002 .001 .001 .001 .001 .002",
}


def cross_validated(
    data: dict[str, Dataset], methods: list[str], folder: object, folds: int = 10, **changes: object
) -> pd.DataFrame:
    options = {
        "classifiers": CLASSIFIERS,
        "cv": StratifiedKFold(folds),
        "baseline": False,
        "timeout": CELL_SECONDS / folds,
        "jobs": -1,
    } | changes
    chosen = {name: (METHODS | BDIS_VARIANTS)[name] for name in methods}
    return evaluate(data, chosen, folder, scale="none", **options)


def means(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    return cell_means(runs, measure, ["dataset", "classifier", "method"]).unstack(
        ["classifier", "method"], sort=False
    )


def side_by_side(ours: pd.DataFrame, printed: dict[str, str], methods: list[str]) -> str:
    rows = []
    for k, classifier in enumerate(CLASSIFIERS):
        for name, cells in ours[classifier][methods].iterrows():
            theirs = (
                printed[name].split()[k * len(methods) :]
                if name in printed
                else [None] * len(methods)
            )
            rows.append([classifier, name, *map(beside, cells, theirs)])
    return table(rows, ["classifier", "data", *methods])


def significance(ours: pd.DataFrame) -> str:
    rows = []
    for classifier in CLASSIFIERS:
        scores = ours[classifier][list(METHODS)]
        pairs = map(beside, nemenyi(scores)["BDIS"].drop("BDIS"), NEMENYI[classifier].split())
        rows.append([classifier, f"{friedman(scores):.1e} ({FRIEDMAN[classifier]})", *pairs])
    return table(
        rows, ["classifier", "Friedman", *(f"BDIS against {name}" for name in list(METHODS)[:-1])]
    )


def disagreements(ours: pd.DataFrame) -> str:
    """For each method, the sets where 3-NN's effectiveness is far from the printed one."""
    printed = pd.DataFrame.from_dict(
        {name: row.split()[-len(METHODS) :] for name, row in EFFECTIVENESS.items()},
        orient="index",
        columns=list(METHODS),
    )
    gaps = ours["KNN"] - printed.apply(pd.to_numeric, errors="coerce")
    rows = [
        [method, listed(gap.index[gap < -AGREEMENT]), listed(gap.index[gap > AGREEMENT])]
        for method, gap in gaps[list(METHODS)].items()
    ]
    return table(rows, ["with 3-NN", f"over {AGREEMENT} below print", f"over {AGREEMENT} above"])


def bdis_variants(real: dict[str, Dataset], folds: int) -> str:
    """Whether the splitter or the upper threshold explains where BDIS falls short."""
    methods, folder = ["BDIS", *BDIS_VARIANTS], campaign_folder("chen-variants")
    runs = cross_validated(real, methods, folder, folds, classifiers={"KNN": CLASSIFIERS["KNN"]})
    ours = means(runs, "effectiveness")["KNN"][methods].round(3)
    ours["printed"] = [EFFECTIVENESS.get(name, "-").split()[-1] for name in ours.index]
    return table(ours.reset_index(names="3-NN effectiveness"))


def on_large_circles(folds: int, quick: bool) -> pd.DataFrame:
    """A classifier that is too slow with every method at one size is not tried at the next."""
    classifiers = CLASSIFIERS
    for size in ["1,000"] if quick else LARGE_SECONDS:
        data = {size: load_dataset("circles", rows=int(size.replace(",", "")))}
        runs = cross_validated(
            data, SCALABLE, campaign_folder("chen-large"), folds, classifiers=classifiers
        )
        finished = means(runs, "accuracy").loc[size].dropna()
        classifiers = {name: spec for name, spec in CLASSIFIERS.items() if name in finished}
    return runs


def before_and_after(name: str, data: Dataset, reduced: pd.DataFrame) -> str:
    """Each fold on all rows takes minutes, so only the first few are run."""
    options = {
        "classifiers": {"SVM": CLASSIFIERS["SVM"]},
        "cv": FirstFolds(StratifiedKFold(reduced["fold"].nunique()), UNREDUCED_FOLDS),
        "baseline": True,
        "timeout": CELL_SECONDS,
    }
    unreduced = cross_validated({name: data}, ["BDIS"], campaign_folder("chen-table-7"), **options)
    before = unreduced[unreduced["method"] == "all rows"]
    after = reduced.query("dataset == @name and method == 'BDIS' and classifier == 'SVM'")
    columns = {}
    for (stage, runs), (measure, heading) in product(
        (("before", before), ("after", after)),
        (("accuracy", "accuracy"), ("training_seconds", "training s")),
    ):
        ours = runs.set_index("fold")[measure].reindex(after["fold"])
        columns[f"{heading} {stage}"] = list(map(beside, ours, SHUTTLE[measure, stage].split()))
    return table(pd.DataFrame({"fold": after["fold"].to_numpy() + 1} | columns))


def draw(small: dict[str, Dataset], quick: bool) -> None:
    def kept_panels(name: str, sets: dict[str, Dataset], selectors: dict[str, object]) -> None:
        figure, axes = style.panels(len(sets), len(selectors), (2.8, 2.8))
        panels = (
            (title, data, label, selector)
            for title, data in sets.items()
            for label, selector in selectors.items()
        )
        for ax, (title, data, label, selector) in zip(axes, panels, strict=True):
            kept = (
                with_settings(as_selector(selector), random_state=0)
                .fit(data.X, data.y)
                .sample_indices_
            )
            plot_points(data.X, kept, data.y, ax).get_legend().remove()
            ax.set(title=f"{title}: {label}", xlabel="", ylabel="", xticks=[], yticks=[])
        style.save(figure, RESULTS / name)

    figure, axes = style.panels(1, 2, (4.5, 4))
    for ax, (name, data) in zip(axes, small.items(), strict=True):
        clusters = BDIS(random_state=0).fit(data.X, data.y).clusters_
        ax.scatter(
            *data.X.T, s=4, c=np.array(style.COLOURS)[clusters % len(style.COLOURS)], linewidths=0
        )
        ax.set(title=name, xticks=[], yticks=[])
    style.save(figure, RESULTS / "chen-3.png")
    larger = {name: load_dataset(name, rows=2000 if quick else 60_000) for name in small}
    kept_panels(
        "chen-4.png",
        larger,
        {f"k1={k1}, k2={k2}": BDIS(k1, k2) for k1, k2 in ((0, 7), (0, 30), (10, 30))},
    )
    kept_panels("chen-5.png", small, METHODS)


def section(quick: bool = False) -> list[str]:
    """`quick` makes a small trial that needs no data."""
    folds, rows = (2, 600) if quick else (10, 6000)
    small = {name: load_dataset(name, rows=rows) for name in ("moons", "circles")}
    synthetic = cross_validated(small, list(METHODS), campaign_folder("chen-synthetic"), folds)
    real = (
        {"iris": load_dataset("iris")}
        if quick
        else {name: load_dataset(name) for name in [*TEN_SETS, "shuttle", "skin"]}
    )
    on_real = cross_validated(real, list(METHODS), campaign_folder("chen-real"), folds)
    benchmark = means(on_real, "effectiveness")
    first_ten = benchmark.iloc[:10]
    benchmark.loc["mean of the first ten"] = first_ten.mean(skipna=False)
    draw(small, quick)
    shuttle = "iris" if quick else "shuttle"
    table_7 = before_and_after(shuttle, real[shuttle], on_real)
    large = on_large_circles(folds, quick)

    printed_mean = EFFECTIVENESS["mean of the first ten"].split()[-1]
    printed_shuttle = SHUTTLE["accuracy", "before"].split()[0]
    printed_rs10 = float(EFFECTIVENESS["shuttle"].split()[list(METHODS).index("RS10")])
    reduction = means(synthetic, "reduction")["KNN"][list(METHODS)]
    return [
        "The printed figure stands in brackets beside ours. The data are unscaled, "
        "the ten stratified folds unshuffled, and "
        "the classifiers `SVC(gamma=2)`, a forest of 10 trees of depth 5 with one "
        "feature a split, and 3-NN. RIS is variant 1 "
        "with threshold 0. A cell has ten minutes, so it is not run if a selection or a "
        "classifier takes over a minute on one of its folds. Two runs share the two cores.",
        "## Figure 3: BDIS's clusters\n\n![Clusters](chen-3.png)",
        "## Figure 4: the two thresholds\n\nRemoved rows are pale.\n\n![Thresholds](chen-4.png)",
        "## Figure 5: what each method keeps\n\n![Kept rows](chen-5.png)",
        "## Table 2: accuracy and reduction on 6,000 points",
        side_by_side(means(synthetic, "accuracy"), ACCURACY, list(METHODS)),
        table(
            [
                [name, *map(beside, cells, REDUCTION[name].split())]
                for name, cells in reduction.iterrows()
            ],
            ["reduction", *METHODS],
        ),
        "The printed reductions of RS10 and RS20 are those of 10% and 20% of the whole set, not of "
        "the training fold, and that lowers their printed effectiveness in Table 3. Our points are "
        "another draw, with a noise inferred from the printed accuracies.",
        "## Table 3: effectiveness on 6,000 points",
        side_by_side(means(synthetic, "effectiveness"), EFFECTIVENESS, list(METHODS)),
        "## Table 4: training seconds on Circles\n\nThe paper's machine was another, so compare ratios. "
        "A classifier that is too slow with every method at one size is not tried at the next.",
        side_by_side(means(large, "training_seconds"), LARGE_SECONDS, SCALABLE),
        "Our times leave out prediction. The printed 3-NN times hardly depend on the rows kept, "
        "so they seem to include it.",
        "## Table 5: effectiveness on Circles",
        side_by_side(means(large, "effectiveness"), LARGE_EFFECTIVENESS, SCALABLE),
        "## Table 6: effectiveness on real data",
        side_by_side(benchmark, EFFECTIVENESS, list(METHODS)),
        significance(first_ten),
        disagreements(benchmark),
        "The paper names neither RIS's variant nor its threshold. For BDIS's mean 3-NN effectiveness "
        f"on the first ten sets it prints 0{printed_mean}, and the authors' published program gives "
        f"0{AUTHORS_PROGRAM}. The table below tries two causes: the splitter, and the large clusters "
        "that the upper threshold drops.",
        bdis_variants(real, folds),
        "## Table 7: the SVM on Shuttle, before and after BDIS",
        f"On all rows only the first {UNREDUCED_FOLDS} folds are tried. One that is still training "
        "after ten minutes is ended, and shown as not run.",
        table_7,
        f"The largest class holds {pd.Series(real[shuttle].y).value_counts(normalize=True).max():.3f} "
        "of the rows, which is the accuracy of an SVM that predicts nothing else. The paper prints "
        f"0{printed_shuttle} here, and its Table 6 implies {printed_rs10 / 0.9:.3f}, as "
        f"{printed_rs10} / 0.9 for RS10.",
    ]
