import itertools
import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mdpkit import InputError
from mdpkit.distances.tsplib import WEIGHT_TYPES, tsplib_distances

EVERYTHING = slice(None)


def nint(value):
    return int(value + 0.5)


def geographical(a, b):
    def radians(value):
        return 3.141592 * (int(value) + 5 * (value - int(value)) / 3) / 180

    q1 = math.cos(radians(a[1]) - radians(b[1]))
    q2 = math.cos(radians(a[0]) - radians(b[0]))
    q3 = math.cos(radians(a[0]) + radians(b[0]))
    return int(6378.388 * math.acos(min(1, 0.5 * ((1 + q1) * q2 - (1 - q1) * q3))) + 1)


def by_the_specification(weight_type, a, b):
    steps = np.abs(a - b)
    squares = sum(steps**2)
    pseudo = math.sqrt(squares / 10)
    return {
        "EUC": nint(math.sqrt(squares)),
        "MAN": nint(sum(steps)),
        "MAX": max(map(nint, steps)),
        "CEIL": math.ceil(math.sqrt(squares)),
        "ATT": nint(pseudo) + (nint(pseudo) < pseudo),
        "GEO": geographical(a, b),
    }[weight_type.split("_")[0]]


def nodes(weight_type):
    """Halves and repeats, where the roundings differ."""
    dimensions = 3 if weight_type.endswith("3D") else 2
    points = np.random.default_rng(0).integers(-60, 60, (30, dimensions)) / 4
    points[1] = points[0]
    return points


@pytest.mark.parametrize("weight_type", WEIGHT_TYPES)
def test_each_weight_type_follows_the_specification(weight_type):
    points = nodes(weight_type)
    distances = tsplib_distances(points, weight_type.lower())
    expected = np.array([[by_the_specification(weight_type, a, b) for b in points] for a in points])
    np.fill_diagonal(expected, 0)
    assert np.array_equal(distances.matrix(), expected)
    items = np.array([7, 1, 0])
    assert np.array_equal(distances.block(items, EVERYTHING), expected[items])
    assert np.array_equal(distances.take(items).matrix(), expected[np.ix_(items, items)])
    assert not distances.is_stored


@pytest.mark.parametrize("weight_type", WEIGHT_TYPES)
def test_what_bounds_may_assume_is_true(weight_type):
    distances = tsplib_distances(nodes(weight_type), weight_type)
    matrix = distances.matrix()
    assert (matrix[:, None, :] <= distances.largest_through(matrix[:, :, None], matrix)).all()
    shares = distances.diversity_shares(2)
    assert (matrix <= shares[:, None] + shares).all()

    geometry = distances.geometry()
    lengths = cdist(geometry.coordinates, geometry.coordinates, "minkowski", p=geometry.norm)
    assert np.isin(geometry.largest_distance(lengths) - matrix, [0, 1]).all()
    apart = matrix[matrix > 0]
    assert np.array_equal(geometry.to_distance(geometry.to_length(apart)), apart)


def test_degrees_are_truncated_and_the_rest_is_minutes():
    # 0.59 is 59 minutes of the equator, at 1.855 km each.
    distances = tsplib_distances([[0, 0], [0, 0.59], [0, -0.59]], "GEO").matrix()
    assert [distances[pair] for pair in itertools.combinations(range(3), 2)] == [110, 110, 219]


@pytest.mark.parametrize(
    ("points", "weight_type", "message"),
    [
        ([[0, 0]], "XRAY1", "XRAY1 is not supported"),
        ([[0, 0]], "EUC_3D", "EUC_3D needs 3 coordinates"),
        ([[0, np.nan]], "EUC_2D", "not finite"),
    ],
)
def test_refusals_name_the_cause(points, weight_type, message):
    with pytest.raises(InputError, match=message):
        tsplib_distances(points, weight_type)
