"""Solve the maximum diversity problem: choose m of n items with the largest sum of distances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdpkit.errors import InputError, SolverError
from mdpkit.problem import Problem
from mdpkit.result import Progress, Result
from mdpkit.run import Run, Solver

if TYPE_CHECKING:
    from mdpkit.io import read, write
    from mdpkit.mdplib import load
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

# Imported on first use, so that `import mdpkit` loads nothing heavier than numpy.
_LAZY_FUNCTIONS = {"read": "io", "write": "io", "load": "mdplib", "solve": "solvers"}
_LAZY_PACKAGES = {"benchmark", "formulations", "mdplib", "plots", "selection", "solvers"}


def __getattr__(name: str) -> Any:
    if name in _LAZY_FUNCTIONS:
        return getattr(import_module(f"mdpkit.{_LAZY_FUNCTIONS[name]}"), name)
    if name in _LAZY_PACKAGES:
        return import_module(f"mdpkit.{name}")
    raise AttributeError(f"module 'mdpkit' has no attribute {name!r}")
