"""The speed and quality of the selectors."""

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from experiments.common import CAMPAIGNS, RESULTS, in_fresh_process, seconds, table, write_page
from experiments.studies import TEN_SETS
from mdpkit.benchmark import evaluate, load_dataset
from mdpkit.selection import BDIS

FIT = """
import time
from mdpkit.benchmark import load_dataset
from mdpkit.selection import *
data, selector = load_dataset({name!r}, rows={rows}), {selector}
selector.fit(data.X[:: 1 + len(data.X) // 4000], data.y[:: 1 + len(data.X) // 4000])
start = time.perf_counter()
selector.fit(data.X, data.y)
gaps = [result.gap for result in getattr(selector, "results_", dict()).values()]
print(time.perf_counter() - start, len(data.X), len(selector.sample_indices_), *gaps)
"""


def fitted(selector: str, name: str, rows: int = 6000) -> tuple:
    (elapsed, n, kept, *gaps), peak = in_fresh_process(
        FIT.format(name=name, rows=rows, selector=selector)
    )
    gaps = np.array(gaps, float)
    proofs = (
        f"{(gaps == 0).sum()} of {len(gaps)}; worst gap {100 * gaps.max():.2g}%"
        if len(gaps)
        else ""
    )
    return selector.partition("(")[0], name, int(n), int(kept), float(elapsed), peak, proofs


def splitters() -> list[tuple]:
    data = load_dataset("circles", rows=700_000)
    X, X_test, y, y_test = train_test_split(data.X, data.y, train_size=600_000, random_state=0)
    rows = []
    for splitter in ("compiled", "faiss"):
        BDIS(splitter=splitter).fit(X[:1000], y[:1000])
        selector = BDIS(splitter=splitter, random_state=0)
        elapsed, kept = seconds(lambda s=selector: s.fit(X, y)), selector.sample_indices_
        accuracy = KNeighborsClassifier(3).fit(X[kept], y[kept]).score(X_test, y_test)
        rows.append((splitter, elapsed, len(kept), accuracy * (1 - len(kept) / len(X))))
    return rows


def main() -> None:
    both = splitters()
    fits = [
        fitted("BDIS(random_state=0)", "circles", rows) for rows in (600_000, 6_000_000, 60_000_000)
    ]
    fits += [fitted("MaxDivSelec(0.25, random_state=0)", name) for name in ("abalone", "shuttle")]
    fits.append(fitted("PrototypeSearch(random_state=0)", "skin"))
    runs = evaluate(
        TEN_SETS,
        ["prototype-search", "bdis"],
        CAMPAIGNS / "selectors",
        folds=10,
        scale="none",
        jobs=2,
    )
    means = runs.pivot_table(["accuracy", "effectiveness"], "dataset", "method", sort=False)
    quality = (
        means["effectiveness"][["prototype-search", "bdis"]]
        .add_suffix(" E")
        .join(means["accuracy"].add_suffix(" accuracy"))
    )
    quality.loc["mean"] = quality.mean()
    write_page(
        RESULTS / "selection.md",
        "Selectors",
        "selection",
        "## BDIS's splitters\n\n600,000 Circles points on one core, with 3-NN scored on 100,000 more.",
        table(both, ["splitter", "s", "rows kept", "effectiveness"]),
        f"The compiled splitter is {both[1][1] / both[0][1]:.0f} times as fast.",
        "## Time and memory\n\nOne core, after compilation. Peak memory is the whole process's, data included.",
        table(fits, ["method", "data", "rows", "kept", "s", "peak GB", "classes proved"]),
        f"For BDIS, 6,000,000 points cost {fits[1][4] / fits[0][4]:.1f} times as much as 600,000.",
        "## PrototypeSearch\n\nEffectiveness (E) and accuracy of 3-NN by shuffled, stratified 10-fold "
        "cross-validation on unscaled data, with default settings on every set. Selection sees no test row, but "
        "the defaults were chosen with these ten sets in view, on other folds.",
        table(quality.reset_index()),
    )


if __name__ == "__main__":
    main()
