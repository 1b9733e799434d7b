"""Greedy max-min: farthest-first, dropping, and swaps. None of them needs a matrix.

It may import the modules of `maxmin` that do not call it: `requirements` and `tabu.climbing`.
"""

from mdpkit.solvers.maxmin.greedy.solving import solve, start

__all__ = ["solve", "start"]
