"""The part of a graph around a chosen set. The whole may be far too large to lay out or to see."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy import sparse

from mdpkit._support.arrays import highest
from mdpkit.plots.plane import Plane
from mdpkit.plots.style import GREY

_MOST_ITEMS = 600
_MOST_EDGES = 5_000
_NEIGHBOURS_PER_CHOSEN = 2
_FEWEST_NEIGHBOURS = 60


class Neighbourhood(Plane):
    """A spring layout of the chosen items, and of those with the most weight to them."""

    def __init__(self, weights: Any, selected: np.ndarray) -> None:
        chosen = selected[highest(abs(weights[selected][:, selected]).sum(axis=1), _MOST_ITEMS)]
        pull = abs(weights[chosen]).sum(axis=0)
        pull[selected] = 0
        wanted = max(_FEWEST_NEIGHBOURS, _NEIGHBOURS_PER_CHOSEN * len(chosen))
        count = min(wanted, _MOST_ITEMS - len(chosen), int(np.count_nonzero(pull)))
        self._shown = np.union1d(chosen, highest(pull, count))

        edges = sparse.triu(abs(weights[self._shown][:, self._shown]), 1, "coo")
        kept = highest(edges.data, _MOST_EDGES)
        self._ends = self._shown[np.stack([edges.row[kept], edges.col[kept]], axis=1)]
        self._strengths = edges.data[kept] / edges.data.max(initial=0)
        graph = nx.Graph()
        graph.add_nodes_from(self._shown.tolist())
        graph.add_edges_from(self._ends.tolist())
        points = np.full((weights.shape[0], 2), np.nan)
        points[self._shown] = list(nx.spring_layout(graph, seed=0).values())

        part = f"{len(chosen):,} of the chosen" if len(chosen) < len(selected) else "the chosen"
        super().__init__(points, None, is_to_scale=True)
        self.names = [f"{part} items and {count:,} neighbours, laid out by their edges", ""]

    def scatter(self, ax: Axes, rows: np.ndarray, **look: Any) -> None:
        super().scatter(ax, np.intersect1d(rows, self._shown), **look | {"s": max(look["s"], 14)})

    def draw_background(self, ax: Axes) -> None:
        lines = self.coordinates(self._ends.ravel()).reshape(-1, 2, 2)
        widths = 0.3 + 1.2 * self._strengths
        ax.add_collection(LineCollection(list(lines), linewidths=widths, colors=GREY, zorder=0))
        ax.set(xticks=[], yticks=[])
