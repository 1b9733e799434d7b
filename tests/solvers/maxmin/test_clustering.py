"""The search and the proof for many points, on problems small enough to check another way."""

import tarfile
from itertools import combinations

import numpy as np
import pytest

import mdpkit
from mdpkit import InfeasibleError, Problem, Quota, Separation, Total
from mdpkit._support.blocks import UNLIMITED
from mdpkit.distances.tsplib import tsplib_distances
from mdpkit.solvers.farthest.nearest import Nearest
from mdpkit.solvers.maxmin import solving
from mdpkit.solvers.maxmin.clustering import outlines
from mdpkit.solvers.maxmin.clustering.clusters import Clusters
from mdpkit.solvers.maxmin.clustering.neighbourhoods import survey
from mdpkit.solvers.maxmin.clustering.proof import ClusterProof, ProofParameters
from mdpkit.solvers.rules.requirements import Requirements
from tests.enumeration import Enumeration
from tests.ugly_data import POINT_KINDS, random_constraints, ugly_points

METRICS = ["euclidean", "manhattan", "sqeuclidean", "chebyshev", "cosine"]
WEIGHT_TYPES = ["EUC_2D", "CEIL_2D", "MAN_2D", "MAX_2D", "ATT", "GEO"]


def spread(points, m, metric="euclidean", **options):
    return Problem.from_points(points, m, metric, objective="max-min", **options)


def ugly_cloud(seed, constrained):
    """Mostly in the plane, where hulls apply; some with decided items or a free size."""
    rng = np.random.default_rng(seed)
    kind = POINT_KINDS[seed % len(POINT_KINDS)]
    n = int(rng.integers(7, 13))
    m = int(rng.integers(2, 6))
    points = ugly_points(kind, n, rng, rng.choice([1, 2, 2, 2, 3]))
    metric = rng.choice(METRICS)
    if metric == "cosine":
        points = np.column_stack([points, np.full(n, np.abs(points).mean() or 1)])

    options = {"name": f"{kind}-{metric}-{seed}"}
    if rng.random() < 0.3:
        decided = rng.choice(n, 3, replace=False)
        options |= {"include": decided[: rng.integers(3)], "exclude": decided[2:]}
    if constrained:
        options["constraints"] = random_constraints(spread(points, m, metric).distances, m, rng)
        if rng.random() < 0.2:
            capacity = rng.integers(1, 9, n)
            options["constraints"].append(Total(capacity, at_least=capacity[:m].sum()))
            m = None
    return spread(points, m, metric, **options)


class ProofAlone:
    """Gets no help from farthest-first or the search."""

    def supports(self, problem):
        return True

    def solve(self, problem, run):
        for _ in ClusterProof(problem, run, ProofParameters()).steps():
            pass


@pytest.fixture
def without_a_matrix(monkeypatch):
    monkeypatch.setattr(solving, "_suits_clusters", lambda problem: True)


@pytest.mark.filterwarnings("ignore:.*repeat another chosen item")
@pytest.mark.usefixtures("without_a_matrix")
@pytest.mark.parametrize("constrained", [False, True])
def test_proofs_from_the_worst_set_agree_with_brute_force(constrained, thorough, monkeypatch):
    for seed in range(10_000 if thorough else 70):
        # With few witnesses, even these small clusters need radii.
        monkeypatch.setattr(outlines, "MAX_WITNESSES", [2, 3, 24][seed % 3])
        problem = ugly_cloud(seed, constrained)
        truth = Enumeration(problem)
        if not truth.sets:
            with pytest.raises(InfeasibleError):
                mdpkit.solve(problem, "bnb:warm_start=False", max_iterations=10**7)
            continue
        solver = {0: "auto", 1: "bnb"}.get(seed % 10, ProofAlone())
        result = mdpkit.solve(
            problem, solver, max_iterations=10**7, seed=seed, initial=truth.sets[-1]
        )
        truth.check(result)
        assert result.status == "optimal", problem


def assert_relaxes(clusters, matrix, threshold):
    """No cluster, and no two in conflict, have members that are farther apart than `threshold`."""
    assert sorted(np.concatenate(clusters.members)) == list(range(len(matrix)))
    for members in clusters.members:
        assert matrix[np.ix_(members, members)].max() <= threshold
    for first, second in combinations(range(len(clusters)), 2):
        farthest = matrix[np.ix_(clusters.members[first], clusters.members[second])].max()
        if clusters.conflicts[first, second]:
            assert farthest <= threshold
        elif not clusters.is_spread[[first, second]].any():
            assert farthest > threshold


