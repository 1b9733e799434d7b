"""The solvers. Pass one to `solve` by name, or as a configured object.

The modules here hold `solve`, its variants, and a small class for each solver's settings. `dispatch`
leads from those to each objective's algorithms. docs/contributing.md shows the layers below it.
"""

from typing import TYPE_CHECKING

from mdpkit._support import lazy
from mdpkit.solvers.ranking import best_sets
from mdpkit.solvers.solve import solve

if TYPE_CHECKING:
    from mdpkit.solvers.anneal import Anneal
    from mdpkit.solvers.auto import Auto
    from mdpkit.solvers.bnb import BranchAndBound
    from mdpkit.solvers.greedy import Greedy
    from mdpkit.solvers.milp import MILP
    from mdpkit.solvers.milp_cuts import MILPCuts
    from mdpkit.solvers.obma import OBMA
    from mdpkit.solvers.quadratic import Quadratic
    from mdpkit.solvers.reranking import rerank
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
    "rerank",
    "solve",
]

# Imported on first use, so that a solve loads only its own solver.
_HOMES = {
    "MILP": "milp",
    "OBMA": "obma",
    "Anneal": "anneal",
    "Auto": "auto",
    "BranchAndBound": "bnb",
    "Greedy": "greedy",
    "MILPCuts": "milp_cuts",
    "Quadratic": "quadratic",
    "Tabu": "tabu",
    "rerank": "reranking",
}
__getattr__, __dir__ = lazy.exports(__name__, _HOMES)
