"""What counts as decisive, and what decides between good sets."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from mdpkit.model.spread import deciding_spread
from mdpkit.solvers.maxsum.bounds.capping import cap_decisive
from tests.ugly_data import ugly_matrix

NO_SCORES = np.zeros(30)


@pytest.mark.parametrize("share", [0.003, 0.5, 0.9])
def test_outliers_do_not_widen_the_deciding_spread(share):
    rng = np.random.default_rng(0)
    pairs = rng.random(435)
    plain = deciding_spread(squareform(pairs), NO_SCORES, 5)
    pairs[rng.random(435) < share] += 1e9
    assert plain / 3 < deciding_spread(squareform(pairs), NO_SCORES, 5) < 3 * plain


def test_rounding_noise_does_not_narrow_the_deciding_spread():
    line = np.outer(np.arange(30), [0.1, 0.7])
    assert deciding_spread(squareform(pdist(line)), NO_SCORES, 2) > 10


@pytest.mark.parametrize("may_exchange", [False, True])
@pytest.mark.parametrize("kind", ["penalty", "equal"])
def test_capping_narrows_the_range_and_keeps_the_optimum(kind, may_exchange):
    sets = [np.array(one) for one in combinations(range(9), 4)]

    def ranking(matrix, scores):
        values = [matrix[np.ix_(one, one)].sum() / 2 + scores[one].sum() for one in sets]
        return np.argsort(values)[::-1]

    for seed in range(5):
        rng = np.random.default_rng(seed)
        matrix = ugly_matrix(kind, 9, rng)
        scores = rng.random(9) + np.append([1e9, -1e9], np.zeros(7))
        order = ranking(matrix, scores)
        capped = cap_decisive(matrix, scores, 4, sets[order[3]], may_exchange=may_exchange)
        assert ranking(capped.matrix, capped.scores)[0] == order[0]
        assert max(capped.matrix.max(), capped.scores.max()) < 200
        assert capped.forced_by_score[:2].tolist() == [1, -1]
