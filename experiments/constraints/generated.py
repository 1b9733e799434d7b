"""`auto` on large generated problems with constraints, beside the greedy constructions."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import table
from experiments.data.ruled_problems import Case, ruled_case
from experiments.maxsum.quality import lead
from experiments.saved_runs import saved
from mdpkit import Problem

PROBLEMS = 100
CONSTRUCTION_LIMIT = 5  # Seconds.
MOST_PEELED_POINTS = 20_000


def attempt(problem: Problem, solver: str, limit: float) -> tuple[np.ndarray | None, float]:
    """The solver's set, if it finds one, and its seconds."""
    try:
        result = mdpkit.solve(problem, solver, time_limit=limit)
    except mdpkit.NoSolutionError:
        return None, limit
    return result.selected, result.seconds


def constructions(case: Case, problem: Problem) -> list[tuple[np.ndarray | None, float]]:
    """Adding, dropping and farthest-first. Under max-min, the last is the first."""
    attempts = [(problem, "greedy")]
    if problem.criterion == "max-sum":
        attempts.append((case.problem("max-min"), "greedy"))
    if problem.criterion == "max-min" or problem.n <= MOST_PEELED_POINTS:
        attempts.append((problem, "greedy:form=drop"))
    return [attempt(each, solver, CONSTRUCTION_LIMIT) for each, solver in attempts]


def beside_constructions(seed: int) -> dict[str, object]:
    case = ruled_case(seed)
    problem = case.problem(["max-sum", "max-min"][seed % 2])
    built = constructions(case, problem)
    values = [(problem.objective(found), seconds) for found, seconds in built if found is not None]
    best, own_seconds = max(values, default=(np.nan, 0.0))

    def lead_within(limit: float) -> float:
        found, _ = attempt(problem, "auto", limit)
        return -np.inf if found is None else lead(problem.objective(found), best)

    total = sum(seconds for _, seconds in built)
    return {
        "rules": case.kind,
        "objective": problem.criterion,
        "seconds": total,
        "lead": lead_within(2 * total),
        "quick lead": lead_within(2 * own_seconds),
    }


def runs_beside_constructions() -> Iterator[dict]:
    with warnings.catch_warnings(action="ignore", category=mdpkit.DataWarning):
        for seed in range(10):  # Loads the kernels.
            mdpkit.solve(ruled_case(seed).problem(["max-sum", "max-min"][seed % 2]), time_limit=1)
        yield from map(beside_constructions, range(PROBLEMS))


def summary(runs: pd.DataFrame) -> str:
    rows = [
        [
            *group,
            len(each),
            each["seconds"].median(),
            int(each["lead"].eq(-np.inf).sum()),
            each["lead"].min(),
            each["lead"].median(),
            int(each["quick lead"].lt(0).sum()),
        ]
        for group, each in runs.groupby(["rules", "objective"], sort=True)
    ]
    columns = [
        "problems",
        "median s",
        "no set",
        "least lead %",
        "median lead %",
        "behind if hurried",
    ]
    return table(rows, ["rules", "objective", *columns])


def section() -> list[str]:
    return [
        "## Large problems, beside the constructions",
        "[ruled_problems.py](../data/ruled_problems.py) makes problems of 5,000 to 100,000 points in 2 to "
        "24 dimensions, with m up to 4,000. Each is given to adding, dropping and farthest-first, all "
        f"under the constraints, for at most {CONSTRUCTION_LIMIT} s each. Under the sum, dropping is left "
        f"out above {MOST_PEELED_POINTS:,} points. `auto` then gets twice their seconds together, and "
        "its lead is over their best set. The last column counts the problems on which it is behind, or "
        "has no set, with only twice the seconds of that one construction.",
        summary(saved("constructions", runs_beside_constructions())),
    ]
