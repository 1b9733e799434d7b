"""Fair max-min on all 48,842 rows of the Adult data, against the published means of FMMD-S."""

import zipfile
from collections.abc import Iterator

import pandas as pd

import mdpkit
from experiments.common import DATA, table
from experiments.saved_runs import saved
from mdpkit import Problem, Quota

SOURCE = DATA / "dispersion" / "constrained"
LIMIT = 5


def fair_problem(rows: pd.DataFrame, case: tuple) -> Problem:
    lower, upper = (dict(enumerate(map(int, each.split()))) for each in (case.lower, case.upper))
    quota = Quota(rows[case.group_column].to_numpy(), at_least=lower, at_most=upper)
    points = rows[list(map(int, case.feature_columns.split()))].to_numpy()
    return Problem.from_points(points, case.k, objective="max-min", constraints=[quota])


def runs() -> Iterator[dict]:
    with zipfile.ZipFile(SOURCE / "adult.zip") as archive:
        rows = pd.read_csv(archive.open("adult.csv"), header=None)
    cases = list(pd.read_csv(SOURCE / "fair.csv").query("file == 'adult.csv'").itertuples())

    mdpkit.solve(fair_problem(rows, cases[1]), time_limit=1)  # Loads the kernels.
    for case in cases:
        result = mdpkit.solve(fair_problem(rows, case), time_limit=LIMIT)
        ahead = [point.seconds for point in result.trace if point.objective > case.value]
        yield {
            "groups": case.grouping,
            "m": case.k,
            "FMMD-S": case.value,
            "its s": case.seconds,
            "auto": result.objective,
            "gain %": 100 * (result.objective / case.value - 1),
            "s to beat": min(ahead, default=None),
            "bound": result.bound,
            "status": result.status,
        }


def section() -> list[str]:
    frame = saved("adult", runs())
    gains = frame["gain %"]
    return [
        "## Fair max-min on the Adult data",
        f"`auto` for {LIMIT} s, on six columns of UCI's Adult, with quotas by sex, race "
        "or both. The problem and FMMD-S are from Wang, Mathioudakis, Li and Fabbri (2023). Its means "
        "of ten runs, and its seconds on another machine, are from "
        "<https://github.com/UIC-DB-Theory/FairDiversityandClustering>.",
        f"{(gains > 0).sum()} of {len(frame)} means are beaten, by {gains.min():.0f}% to "
        f"{gains.max():.0f}%, the last after {frame['s to beat'].max():.2f} s. "
        f"{(frame['status'] == 'optimal').sum()} sets are proved optimal.",
        table(frame),
    ]
