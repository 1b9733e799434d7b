"""`evaluate`: data sets by selection methods by classifiers, under repeated cross-validation."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from mdpkit._support import specs
from mdpkit._support.arguments import number, whole_number
from mdpkit._support.scaling import scaler
from mdpkit.benchmark import naming, store
from mdpkit.benchmark.datasets import Dataset, load_dataset
from mdpkit.benchmark.planning import Plan, Split, derived_seed
from mdpkit.benchmark.running import runner
from mdpkit.errors import InputError, located
from mdpkit.io.files import PathLike
from mdpkit.selection.calling import as_selector

BASELINE = "all rows"
CLASSIFIERS = {
    "knn": partial(KNeighborsClassifier, n_neighbors=3),
    "svm": SVC,
    "forest": RandomForestClassifier,
}


def evaluate(
    datasets: Any,
    methods: Any,
    out: PathLike,
    *,
    classifiers: Any = "knn",
    folds: int = 5,
    repeats: int = 1,
    cv: Any = None,
    scale: str = "standard",
    label_noise: float = 0.0,
    seed: int = 0,
    baseline: bool = True,
    timeout: float | None = None,
    retry_failed: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[str, int, int], object] | None = None,
) -> pd.DataFrame:
    """Score each classifier on what each method keeps of each training fold, and return all the
    folder's runs. Scaling and selection see only the training fold.

    The same call resumes a campaign; one with more data sets, methods, classifiers or repeats
    extends it.

    Parameters
    ----------
    datasets : a mapping of names to a `Dataset` or an (X, y) pair, or names for `load_dataset`.
    methods : names such as "bdis:k2=10" or "half=random:alpha=0.5", or any objects with
        `fit_resample`; or a mapping of names to them.
    out : the campaign's folder.
    classifiers : "knn" (3 neighbours), "svm", "forest" or any estimators, named in the same ways.
    folds, repeats : of shuffled, stratified cross-validation.
    cv : in their place, an object with scikit-learn's `split(X, y)`.
    scale : "standard", "minmax" or "none".
    label_noise : the share of training labels to flip to another class.
    seed : fixes the folds and the noise, and seeds whatever has `random_state=None`.
    baseline : also train on all rows, as the method "all rows".
    timeout : the seconds allowed for one selection, or one classifier, on one fold. What overruns
        is ended, and is skipped on the data set's remaining folds.
    retry_failed, jobs, scheduler, progress : as in `compare`.
    """
    selectors = naming.named("method", methods, as_selector)
    selectors = naming.unique("method", [(BASELINE, None)] * baseline + [*selectors.items()])
    models = naming.named("classifier", classifiers, _classifier)
    scaler(scale)
    options = {"scale": scale.lower(), "label_noise": number("the label noise", label_noise, 0, 1)}
    splitting = (
        {"folds": whole_number("folds", folds, 2)} if cv is None else {"cv": naming.identity(cv)}
    )
    repeats = whole_number("repeats", repeats, 1) if cv is None else 1
    settings = options | splitting | {"seed": whole_number("the seed", seed)}
    tables = _datasets(datasets)

    def splits(name: str) -> Iterator[tuple[int, int, Split]]:
        for repeat in range(repeats):
            splitter = cv or StratifiedKFold(
                folds, shuffle=True, random_state=derived_seed(seed, repeat)
            )
            for fold, split in enumerate(_split(splitter, name, tables[name])):
                yield repeat, fold, split

    members = {
        "datasets": {name: _description(table) for name, table in tables.items()},
        "methods": naming.identities(selectors),
        "classifiers": naming.identities(models),
    }
    limit = math.inf if timeout is None else number("the timeout", timeout, 0)
    plan = Plan(
        tables, selectors, models, splits, options, seed, limit, progress or (lambda *_: None)
    )
    retry = plan.keys if retry_failed else ()
    with (
        runner(jobs, scheduler) as run_all,
        store.opened(Path(out), "selectors", settings, members, retry) as writer,
    ):
        plan.run(writer, run_all)
    return store.load_runs(out)


def _classifier(spec: Any) -> Any:
    built = specs.build("classifier", spec, CLASSIFIERS) if isinstance(spec, str) else spec
    if isinstance(built, type) or not (hasattr(built, "fit") and hasattr(built, "predict")):
        raise InputError(
            f"a classifier is a name, or an object with fit and predict; not {built!r}"
        )
    return built


def _datasets(given: Any) -> dict[str, Dataset]:
    if not isinstance(given, Mapping):
        names = [given] if isinstance(given, str) else given
        return naming.unique("data set", [(name, load_dataset(name)) for name in names])
    tables = []
    for name, table in given.items():
        with located(name):
            tables.append((str(name), table if isinstance(table, Dataset) else Dataset(*table)))
    return naming.unique("data set", tables)


def _description(table: Dataset) -> dict[str, Any]:
    rows, features = table.X.shape
    identity = naming.digest(table.X, table.y, [str(table.positive)])
    return {"identity": identity, "rows": rows, "features": features, "classes": len(table.classes)}


def _split(splitter: Any, name: str, table: Dataset) -> Iterator[Split]:
    folds = iter(splitter.split(table.X, table.y))
    while True:
        try:
            # A class with fewer rows than there are folds is simply absent from some.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                split = next(folds, None)
        except ValueError as error:
            raise InputError(f"{name}: cannot make the folds: {error}") from None
        if split is None:
            return
        yield split
