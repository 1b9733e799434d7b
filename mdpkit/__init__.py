"""Solve the maximum diversity problem: choose m of n items with the largest sum of distances."""

from typing import TYPE_CHECKING

from mdpkit._support import lazy
from mdpkit.errors import InputError, SolverError

if TYPE_CHECKING:
    from mdpkit.io import read, write
    from mdpkit.mdplib import load
    from mdpkit.model.problem import Problem
    from mdpkit.model.result import Progress, Result
    from mdpkit.model.run import Run, Solver
    from mdpkit.solvers import solve

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Problem",
    "Progress",
    "Result",
    "Run",
    "Solver",
    "SolverError",
    "load",
    "read",
    "solve",
    "write",
]

# Imported on first use, so that `import mdpkit` and `mdpkit --help` are instant.
_PACKAGES = ("benchmark", "formulations", "mdplib", "plots", "selection", "solvers")
_HOMES = {
    "Problem": "model.problem",
    "Progress": "model.result",
    "Result": "model.result",
    "Run": "model.run",
    "Solver": "model.run",
    "load": "mdplib",
    "read": "io",
    "solve": "solvers",
    "write": "io",
}
__getattr__ = lazy.exports(__name__, _HOMES | {name: name for name in _PACKAGES})
