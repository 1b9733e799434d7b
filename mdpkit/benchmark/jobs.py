"""What a campaign's worker processes do: one solve, or one fold of one selection method.

Besides the messages of its `steps`, a job emits ("report", fields) for each result, and
("failure", reason) if it cannot go on.
"""

import os
import pickle
import sysconfig
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mdpkit._support.workers import Emit
from mdpkit.benchmark.program import Command
from mdpkit.benchmark.steps import step
from mdpkit.mdplib import generate
from mdpkit.model.problem import Problem
from mdpkit.solvers import solve

_WARM_UP_SECONDS = 10.0
_MOST_TRACE_POINTS = 100
_LIBRARIES = (
    str(Path(__file__).parents[1]) + os.sep,
    *map(sysconfig.get_path, ("stdlib", "purelib")),
)
_payload: Any = None
_warm: set[bytes] = set()


def prepare() -> None:
    """Loading this function imports all that a worker needs."""


def attempt(emit: Emit, payload: bytes | None, function: str, arguments: tuple) -> None:
    global _payload
    warnings.simplefilter("ignore")  # They would repeat with every run.
    try:
        if payload is not None:
            _payload = pickle.loads(payload)
        jobs: dict[str, Callable] = {"solve": _solve, "select": _select}
        jobs[function](emit, _payload, *arguments)
    except (Exception, SystemExit) as error:  # The user's own code may raise anything.
        emit(("failure", _reason(error)))


def _solve(emit: Emit, problem: Problem, solver: bytes, options: dict[str, Any]) -> None:
    def warm_up(copy: Any) -> None:
        if not isinstance(copy, Command):
            solve(generate("som", 12, 4), copy, time_limit=0.02, max_iterations=100)

    _warm_up(emit, solver, warm_up)
    algorithm = pickle.loads(solver)
    with step(emit):
        result = solve(problem, algorithm, **options)
    fields = result.to_dict()
    del fields["labels"]
    trace = [[round(seconds, 6), *values] for seconds, *values in fields["trace"]]
    gains = [
        now
        for before, now in zip([None, *trace], trace, strict=False)
        if not before or now[1] > before[1]
    ]
    kept = np.unique(np.geomspace(1, len(gains), _MOST_TRACE_POINTS).round().astype(int))
    thinned = [gains[-k] for k in kept[::-1]] if len(gains) > _MOST_TRACE_POINTS else gains
    emit(("report", fields | {"trace": thinned + trace[-1:] * (trace[-1] is not thinned[-1])}))


def _select(
    emit: Emit,
    dataset: Any,
    split: tuple[np.ndarray, np.ndarray],
    method: bytes,
    classifiers: dict[str, bytes],
    options: dict[str, Any],
) -> None:
    from mdpkit.benchmark import folds
    from mdpkit.selection.calling import with_settings

    if not classifiers:
        return

    def fresh(thing: bytes) -> Any:
        return with_settings(pickle.loads(thing), random_state=options["seed"])

    fold = folds.prepared(dataset, *split, **options)
    X, y = fold.X_train, fold.y_train
    sample = np.linspace(0, len(y) - 1, min(len(y), 200)).astype(int)
    _warm_up(emit, method, lambda copy: copy.fit_resample(X[sample], y[sample]))
    selector = fresh(method)
    with step(emit) as clock:
        if selector is not None:
            X, y = selector.fit_resample(X, y)
    known = set(np.unique(fold.y_train).tolist())
    _require_known(y, known, "the method returned")
    selection = {
        "rows": len(fold.y_train),
        "kept": len(y),
        "reduction": 1 - len(y) / len(fold.y_train),
        "selection_seconds": 0.0 if selector is None else clock(),
    }
    if results := getattr(selector, "results_", None):
        selection["proved_share"] = float(
            np.mean([r.status == "optimal" for r in results.values()])
        )
    emit(("report", selection))

    for name, classifier in classifiers.items():
        try:
            _warm_up(emit, classifier, lambda copy: copy.fit(X[:50], y[:50]))
            model = fresh(classifier)
            with step(emit) as clock:
                model.fit(X, y)
                trained = clock()
                predicted = model.predict(fold.X_test)
            _require_known(predicted, known, "the classifier predicted")
            fields = folds.scores(dataset, fold.y_test, predicted)
            fields["by_class"] = folds.class_counts(dataset, y, fold.y_test, predicted)
            fields |= {"training_seconds": trained, "prediction_seconds": clock() - trained}
        except Exception as error:  # Such as too few rows for k neighbours.
            fields = {"error": _reason(error)}
        emit(("report", {"classifier": name} | fields))


def _require_known(labels: np.ndarray, known: set[Any], source: str) -> None:
    """Recoded labels would be scored as wrong answers, and pass for a bad method."""
    if strange := set(np.unique(labels).tolist()) - known:
        raise ValueError(f"{source} the label {min(strange)!r}, which no training row has")


def _warm_up(emit: Emit, thing: bytes, use: Callable[[Any], object]) -> None:
    """Let a copy import and compile what it needs. Its failures are left for the real run."""
    if thing not in _warm:
        _warm.add(thing)
        copy = pickle.loads(thing)  # Before the step, as its module may be slow to import.
        with step(emit, _WARM_UP_SECONDS), suppress(Exception):
            use(copy)


def _reason(error: BaseException) -> str:
    """With the line of the user's own code, if the error passed through any."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        f for f in frames if Path(f.filename).is_file() and not f.filename.startswith(_LIBRARIES)
    ]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}"[:500] + place
