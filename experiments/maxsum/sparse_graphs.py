"""The sum on real sparse graphs, on those graphs with noise or constraints, on k-cluster, and at scale."""

import os
import tarfile
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import sparse

import mdpkit
from experiments.common import DATA, table
from experiments.saved_runs import saved
from experiments.timing import in_fresh_process
from mdpkit import Problem, Quota, Total
from mdpkit.mdplib import load, names, reference
from tests.graphs import communities, random_graph

REAL = ["Bibsonomy", "DBLP", "IMDB", "StackOverflow"]
GUROBI_GAP = 1e-4
SOLVE = """
import time, scipy.sparse, mdpkit
edges = scipy.sparse.load_npz({path!r})
mdpkit.Problem.from_distances(edges[:9, :9], 2)  # For its imports.
began = time.perf_counter()
problem = mdpkit.Problem.from_distances(edges, 100)
built = time.perf_counter() - began
result = mdpkit.solve(problem, {limit})
print(built + result.seconds, result.objective, result.bound)
"""


def figures(result: mdpkit.Result) -> dict:
    fields = ("objective", "bound", "status", "seconds")
    return {field: getattr(result, field) for field in fields}


def value_at(seconds: float, result: mdpkit.Result) -> float:
    return max(point.objective for point in result.trace if point.seconds <= seconds)


def team() -> Iterator[dict]:
    """Runs under a limit are separate, since the limit may change how the time is shared."""
    for name, m in product(names("team"), range(100, 501, 100)):
        problem = load(name, m)
        short, medium, long = (mdpkit.solve(problem, time_limit=limit) for limit in (1, 10, 60))
        yield figures(long) | {
            "case": name,
            "m": m,
            "reference": reference(problem).value,
            "after 1 s": value_at(1, short),
            "after 10 s": value_at(10, medium),
            "peeling": mdpkit.solve(problem, "greedy:form=drop").objective,
        }


def noise() -> Iterator[dict]:
    """The reference is the graph's own best set, scored with the noise."""
    for name, share in product(REAL, (0.01, 0.1)):
        graph = load(name, 100).oracle.edges()
        matrix = np.triu(np.random.default_rng(0).random(graph.shape), 1)
        matrix *= share * np.median(graph.data)
        matrix += matrix.T + graph.toarray()
        for m in (100, 300, 500):
            problem = Problem.from_distances(matrix, m)
            without = mdpkit.solve(Problem.from_distances(graph, m), time_limit=2).selected
            result = mdpkit.solve(problem, time_limit=3)
            case = {"case": f"{name}, {share:.0%}", "m": m, "reference": problem.objective(without)}
            yield figures(result) | case


