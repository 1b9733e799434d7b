"""Calling the mdpkit in any folder, so that two versions can take turns."""

import os
import pickle
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Self

import cloudpickle

import mdpkit

_WORKER = """
import pickle, sys, warnings
warnings.simplefilter("ignore")
kept = {}
while sys.stdin.buffer.peek(1):
    function, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(function(kept, *arguments), sys.stdout.buffer)
    sys.stdout.flush()
"""

# The functions here travel to the other process as code, since it has its own `experiments`.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


class Version:
    """A process that has imported the package in `checkout`."""

    def __init__(self, checkout: Path) -> None:
        self._problem: object = None
        self._process = subprocess.Popen(
            [sys.executable, "-c", _WORKER],
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def solve(self, problem: mdpkit.Problem, **options: Any) -> dict[str, Any]:
        """A few fields of the result."""
        if problem != self._problem:
            self._call(_keep, problem)
            self._problem = problem
        return self._call(_solve, options)

    def _call(self, function: Callable, *arguments: Any) -> Any:
        cloudpickle.dump((function, arguments), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def _keep(kept: dict, problem: mdpkit.Problem) -> None:
    kept["problem"] = problem


def _solve(kept: dict, options: dict[str, Any]) -> dict[str, Any]:
    if options.get("solver") == "rerank":
        return _rerank(kept["problem"])
    result = mdpkit.solve(kept["problem"], **options)
    fields = ("status", "stop_reason", "objective", "gap", "seconds")
    return {field: getattr(result, field) for field in fields}


def _rerank(problem: mdpkit.Problem) -> dict[str, Any]:
    """At a diversity of 0.5, which is the problem's sum if its scores weigh (m - 1) / 2."""
    relevance = problem.scores / problem.score_weight
    call = partial(mdpkit.rerank, problem.points, relevance, problem.m, 0.5, keep_top=0)
    objective = problem.objective(call())
    seconds = min(timeit.repeat(call, number=1, repeat=5))
    return {"stop_reason": "finished", "objective": objective, "seconds": seconds}
