"""Pyomo models of the problem.

Each has binary variables `x[i]`, the constraint `size` that m are chosen, and an `objective`
that equals `Problem.objective`. Add your own constraints, and give it to any Pyomo solver.
"""

from mdpkit.formulations.cuts import cuts
from mdpkit.formulations.glover import glover
from mdpkit.formulations.lpfiles import export
from mdpkit.formulations.pairwise import pairwise, star
from mdpkit.formulations.quadratic import quadratic

__all__ = ["cuts", "export", "glover", "pairwise", "quadratic", "star"]
