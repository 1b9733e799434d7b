"""The jobs of a campaign of selectors, and the runs that their outcomes make."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mdpkit.benchmark import store
from mdpkit.benchmark.datasets import Dataset
from mdpkit.benchmark.running import Job, Outcome, Payload, Work, pickled

_MEASURES = (
    *("rows", "kept", "reduction", "accuracy", "f1", "rmse", "effectiveness"),
    *("selection_seconds", "training_seconds", "prediction_seconds", "by_class"),
)
Split = tuple[np.ndarray, np.ndarray]


class Plan:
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
        self.keys = [
            (name, method, model, *fold)
            for name in tables
            for method, model, fold in product(selectors, models, folds[name])
        ]

    def run(self, writer: store.Writer, run_all: Callable[[Work], None]) -> None:
        self._writer, self._before = writer, len(writer.runs)
        self._total = sum(not writer.has(*key) for key in self.keys)
        self._too_slow = {
            (run["dataset"], run["method"], run["classifier"])
            for run in writer.runs
            if run["status"] == "timeout"
        }
        self._progress("running", 0, self._total)
        # A job that is ended leaves the classifiers after the slow one for another round.
        while names := dict.fromkeys(key[0] for key in self.keys if not writer.has(*key)):
            run_all(item for name in names for item in self._work(name))

    def _work(self, name: str) -> Work:
        payload = Payload(pickled(self._tables[name], name))
        for repeat, fold, split in self._splits(name):
            options = self._options | {"seed": derived_seed(self._seed, repeat, fold)}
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


def derived_seed(*parts: int) -> int:
    return int(np.random.SeedSequence([len(parts), *parts]).generate_state(1)[0] >> 1)
