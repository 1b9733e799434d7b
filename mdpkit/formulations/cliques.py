"""Pairs that exclude each other, as rows that each allow one item of a clique.

That takes far fewer rows than one for each pair, and gives a much tighter relaxation.
"""

from collections.abc import Callable

import numpy as np


def cover_by_cliques(
    conflicts: np.ndarray, check: Callable[[], None] = lambda: None
) -> list[np.ndarray]:
    """Maximal cliques, found greedily, such that each conflicting pair lies in at least one.

    Parameters
    ----------
    conflicts : ndarray of bool
        Symmetric, and True for the pairs that exclude each other. The diagonal is ignored.
    check : callable
        Called often. It may raise to give up.

    Returns
    -------
    list of ndarray
        The positions in each clique.
    """
    adjacent = conflicts.copy()
    np.fill_diagonal(adjacent, False)
    uncovered = adjacent.copy()
    cliques = []
    for item in range(len(adjacent)):
        while uncovered[item].any():
            check()
            clique = _maximal_clique(item, adjacent, uncovered)
            uncovered[np.ix_(clique, clique)] = False
            cliques.append(clique)
    return cliques


def _maximal_clique(item: int, adjacent: np.ndarray, uncovered: np.ndarray) -> np.ndarray:
    """Grow a clique from `item`, always by the candidate that covers the most new pairs."""
    members = [item]
    candidates = np.flatnonzero(adjacent[item])
    new_pairs = uncovered[item, candidates].astype(np.int64)
    while candidates.size:
        member = candidates[new_pairs.argmax()]
        members.append(member)
        remaining = adjacent[member, candidates]
        candidates = candidates[remaining]
        new_pairs = new_pairs[remaining] + uncovered[member, candidates]
    return np.sort(members)
