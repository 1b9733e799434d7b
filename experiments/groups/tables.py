"""Groups of a table's rows, against anticlust, ABA and twinning.

It needs aba.py, of github.com/phil85/aba, in $MDPKIT_PEERS.
"""

import tarfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import DATA, PEERS, table
from experiments.groups.mdgplib import timed
from experiments.saved_runs import saved
from experiments.timing import in_fresh_process
from mdpkit import Grouping, Together
from mdpkit.selection import balanced_split

LAB_SEEDS = range(20)
ONE_CORE = "import os; os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-1:])"
MILLION = """
import sys, time, numpy as np
{warm_up}
X = np.random.default_rng(0).normal(size=(10**6, 10))
start = time.perf_counter()
groups = {call}
seconds = time.perf_counter() - start
sizes = np.bincount(groups)
assert len(sizes) == 1000 and (sizes == 1000).all()
print(seconds, sum((np.bincount(groups, x - x.mean()) ** 2).sum() for x in X.T) / 1000)
"""


def shared_table(name: str, **options: object) -> pd.DataFrame:
    with tarfile.open(DATA / "groups" / "tables.tar.xz") as archive:
        member = next(each for each in archive.getnames() if Path(each).name == name)
        return pd.read_csv(archive.extractfile(member), keep_default_na=False, **options)


def lab_groupings() -> dict[str, tuple[Grouping, float]]:
    """As Papenberg and others (2025) pose them, with anticlust's values less their rounding."""
    samples = shared_table("batches_must_link.csv")
    columns = pd.get_dummies(samples[["endo", "site", "phase", "stage"]]).astype(float)
    points = ((columns - columns.mean()) / columns.std()).to_numpy()
    cases = {
        "no rule": ([], 45701.25),
        "patients together": ([Together(samples["patient_id"])], 45146.07),
    }
    return {
        name: (
            Grouping.from_points(points, 20, "sqeuclidean", objective="max-sum", constraints=rules),
            value - 0.005,
        )
        for name, (rules, value) in cases.items()
    }


def lab() -> Iterator[dict]:
    for name, (grouping, value) in lab_groupings().items():
        mdpkit.solve(grouping, max_iterations=10_000)
        for seed in LAB_SEEDS:
            yield {"case": name, "method": "to anticlust's", "seed": seed} | timed(
                grouping, 1, seed, target=value
            )
        yield {"case": name, "method": "in 1 s"} | timed(grouping, 1)


def million() -> Iterator[dict]:
    small = "mdpkit.Grouping.from_points(np.random.rand(6000, 2), 500, 'sqeuclidean')"
    ours = f"import mdpkit; mdpkit.solve({small}, time_limit=0.2)"
    solve = "mdpkit.solve(mdpkit.Grouping.from_points(X, 1000, 'sqeuclidean'), {}).groups"
    calls = {
        "greedy": (ours, solve.format("'greedy'")),
        "auto, 2 s": (ours, solve.format("time_limit=2")),
        "auto, 5 s": (ours, solve.format("time_limit=5")),
    }
    for levels in ((25, 40), (10, 100), (2, 500), (1000,)):
        theirs = f"sys.path.append({str(PEERS)!r})\nimport aba"
        calls[f"ABA, {' by '.join(map(str, levels))}"] = (theirs, f"aba.run_aba(X, {levels})")
    for method, (warm_up, call) in calls.items():
        (seconds, value), peak = in_fresh_process(
            ONE_CORE + MILLION.format(warm_up=warm_up, call=call)
        )
        yield {
            "case": "normal",
            "method": method,
            "value": float(value),
            "seconds": float(seconds),
            "GB": peak,
        }


def twins() -> Iterator[dict]:
    import twinning

    rng = np.random.default_rng(0)
    tables = {
        name: shared_table(f"aba_{name}.csv", header=None).to_numpy(float)
        for name in ("abalone", "npi")
    }
    tables |= {
        f"normal in {d}": rng.normal(size=(n, d))
        for n, d in ((1000, 2), (20_000, 10), (100_000, 3))
    }
    for name, points in tables.items():
        points = (points - points.mean(axis=0)) / points.std(axis=0)
        for method, (test, seconds) in twin_splits(points, twinning.twin).items():
            groups = np.isin(np.arange(len(points)), test).astype(int)
            value = energy_distance(points, groups)
            yield {
                "case": f"{name}, {len(points):,} rows",
                "method": method,
                "value": value,
                "seconds": seconds,
            }


