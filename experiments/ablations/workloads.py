"""The generated problems on which mechanisms are measured, and what counts as better on each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from scipy.spatial.distance import pdist

from experiments.data.kinds import kinds
from experiments.data.sites import site_problem
from mdpkit import Apart, Grouping, Problem, Quota, Separation, Stratify, Together, Total
from mdpkit.mdplib import generate, load, names
from tests.graphs import communities, random_graph, rows_for
from tests.ugly_data import ugly_matrix, ugly_points

Cases = Iterator[tuple[str, Problem]]  # Each problem with the name of its kind.


@dataclass(frozen=True)
class Workload:
    """`solver` on each of the `cases`, for so many `seeds` and at most `limit` seconds.

    Attributes
    ----------
    goal : {"best", "proof", "end", "value", "gap"}
        The first three compare the seconds to the best known value, to a proof, or to the solver's
        own end. The others compare the objective, or the gap, at the limit.
    """

    cases: Callable[[], Cases]
    solver: str
    goal: Literal["best", "proof", "end", "value", "gap"]
    limit: float
    seeds: int = 1


def _random_matrices() -> Cases:
    for family, n, m, count in [("mdg-a", 2000, 200, 10), ("mdg-b", 2000, 200, 5)]:
        for seed in range(count):
            yield "uniform", generate(family, n, m, seed=seed)
    for seed in range(5):
        yield "uniform", generate("mdg-c", 1500, 450, seed=seed)
    for seed in range(2):
        others = kinds(1000, seed)
        for name in ("skewed (lognormal)", "sparse (1%)", "sparse graph (0.5%, unit)"):
            yield "skewed or sparse", others[name]
        for name in ("planted groups", "with scores", "m = 10"):
            yield "groups, scores, small m", others[name]


def _easy_matrices() -> Cases:
    for seed, n in product(range(4), (500, 1000, 2000)):
        yield "points", Problem.from_distances(generate("gkd", n, 2, seed=seed).distances, n // 10)
        if n == 500:
            yield "uniform", generate("mdg-b", n, n // 10, seed=seed)


def _hard_matrices() -> Cases:
    for seed in range(100, 124):
        yield "uniform", generate("mdg-b", 2000, 200, seed=seed)


def _mdg_b() -> Cases:
    """The only published instances here: some are harder than any of the generated ones."""
    return (("MDG-b 21-40", load(name)) for name in names("MDG-b")[20:])


def _graphs_to_search() -> Cases:
    """The cuts leave a wide gap on these."""
    for seed in range(2):
        rng = np.random.default_rng(seed)
        for n, degree, weights, m in [(2000, 10, "uniform", 400), (2000, 60, "uniform", 200)]:
            yield "random", Problem.from_distances(random_graph(n, degree, weights, rng), m)
        yield "signed", Problem.from_distances(random_graph(2000, 20, "signed", rng), 300)
        yield "few of many", Problem.from_distances(random_graph(50_000, 10, "uniform", rng), 100)
        hidden = communities(6000, rng) + 0.2 * random_graph(6000, 12, "uniform", rng)
        yield "hidden communities", Problem.from_distances(hidden, 200)


def _large_parts_of_graphs() -> Cases:
    for seed, weights in enumerate(["uniform", "ones", "signed"] * 2):
        graph = random_graph(30_000, 12, weights, np.random.default_rng(seed))
        yield weights, Problem.from_distances(graph, 4000)


def _graphs_to_prove() -> Cases:
    for seed in range(6):
        rng = np.random.default_rng(seed)
        yield "communities", Problem.from_distances(communities(20_000, rng), 300)
        yield "very sparse", Problem.from_distances(random_graph(2000, 3, "uniform", rng), 100)
        for rules in (rows_for(3000, 90, rng)[:1], rows_for(3000, 90, rng)[:2]):
            yield (
                "with rules",
                Problem.from_distances(communities(3000, rng), 90, constraints=rules),
            )


def _large_matrices() -> Cases:
    for seed, (n, m) in enumerate([(4000, 400), (6000, 600), (6000, 1500)]):
        yield f"{m:,} of {n:,}", generate("mdg-c", n, m, seed=seed)


def _copies() -> Cases:
    for seed in range(4):
        rng = np.random.default_rng(seed)
        for kind in ("duplicates", "grid"):
            yield "copies", Problem.from_distances(ugly_matrix(kind, 1500, rng), 500)


def _forbidden_pairs() -> Cases:
    for seed in range(8):
        rng = np.random.default_rng(seed)
        pairs = np.where(rng.random(44_850) < 0.05, -1e18, rng.random(44_850))
        yield "penalties of 1e18", Problem.from_distances(pairs, 20)


def _ruled_matrices() -> Cases:
    for seed in range(12):
        rng = np.random.default_rng(seed)
        rules = [
            [Quota(rng.integers(10, size=500), at_most=5)],
            [Total(rng.uniform(1, 9, 500), at_most=175)],
            [Quota(rng.integers(5, size=500), at_least=9), Separation(20)],
        ][seed % 3]
        matrix = generate("mdg-b", 500, 50, seed=seed).distances
        yield "random, with rules", Problem.from_distances(matrix, 50, constraints=rules)


def _budgets() -> Cases:
    for seed in range(6):
        rng = np.random.default_rng(seed)
        points = rng.standard_t(3, (20_000, 2 + seed % 2))
        kinds_of_costs = {
            "even costs": rng.uniform(1, 9, len(points)),
            "costly outliers": np.linalg.norm(points, axis=1) ** 4,
        }
        for kind, costs in kinds_of_costs.items():
            budget = Total(costs, at_most=300 * np.quantile(costs, 0.3))
            yield kind, Problem.from_points(points, 300, constraints=budget)


def _embeddings() -> Cases:
    for seed in range(3):
        points = np.random.default_rng(seed).normal(size=(30_000, 128))
        yield "30,000 unit vectors", Problem.from_points(points, 60 * (seed + 1), "cosine")


def _sums_to_prove(seeds: range = range(6)) -> Cases:
    for seed in seeds:
        yield "random", generate("som", 80, 24, seed=seed)
        yield "random", generate("som", 90, 9, seed=seed)
        yield "random, small m", generate("som", 300, 5, seed=seed)
        yield "points", generate("gkd", 2000, 40, seed=seed)
        yield "points", generate("gkd", 300, 30, seed=seed, dimensions=20)
        yield "sites with rules", site_problem(seed)


def _sums_for_cuts() -> Cases:
    for seed in range(5):
        for n, m, dimensions in [(30, 8, 10), (60, 15, 10), (120, 12, 5), (200, 40, 10)]:
            yield "points", generate("gkd", n, m, seed=seed, dimensions=dimensions)
        yield "random", generate("som", 18, 5, seed=seed)


def _max_min(problem: Problem, m: int | None, *rules: Quota | Total) -> Problem:
    return Problem.from_distances(problem.distances, m, objective="max-min", constraints=rules)


def _thresholds_to_prove() -> Cases:
    for seed in range(6):
        yield "random", _max_min(generate("mdg-b", 170, 2, seed=seed), 17)
        yield "random", _max_min(generate("mdg-b", 170, 2, seed=seed), 50)
        yield "10 dimensions", _max_min(generate("gkd", 300, 2, seed=seed), 30)
        yield "10 dimensions", _max_min(generate("gkd", 350, 2, seed=seed), 100)
        yield "the plane", _max_min(generate("gkd", 700, 2, seed=seed, dimensions=2), 25)


def _packings_to_prove() -> Cases:
    for seed in range(4):
        for n, m, dimensions in [(700, 60, 2), (450, 45, 3)]:
            points = generate("gkd", n, 2, seed=seed, dimensions=dimensions)
            yield f"{m} of {n} in {dimensions} dimensions", _max_min(points, m)


def _rows_to_prove(seeds: range = range(6)) -> Cases:
    for seed in seeds:
        rng = np.random.default_rng(seed)
        quota = Quota(rng.choice(4, 600, p=[0.8, 0.1, 0.06, 0.04]), at_least=3)
        yield "a quota", _max_min(generate("gkd", 600, 2, seed=seed, dimensions=5), 14, quota)
        capacities = rng.integers(1, 1001, 200)
        enough = Total(capacities, at_least=0.2 * capacities.sum())
        yield "a capacity", _max_min(generate("gkd", 200, 2, seed=seed), None, enough)
        towns = rng.random((40, 4))[rng.integers(40, size=900)] + rng.normal(0, 0.03, (900, 4))
        quota = Quota(rng.choice(6, 900, p=[0.7, 0.2, 0.04, 0.03, 0.02, 0.01]), at_least=3)
        yield "a quota on clusters", _max_min(Problem.from_points(towns, 2), 20, quota)
        random = generate("mdg-b", 140, 2, seed=seed)
        yield "one from each group", _max_min(random, 14, Quota(np.arange(140) % 14, at_least=1))
        yield "a loose quota", _max_min(random, 14, Quota(np.arange(140) % 2, at_least=3))
        budget = Total(rng.uniform(1, 9, 400), at_most=70)
        yield "a budget", _max_min(generate("gkd", 400, 2, seed=seed, dimensions=2), 25, budget)


def _sums_to_bound() -> Cases:
    for seed in range(3):
        yield "random", generate("mdg-b", 1400, 6, seed=seed)
        points = np.random.default_rng(seed).normal(size=(1400, 64))
        yield "unit vectors", Problem.from_points(points, 12, "cosine")


def _few_of_many() -> Cases:
    for seed, (n, m) in product(range(3), [(200, 8), (300, 7), (400, 7)]):
        yield "random", generate("mdg-b", n, m, seed=seed)


def _tight_rules(seeds: range = range(6)) -> Cases:
    for seed in seeds:
        rng = np.random.default_rng(seed)
        costs = rng.lognormal(0, 1, 150)
        sizes = rng.integers(1, 40, 150)
        rules = {
            "one from each group": Quota(np.arange(150) % 8, at_least=1),
            "a tight budget": Total(costs, at_most=2 * np.sort(costs)[:8].sum()),
            "an exact total": Total(sizes, at_least=70, at_most=70),
        }
        for (kind, rule), family in product(rules.items(), ("gkd", "mdg-b")):
            matrix = generate(family, 150, 8, seed=seed).distances
            yield kind, Problem.from_distances(matrix, 8, constraints=rule)


def _prohibitive_costs() -> Cases:
    for seed, family in product(range(8), ("gkd", "mdg-b")):
        rng = np.random.default_rng(seed)
        costs = np.where(rng.random(200) < 0.3, 1e6, rng.uniform(1, 9, 200))
        matrix = generate(family, 200, 8, seed=seed).distances
        rule = Total(costs, at_most=20)
        yield "prohibitive costs", Problem.from_distances(matrix, 8, constraints=rule)


def _mild_rules() -> Cases:
    for seed in range(6):
        rng = np.random.default_rng(seed)
        matrix = generate("som", 70, 20, seed=seed).distances
        rules = [Quota(np.arange(70) % 4, at_most=6), Total(rng.uniform(1, 9, 70), at_most=95)]
        for rule in rules:
            yield "mild rules", Problem.from_distances(matrix, 20, constraints=rule)


def _queries() -> Cases:
    for seed, (n, k), spread in product(
        range(6), [(200, 10), (2000, 10), (2000, 40)], (0.05, 0.005)
    ):
        rng = np.random.default_rng(seed)
        topics = rng.normal(size=(20, 128))[rng.integers(20, size=n)]
        vectors = (topics + rng.normal(size=(n, 128))) * np.arange(1, 129) ** -0.5
        options = {"scores": rng.normal(0.5, spread, n), "score_weight": (k - 1) / 2}
        yield (
            f"{k} of {n:,}",
            Problem.from_points(vectors.astype(np.float32), k, "cosine", **options),
        )


def _thresholds_to_bound() -> Cases:
    for seed in range(3):
        yield "random", _max_min(generate("mdg-b", 500, 2, seed=seed), 50)
        yield "10 dimensions", _max_min(generate("gkd", 1000, 2, seed=seed), 50)


def _capacities() -> Cases:
    for seed in range(8):
        rng = np.random.default_rng(seed)
        capacities, costs = rng.integers(1, 1001, (2, 500))
        costs = costs + capacities
        enough = Total(capacities, at_least=0.2 * capacities.sum())
        budget = Total(costs, at_most=0.18 * costs.sum())
        problem = generate(("mdg-b", "gkd")[seed % 2], 500, 2, seed=seed)
        yield "a capacity", _max_min(problem, None, enough)
        yield "a capacity and a budget", _max_min(problem, None, enough, budget)


def _many_picks() -> Cases:
    for seed, (n, m, dimensions) in enumerate([(20_000, 300, 2), (50_000, 1000, 2)] * 2):
        rng = np.random.default_rng(seed)
        points = rng.random((n, dimensions + seed // 2))
        yield "hundreds of picks", Problem.from_points(points, m, objective="max-min")


def _large_sets() -> Cases:
    for seed, (dimensions, m) in enumerate(product((5, 12), (800, 2500))):
        points = np.random.default_rng(seed).random((50_000, dimensions))
        yield f"m = {m:,}", Problem.from_points(points, m, objective="max-min")


def _most_items() -> Cases:
    for seed, (dimensions, n) in enumerate(product((3, 8), (9000, 12_000))):
        points = np.random.default_rng(seed).normal(size=(n, dimensions))
        yield f"{n:,} points", Problem.from_points(points, 3 * n // 4, objective="max-min")


def _many_points() -> Cases:
    for seed, (dimensions, m) in enumerate([(2, 40), (3, 80), (10, 30), (10, 200)]):
        rng = np.random.default_rng(seed)
        yield (
            "uniform",
            Problem.from_points(rng.random((100_000, dimensions)), m, objective="max-min"),
        )
        points = ugly_points("heavy-tails", 100_000, rng, dimensions)
        yield "heavy tails", Problem.from_points(points, m, objective="max-min")


def _million_points() -> Cases:
    for seed, (dimensions, m) in enumerate([(2, 60), (3, 200), (10, 50), (10, 200)]):
        points = np.random.default_rng(seed).random((1_000_000, dimensions))
        yield "a million points", Problem.from_points(points, m, objective="max-min")


def _maps() -> Cases:
    for seed in range(4):
        rng = np.random.default_rng(seed)
        towns = rng.random((60, 2))[rng.integers(60, size=30_000)]
        for points in (rng.random((30_000, 2)), towns + rng.normal(0, 0.03, towns.shape)):
            yield "the plane", Problem.from_points(points, 8 + 2 * seed, objective="max-min")


def _points_to_traverse() -> Cases:
    for seed, m in enumerate((100, 1000, 5000)):
        points = np.random.default_rng(seed).random((500_000, 3))
        yield "3 dimensions", Problem.from_points(points, m, objective="max-min")
        points = np.random.default_rng(seed).random((100_000, 24))
        yield "24 dimensions", Problem.from_points(points, m // 5, objective="max-min")


def _afresh(kind: str, cases: Callable[[range], Cases]) -> Callable[[], Cases]:
    """New problems of one kind, to test a gain that was seen there after the fact."""
    return lambda: (case for case in cases(range(100, 120)) if case[0] == kind)


def _matrices_to_split() -> Iterator[tuple[str, Grouping]]:
    rng = np.random.default_rng(0)
    for n, m in [(240, 12), (960, 24), (1000, 100)]:
        size = n // m
        ranges = size + rng.integers(1 + size // 4, size=(m, 2)) * [-1, 1]
        for kind, pairs in (
            ("uniform", rng.random(n * (n - 1) // 2)),
            ("points", pdist(rng.random((n, 8)))),
        ):
            yield kind, Grouping.from_distances(pairs, m, objective="max-sum")
            yield (
                f"{kind}, ranges",
                Grouping.from_distances(pairs, ranges.tolist(), objective="max-sum"),
            )


def _large_matrices_to_split() -> Iterator[tuple[str, Grouping]]:
    for n, m in [(2000, 100), (3000, 50)]:
        pairs = np.random.default_rng(0).integers(1000, size=n * (n - 1) // 2, dtype=np.int16)
        yield "uniform", Grouping.from_distances(pairs, m, objective="max-sum")


def _tables_to_split() -> Iterator[tuple[str, Grouping]]:
    rng = np.random.default_rng(0)
    for n, m in [(120, 24), (300, 20), (600, 10)]:
        households = np.where(np.arange(n) < n // 4, np.arange(n) // 2, np.nan)
        rules = [
            Stratify(rng.integers(4, size=n)),
            Together(households),
            Apart(np.arange(n) % (n // 5)),
        ]
        patients = Together(np.repeat(np.arange(n), rng.choice([1, 1, 2, 3], n))[:n])
        for kind, constraints in (("no rule", []), ("three rules", rules), ("patients", patients)):
            yield kind, Grouping.from_points(rng.normal(size=(n, 3)), m, constraints=constraints)


def _many_rows_to_split() -> Iterator[tuple[str, Grouping]]:
    for n, m in [(200_000, 500), (200_000, 1000), (40_000, 5000)]:
        points = np.random.default_rng(0).normal(size=(n, 10))
        yield "normal", Grouping.from_points(points, m, "sqeuclidean")


def _many_points_to_split() -> Iterator[tuple[str, Grouping]]:
    for dimensions in (2, 10):
        points = np.random.default_rng(0).normal(size=(30_000, dimensions))
        yield "normal", Grouping.from_points(points, [0.8, 0.2], "euclidean")


WORKLOADS = {
    "search": Workload(_random_matrices, "auto", "best", 2, seeds=8),
    "easy-search": Workload(_easy_matrices, "auto", "best", 0.5, seeds=8),
    "long-search": Workload(_hard_matrices, "anneal:sweeps=none", "best", 5, seeds=8),
    "mdg-b": Workload(_mdg_b, "auto", "best", 5, seeds=20),
    "large-search": Workload(_large_matrices, "auto", "value", 4, seeds=4),
    "graph-search": Workload(_graphs_to_search, "auto", "value", 1, seeds=3),
    "large-graph-search": Workload(_large_parts_of_graphs, "auto", "value", 2, seeds=3),
    "graph-proof": Workload(_graphs_to_prove, "auto", "proof", 3, seeds=2),
    "copies": Workload(_copies, "tabu:moves=5000", "best", 1, seeds=12),
    "penalties": Workload(_forbidden_pairs, "tabu", "value", 0.2, seeds=2),
    "ruled-search": Workload(_ruled_matrices, "auto", "best", 1.5, seeds=5),
    "budgets": Workload(_budgets, "auto", "value", 1.5),
    "budget-bound": Workload(_budgets, "auto", "gap", 1.5),
    "parts": Workload(_embeddings, "auto", "value", 3, seeds=8),
    "proof": Workload(_sums_to_prove, "bnb", "proof", 4),
    "random-proof": Workload(_afresh("random", _sums_to_prove), "bnb", "proof", 4, seeds=2),
    "ruled-proof": Workload(_tight_rules, "bnb", "proof", 2),
    "budget-proof": Workload(_afresh("a tight budget", _tight_rules), "bnb", "proof", 2),
    "costly-proof": Workload(_prohibitive_costs, "bnb", "proof", 2),
    "mild-proof": Workload(_mild_rules, "bnb", "proof", 4),
    "small-m-proof": Workload(_few_of_many, "bnb", "proof", 6),
    "bound": Workload(_sums_to_bound, "bnb", "gap", 2),
    "cuts": Workload(_sums_for_cuts, "milp-cuts", "proof", 3),
    "max-min-proof": Workload(_thresholds_to_prove, "bnb", "proof", 3),
    "packing-proof": Workload(_packings_to_prove, "bnb", "proof", 20),
    "row-proof": Workload(_rows_to_prove, "bnb", "proof", 3),
    "cluster-proof": Workload(_afresh("a quota on clusters", _rows_to_prove), "bnb", "proof", 3),
    "max-min-search": Workload(_thresholds_to_bound, "tabu", "value", 0.1, seeds=5),
    "max-min-bound": Workload(_thresholds_to_bound, "auto", "gap", 2),
    "capacity": Workload(_capacities, "tabu", "value", 0.7, seeds=2),
    "many-picks": Workload(_many_picks, "auto", "value", 3, seeds=2),
    "large-sets": Workload(_large_sets, "auto", "value", 3, seeds=3),
    "most-items": Workload(_most_items, "auto", "value", 7),
    "pools": Workload(_many_points, "tabu", "value", 2, seeds=3),
    "large-pools": Workload(_million_points, "tabu", "value", 4, seeds=4),
    "maps": Workload(_maps, "auto", "proof", 4, seeds=3),
    "rerank": Workload(_queries, "rerank", "end", 1),
    "rerank-value": Workload(_queries, "rerank", "value", 1),
    "groups": Workload(_matrices_to_split, "anneal", "value", 0.4, seeds=2),
    "large-groups": Workload(_large_matrices_to_split, "anneal", "value", 1.5, seeds=3),
    "alike-groups": Workload(_tables_to_split, "auto", "gap", 0.4, seeds=3),
    "many-groups": Workload(_many_rows_to_split, "auto", "gap", 2, seeds=2),
    "large-split": Workload(_many_points_to_split, "auto", "gap", 4, seeds=2),
    "first-split": Workload(_many_points_to_split, "greedy", "value", 10, seeds=2),
    "traversal": Workload(_points_to_traverse, "greedy", "end", 10, seeds=2),
}
