"""The distances between items: one interface, `Distances`, and a module for each way to hold them.

Code outside this package uses the interface's methods and properties, and never asks for the class.
It may import `_native` and `_support`, and loads numba only once distances are computed in bulk.
"""

from mdpkit.distances.base import Distances

__all__ = ["Distances"]