def twin_splits(points: np.ndarray, twin: Callable) -> dict[str, tuple[np.ndarray, float]]:
    """Each method's test set, of one size for all, and its seconds."""
    n = len(points)
    size = -(-n // 5)

    def ours(seconds: float | None) -> np.ndarray:
        grouping = Grouping.from_points(points, [n - size, size], "euclidean")
        return np.flatnonzero(mdpkit.solve(grouping, time_limit=seconds).groups)

    methods = {
        "random": lambda: np.random.default_rng(0).permutation(n)[:size],
        "twinning": lambda: twin(points, 5, 0),
        "auto": lambda: ours(None),
    }
    if n <= 20_000:
        methods["balanced_split"] = lambda: balanced_rows(points, size)
    else:
        methods["auto, 30 s"] = lambda: ours(30)
    splits = {}
    for method, split in methods.items():
        start = time.perf_counter()
        splits[method] = (split(), time.perf_counter() - start)
        assert len(splits[method][0]) == size
    return splits


def balanced_rows(points: np.ndarray, size: int) -> np.ndarray:
    return balanced_split(pd.DataFrame(points), test_size=size)[1].index.to_numpy()


def energy_distance(points: np.ndarray, groups: np.ndarray) -> float:
    """Between the two sets, times 10,000, from the sums of the distances within each and among all."""
    whole, first, second = (
        mdpkit.Problem.from_points(own, 2).objective(np.arange(len(own)))
        for own in (points, points[groups == 0], points[groups == 1])
    )
    a, b = np.bincount(groups)
    return 2e4 * ((whole - first - second) / (a * b) - first / a**2 - second / b**2)


def lab_section(runs: pd.DataFrame) -> list[str]:
    rows = []
    for name, (_, value) in lab_groupings().items():
        own = runs[runs["case"] == name]
        timed_runs = own[own["method"] != "in 1 s"]
        reached = f"{(timed_runs['value'] >= value).sum()} of {len(timed_runs)}"
        best = own.loc[own["method"] == "in 1 s", "value"].item()
        seconds = timed_runs["seconds"]
        rows.append(
            (name, f"{value + 0.005:,.2f}", reached, seconds.mean(), seconds.max(), f"{best:,.2f}")
        )
    return [
        "## Lab batches",
        "The 320 samples of Papenberg and others (2025) in 20 batches, against the values that anticlust "
        "reached there with 500 restarts.",
        table(
            rows, ["rule", "anticlust", "reached in 1 s", "mean s", "longest s", "auto after 1 s"]
        ),
    ]


def million_section(runs: pd.DataFrame) -> list[str]:
    return [
        "## A million rows",
        "A million normal rows by 10 in 1,000 groups, each method in a fresh process on one core. The "
        "imbalance is the sum of squares between the groups: what the objective lacks of its bound, about "
        "1e7. A random split has 10,000. The memory is the whole process's peak, with 0.08 GB of data. ABA "
        "(Baumann and others, 2026) is its authors' Python, in one level or two. They also have a version in "
        "C++, which was not at hand, and would be quicker to the same values.",
        table(
            runs.rename(columns={"value": "imbalance"})[["method", "imbalance", "seconds", "GB"]]
        ),
    ]


def twins_section(runs: pd.DataFrame) -> list[str]:
    return [
        "## A split of 80 to 20",
        "The energy distance between the two sets, times 10,000, on standardised columns. `auto` has "
        "the metric euclidean and no limit given. `twinning` is Vakayil and Joseph's (2022) package.",
        table(
            runs.rename(columns={"value": "energy distance"})[
                ["case", "method", "energy distance", "seconds"]
            ]
        ),
    ]


def section() -> list[str]:
    return [
        *lab_section(saved("groups-lab", lab())),
        *million_section(saved("groups-million", million())),
        *twins_section(saved("groups-twins", twins())),
    ]
