"""Each reduction and the clique cover, against plain branching."""

from collections import Counter
from itertools import combinations

import numpy as np

from mdpkit.solvers.graphs import bitsets
from mdpkit.solvers.graphs.conflicts import pack
from mdpkit.solvers.graphs.trees import reductions
from mdpkit.solvers.graphs.trees.cover import empty_cover, find_branches
from tests.solvers.graphs.plain import independence_number, random_graph


def graphs(count, largest=36):
    """Some lie across the border between two words."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        is_conflict = np.pad(random_graph(rng, largest), (50 * (seed % 2), 0))
        is_free = rng.random(len(is_conflict)) < 0.9
        is_free[: 50 * (seed % 2)] = False
        yield is_conflict, is_free


def largest_among(is_conflict, is_free):
    return independence_number(is_conflict[np.ix_(is_free, is_free)])


def test_a_neighbour_is_dominated_just_if_it_conflicts_with_all_the_others(thorough):
    for is_conflict, is_free in graphs(500 if thorough else 20):
        graph = pack(is_conflict)
        closed = is_conflict | np.eye(len(graph), dtype=bool)
        for is_neighbour in (is_conflict & is_free)[(is_conflict & is_free).any(axis=1)]:
            dominated = np.zeros_like(graph[0])
            neighbours = bitsets.from_flags(is_neighbour)
            has_any, _ = reductions.find_dominated(graph, len(dominated), neighbours, dominated)
            expected = is_neighbour & closed[is_neighbour].all(axis=0)
            assert has_any == expected.any()
            assert bitsets.to_flags(dominated, len(graph)).tolist() == expected.tolist()


def test_the_odd_neighbour_is_one_without_which_the_others_are_a_clique(thorough):
    funnels = 0
    for is_conflict, is_free in graphs(500 if thorough else 20):
        graph = pack(is_conflict)
        closed = is_conflict | np.eye(len(graph), dtype=bool)
        for is_neighbour in (is_conflict & is_free)[(is_conflict & is_free).any(axis=1)]:
            if (is_neighbour & closed[is_neighbour].all(axis=0)).any():
                continue
            neighbours = set(np.flatnonzero(is_neighbour))
            odd_ones = [
                odd
                for odd in neighbours
                if all(is_conflict[pair] for pair in combinations(neighbours - {odd}, 2))
            ]
            found = reductions._odd_one_out(graph, graph.shape[1], bitsets.from_flags(is_neighbour))
            assert found in (odd_ones or [-1])
            funnels += found >= 0
    assert funnels > 20


def test_reducing_keeps_the_largest_set_and_can_be_undone(thorough):
    seen = Counter()
    for is_conflict, is_free in graphs(3000 if thorough else 60):
        n = len(is_conflict)
        graph = pack(is_conflict)
        free = bitsets.from_flags(is_free)
        worklist = reductions.empty_worklist(len(free))
        worklist.pending[:] = free
        trail = reductions.empty_trail(n)
        reductions.reduce(graph, 0, np.arange(n), free, worklist, trail, n, True, 10**9)

        taken = trail.lengths[reductions.TAKEN]
        is_left = bitsets.to_flags(free, n)
        rest = largest_among(bitsets.to_flags(graph, n), is_left)
        assert taken + rest == largest_among(is_conflict, is_free)
        chosen = reductions.chosen_items(trail)
        assert len(chosen) == taken
        assert is_free[chosen].all()
        assert not is_conflict[np.ix_(chosen, chosen)].any()
        seen.update(folded=int(trail.lengths[reductions.CHANGES] > 0), left=int(is_left.any()))

        reductions.undo(graph, trail, np.zeros(3, np.int64))
        assert np.array_equal(graph, pack(is_conflict))
    assert min(seen.values()) > 2


def test_without_its_branches_a_cover_leaves_too_few_items(thorough):
    closed = 0
    for is_conflict, is_free in graphs(3000 if thorough else 60):
        graph = pack(is_conflict)
        size = largest_among(is_conflict, is_free)
        for need in range(max(1, size - 1), size + 3):
            branches = np.zeros_like(graph[0])
            find_branches(
                graph, bitsets.from_flags(is_free), need, empty_cover(*graph.shape), branches
            )
            is_branch = bitsets.to_flags(branches, len(graph))
            assert is_free[is_branch].all()
            assert largest_among(is_conflict, is_free & ~is_branch) < need
            closed += need == size + 1 and not is_branch.any()
    assert closed > 20
