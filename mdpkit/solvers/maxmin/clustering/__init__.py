"""Max-min among many points, without a matrix: search on small pools, and proof on clusters.

It may import `greedy`, and the searches and trees of `tabu` and `exact` that work on one graph.
"""

from mdpkit.solvers.maxmin.clustering.solving import prove, search, solve, suits

__all__ = ["prove", "search", "solve", "suits"]
