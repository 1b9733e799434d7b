"""`evaluate`: data sets by selection methods by classifiers, under repeated cross-validation."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from mdpkit import specs
from mdpkit.benchmark import naming, store
from mdpkit.benchmark.datasets import Dataset, load_dataset
from mdpkit.benchmark.running import Job, Outcome, Payload, Work, pickled, runner
from mdpkit.errors import InputError, located, number, whole_number
from mdpkit.io.files import PathLike
from mdpkit.selection.calling import as_selector, scaler

BASELINE = "all rows"
CLASSIFIERS = {
    "knn": partial(KNeighborsClassifier, n_neighbors=3),
    "svm": SVC,
    "forest": RandomForestClassifier,
}
_MEASURES = (
    *("rows", "kept", "reduction", "accuracy", "f1", "rmse", "effectiveness"),
    *("selection_seconds", "training_seconds", "prediction_seconds"),
)
Split = tuple[np.ndarray, np.ndarray]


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
    jobs, scheduler, progress : as in `compare`.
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
            splitter = cv or StratifiedKFold(folds, shuffle=True, random_state=_seed(seed, repeat))
            for fold, split in enumerate(_split(splitter, name, tables[name])):
                yield repeat, fold, split

    members = {
        "datasets": {name: _description(table) for name, table in tables.items()},
        "methods": naming.identities(selectors),
        "classifiers": naming.identities(models),
    }
    limit = math.inf if timeout is None else number("the timeout", timeout, 0)
    plan = _Plan(
        tables, selectors, models, splits, options, seed, limit, progress or (lambda *_: None)
    )
    with (
        runner(jobs, scheduler) as run_all,
        store.opened(Path(out), "selectors", settings, members) as writer,
    ):
        plan.run(writer, run_all)
    return store.load_runs(out)


class _Plan:
    """Turns the runs that a store lacks into jobs. A job selects once, for all its classifiers."""

    def __init__(
        self,
        tables: dict[str, Dataset],
        selectors: dict[str, Any],
        models: dict[str, Any],
        splits: Callable[[str], Iterable[tuple[int, int, Split]]],
        options: dict[str, Any],
        seed: int,
        timeout: float,
        progress: Callable[[str, int, int], object],
    ) -> None:
        self._tables, self._splits, self._options = tables, splits, options
        self._seed, self._timeout, self._progress = seed, timeout, progress
        self._selectors = {name: pickled(thing, name) for name, thing in selectors.items()}
        self._models = {name: pickled(thing, name) for name, thing in models.items()}
        folds = {name: [fold[:2] for fold in splits(name)] for name in tables}
        self._keys = [
            (name, method, model, *fold)
            for name in tables
            for method, model, fold in product(selectors, models, folds[name])
        ]

    def run(self, writer: store.Writer, run_all: Callable[[Work], None]) -> None:
        self._writer, self._before = writer, len(writer.runs)
        self._total = sum(not writer.has(*key) for key in self._keys)
        self._too_slow = {
            (run["dataset"], run["method"], run["classifier"])
            for run in writer.runs
            if run["status"] == "timeout"
        }
        self._progress("running", 0, self._total)
        # A job that is ended leaves the classifiers after the slow one for another round.
        while names := dict.fromkeys(key[0] for key in self._keys if not writer.has(*key)):
            run_all(item for name in names for item in self._work(name))

    def _work(self, name: str) -> Work:
        payload = Payload(pickled(self._tables[name], name))
        for repeat, fold, split in self._splits(name):
            options = self._options | {"seed": _seed(self._seed, repeat, fold)}
            for method, selector in self._selectors.items():
                missing = [
                    c for c in self._models if not self._writer.has(name, method, c, repeat, fold)
                ]
                skipped = [c for c in missing if (name, method, c) in self._too_slow]
                models = {c: self._models[c] for c in missing if c not in skipped}
                if missing:
                    job = Job("select", (split, selector, models, options), self._timeout)
                    run = {
                        "dataset": name,
                        "method": method,
                        "classifier": None,
                        "repeat": repeat,
                        "fold": fold,
                    }
                    yield payload, job, partial(self._finish, run, list(models), skipped)

    def _finish(
        self, run: store.Record, models: list[str], skipped: list[str], outcome: Outcome
    ) -> None:
        selection, *scored = outcome.reports or [{}]
        results = [
            fields | {"status": "failed" if "error" in fields else "ok"} for fields in scored
        ]
        if outcome.failure is not None:
            blamed = models[len(scored) :][: 1 if selection else None]
            status = "timeout" if outcome.timed_out else "failed"
            results += [
                {"classifier": c, "status": status, "error": outcome.failure} for c in blamed
            ]
            if outcome.timed_out:
                self._too_slow |= {(run["dataset"], run["method"], c) for c in blamed}
        results += [
            {"classifier": c, "status": "skipped", "error": "too slow on another fold"}
            for c in skipped
        ]
        for fields in results:
            record: store.Record = (
                run
                | {"status": None, "error": None}
                | dict.fromkeys(_MEASURES)
                | selection
                | fields
            )
            if record["status"] == "ok":
                record["effectiveness"] = record["accuracy"] * record["reduction"]
            self._writer.add(record)
        self._progress("running", len(self._writer.runs) - self._before, self._total)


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


def _seed(*parts: int) -> int:
    return int(np.random.SeedSequence([len(parts), *parts]).generate_state(1)[0] >> 1)
