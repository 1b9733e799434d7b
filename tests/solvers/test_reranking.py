"""`rerank` finds the set and the order that its definition gives."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from experiments.reranking import queries as study
from mdpkit import InputError, Problem, rerank, solve


def pool(seed, n=11):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 6)).astype(np.float32), rng.random(n)


def value(vectors, relevance, picks, diversity, metric):
    picks = list(picks)
    distances = pdist(vectors[picks].astype(float), metric)
    return (1 - diversity) * relevance[picks].mean() + diversity * distances.mean()


@pytest.mark.parametrize("keep_top", range(5))
@pytest.mark.parametrize("metric", ["cosine", "euclidean", "sqeuclidean", "cityblock"])
def test_against_brute_force(metric, keep_top):
    for seed, diversity in enumerate([0, 0.2, 0.5, 0.8, 1]):
        vectors, relevance = pool(seed)

        def value_of(picks, data=(vectors, relevance), diversity=diversity):
            return value(*data, picks, diversity, metric)

        kept = np.argsort(-relevance)[:keep_top].tolist()
        allowed = filter(set(kept).issubset, combinations(range(11), 4))
        order = rerank(vectors, relevance, 4, diversity, metric, keep_top).tolist()
        assert set(order) == set(max(allowed, key=value_of))
        assert order[:keep_top] == kept
        assert order[0] == max(order, key=relevance.__getitem__)
        for place in range(max(1, keep_top), 4):
            values = [value_of([*order[:place], item]) for item in order[place:]]
            assert values[0] == max(values)


def test_the_default_keeps_a_top_hit_that_the_best_set_drops():
    rng = np.random.default_rng(0)
    vectors = np.eye(64)[0] + rng.normal(size=(300, 64)) / 8 * rng.uniform(0.5, 1.5, (300, 1))
    relevance = vectors[:, 0] / np.linalg.norm(vectors, axis=1)
    assert relevance.argmax() not in rerank(vectors, relevance, 10, 0.7, keep_top=0)
    assert rerank(vectors, relevance, 10, 0.7)[0] == relevance.argmax()
    assert rerank(vectors, relevance, 10)[0] == relevance.argmax()


def test_the_default_does_not_depend_on_units():
    vectors, relevance = pool(1, 40)
    expected = rerank(vectors, relevance, 6, metric="euclidean").tolist()
    assert set(expected) != set(np.argsort(-relevance)[:6])
    boosted = relevance + 1e9 * (relevance == relevance.max())
    for scores in (30 * relevance, relevance / 1e9, relevance - 1000, boosted):
        assert rerank(100 * vectors, scores, 6, metric="euclidean").tolist() == expected


def test_the_default_is_as_precise_as_mmr_on_real_queries_and_about_as_diverse(shared):
    _, held_out = study.halves()
    queries = replace(held_out, vectors=held_out.vectors[::4], intents=held_out.intents[::4])
    ours, mmr = (queries.means(study.METHODS[name]) for name in (study.DEFAULT, study.MMR))
    assert ours[study.PRECISION] >= mmr[study.PRECISION]
    assert ours[study.MEAN] >= 0.95 * mmr[study.MEAN]


def test_any_form_and_scale_of_the_same_rows_gives_the_same_picks():
    vectors, relevance = pool(0, 40)
    expected = rerank(vectors, relevance, 5).tolist()
    for form in (vectors.tolist(), sparse.csr_array(vectors), vectors * 1e30, vectors * 1e-30):
        assert rerank(form, relevance.tolist(), 5).tolist() == expected


def test_a_small_pool_is_returned_whole():
    vectors, relevance = pool(0, 3)
    assert sorted(rerank(vectors, relevance, 10)) == [0, 1, 2]
    assert rerank(vectors, relevance, 1, diversity=1).tolist() == [relevance.argmax()]
    assert rerank([], [], 10).tolist() == rerank(vectors, relevance, 0).tolist() == []


def test_equal_candidates_are_each_picked_once():
    assert len(set(rerank(np.ones((30, 4), np.float32), np.ones(30), 8))) == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(3, dtype="f4"), [1, 2], 2), "each of 3 items"),
        ((np.eye(3, dtype="f4"), [1, np.nan, 2], 2), "item 1 is missing"),
        ((np.eye(3, dtype="f4"), [1, 2, 3], 2, 1.5), "from 0 to 1"),
        ((np.eye(3, dtype="f4"), [1, 2, 3], -1), "whole number"),
        ((np.eye(3, dtype="f4"), [1, 2, 3], 2, 0.5, "cosine", 3), "keep_top must be at most k = 2"),
        ((np.eye(3, 2, dtype="f4"), [1, 2, 3], 2), "row 2 is all zeros"),
        ((np.full((2, 2), np.nan, "f4"), [1, 2], 2), "row 0, column 0"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        rerank(*arguments)


@pytest.mark.parametrize("keep_top", [0, 2])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_a_large_pool_comes_close_to_its_optimum(metric, keep_top):
    vectors, relevance = pool(3, 400)
    kept = np.argsort(-relevance)[:keep_top]
    problem = Problem.from_points(
        vectors, 5, metric, scores=relevance, score_weight=2, include=kept
    )
    best = solve(problem, "bnb", max_iterations=10**7)
    picks = rerank(vectors, relevance, 5, 0.5, metric, keep_top)
    assert problem.is_feasible(picks)
    assert problem.objective(picks) >= 0.999 * best.bound
