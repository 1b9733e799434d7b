"""The solvers. Pass one to `solve` by name, or as a configured object."""

from mdpkit.solvers.anneal import Anneal
from mdpkit.solvers.auto import Auto
from mdpkit.solvers.bnb import BranchAndBound
from mdpkit.solvers.greedy import Greedy
from mdpkit.solvers.milp import MILP
from mdpkit.solvers.milp_cuts import MILPCuts
from mdpkit.solvers.obma import OBMA
from mdpkit.solvers.quadratic import Quadratic
from mdpkit.solvers.ranking import best_sets
from mdpkit.solvers.solve import solve
from mdpkit.solvers.tabu import Tabu

__all__ = [
    "MILP",
    "OBMA",
    "Anneal",
    "Auto",
    "BranchAndBound",
    "Greedy",
    "MILPCuts",
    "Quadratic",
    "Tabu",
    "best_sets",
    "solve",
]
