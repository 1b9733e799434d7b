"""Distances between the nodes of a networkx graph."""

from numbers import Real
from typing import Any

import numpy as np

from mdpkit._support.arguments import number, one_of
from mdpkit._support.memory import check_dense
from mdpkit.distances.base import mirror_upper
from mdpkit.errors import InputError


def node_distances(graph: Any, distance: str, weight: str | None) -> Any:
    """A square matrix in the order of `graph.nodes`. By edge, it is a sparse upper triangle."""
    import networkx as nx
    from scipy.sparse import csgraph, csr_array

    if not isinstance(graph, nx.Graph) or len(graph) == 0:
        raise InputError("the graph must be a networkx graph with at least one node")
    if graph.is_directed():
        raise InputError("the graph is directed, and distances are symmetric; use to_undirected()")
    by_edge = one_of("distance", distance, ["shortest-path", "edge"]) == "edge"
    if by_edge and graph.is_multigraph():
        raise InputError("a multigraph may give a pair two distances; merge its parallel edges")
    if not by_edge:
        check_dense(len(graph))
    _check_weight(graph, weight)

    position = {node: index for index, node in enumerate(graph)}
    lengths: dict[tuple[int, int], float] = {}
    for u, v, attributes in graph.edges(data=True):
        name = f"the weight of edge ({u!r}, {v!r})"
        length = number(name, attributes.get(weight, 1), -np.inf if by_edge else 0)
        if u != v:
            pair = (position[u], position[v])
            lengths[pair] = min(length, lengths.get(pair, length))
    rows, columns = np.array(list(lengths), np.int32).reshape(-1, 2).T
    weights = np.array(list(lengths.values()), np.float64)
    ends = (np.minimum(rows, columns), np.maximum(rows, columns))
    edges = csr_array((weights, ends), shape=(len(graph), len(graph)))

    if by_edge:
        return edges
    if not nx.is_connected(graph):
        first, second, *_ = (next(iter(part)) for part in nx.connected_components(graph))
        raise InputError(
            f"the graph is disconnected: no path joins {first!r} and {second!r}; "
            'take one component, or use distance="edge"'
        )
    return mirror_upper(csgraph.shortest_path(edges, directed=False))


def _check_weight(graph: Any, weight: str | None) -> None:
    """A name that no edge has would count hops. Only a graph without any numbers means that."""
    edges = [attributes for _, _, attributes in graph.edges(data=True)]
    if weight is None or not edges or any(weight in attributes for attributes in edges):
        return
    numeric = {name for each in edges for name, value in each.items() if isinstance(value, Real)}
    if numeric or weight != "weight":
        known = f"choose from {', '.join(sorted(map(repr, numeric)))}, or " if numeric else ""
        raise InputError(
            f"no edge has the attribute {weight!r}; {known}count hops with weight=None"
        )
