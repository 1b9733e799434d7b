"""The selectors' speed, memory and growth, and PrototypeSearch's effectiveness."""

from itertools import product, starmap

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from experiments.common import table
from experiments.saved_runs import campaign_folder, saved
from experiments.selection.common import TEN_SETS, TUNING_SETS, at_most
from experiments.timing import fastest, in_fresh_process, seconds
from mdpkit.benchmark import Dataset, evaluate, load_dataset
from mdpkit.registry import METHODS
from mdpkit.selection import BDIS
from mdpkit.selection.calling import as_selector, with_settings
from mdpkit.selection.prototypes import PrototypeParameters

FOLDS = 10
FIT = """
import time
from mdpkit.benchmark import load_dataset
from mdpkit.selection.calling import as_selector
data = load_dataset({name!r}, rows={rows})
selector = as_selector("{method}:random_state=0")
step = 1 + len(data.X) // 4000
selector.fit(data.X[::step], data.y[::step])
start = time.perf_counter()
selector.fit(data.X, data.y)
is_proved = [result.status == "optimal" for result in getattr(selector, "results_", dict()).values()]
print(time.perf_counter() - start, len(data.X), len(selector.sample_indices_))
print(sum(is_proved), len(is_proved))
"""


def sample(name: str, rows: int) -> Dataset:
    if name == "duplicates":
        rng = np.random.default_rng(0)
        return Dataset(rng.integers(0, 2, (rows, 3)).astype(float), rng.integers(0, 2, rows))
    data = at_most(load_dataset(name, rows=rows), rows)
    return Dataset(scale(data.X), data.y)


def timed_fit(method: str, name: str, rows: int) -> dict:
    """After a fit to a part of the rows, which loads the compiled code. A short fit is repeated."""
    data = sample(name, rows)
    selector = with_settings(as_selector(method), random_state=0)
    selector.fit(data.X[:2100], data.y[:2100])
    elapsed = seconds(lambda: selector.fit(data.X, data.y))
    if elapsed < 0.5:
        (elapsed,) = fastest([lambda: selector.fit(data.X, data.y)], rounds=3)
    kept = len(selector.sample_indices_)
    return {"method": method, "data": name, "rows": rows, "kept": kept, "s": elapsed}


def with_growth(fits: pd.DataFrame) -> pd.DataFrame:
    """Each fit's time over that of the next smaller, beside the growth that the manual states."""
    rows = fits["rows"]
    tried = np.minimum(rows, PrototypeParameters.candidates + fits["kept"])
    stated = rows * tried.where(fits["method"] == "prototype-search", rows)
    series = [fits["method"], fits["data"]]
    return fits.assign(
        growth=(fits["s"] / fits["s"].groupby(series).shift()).round(1),
        stated=(stated / stated.groupby(series).shift()).round(1),
    )


def large_fit(method: str, name: str, rows: int) -> dict:
    (elapsed, n, kept, proved, classes), peak = in_fresh_process(
        FIT.format(method=method, name=name, rows=rows)
    )
    return {
        "method": method,
        "data": name,
        "rows": int(n),
        "kept": int(kept),
        "s": float(elapsed),
        "peak GB": peak,
        "classes proved": f"{proved} of {classes}" if int(classes) else "",
    }


def with_splitter(splitter: str, rows: int) -> dict:
    data = load_dataset("circles", rows=rows + rows // 6)
    X, X_test, y, y_test = train_test_split(data.X, data.y, train_size=rows, random_state=0)
    selector = BDIS(splitter=splitter, random_state=0).fit(X[:1000], y[:1000])
    elapsed = seconds(lambda: selector.fit(X, y))
    kept = selector.sample_indices_
    accuracy = KNeighborsClassifier(3).fit(X[kept], y[kept]).score(X_test, y_test)
    effectiveness = accuracy * (1 - len(kept) / len(X))
    return {"splitter": splitter, "s": elapsed, "kept": len(kept), "effectiveness": effectiveness}


def effectiveness(name: str, folds: int) -> dict:
    options = {"folds": folds, "scale": "none", "baseline": False, "random_baseline": False}
    runs = evaluate(
        [name], ["prototype-search", "bdis"], campaign_folder(f"speed-{name}"), **options
    )
    means = runs.groupby("method", sort=False)[["effectiveness", "accuracy"]].mean()
    means = means.rename(columns={"effectiveness": "E"}).unstack()
    return {"data": name} | {f"{method} {what}": mean for (what, method), mean in means.items()}


def with_means(by_set: pd.DataFrame) -> pd.DataFrame:
    by_set = by_set.set_index("data")
    is_early = by_set.index.isin(TUNING_SETS)
    parts = {"sets 1-5": by_set[is_early], "the others": by_set[~is_early], "all": by_set}
    means = {f"mean of {name}": part.mean() for name, part in parts.items() if len(part)}
    return pd.concat([by_set, pd.DataFrame(means).T]).reset_index(names="data")


def section(quick: bool = False) -> list[str]:
    """`quick` makes a small trial that needs no data."""
    common = ("moons", 300) if quick else ("letter", 10_000)
    points = 600 if quick else 600_000
    series = {
        ("maxdiv", "duplicates"): (2000, 20_000, 200_000),
        ("prototype-search", "circles"): (2000, 20_000, 200_000),
        ("prototype-search", "letter"): (2000, 20_000),
    }
    growing = [(*case, rows) for case, sizes in series.items() for rows in sizes]
    large = [("bdis", "circles", points * times) for times in (1, 10)]
    large += [("maxdiv", "shuttle", 58_000), ("prototype-search", "skin", 245_057)]
    scored = product(TEN_SETS, [FOLDS])
    if quick:
        growing = [("maxdiv", "duplicates", 30), ("maxdiv", "duplicates", 300)]
        large = large[:1]
        scored = [("iris", 2)]
    with threadpool_limits(1):
        speeds = saved("speed-speed", starmap(timed_fit, [(method, *common) for method in METHODS]))
        growth = saved("speed-growth", starmap(timed_fit, growing))
        fits = saved("speed-large", starmap(large_fit, large))
        both = saved(
            "speed-splitter", starmap(with_splitter, product(["compiled", "faiss"], [points]))
        )
        quality = saved("speed-effectiveness", starmap(effectiveness, scored))

    return [
        "## Speed and memory",
        "Times are for one core, and every method has its default settings.",
        "### Each method on the same rows",
        table(speeds),
        "### Ten times the rows",
        "`duplicates` has three binary columns, so only eight different rows, and two random classes. "
        "The stated growth is that of n squared for `maxdiv`. For `prototype-search` it is that of n "
        f"times the rows tried in a sweep: {PrototypeParameters.candidates:,} and those kept, or all.",
        table(with_growth(growth)),
        "### Large sets",
        "Peak memory is the whole process's, data included.",
        table(fits),
        "### BDIS's splitters",
        f"{points:,} Circles points, with 3-NN scored on a sixth as many more. The compiled splitter is "
        f"{both['s'][1] / both['s'][0]:.0f} times as fast.",
        table(both),
        "### PrototypeSearch's effectiveness",
        f"Effectiveness (E) is 3-NN's accuracy times the share of rows removed, by shuffled, stratified "
        f"{FOLDS}-fold cross-validation on unscaled data. Selection sees no test row, but "
        "PrototypeSearch's defaults were chosen with all ten sets in view, on other folds.",
        table(with_means(quality)),
    ]