def ruled_graphs(graph: sparse.csr_array, m: int, seed: int) -> Iterator[tuple[str, Problem]]:
    n = graph.shape[0]
    rng = np.random.default_rng(seed)
    groups, degrees = rng.integers(5, size=n), graph.sum(axis=1)
    rules = {
        "5 equal groups": [Quota(groups, m // 5, m // 5)],
        "4 blocks of ids": [Quota(np.arange(n) * 4 // n, at_least=m // 4)],
        "50 capped groups": [Quota(rng.integers(50, size=n), at_most=m // 50 + 1)],
        "a budget": [Total(rng.uniform(1, 10, n), at_most=4.3 * m)],
        "groups, and a cap on degrees": [
            Quota(groups, at_most=m // 5 + 1),
            Total(degrees, at_most=m * np.sort(degrees)[-3 * m]),
        ],
    }
    for kind, constraints in rules.items():
        yield kind, Problem.from_distances(graph, m, constraints=constraints)


def rules() -> Iterator[dict]:
    for name in REAL:
        for kind, problem in ruled_graphs(load(name, 200).oracle.edges(), 200, seed=1):
            peeling = mdpkit.solve(problem, "greedy:form=drop").objective
            case = {"case": f"{name}: {kind}", "m": 200, "peeling": peeling}
            yield figures(mdpkit.solve(problem, time_limit=10)) | case


def scale() -> Iterator[dict]:
    """One iteration ends a run just after its constructions and its cuts. The quickest of three."""
    kinds = {
        "random": lambda n, rng: random_graph(n, 10, "uniform", rng),
        "communities": lambda n, rng: communities(n, rng) + 0.03 * random_graph(n, 2, "ones", rng),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "graph.npz"))
        for (kind, make), n in product(kinds.items(), (10**5, 10**6)):
            sparse.save_npz(path, graph := make(n, np.random.default_rng(0)), compressed=False)
            for limit, rounds in (("max_iterations=1", 3), ("time_limit=25", 1)):
                runs = [
                    in_fresh_process(SOLVE.format(path=path, limit=limit)) for _ in range(rounds)
                ]
                words, peak = min(runs, key=lambda run: float(run[0][0]))
                row = dict(zip(("seconds", "objective", "bound"), map(float, words), strict=True))
                case = f"{kind}; {n:,}; {graph.nnz // 2:,}; `{limit}`"
                yield row | {"case": case, "m": 100, "GB": peak}


def k_cluster() -> Iterator[dict]:
    for name in names("k-cluster"):
        problem = load(name)
        result = mdpkit.solve(problem, time_limit=30)
        case = {"case": name, "m": problem.m, "reference": reference(problem).value}
        yield figures(result) | case | {"to best": result.time_to_best}


def team_section(runs: pd.DataFrame) -> list[str]:
    runs = runs.assign(
        short=100 * (1 - runs["after 1 s"] / runs["reference"]).clip(lower=0),
        peeled=100 * (1 - runs["peeling"] / runs["reference"]),
        reached=runs["after 10 s"] >= (1 - GUROBI_GAP) * runs["reference"],
        graph=runs["case"].str.split("_").str[0],
    )
    rows = [
        [name, len(g), g["peeled"].mean(), g["short"].mean(), g["reached"].sum(), *proofs(g)]
        for name, g in [*runs.groupby("graph"), ("all", runs)]
    ]
    columns = ["graph", "cases", "peeling: % short", "% short after 1 s", "reached in 10 s"]
    left = runs[runs["status"] != "optimal"]
    return [
        "## Team formation",
        "The 14 graphs of Hochbaum and others, with 1,021 to 9,269 vertices and m from 100 to 500, "
        "against [the values of Le and Koch](../../docs/benchmarks.md#published-values). A value is reached if it is "
        "within Gurobi's gap of 1e-4. Le and Koch report a mean shortfall of 0.5% after 600 s on one "
        "core, and reach 29 on 16 cores, on their own machine.",
        table(rows, [*columns, "proved in 60 s", "median s to a proof", "longest"]),
        "Not proved:",
        table(left[["case", "m", "reference", "objective", "bound"]]),
    ]


def proofs(runs: pd.DataFrame) -> list:
    seconds = runs.loc[runs["status"] == "optimal", "seconds"]
    return [len(seconds), seconds.median(), seconds.max()]


def gaps(runs: pd.DataFrame) -> pd.Series:
    return 100 * (runs["bound"] / runs["objective"] - 1)


def noise_section(runs: pd.DataFrame) -> list[str]:
    runs = runs.assign(ahead=100 * (runs["objective"] / runs["reference"] - 1), gap=gaps(runs))
    rows = [
        [case, g["ahead"].min(), g["ahead"].max(), g["gap"].max()]
        for case, g in runs.groupby("case")
    ]
    return [
        "## Noise on every pair",
        "Each pair gains a uniform number up to 1% or 10% of the median edge, so the matrix is dense. "
        "`auto` has 3 s for m = 100, 300 and 500. Its set is compared with the best one of the graph "
        "without noise, both scored with the noise.",
        table(rows, ["graph, noise", "% ahead: worst", "best", "widest gap %"]),
    ]


def rules_section(runs: pd.DataFrame) -> list[str]:
    runs = runs.assign(kind=runs["case"].str.split(": ").str[1], gap=gaps(runs))
    runs["peeled"] = 100 * (1 - runs["peeling"] / runs["objective"])
    rows = [
        [kind, g["peeled"].mean(), *proofs(g)[:2], g["gap"].max()]
        for kind, g in runs.groupby("kind")
    ]
    return [
        "## Quotas and totals",
        "200 vertices of each of the four real graphs, under generated constraints, in 10 s.",
        table(rows, ["rules", "peeling: % behind", "proved of 4", "median s", "widest gap %"]),
    ]


def scale_section(runs: pd.DataFrame) -> list[str]:
    cases = runs["case"].str.split("; ", expand=True)
    cases.columns = ["graph", "vertices", "edges", "limit"]
    return [
        "## Scale",
        "100 vertices of generated graphs, each run in a fresh process. The time starts at the scipy "
        "matrix and leaves out imports, and the memory is the process's peak. One iteration gives "
        "the constructions and the bound of the cuts; that row is the quickest of three runs.",
        table(cases.join(runs[["seconds", "GB", "objective", "bound"]].round(2))),
    ]


def k_cluster_section(runs: pd.DataFrame) -> list[str]:
    runs = runs.assign(n=runs["case"].str.extract(r"(\d+)")[0].astype(int))
    rows = [
        [n, len(g), (g["objective"] >= g["reference"]).sum(), g["to best"].max(), *proofs(g)[:2]]
        for n, g in [*runs.groupby("n"), ("all", runs)]
    ]
    columns = ["n", "cases", "reached", "longest s to the best set", "proved in 30 s", "median s"]
    return [
        "## k-cluster",
        "The instances of BiqBin, against the values of Le and Koch. A quarter to three quarters of "
        "their pairs are edges, so the methods for a matrix do most of the work.",
        table(rows, columns),
    ]


PARTS = {
    "team": (team, team_section),
    "noise": (noise, noise_section),
    "rules": (rules, rules_section),
    "scale": (scale, scale_section),
    "k-cluster": (k_cluster, k_cluster_section),
}


def section() -> list[str]:
    parts = [
        "`auto` on one core, with one seed. Its settings were tuned on generated graphs and on five "
        "of the team graphs."
    ]
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, MDPKIT_DATA=folder):
        for archive in DATA.glob("sparse/*.tar.xz"):
            with tarfile.open(archive) as packed:
                packed.extractall(folder, filter="data")
        for name, (measure, describe) in PARTS.items():
            parts += describe(saved(f"graphs-{name}", measure()))
    return parts