def some_distances(name, rng):
    if name in WEIGHT_TYPES:
        return tsplib_distances(rng.uniform(-40, 40, (150, 2)).round(), name)
    if name == "circle":  # More corners than witnesses.
        angles = rng.uniform(0, 2 * np.pi, 400)
        return spread(np.column_stack([np.cos(angles), np.sin(angles)]), 2).oracle
    if name == "underflow":
        return spread(1e-200 * rng.random((150, 2)), 2, "manhattan").oracle
    if name == "haversine":
        return spread(rng.uniform((-90, -180), (90, 180), (150, 2)), 2, name).oracle
    if name == "tanimoto":
        return spread(rng.random((150, 7)) < 0.5, 2, name).oracle
    return spread(rng.normal(size=(150, 3)), 2, name).oracle


@pytest.mark.parametrize(
    "name", [*WEIGHT_TYPES, "circle", "underflow", "haversine", "tanimoto", "cosine", "euclidean"]
)
def test_clusters_never_claim_a_conflict_that_members_lack(name):
    rng = np.random.default_rng(0)
    distances = some_distances(name, rng)
    n = len(distances)
    matrix = distances.block(slice(None), slice(None))
    requirements = Requirements.of_size(n, 2)
    clusters = Clusters(distances, np.full(n, np.inf), requirements, np.arange(n), n, UNLIMITED)
    for threshold in np.quantile(matrix, [0.95, 0.5, 0.3], method="lower"):
        clusters.set_threshold(threshold)
        for cluster in np.flatnonzero(clusters.is_spread)[:8]:
            clusters.split(cluster)
        assert_relaxes(clusters, matrix, threshold)
    assert clusters.conflicts.any()


@pytest.mark.parametrize("rules", ["none", "quota", "budget", "separation and included"])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_hundreds_of_points_get_the_matrix_solvers_optimum(
    rules, dimensions, thorough, monkeypatch
):
    for seed in range(25 if thorough else 1):
        rng = np.random.default_rng(seed)
        points = rng.normal(size=(300, dimensions)).round(1 + seed % 3)
        options = {
            "none": {},
            "quota": {"constraints": [Quota(rng.integers(3, size=300), at_least=2)]},
            "budget": {"constraints": [Total(rng.integers(1, 20, 300), at_most=30)]},
            "separation and included": {"constraints": [Separation(0.1)], "include": [0]},
        }[rules]
        problem = spread(points, 6, **options)
        expected = mdpkit.solve(problem, "bnb", max_iterations=10**8)
        with monkeypatch.context() as patch:
            patch.setattr(solving, "_suits_clusters", lambda problem: True)
            proved = mdpkit.solve(problem, "bnb:warm_start=False", max_iterations=10**8)
            found = mdpkit.solve(problem, "tabu", max_iterations=10**7, target=expected.objective)
        assert expected.status == proved.status == "optimal"
        assert expected.objective == proved.objective == found.objective


@pytest.mark.parametrize(("m", "dimensions"), [(5, 2), (40, 3), (20, 70)])
def test_a_survey_finds_the_two_nearest_chosen_items(m, dimensions):
    distances = spread(np.random.default_rng(0).random((500, dimensions)), m).oracle
    selected, items = np.split(np.arange(500), [m])
    around = survey(Nearest(distances), np.full(500, np.inf), selected, items, UNLIMITED)
    block = distances.block(items, selected)
    assert np.array_equal(around.cells, block.argmin(axis=1))
    assert np.allclose([around.gaps, around.second_gaps], np.sort(block, axis=1)[:, :2].T)


@pytest.mark.parametrize("dimensions", [3, 40])
def test_the_search_beats_farthest_first_and_repeats_with_its_seed(dimensions):
    rng = np.random.default_rng(0)
    quota = Quota(rng.integers(4, size=5500), at_least=6)
    problem = spread(rng.random((5500, dimensions)), 30, constraints=[quota])
    assert solving._suits_clusters(problem)
    first, second = (mdpkit.solve(problem, max_iterations=5000, seed=1) for _ in range(2))
    assert first.objective > mdpkit.solve(problem, "greedy").objective
    assert first.selected.tolist() == second.selected.tolist()


def test_a_published_optimum_is_proved_without_a_matrix(shared, tmp_path):
    with tarfile.open(shared / "dispersion" / "maxmin" / "tsplib.tar.xz") as archive:
        (tmp_path / "rw1621.tsp").write_bytes(archive.extractfile("rw1621.tsp").read())
    problem = mdpkit.read(tmp_path / "rw1621.tsp", 10, objective="max-min")
    assert solving._suits_clusters(problem)
    result = mdpkit.solve(problem, max_iterations=10**8)
    assert (result.status, result.objective) == ("optimal", 558)  # Contardo's value.
