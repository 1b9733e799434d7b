"""A graph of conflicts: an array of bitsets, one for each item, symmetric and with an empty diagonal."""

from typing import NamedTuple

import numpy as np

from mdpkit._native.jit import kernel
from mdpkit._support.blocks import blocks
from mdpkit.solvers.graphs import bitsets
from mdpkit.solvers.graphs.bitsets import insert


class Answer(NamedTuple):
    """The `items` of an independent set that meets the requirements, or None if there is none."""

    items: np.ndarray | None


def pack(is_conflict: np.ndarray) -> np.ndarray:
    """The graph of a symmetric matrix of booleans, whose diagonal is ignored."""
    return without_diagonal(bitsets.from_flags(is_conflict))


def subgraph(graph: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The graph among `items`, which are in ascending order."""
    if len(items) == len(graph):
        return graph
    part = np.empty((len(items), bitsets.word_count(len(items))), np.int64)
    for rows in blocks(len(items), len(graph)):
        flags = bitsets.to_flags(graph[items[rows]], len(graph))
        part[rows] = bitsets.from_flags(flags.take(items, axis=1))
    return part


@kernel
def add_pairs(graph: np.ndarray, pairs: np.ndarray) -> None:
    for pair in range(len(pairs)):
        insert(graph[pairs[pair, 0]], pairs[pair, 1])
        insert(graph[pairs[pair, 1]], pairs[pair, 0])


def without_diagonal(graph: np.ndarray) -> np.ndarray:
    items = np.arange(len(graph), dtype=np.int64)
    graph[items, items >> 6] &= ~(np.int64(1) << (items & 63))
    return graph
