"""Max-min on many points, side by side with other packages."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import fpsample
import numpy as np
from rdkit import DataStructs
from rdkit.SimDivFilters import MaxMinPicker
from scipy.spatial import KDTree

import mdpkit
from experiments.common import table
from experiments.data.rows import clustered_embeddings, fingerprints
from experiments.saved_runs import saved
from mdpkit import Problem, Quota

LIMIT = 5  # Seconds, for `auto` and max-div.
PATIENCE = 20  # Seconds, for RDKit when it must call Python for each distance.
REPEATED_BELOW = 2  # A run of fewer seconds is the fastest of three.

Picker = Callable[[], np.ndarray]


def by_numpy(points: np.ndarray, m: int) -> np.ndarray:
    """One matrix-vector product a pick, in float32."""
    axes = np.ascontiguousarray(points.T)
    norms = np.einsum("ij,ij->i", points, points)
    gaps = np.full(len(points), np.inf, points.dtype)
    picks = [0]
    while len(picks) < m:
        squares = (-2 * points[picks[-1]]) @ axes
        squares += norms
        squares += norms[picks[-1]]
        picks.append(int(np.minimum(gaps, squares, out=gaps).argmax()))
    return np.array(picks)


def by_sweep(points: np.ndarray, m: int) -> np.ndarray:
    """From left to right, each point that is far enough from those before. It bisects on how far."""
    tree = KDTree(points)
    order = np.argsort(points[:, 0])

    def sweep(distance: float) -> list[int]:
        is_open = np.ones(len(points), bool)
        picks = []
        for item in order:
            if is_open[item]:
                picks.append(item)
                is_open[tree.query_ball_point(points[item], distance)] = False
        return picks

    low, high = np.array([0.5, 2]) / np.sqrt(m)  # For the unit square.
    for _ in range(10):
        middle = (low + high) / 2
        low, high = (middle, high) if len(sweep(middle)) >= m else (low, middle)
    return np.array(sweep(low)[:m])


def by_rdkit(points: np.ndarray, m: int) -> np.ndarray:
    deadline = time.perf_counter() + PATIENCE

    def distance(first: int, second: int) -> float:
        if time.perf_counter() > deadline:
            raise TimeoutError
        step = points[first] - points[second]
        return float(step @ step)

    return np.array(MaxMinPicker().LazyPick(distance, len(points), m, seed=1))


def by_max_div(points: np.ndarray, m: int, groups: np.ndarray | None, limit: float) -> np.ndarray:
    import max_div

    quotas = []
    for group in [] if groups is None else np.unique(groups):
        members = set(np.flatnonzero(groups == group).tolist())
        quotas.append(max_div.Constraint(members, min_count=m // 10, max_count=m))
    metric = max_div.DiversityMetric.MIN_SEPARATION
    problem = max_div.MaxDivProblem.new(points, m, diversity_metric=metric, constraints=quotas)
    builder = max_div.MaxDivSolverBuilder(problem).with_preset(max_div.seconds(limit))
    return builder.with_seed(0).build().solve(verbosity=0).i_selected


def by_mdpkit(build: Callable[[], Problem], solver: str, limit: float | None = None) -> np.ndarray:
    return mdpkit.solve(build(), solver, limit).selected


def cube(n: int, dimensions: int) -> np.ndarray:
    return np.random.default_rng(0).random((n, dimensions), np.float32)


def spread(points: np.ndarray, m: int, metric: str = "euclidean", **options: object) -> Problem:
    return Problem.from_points(points, m, metric, objective="max-min", **options)


def measured(problem: Problem, picker: Picker) -> tuple[float, float | None, str]:
    times: list[float] = []
    while not times or (len(times) < 3 and min(times) < REPEATED_BELOW):
        start = time.perf_counter()
        try:
            picks = picker().astype(np.int64)
        except TimeoutError:
            return PATIENCE, None, "stopped unfinished"
        times.append(time.perf_counter() - start)
    return min(times), problem.objective(picks), "" if problem.is_feasible(picks) else "infeasible"


def contest(build: Callable[[], Problem], peers: dict[str, Picker]) -> Iterator[dict]:
    problem = build()
    ours = {
        "mdpkit greedy": partial(by_mdpkit, build, "greedy"),
        "mdpkit auto": partial(by_mdpkit, build, "auto", LIMIT),
    }
    for method, picker in (ours | peers).items():
        elapsed, value, note = measured(problem, picker)
        yield {"method": method, "s": elapsed, "smallest distance": value, "note": note}


def against_farthest_first(points: np.ndarray) -> Iterator[dict]:
    m = 1000
    peers = {"numpy": partial(by_numpy, points, m), "RDKit": partial(by_rdkit, points, m)}
    peers["fpsample, plain"] = partial(fpsample.fps_sampling, points, m, start_idx=0)
    for height in (5, 7, 9) if points.shape[1] <= 8 else ():  # Its trees take no more dimensions.
        sample = partial(fpsample.bucket_fps_kdline_sampling, points, m, height, start_idx=0)
        peers[f"fpsample, buckets of height {height}"] = sample
    return contest(partial(spread, points, m), peers)


def against_a_sweep() -> Iterator[dict]:
    points, m = cube(30_000, 2), 3000
    peers = {"a sweep with scipy": partial(by_sweep, points, m)}
    return contest(partial(spread, points, m), peers)


def against_max_div(n: int, m: int, has_quotas: bool) -> Iterator[dict]:
    points = cube(n, 10)
    groups = np.digitize(points[:, 0], np.linspace(0, 1, 11)[1:-1] ** 2) if has_quotas else None
    by_max_div(points[:1000], m, None if groups is None else groups[:1000], 0.1)  # It compiles.
    quotas = [Quota(groups, at_least=m // 10)] if has_quotas else []
    peers = {"max-div": partial(by_max_div, points, m, groups, LIMIT)}
    return contest(partial(spread, points, m, constraints=quotas), peers)


def against_rdkit() -> Iterator[dict]:
    m = 1000
    packed = fingerprints(1_000_000)
    vectors = [DataStructs.CreateFromBinaryText(row.tobytes()) for row in packed]

    def picks() -> np.ndarray:
        return np.array(MaxMinPicker().LazyBitVectorPick(vectors, len(vectors), m, seed=1))

    build = partial(spread, packed, m, "tanimoto", packed_bits=True)
    return contest(build, {"RDKit": picks})


def beside_a_library() -> Iterator[dict]:
    held, m = 300, 500
    packed = fingerprints(20_000)
    vectors = [DataStructs.CreateFromBinaryText(row.tobytes()) for row in packed]

    def picks() -> np.ndarray:
        first = list(range(held))
        return np.array(MaxMinPicker().LazyBitVectorPick(vectors, len(vectors), m, first, seed=1))

    build = partial(spread, packed, m, "tanimoto", packed_bits=True, include=range(held))
    return contest(build, {"RDKit, with first picks": picks})


CASES = {
    "1,000 of a million points in a cube": lambda: against_farthest_first(cube(1_000_000, 3)),
    "1,000 of 100,000 clustered points in 384 dimensions": lambda: against_farthest_first(
        clustered_embeddings(100_000)[0]
    ),
    "3,000 of 30,000 points in a square": against_a_sweep,
    "1,000 of a million 2,048-bit fingerprints, by Tanimoto": against_rdkit,
    "200 more of 20,000 fingerprints, beside a library of 300 that is included": beside_a_library,
    "100 of 10,000 points in 10 dimensions": partial(against_max_div, 10_000, 100, False),
    "The same, with ten from each of ten uneven groups": partial(
        against_max_div, 10_000, 100, True
    ),
    "The same groups, among 200,000 points": partial(against_max_div, 200_000, 100, True),
}


def section() -> list[str]:
    every_run = ({"case": title} | run for title, case in CASES.items() for run in case())
    runs = (
        saved("large-peers", every_run)
        .astype({"note": object})
        .fillna({"note": ""})
        .set_index("case")
    )
    return [
        "## Max-min beside other packages",
        "The methods of a table run in one process. A run under "
        f"{REPEATED_BELOW} s is the fastest of three. mdpkit's seconds include building the problem, "
        f"and a bound. `auto` and max-div, with its default preset, both get {LIMIT} s. "
        "Farthest-first methods differ in value only by their first pick and by ties. On points, "
        f"RDKit's MaxMinPicker must call Python for each distance, and is stopped after {PATIENCE} s. "
        "On fingerprints it is native, and making its bit vectors is not counted.",
        *(f"### {title}\n\n{table(runs.loc[title].reset_index(drop=True))}" for title in CASES),
    ]
