"""Large seeded problems whose rules defeat a start that ignores them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import mdpkit
from mdpkit import Problem, Quota, Separation, Total
from mdpkit.model.constraints import Constraint

FEWEST_POINTS = 5000
MOST_POINTS = 100_000
Rules = tuple[int, list[Constraint]]  # m, and the constraints.


@dataclass(frozen=True)
class Case:
    kind: str
    points: np.ndarray
    m: int
    constraints: list[Constraint]

    def problem(self, objective: str) -> Problem:
        return Problem.from_points(
            self.points, self.m, objective=objective, constraints=self.constraints
        )


def ruled_case(seed: int) -> Case:
    """Each kind of rule in turn, on points of a random size, shape and dimension."""
    rng = np.random.default_rng(seed)
    kind = list(KINDS)[seed % len(KINDS)]
    points = _points(_log_uniform(FEWEST_POINTS, MOST_POINTS, rng), rng)
    return Case(kind, points, *KINDS[kind](points, rng))


def _points(n: int, rng: np.random.Generator) -> np.ndarray:
    shape = (n, rng.choice([2, 2, 3, 8, 24]))
    centres = 6 * rng.normal(size=(30, shape[1]))
    clusters = centres[rng.integers(30, size=n)] + rng.normal(size=shape)
    return [rng.random(shape), clusters, rng.standard_t(3, shape)][rng.integers(3)]


def _log_uniform(least: int, most: int, rng: np.random.Generator) -> int:
    return round(least * (most / least) ** rng.random())


def _strips(values: np.ndarray, count: int) -> np.ndarray:
    """Groups of equal size, by rank."""
    return values.argsort().argsort() * count // len(values)


def _outlying_costs(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    radii = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return (radii / np.median(radii)) ** 4 * rng.uniform(0.5, 1.5, len(points))


def _farthest_first_value(points: np.ndarray, m: int, constraints: list[Constraint]) -> float:
    problem = Problem.from_points(points, m, objective="max-min", constraints=constraints)
    return mdpkit.solve(problem, "greedy", time_limit=600).objective


def _many_groups(points: np.ndarray, rng: np.random.Generator) -> Rules:
    m = _log_uniform(100, 1500, rng)
    if rng.random() < 0.5:
        return m, [Quota(rng.permutation(len(points)) % m, at_least=1)]
    return m, [Quota(_strips(points[:, 0], 2 * m), at_most=1)]


def _large_m(points: np.ndarray, rng: np.random.Generator) -> Rules:
    m = _log_uniform(1000, 4000, rng)
    regions = Quota(_strips(points[:, 0], 20), at_least=m // 25)
    return m, [regions, Quota(rng.integers(10, size=len(points)), at_most=m // 8)]


def _tight_separation(points: np.ndarray, rng: np.random.Generator) -> Rules:
    m = _log_uniform(30, 1500, rng)
    quotas: list[Constraint] = []
    if rng.random() < 0.4:
        quotas.append(Quota(rng.integers(8, size=len(points)), at_least=m // 10))
    separation = rng.uniform(0.9, 1) * _farthest_first_value(points, m, quotas)
    return m, [*quotas, Separation(separation)]


def _budget(points: np.ndarray, rng: np.random.Generator) -> Rules:
    m = _log_uniform(20, 1000, rng)
    costs = _outlying_costs(points, rng)
    return m, [Total(costs, at_most=m * np.quantile(costs, rng.uniform(0.15, 0.6)))]


def _all_at_once(points: np.ndarray, rng: np.random.Generator) -> Rules:
    m = _log_uniform(50, 600, rng)
    costs = _outlying_costs(points, rng)
    rules: list[Constraint] = [
        Quota(rng.integers(m // 2, size=len(points)), at_least=1),
        Total(costs, at_most=m * np.quantile(costs, 0.6)),
    ]
    return m, [*rules, Separation(rng.uniform(0.6, 0.95) * _farthest_first_value(points, m, rules))]


KINDS: dict[str, Callable[[np.ndarray, np.random.Generator], Rules]] = {
    "many groups": _many_groups,
    "a large m, two quotas": _large_m,
    "a tight separation": _tight_separation,
    "a budget against outliers": _budget,
    "groups, budget and separation": _all_at_once,
}
