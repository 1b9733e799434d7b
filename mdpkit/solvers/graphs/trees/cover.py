"""The clique cover bound, sharpened by unit propagation.

An independent set takes at most one item from a clique of conflicts. So if k items are needed,
one must come from outside any k - 1 cliques, and only those outside need a branch. An item outside
is spared if taking it leaves some family of the cliques unable to give one item each. Families
must not overlap. See Li and Quan (2010) on MaxSAT reasoning for the maximum clique problem.
"""

from typing import NamedTuple

import numpy as np

from mdpkit._native.casts import int64
from mdpkit._native.jit import kernel
from mdpkit._native.simd import lowest_bit
from mdpkit.solvers.graphs.bitsets import assign, discard, insert, size_of

_MOST_FAILURES = 6  # After so many items that could not be spared, the rest are not tried.
_UNUSED, _JOINING, _USED = range(3)  # Whether a clique is in a family.


class Cover(NamedTuple):
    """Scratch space for the cliques of one node."""

    members: np.ndarray  # The items, clique by clique.
    starts: np.ndarray  # Where each clique begins in `members`.
    clique_of: np.ndarray
    remaining: np.ndarray  # By clique: its items that propagation has not ruled out.
    ruled_out_by: np.ndarray  # By item: the clique whose last item conflicts with it.
    queue: np.ndarray  # Cliques with one item remaining.
    family: np.ndarray  # Cliques that together cannot give one item each.
    marks: np.ndarray  # By clique: _UNUSED, _JOINING or _USED.
    uncovered: np.ndarray  # This and the rest are bitsets.
    candidates: np.ndarray
    available: np.ndarray  # The items of cliques that are in no family.
    alive: np.ndarray  # Those of them that propagation has not ruled out.


def empty_cover(n: int, words: int) -> Cover:
    return Cover(*np.zeros((8, n + 2), np.uint32), *np.zeros((4, words), np.int64))


@kernel
def _grow_clique(graph: np.ndarray, cover: Cover, words: int, clique: int) -> bool:
    """Move the first uncovered item to a new clique, then each next one that fits."""
    uncovered = cover.uncovered
    candidates = cover.candidates
    end = cover.starts[clique]
    for word in range(words):
        candidates[word] = uncovered[word]
    for word in range(words):
        rest = candidates[word]
        while rest:
            item = np.uint64(64 * word + lowest_bit(rest))
            uncovered[word] ^= rest & -rest
            cover.members[end] = item
            cover.clique_of[item] = clique
            end += np.uint32(1)
            rest &= graph[item, word]
            for later in range(word + 1, words):
                candidates[later] &= graph[item, later]
    cover.starts[clique + 1] = end
    return end > cover.starts[clique]


@kernel
def _emptied_clique(graph: np.ndarray, cover: Cover, words: int, cliques: int, item: int) -> int:
    """Take `item`, and then the last item of any clique. Returns a clique left empty, or -1."""
    alive = cover.alive
    remaining = cover.remaining
    queue = cover.queue
    for word in range(words):
        alive[word] = cover.available[word]
    queued = np.uint64(0)
    for clique in range(cliques):
        size = cover.starts[clique + 1] - cover.starts[clique]
        remaining[clique] = size
        queue[queued] = clique
        queued += np.uint64((size == 1) & (cover.marks[clique] != _USED))

    cause = np.uint32(cliques)
    done = np.uint64(0)
    while True:
        for word in range(words):
            rest = alive[word] & graph[np.uint64(item), word]
            alive[word] ^= rest
            while rest:
                other = np.uint64(64 * word + lowest_bit(rest))
                rest &= rest - 1
                hit = cover.clique_of[other]
                cover.ruled_out_by[other] = cause
                remaining[hit] -= 1
                if remaining[hit] == 0:
                    return int64(hit)
                queue[queued] = hit
                queued += np.uint64(remaining[hit] == 1)
        if done == queued:
            return -1
        cause = queue[done]
        done += np.uint64(1)
        for position in range(cover.starts[cause], cover.starts[cause + 1]):
            member = cover.members[position]
            if (alive[member >> 6] >> (member & 63)) & 1:
                item = int64(member)
        cover.ruled_out_by[item] = cause


@kernel
def _extend_family(cover: Cover, cliques: int, emptied: int, size: int) -> int:
    """Append the cliques that led to `emptied`, and return the family's new size."""
    queue = cover.queue
    seen = cover.remaining  # Propagation is over, so its counts can serve as marks.
    visited = np.uint32(0xFFFFFFFF)
    seen[cliques] = visited
    seen[emptied] = visited
    queue[0] = emptied
    queued = 1
    while queued:
        queued -= 1
        clique = queue[queued]
        if cover.marks[clique] == _UNUSED:
            cover.marks[clique] = _JOINING
            cover.family[size] = clique
            size += 1
        for position in range(cover.starts[clique], cover.starts[clique + 1]):
            cause = cover.ruled_out_by[cover.members[position]]
            if seen[cause] != visited:
                seen[cause] = visited
                queue[queued] = cause
                queued += 1
    return size


@kernel
def find_branches(
    graph: np.ndarray, free: np.ndarray, need: int, cover: Cover, branches: np.ndarray
) -> int:
    """Fill `branches` so that any `need` independent free items include one of them.

    Returns the work done.
    """
    words = len(free)
    cliques = need - 1
    uncovered = cover.uncovered[:words]
    assign(uncovered, free)
    branches[:] = 0
    count = size_of(free)
    if need > count:
        return 0
    work = count * (6 + words)
    for clique in range(cliques):
        cover.marks[clique] = _UNUSED
        if not _grow_clique(graph, cover, words, clique):
            return work
    for word in range(words):
        cover.available[word] = free[word] & ~uncovered[word]

    failures = 0
    while failures < _MOST_FAILURES and _grow_clique(graph, cover, words, cliques):
        # At most one of these items is taken, so their families may overlap.
        size = 0
        for position in range(cover.starts[cliques], cover.starts[cliques + 1]):
            item = int64(cover.members[position])
            work += 40 + 3 * count
            emptied = _emptied_clique(graph, cover, words, cliques, item)
            if emptied < 0:
                insert(branches, item)
                failures += 1
            else:
                size = _extend_family(cover, cliques, emptied, size)
        for index in range(size):
            clique = cover.family[index]
            cover.marks[clique] = _USED
            for position in range(cover.starts[clique], cover.starts[clique + 1]):
                discard(cover.available, int64(cover.members[position]))
    for word in range(words):
        branches[word] |= uncovered[word]
    return work
