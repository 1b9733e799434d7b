"""Representatives, against plain distance matrices."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from mdpkit import InputError
from mdpkit.distances.points import Points
from mdpkit.selection import Representatives, medoids
from tests.ugly_data import POINT_KINDS, ugly_points

RNG = np.random.default_rng(0)
DENSE = RNG.normal(size=(50, 20))
BITS = RNG.random((50, 24)) < 0.4
COUNTS = RNG.poisson(0.7, (50, 12)) + np.eye(50, 12)[RNG.integers(0, 12, 50)]
PLACES = RNG.uniform([-80, -180], [80, 180], (50, 2))
MIXED = pd.DataFrame({"age": RNG.integers(0, 90, 50), "town": RNG.choice(list("abc"), 50)})
AGES, TOWNS = MIXED["age"].to_numpy(), MIXED["town"].to_numpy()
GOWER = (np.abs(AGES[:, None] - AGES) / np.ptp(AGES) + (TOWNS[:, None] != TOWNS)) / 2
TANIMOTO = 1 - np.minimum(COUNTS[:, None], COUNTS).sum(2) / np.maximum(COUNTS[:, None], COUNTS).sum(
    2
)
INVERSE = np.linalg.inv(np.cov(DENSE.T))
# The data, the selector's settings, and the distances.
KINDS = {
    "float32": (DENSE.astype(np.float32), {"metric": "Cosine"}, cdist(DENSE, DENSE, "cosine")),
    "squared": (DENSE, {"metric": "sqeuclidean"}, cdist(DENSE, DENSE, "sqeuclidean")),
    "manhattan": (DENSE, {"metric": "manhattan"}, cdist(DENSE, DENSE, "cityblock")),
    "whitened": (DENSE, {"metric": "mahalanobis"}, cdist(DENSE, DENSE, "mahalanobis", VI=INVERSE)),
    "scipy's": (DENSE, {"metric": "chebyshev"}, cdist(DENSE, DENSE, "chebyshev")),
    "sparse": (sparse.coo_array(COUNTS), {"metric": "cosine"}, cdist(COUNTS, COUNTS, "cosine")),
    "counts": (COUNTS, {"metric": "tanimoto"}, TANIMOTO),
    "packed": (
        np.packbits(BITS, axis=1),
        {"metric": "tanimoto", "packed_bits": True},
        cdist(BITS, BITS, "jaccard"),
    ),
    "places": (PLACES, {"metric": "haversine"}, haversine_distances(np.radians(PLACES))),
    "mixed": (MIXED, {"metric": "gower"}, GOWER),
    "precomputed": (GOWER, {"metric": "precomputed"}, GOWER),
}


def cost(matrix, kept):
    return matrix[:, list(kept)].min(axis=1).sum()


def greedy_cost(matrix, size):
    nearest = np.full(len(matrix), np.inf)
    for _ in range(size):
        nearest = np.minimum(nearest, matrix[np.minimum(matrix, nearest).sum(axis=1).argmin()])
    return nearest.sum()


def check_no_swap_helps(selector, matrix):
    kept = set(selector.sample_indices_.tolist())
    swapped = [kept - {old} | {new} for old in kept for new in range(len(matrix))]
    assert cost(matrix, kept) <= min(cost(matrix, other) for other in swapped) * (1 + 1e-6)
    assigned = matrix[np.arange(len(matrix)), selector.assignment_]
    assert assigned.sum() == pytest.approx(cost(matrix, kept), rel=1e-6, abs=0)
    weights = [np.sum(selector.assignment_ == row) for row in selector.sample_indices_]
    assert selector.sample_weight_.tolist() == weights
    assert min(weights) >= 1


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_data(kind):
    data, options, matrix = KINDS[kind]
    selector = Representatives(7, random_state=0, **options)
    rows, labels = selector.fit_resample(data)
    assert (type(rows), rows.shape[0], labels) == (type(data), 7, None)
    check_no_swap_helps(selector, matrix)


@settings(max_examples=40)
@given(st.sampled_from(POINT_KINDS), st.integers(2, 24), st.floats(0, 1), st.integers(0, 99))
def test_ugly_data_ends_where_no_swap_helps(kind, n, share, seed):
    points = ugly_points(kind, n, np.random.default_rng(seed))
    selector = Representatives(share, random_state=seed).fit(points)
    assert len(selector.sample_indices_) == max(1, round(share * n))
    check_no_swap_helps(selector, cdist(points, points))


def test_a_far_outlier_does_not_blur_float32_embeddings():
    points = DENSE.astype(np.float32)
    points[0] *= 1e6
    selector = Representatives(7, random_state=0).fit(points)
    check_no_swap_helps(selector, cdist(points, points))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_products_have_the_precision_of_the_data(dtype, metric, monkeypatch):
    types = set()
    keep_nearest = medoids.keep_nearest

    def noting_the_type(block, *others):
        types.add(block.dtype)
        keep_nearest(block, *others)

    monkeypatch.setattr(medoids, "keep_nearest", noting_the_type)
    points = DENSE.astype(dtype)
    selector = Representatives(7, metric=metric, random_state=0).fit(points)
    assert types == {np.promote_types(dtype, np.float32)}
    check_no_swap_helps(selector, cdist(points, points, metric))


def test_it_finds_the_optimum_of_separate_groups():
    points = RNG.normal(size=(18, 2)) + 20 * (np.arange(18) % 3)[:, None]
    matrix = cdist(points, points)
    best = min(combinations(range(18), 3), key=lambda kept: cost(matrix, kept))
    assert tuple(Representatives(3, random_state=0).fit(points).sample_indices_) == best


@pytest.mark.parametrize("size", [1, 4, 40])
@pytest.mark.parametrize("kind", ["heavy-tails", "far-outlier", "grid", "clusters"])
def test_the_search_for_many_rows_is_as_good_as_greedy(kind, size, monkeypatch):
    parameters = replace(medoids.MedoidParameters(), exhaustive_rows=100, block_rows=128)
    monkeypatch.setattr(medoids, "_PARAMETERS", parameters)
    points = ugly_points(kind, 500, np.random.default_rng(0))
    matrix = cdist(points, points)
    selector = Representatives(size, random_state=0).fit(points)
    assert cost(matrix, selector.sample_indices_) <= 1.02 * greedy_cost(matrix, size)
    assert (selector.set_params(n_jobs=2).assignment_ == selector.fit(points).assignment_).all()


def test_it_touches_every_cluster_and_leaves_the_outliers():
    rng = np.random.default_rng(0)
    clusters = rng.choice(30, 3000, p=np.arange(5, 35) / np.arange(5, 35).sum())
    points = rng.normal(size=(30, 32))[clusters] + 0.3 * rng.normal(size=(3000, 32))
    points[:30] = 2 * rng.normal(size=(30, 32))
    kept = Representatives(30, metric="cosine", random_state=0).fit(points).sample_indices_
    assert kept.min() >= 30
    assert len(set(clusters[kept])) == 30


def test_the_work_is_linear_in_the_rows(monkeypatch):
    pairs = []
    block = Points.block

    def counted(self, rows, columns):
        distances = block(self, rows, columns)
        pairs[-1] += distances.size
        return distances

    monkeypatch.setattr(Points, "block", counted)
    for n in (1500, 15_000):
        pairs.append(0)
        Representatives(20, random_state=0).fit(np.random.default_rng(0).random((n, 2)))
    assert 0 < pairs[1] < 12 * pairs[0]


def test_with_labels_each_class_stands_for_itself():
    labels = np.repeat(["a", "b", "c"], [35, 14, 1])
    selector = Representatives(10, random_state=0).fit(DENSE, labels)
    kept = selector.sample_indices_
    assert pd.Series(labels[kept]).value_counts().to_dict() == {"a": 6, "b": 3, "c": 1}
    assert (labels[selector.assignment_] == labels).all()
    assert selector.sample_weight_.sum() == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 51}, "from 1 to 50"),
        ({"size": 0}, "at least 1"),
        ({"size": 2.0}, "as a share"),
        ({"metric": "nonsense"}, "cannot use the metric"),
        ({"metric": "precomputed"}, "square"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(InputError, match=message):
        Representatives(**options).fit(DENSE)
