"""Choose m of n items so that the sum of their distances, or the smallest of them, is largest.

Build a `Problem`, or `read` or `load` one, and `solve` it. To put every item into a group, solve a
`Grouping`. Each subpackage's docstring says what lives there and what it may import.
"""

from typing import TYPE_CHECKING

from mdpkit._support import lazy
from mdpkit.errors import DataWarning, InfeasibleError, InputError, NoSolutionError, SolverError

if TYPE_CHECKING:
    from mdpkit.io import read, write, write_rows
    from mdpkit.mdplib import load
    from mdpkit.model.constraints import Distinct, Quota, Separation, Total
    from mdpkit.model.groups.grouping import Grouping
    from mdpkit.model.groups.partition import Partition
    from mdpkit.model.groups.rules import Apart, Stratify, Together
    from mdpkit.model.problem import Problem
    from mdpkit.model.result import Progress, Result
    from mdpkit.model.run import Run, Solver
    from mdpkit.solvers.ranking import best_sets
    from mdpkit.solvers.reranking import rerank
    from mdpkit.solvers.solve import solve

__version__ = "0.3.0"
__all__ = [
    "Apart",
    "DataWarning",
    "Distinct",
    "Grouping",
    "InfeasibleError",
    "InputError",
    "NoSolutionError",
    "Partition",
    "Problem",
    "Progress",
    "Quota",
    "Result",
    "Run",
    "Separation",
    "Solver",
    "SolverError",
    "Stratify",
    "Together",
    "Total",
    "best_sets",
    "load",
    "read",
    "rerank",
    "solve",
    "write",
    "write_rows",
]

# Imported on first use, so that `import mdpkit` and `mdpkit --help` are instant.
_PACKAGES = ("benchmark", "formulations", "mdplib", "plots", "selection", "solvers")
_HOMES = {
    "Distinct": "model.constraints",
    "Quota": "model.constraints",
    "Separation": "model.constraints",
    "Total": "model.constraints",
    "Apart": "model.groups.rules",
    "Stratify": "model.groups.rules",
    "Together": "model.groups.rules",
    "Grouping": "model.groups.grouping",
    "Partition": "model.groups.partition",
    "best_sets": "solvers",
    "Problem": "model.problem",
    "Progress": "model.result",
    "Result": "model.result",
    "Run": "model.run",
    "Solver": "model.run",
    "load": "mdplib",
    "read": "io",
    "rerank": "solvers",
    "solve": "solvers",
    "write": "io",
    "write_rows": "io",
}
__getattr__, __dir__ = lazy.exports(__name__, _HOMES | {name: name for name in _PACKAGES})
