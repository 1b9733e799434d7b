"""Finding the bound, the row or the clique that the point breaks most."""

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._native.simd import lowest_bit
from mdpkit.solvers.graphs.bitsets import assign, insert, list_items
from mdpkit.solvers.graphs.simplex.basis import (
    CLIQUE,
    PIVOTS,
    SIZE,
    VIOLATION,
    WORK,
    Basis,
    LinearProgram,
    find_support,
    row_excess,
)

_CLIQUE_VIOLATION = 0.05  # Cliques are many, and those barely broken gain nothing.
_PLAIN_VIOLATION = 0.3  # While a bound or row is broken by more, no clique is looked for.
_GOOD_CLIQUE_VIOLATION = 0.2  # The search for cliques ends at one so broken,
_FEWEST_SEEDS = 12  # but not before so many are grown.


@kernel
def _grow(
    graph: np.ndarray, candidates: np.ndarray, weights: np.ndarray, clique: np.ndarray
) -> float:
    """Add the heaviest candidate to the clique while there is one, and return the weight added."""
    words = len(candidates)
    total = 0.0
    while True:
        best = -1
        heaviest = -np.inf
        for word in range(words):
            rest = candidates[word]
            while rest:
                item = 64 * word + lowest_bit(rest)
                rest &= rest - 1
                weight = weights[np.uint64(item)]
                best = item if weight > heaviest else best
                heaviest = max(heaviest, weight)
        if best < 0:
            return total
        total += heaviest
        insert(clique, best)
        for word in range(words):
            candidates[word] &= graph[np.uint64(best), word]


@kernel
def _broken_clique(program: LinearProgram, basis: Basis) -> float:
    """Put the most broken clique found in the last row of `basis.cliques`, and return its excess.

    A clique is grown from each item of the support in turn, until one is broken enough.
    """
    graph = program.graph
    support = basis.support
    candidates = basis.candidates
    clique = basis.clique
    count = list_items(support, basis.items)
    worst = 0.0
    for turn in range(count):
        # Any large prime varies the first seed.
        seed = basis.items[(turn + 7919 * basis.counters[PIVOTS]) % count]
        if program.upper[seed] == program.lower[seed]:
            continue
        for word in range(len(support)):
            candidates[word] = support[word] & graph[seed, word]
            clique[word] = 0
        insert(clique, seed)
        excess = basis.x[seed] + _grow(graph, candidates, basis.x, clique) - 1
        basis.counters[WORK] += 60 + 10 * len(support) + count // 2
        if excess > worst:
            worst = excess
            assign(basis.cliques[-1], clique)
        if worst >= _GOOD_CLIQUE_VIOLATION and turn >= _FEWEST_SEEDS:
            break
    return worst


@kernel
def _make_maximal(program: LinearProgram, basis: Basis) -> None:
    """Extend the broken clique, first by the items that are nearest to entering the basis."""
    clique = basis.cliques[-1]
    candidates = basis.candidates
    candidates[:] = -1
    for index in range(list_items(clique, basis.items)):
        for word in range(len(candidates)):
            candidates[word] &= program.graph[basis.items[index], word]
    promise = basis.promise
    for item in range(len(promise)):
        promise[item] = basis.reduced[item] + 1e3 * program.upper[item]
    _grow(program.graph, candidates, promise, clique)


@kernel
def choose_leaving(program: LinearProgram, basis: Basis) -> tuple[int, float]:
    """What is most broken, and by how much: a slot's bound, or as -1 the last row of the basis."""
    size = basis.counters[SIZE]
    leaving = -1
    excess = 0.0
    score = VIOLATION
    for slot in range(size):
        item = basis.basic[slot]
        beyond = basis.x[item] - min(max(basis.x[item], program.lower[item]), program.upper[item])
        if abs(beyond) > score:
            leaving = slot
            excess = beyond
            score = abs(beyond)

    support = basis.support
    find_support(basis.x, support)
    for kind in range(len(program.rows)):
        beyond = row_excess(program, kind, support, basis.x, support)
        if beyond > score:
            leaving = -1
            excess = score = beyond
            basis.kinds[-1] = kind
    if score > _PLAIN_VIOLATION:
        return leaving, excess
    beyond = _broken_clique(program, basis)
    if beyond > max(score, _CLIQUE_VIOLATION):
        basis.kinds[-1] = CLIQUE
        _make_maximal(program, basis)
        return -1, row_excess(program, CLIQUE, basis.cliques[-1], basis.x, support)
    return leaving, excess
